package twin

import (
	"slices"
	"strings"

	"holdout/internal/table"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// rowTest tests the row that a scope holds as `item`.
type rowTest func(*lang.Scope) bool

func (x *execution) listKnows(list *schemas.List, name string) bool {
	return isListControl(list, name) ||
		slices.ContainsFunc(list.Filters, func(f schemas.Filter) bool { return f.Param == name }) ||
		list.EveryField && x.schema.Entity(list.Entity).Field(name) != nil
}

// listQuery gives the query with a parameter for each clause.
func (x *execution) listQuery(list *schemas.List) value.V {
	if list == nil {
		return x.scope.Var("query").V
	}
	return ListQuery(list, x.scope.Var("query").V, x.scope.Var("body").V)
}

// ListQuery gives the parameters that a list takes from a request.
func ListQuery(list *schemas.List, query, body value.V) value.V {
	if list.InBody && body.Kind() == value.KindObject {
		var pairs []schemas.Pair
		for _, object := range []value.V{query, body} {
			for name, v := range object.Members {
				pairs = jsonClauses(pairs, name, v)
			}
		}
		query = QueryObject(pairs)
	}
	return ExpandClauses(query, list.Clauses)
}

func isListControl(list *schemas.List, name string) bool {
	paging := list.Paging
	return name != "" && slices.Contains([]string{paging.Size, paging.Offset, paging.Page, paging.Cursor, list.Sort.Param, list.Sort.Direction}, name)
}

// Fits reports whether a filter is the one for a parameter's value, and gives the values that it asks for.
// A parameter that is repeated asks for each of its values.
func Fits(filter *schemas.Filter, v value.V) (wanted []value.V, fits bool) {
	if filter.Missing || v.IsAbsent() {
		return nil, filter.Missing && v.IsAbsent()
	}
	if filter.Is != nil {
		return []value.V{v}, v.Kind() == value.KindText && v.String() == *filter.Is
	}
	for _, item := range lang.Plain(v).Each() {
		text, ok := strings.CutPrefix(item.String(), filter.Prefix)
		text, ends := strings.CutSuffix(text, filter.Suffix)
		if !ok || !ends {
			return nil, false
		}
		parts := []string{text}
		if filter.Split != "" {
			parts = strings.Split(text, filter.Split)
		}
		for _, part := range parts {
			wanted = append(wanted, value.Text(part))
		}
	}
	return wanted, true
}

// tests gives what the rows of a list must pass for this request.
func (x *execution) tests(list *schemas.List) ([]rowTest, *stop) {
	var tests []rowTest
	for i := range list.Where {
		if x.holds(list.Where[i].When, x.scope) {
			tests = append(tests, x.test(&list.Where[i], nil, false))
		}
	}
	query := x.listQuery(list)
	settled := map[string]bool{}
	for i := range list.Filters {
		filter := &list.Filters[i]
		wanted, fits := Fits(filter, query.Get(filter.Param))
		if !fits || settled[filter.Param] {
			continue
		}
		settled[filter.Param] = true
		if filter.Test == nil {
			continue
		}
		if s := x.checkWanted(list, filter, wanted); s != nil {
			return nil, s
		}
		tests = append(tests, x.test(filter.Test, wanted, filter.All))
	}
	for name, v := range query.Members {
		if settled[name] || isListControl(list, name) || !x.listKnows(list, name) {
			continue
		}
		if !list.EveryField || x.schema.Entity(list.Entity).Field(name) == nil {
			return nil, uncovered("the value %q of %q is not known", v, name)
		}
		test, s := fieldTest(x.schema.Entity(list.Entity), name, v)
		if s != nil {
			return nil, s
		}
		tests = append(tests, test)
	}
	return tests, nil
}

// checkWanted stops a value that can't be one of the field's, such as a word where ids go. It is likely an
// operator that was never seen, and an empty list would be a made-up answer.
func (x *execution) checkWanted(list *schemas.List, filter *schemas.Filter, wanted []value.V) *stop {
	if filter.Test.Value != "" || filter.Is != nil || filter.Test.Op == schemas.OpUnset {
		return nil
	}
	for _, want := range wanted {
		if text := want.String(); filter.Test.Op == schemas.OpEquals && text != "" && strings.ContainsAny(text[:1], "!~<>=*") {
			return uncovered("the value %q of %q is not known", want, filter.Param)
		}
	}
	row := x.scope.With("item", lang.Val{})
	e := x.schema.Entity(list.Entity)
	for _, r := range x.scope.State.Records(e) {
		row.Rebind(lang.Of(e, r))
		for _, sample := range x.eval(filter.Test.Fields[0], row).Each() {
			for _, want := range wanted {
				forms := readAs(want)
				if forms[sample.Kind()].IsAbsent() && (sample.Kind() != value.KindTime || forms[value.KindNumber].IsAbsent()) {
					return uncovered("the value %q of %q is not known", want, filter.Param)
				}
			}
			return nil
		}
	}
	return nil
}

func (x *execution) test(spec *schemas.Test, wanted []value.V, all bool) rowTest {
	fields := make([]*lang.Expr, len(spec.Fields))
	for i, field := range spec.Fields {
		fields[i] = x.exprs[field]
	}
	passes := RowTest(spec, wanted, x.eval(spec.Value, x.scope), all)
	return func(row *lang.Scope) bool {
		return passes(func(field int) value.V { return fields[field].Eval(row).V })
	}
}

// RowTest makes a test of a row, whose values for the test's fields get supplies. The values wanted are
// the parameter's, or fixed if the test has a value of its own.
func RowTest(spec *schemas.Test, wanted []value.V, fixed lang.Val, all bool) func(get func(field int) value.V) bool {
	if spec.Value != "" {
		wanted = nil
		for _, item := range fixed.Each() {
			wanted = append(wanted, item.V)
		}
	}
	if spec.Op == schemas.OpUnset {
		wanted = []value.V{value.Null()}
	}
	compares := make([]func(value.V) bool, len(wanted))
	for i, want := range wanted {
		compares[i] = comparison(spec.Op, want)
	}
	return func(get func(int) value.V) bool {
		for _, passes := range compares {
			found := false
			for field := 0; field < len(spec.Fields) && !found; field++ {
				found = passes(get(field))
			}
			if found != all {
				return found != spec.Not
			}
		}
		return all != spec.Not
	}
}

// fieldTest is the standard API's filter: equal to any of the values, where an empty one means unset.
func fieldTest(e *lang.Entity, name string, v value.V) (rowTest, *stop) {
	f := e.Field(name)
	var wanted []value.V
	for _, item := range lang.Plain(v).Each() {
		want, ok := table.Convert(item.V, f.Type)
		switch {
		case item.String() == "":
			wanted = append(wanted, value.Null())
		case !ok:
			return nil, invalid("%q must be of the type %s, and %q is not", name, f.Type, item.V)
		}
		wanted = append(wanted, want)
	}
	return func(row *lang.Scope) bool {
		have := row.Read(e, row.Var("item").Rec, f, false).V
		return slices.ContainsFunc(wanted, func(want value.V) bool { return lang.Holds(have, want) })
	}, nil
}

package twin

import (
	"slices"
	"strings"

	"holdout/internal/table"
	"holdout/internal/twin/index"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// rowTest passes a row if any of its sources passes any match, or with all each match.
type rowTest struct {
	sources  []source
	matches  []index.Match
	all, not bool
}

func (t *rowTest) passes(get func(source int) value.V) bool {
	for _, m := range t.matches {
		found := false
		for i := 0; i < len(t.sources) && !found; i++ {
			found = m.Passes(get(i))
		}
		if found != t.all {
			return found != t.not
		}
	}
	return t.all != t.not
}

// narrow is passes for many rows at once. It may change them.
func (t *rowTest) narrow(rows index.Selection, cells []*index.Cells) index.Selection {
	var passing index.Selection
	if t.all {
		passing = rows.Clone()
		for _, m := range t.matches {
			passing = passing.Passing(cells, m)
		}
	} else {
		passing = rows.Passing(cells, t.matches...)
	}
	if !t.not {
		return passing
	}
	rows.Drop(passing)
	return rows
}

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
func (x *execution) tests(list *schemas.List, e *lang.Entity, query value.V) ([]rowTest, *stop) {
	var tests []rowTest
	for i := range list.Where {
		if x.holds(list.Where[i].When, x.scope) {
			tests = append(tests, x.test(e, &list.Where[i], nil, false))
		}
	}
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
		if s := x.checkWanted(e, filter, wanted); s != nil {
			return nil, s
		}
		tests = append(tests, x.test(e, filter.Test, wanted, filter.All))
	}
	for name, v := range query.Members {
		if settled[name] || isListControl(list, name) || !x.listKnows(list, name) {
			continue
		}
		if !list.EveryField || e.Field(name) == nil {
			return nil, uncovered("the value %q of %q is not known", v, name)
		}
		test, s := fieldTest(e, name, v)
		if s != nil {
			return nil, s
		}
		tests = append(tests, test)
	}
	return tests, nil
}

// checkWanted stops a value that can't be one of the field's, such as a word where ids go. It is likely an
// operator that was never seen, and an empty list would be a made-up answer.
func (x *execution) checkWanted(e *lang.Entity, filter *schemas.Filter, wanted []value.V) *stop {
	if filter.Test.Value != "" || filter.Is != nil || filter.Test.Op == schemas.OpUnset {
		return nil
	}
	for _, want := range wanted {
		if text := want.String(); filter.Test.Op == schemas.OpEquals && text != "" && strings.ContainsAny(text[:1], "!~<>=*") {
			return uncovered("the value %q of %q is not known", want, filter.Param)
		}
	}
	sample := x.sample(e, filter.Test.Fields[0])
	if sample == nil {
		return nil
	}
	for _, want := range wanted {
		forms := readAs(want)
		if forms[sample.Kind()].IsAbsent() && (sample.Kind() != value.KindTime || forms[value.KindNumber].IsAbsent()) {
			return uncovered("the value %q of %q is not known", want, filter.Param)
		}
	}
	return nil
}

// sample gives the first item of an expression on the first record for which it has any, or nil.
func (x *execution) sample(e *lang.Entity, expr schemas.Expr) *lang.Val {
	const tried = 16 // before the index is asked
	row := x.scope.With("item", lang.Val{})
	firstOf := func(rows listRows, most int) *lang.Val {
		for place, r := range inOrder(rows) {
			row.Rebind(lang.Of(e, r))
			if items := x.eval(expr, row).Each(); len(items) > 0 {
				return &items[0]
			}
			if place+1 == most {
				break
			}
		}
		return nil
	}
	if found := firstOf(x.find(&query{entity: e}), tried); found != nil {
		return found
	}
	set := rowTest{sources: []source{x.sourceOf(e, expr)}, matches: []index.Match{isSet}}
	return firstOf(x.find(&query{entity: e, tests: []rowTest{set}}), 1)
}

func (x *execution) test(e *lang.Entity, spec *schemas.Test, wanted []value.V, all bool) rowTest {
	test := newTest(spec, wanted, x.eval(spec.Value, x.scope), all)
	for i, field := range spec.Fields {
		test.sources[i] = x.sourceOf(e, field)
	}
	return test
}

// RowTest makes a test of a row, whose values for the test's fields get supplies. The values wanted are
// the parameter's, or fixed if the test has a value of its own.
func RowTest(spec *schemas.Test, wanted []value.V, fixed lang.Val, all bool) func(get func(field int) value.V) bool {
	test := newTest(spec, wanted, fixed, all)
	return test.passes
}

func newTest(spec *schemas.Test, wanted []value.V, fixed lang.Val, all bool) rowTest {
	if spec.Value != "" {
		wanted = nil
		for _, item := range fixed.Each() {
			wanted = append(wanted, item.V)
		}
	}
	if spec.Op == schemas.OpUnset {
		wanted = []value.V{value.Null()}
	}
	test := rowTest{sources: make([]source, len(spec.Fields)), all: all, not: spec.Not}
	for _, want := range wanted {
		test.matches = append(test.matches, comparison(spec.Op, want))
	}
	return test
}

// fieldTest is the standard API's filter: equal to any of the values, where an empty one means unset.
func fieldTest(e *lang.Entity, name string, v value.V) (rowTest, *stop) {
	f := e.Field(name)
	test := rowTest{sources: []source{{field: f}}}
	for _, item := range lang.Plain(v).Each() {
		want, ok := table.Convert(item.V, f.Type)
		switch {
		case item.String() == "":
			test.matches = append(test.matches, sameAs(value.Null(), lang.Holds))
		case !ok:
			return test, invalid("%q must be of the type %s, and %q is not", name, f.Type, item.V)
		}
		test.matches = append(test.matches, sameAs(want, lang.Holds))
	}
	return test, nil
}

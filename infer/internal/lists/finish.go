package lists

import (
	"reflect"
	"slices"
	"strings"

	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
)

func supportOf(examples []*example) *schemas.Support {
	support := &schemas.Support{Of: len(examples)}
	for _, x := range examples {
		if x.exact {
			support.Right++
		}
	}
	return support
}

// explained reports whether the examples come out right about as often as the others. What isn't
// explained is left out of the model, so that a call that uses it is uncovered and not wrongly answered.
func (s *search) explained(examples []*example) bool {
	own, all := supportOf(examples), supportOf(s.examples)
	if all.Of == own.Of {
		return true
	}
	others := float64(all.Right-own.Right) / float64(all.Of-own.Of)
	return float64(own.Right)/float64(max(1, own.Of)) >= others/3
}

// finish writes the chosen filters into the list, and gives the parameters that turned out to do nothing.
func (s *search) finish() []schemas.Param {
	var params []string
	byParam := map[string][]schemas.Filter{}
	for _, f := range s.filters {
		filter, keep := s.settle(f)
		switch {
		case !keep:
		case filter.Param == "":
			if !slices.ContainsFunc(s.list.Where, func(t schemas.Test) bool { return reflect.DeepEqual(t, *filter.Test) }) {
				s.list.Where = append(s.list.Where, *filter.Test)
			}
		default:
			if byParam[filter.Param] == nil {
				params = append(params, filter.Param)
			}
			byParam[filter.Param] = append(byParam[filter.Param], filter)
		}
	}
	var inert []schemas.Param
	for _, param := range params {
		if slices.ContainsFunc(byParam[param], func(f schemas.Filter) bool { return f.Test != nil }) {
			s.list.Filters = append(s.list.Filters, byParam[param]...)
		} else {
			inert = append(inert, inertParam(param, byParam[param]))
		}
	}
	OrderFilters(s.list.Filters)
	s.finishControls()
	return inert
}

// OrderFilters puts a parameter's particular forms before its general ones, since the first that fits counts.
func OrderFilters(filters []schemas.Filter) {
	rank := func(f schemas.Filter) int {
		if f.Missing || f.Is != nil {
			return -1000
		}
		return -len(f.Prefix) - len(f.Suffix)
	}
	slices.SortStableFunc(filters, func(a, b schemas.Filter) int {
		if a.Param != b.Param {
			return strings.Compare(a.Param, b.Param)
		}
		return rank(a) - rank(b)
	})
}

func inertParam(name string, filters []schemas.Filter) schemas.Param {
	param := schemas.Param{Name: name}
	for _, f := range filters {
		if f.Is == nil {
			return schemas.Param{Name: name}
		}
		param.Values = append(param.Values, twin.Words(value.Text(*f.Is))...)
	}
	slices.Sort(param.Values)
	param.Values = slices.Compact(param.Values)
	return param
}

// settle gives a slot's filter, and whether the model needs it.
func (s *search) settle(f *filterSlot) (schemas.Filter, bool) {
	chosen := f.options[f.chosen]
	filter := chosen.Filter
	switch {
	case f.form.Param == "" || f.form.Missing:
		return filter, filter.Test != nil
	case chosen.deferred && s.generalises(f.general):
		return filter, false
	case chosen.deferred:
		general := f.general.options[f.general.chosen].Filter
		if filter.Test = general.Test; general.Prefix != "" || general.Split != "" {
			return general, s.explained(f.examples)
		}
	case f.general == nil:
		filter.Support = supportOf(s.users(f))
		return filter, s.generalises(f) && s.explained(s.users(f))
	}
	filter.Support = supportOf(f.examples)
	return filter, s.explained(f.examples)
}

// users gives the examples that a general slot decides.
func (s *search) users(general *filterSlot) []*example {
	return s.having(func(x *example) bool {
		return slices.ContainsFunc(x.filters, func(f *filterSlot) bool {
			return f == general || f.general == general && f.options[f.chosen].deferred
		})
	})
}

// generalises reports whether enough values were seen to trust a filter with others: two, or one if the
// field is named like the parameter. That a parameter does nothing takes many.
func (s *search) generalises(general *filterSlot) bool {
	values := map[string]bool{}
	for _, x := range s.users(general) {
		values[x.Query.Get(general.form.Param).Key()] = true
	}
	chosen := general.options[general.chosen]
	if chosen.Test == nil {
		support := supportOf(s.users(general))
		return len(values) > maxParticular && support.Right*10 >= support.Of*8
	}
	return len(values) >= 2 || len(values) == 1 && chosen.cost < 4
}

func (s *search) finishControls() {
	paging, sort := &s.list.Paging, &s.list.Sort
	for _, param := range []*string{&paging.Page, &paging.Offset} {
		if *param != "" && !s.explained(s.with(*param)) {
			*param = ""
		}
	}
	sort.Words = slices.DeleteFunc(sort.Words, func(w schemas.SortWord) bool {
		return !s.explained(s.having(func(x *example) bool {
			return slices.ContainsFunc(twin.Words(x.Query.Get(sort.Param)), func(text string) bool {
				word, _ := twin.SortWord(text)
				return word == w.Word
			})
		}))
	})
	if paging.Size == "" && paging.DefaultSize == 0 {
		paging.DefaultSize, paging.MaxSize = paging.MaxSize, 0
	}
	if paging.Size != "" && paging.DefaultSize == 0 && paging.MaxSize == 0 {
		for _, x := range s.examples {
			paging.ProvenSize = max(paging.ProvenSize, len(x.rows))
		}
	}
}

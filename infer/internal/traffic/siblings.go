package traffic

import (
	"reflect"
	"slices"

	"holdout/infer/internal/lists"
	"holdout/schemas"
)

func (r *route) isSibling(other *route) bool {
	return other != r && other.rows != nil && r.rows != nil && other.rows.nested == r.rows.nested
}

// shareLists lends a list the parameters seen on another route to the same records, if the two agree on
// several parameters and disagree on none.
func (l *learner) shareLists(routes []*route) {
	for _, r := range routes {
		for _, other := range routes {
			if r.op.List != nil && other.op.List != nil && r.isSibling(other) && listsAgree(r.op.List, other.op.List) {
				borrowList(r.op.List, other.op.List)
			}
		}
	}
}

func sameForm(a schemas.Filter) func(schemas.Filter) bool {
	return func(b schemas.Filter) bool {
		return a.Param == b.Param && a.Missing == b.Missing && a.Prefix == b.Prefix && a.Suffix == b.Suffix && reflect.DeepEqual(a.Is, b.Is)
	}
}

func listsAgree(a, b *schemas.List) bool {
	agreed := map[string]bool{}
	for _, filter := range a.Filters {
		if i := slices.IndexFunc(b.Filters, sameForm(filter)); i >= 0 {
			if !reflect.DeepEqual(filter.Test, b.Filters[i].Test) || filter.All != b.Filters[i].All {
				return false
			}
			agreed[filter.Param] = true
		}
	}
	return len(agreed) >= 3
}

func borrowList(list, from *schemas.List) {
	for _, filter := range from.Filters {
		filter.Support = nil
		if i := slices.IndexFunc(list.Filters, sameForm(filter)); i < 0 && !filter.Missing {
			list.Filters = append(list.Filters, filter)
		} else if i >= 0 && list.Filters[i].Split == "" {
			list.Filters[i].Split = filter.Split
		}
	}
	lists.OrderFilters(list.Filters)
	for _, word := range from.Sort.Words {
		if list.Sort.Param == from.Sort.Param && !slices.ContainsFunc(list.Sort.Words, func(w schemas.SortWord) bool { return w.Word == word.Word }) {
			list.Sort.Words = append(list.Sort.Words, word)
		}
	}
}

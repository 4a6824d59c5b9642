package score

import (
	"slices"
	"strconv"
	"strings"

	"holdout/schemas/value"
)

// canonical spells a value so that two are the same to the audit just when their spellings are: 1.50 is
// 1.5, the order of members doesn't count, and null is absent.
func canonical(v value.V) string {
	switch v.Kind() {
	case value.KindAbsent, value.KindNull:
		return "null"
	case value.KindText, value.KindTime:
		return strconv.Quote(v.String())
	case value.KindList:
		items := make([]string, len(v.Items()))
		for i, item := range v.Items() {
			items[i] = canonical(item)
		}
		return "[" + strings.Join(items, ",") + "]"
	case value.KindObject:
		var members []string
		for name, item := range v.Members {
			if !item.IsNil() {
				members = append(members, strconv.Quote(name)+":"+canonical(item))
			}
		}
		slices.Sort(members)
		return "{" + strings.Join(members, ",") + "}"
	default:
		return v.Key()
	}
}

func same(v, w value.V) bool { return v.Equal(w) || canonical(v) == canonical(w) }

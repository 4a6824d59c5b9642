package table

import (
	"strings"

	"holdout/schemas/value"
)

// Detached copies a value's text, which would otherwise pin the table or the block of the log that it is from.
func Detached(v value.V) value.V {
	switch v.Kind() {
	case value.KindText:
		return value.Text(strings.Clone(v.String()))
	case value.KindList, value.KindObject:
		items := make([]value.V, len(v.Items()))
		for i, item := range v.Items() {
			items[i] = Detached(item)
		}
		if v.Kind() == value.KindList {
			return value.List(items...)
		}
		return value.Object(v.Names(), items)
	}
	return v
}

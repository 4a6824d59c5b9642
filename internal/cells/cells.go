// Package cells takes values into the warehouse's SQL and rows, and out of its answers.
package cells

import (
	"database/sql/driver"
	"strings"

	"holdout/schemas/value"
)

// Quote gives an SQL expression for any text.
func Quote(text string) string {
	quoted := "'" + strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "'", "''") + "'"
	if strings.Contains(text, "\x00") {
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}

// OrNull stores the zero value as NULL.
func OrNull[T comparable](v T) driver.Value {
	var zero T
	if v == zero {
		return nil
	}
	return v
}

// Texts reads a list of texts.
func Texts(list value.V) (all []string) {
	for _, item := range list.Items() {
		all = append(all, item.String())
	}
	return all
}

// Int reads a whole number. NULL gives 0.
func Int(v value.V) int {
	n, _ := v.Int()
	return int(n)
}

package twin

import (
	"slices"
	"strings"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// comparisons make, from the value wanted, a test of one value of a row.
var comparisons = map[schemas.TestOp]func(want value.V) func(value.V) bool{
	schemas.OpEquals:        equals,
	schemas.OpEqualsFold:    onText(strings.ToLower, func(a, b string) bool { return a == b }),
	schemas.OpContains:      onText(strings.ToLower, strings.Contains),
	schemas.OpContainsASCII: onText(lowerASCII, strings.Contains),
	schemas.OpContainsExact: onText(func(s string) string { return s }, strings.Contains),
	schemas.OpStarts:        onText(strings.ToLower, strings.HasPrefix),
	schemas.OpEnds:          onText(strings.ToLower, strings.HasSuffix),
	schemas.OpAtLeast:       ordered(func(order int) bool { return order >= 0 }),
	schemas.OpAtMost:        ordered(func(order int) bool { return order <= 0 }),
	schemas.OpAbove:         ordered(func(order int) bool { return order > 0 }),
	schemas.OpBelow:         ordered(func(order int) bool { return order < 0 }),
	schemas.OpUnset:         func(value.V) func(value.V) bool { return lang.Blank },
}

// comparison gives the test of a row's value against want. A list passes if any item does.
func comparison(op schemas.TestOp, want value.V) func(value.V) bool {
	passes := comparisons[op](want)
	if op == schemas.OpUnset {
		return passes
	}
	return func(v value.V) bool {
		if v.Kind() == value.KindList {
			return slices.ContainsFunc(v.Items(), passes)
		}
		return !v.IsNil() && passes(v)
	}
}

// readAs gives want as each kind that it can be read as, so that a long list doesn't parse it for every row.
func readAs(want value.V) *[value.KindObject + 1]value.V {
	var forms [value.KindObject + 1]value.V
	if want.IsScalar() {
		text := want.String()
		forms[value.KindText] = value.Text(text)
		forms[value.KindNumber], _ = value.Number(text)
		// A + in a query reads as a space.
		forms[value.KindTime], _ = value.ParseTime(text[:min(len(text), 11)] + strings.ReplaceAll(text[min(len(text), 11):], " ", "+"))
		switch strings.ToLower(text) {
		case "true", "1":
			forms[value.KindBool] = value.Bool(true)
		case "false", "0":
			forms[value.KindBool] = value.Bool(false)
		}
	}
	forms[want.Kind()] = want
	return &forms
}

func equals(want value.V) func(value.V) bool {
	forms := readAs(want)
	return func(v value.V) bool { return v.Equal(forms[v.Kind()]) }
}

func ordered(holds func(int) bool) func(value.V) func(value.V) bool {
	return func(want value.V) func(value.V) bool {
		forms := readAs(want)
		return func(v value.V) bool {
			form := forms[v.Kind()]
			if n, ok := forms[value.KindNumber].Int(); ok && v.Kind() == value.KindTime {
				form = epoch(n)
			}
			return form.IsScalar() && holds(value.Compare(v, form))
		}
	}
}

// epoch reads seconds or, if too many for that, milliseconds since 1970.
func epoch(n int64) value.V {
	if n = max(-1e11, min(n, 1e15)); n < 1e11 {
		return value.Micros(n * 1e6)
	}
	return value.Micros(n*1e3 + 999)
}

func onText(fold func(string) string, holds func(a, b string) bool) func(value.V) func(value.V) bool {
	return func(want value.V) func(value.V) bool {
		text := fold(want.String())
		return func(v value.V) bool { return v.Kind() == value.KindText && holds(fold(v.String()), text) }
	}
}

func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

// CompareBy orders two rows by their values for one sort key.
func CompareBy(key schemas.SortKey, a, b value.V) int {
	order := value.Compare(a, b)
	if a.IsNil() || b.IsNil() {
		switch {
		case a.IsNil() && b.IsNil():
			return 0
		case key.Nulls == "first":
			return order
		case key.Nulls == "last":
			return -order
		case key.Nulls == "high":
			order = -order
		}
	}
	if key.Desc {
		return -order
	}
	return order
}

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

// comparisons make, from the value wanted, a test of one value of a row.
var comparisons = map[schemas.TestOp]func(want value.V) index.Match{
	schemas.OpEquals:        equals,
	schemas.OpEqualsFold:    onText(index.Lower, func(a, b string) bool { return a == b }),
	schemas.OpContains:      onText(index.Lower, strings.Contains),
	schemas.OpContainsASCII: onText(index.LowerASCII, strings.Contains),
	schemas.OpContainsExact: onText(index.Exact, strings.Contains),
	schemas.OpStarts:        onText(index.Lower, strings.HasPrefix),
	schemas.OpEnds:          onText(index.Lower, strings.HasSuffix),
	schemas.OpAtLeast:       ordered(index.Rising, func(order int) bool { return order >= 0 }),
	schemas.OpAtMost:        ordered(index.Falling, func(order int) bool { return order <= 0 }),
	schemas.OpAbove:         ordered(index.Rising, func(order int) bool { return order > 0 }),
	schemas.OpBelow:         ordered(index.Falling, func(order int) bool { return order < 0 }),
	schemas.OpUnset:         func(value.V) index.Match { return index.Match{Passes: lang.Blank, Hint: textOnly(index.Hint{})} },
}

// comparison gives the test of a row's value against want. A list passes if any item does.
func comparison(op schemas.TestOp, want value.V) index.Match {
	m := comparisons[op](want)
	if passes := m.Passes; op != schemas.OpUnset {
		m.Passes = func(v value.V) bool {
			if v.Kind() == value.KindList {
				return slices.ContainsFunc(v.Items(), passes)
			}
			return !v.IsNil() && passes(v)
		}
	}
	return m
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

func equals(want value.V) index.Match {
	forms := readAs(want)
	return index.Match{
		Passes: func(v value.V) bool { return v.Equal(forms[v.Kind()]) },
		Hint:   func(kind value.Kind) index.Hint { return index.Hint{Way: index.Only, Value: forms[kind]} },
	}
}

func ordered(way index.Way, holds func(int) bool) func(value.V) index.Match {
	return func(want value.V) index.Match {
		forms := readAs(want)
		if n, ok := forms[value.KindNumber].Int(); ok {
			forms[value.KindTime] = epoch(n)
		}
		return index.Match{
			Passes: func(v value.V) bool { return forms[v.Kind()].IsScalar() && holds(value.Compare(v, forms[v.Kind()])) },
			Hint:   func(value.Kind) index.Hint { return index.Hint{Way: way} },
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

func onText(fold index.Fold, holds func(a, b string) bool) func(value.V) index.Match {
	return func(want value.V) index.Match {
		text := fold.Apply(want.String())
		return index.Match{
			Passes: func(v value.V) bool { return v.Kind() == value.KindText && holds(fold.Apply(v.String()), text) },
			Hint:   textOnly(index.Hint{Way: index.Within, Value: value.Text(text), Fold: fold, Holds: holds}),
		}
	}
}

func textOnly(hint index.Hint) func(value.Kind) index.Hint {
	return func(kind value.Kind) index.Hint {
		if kind != value.KindText {
			return index.Hint{Way: index.None}
		}
		return hint
	}
}

var scalarTypes = map[value.Kind]schemas.Type{
	value.KindBool: schemas.TypeBoolean, value.KindNumber: schemas.TypeDecimal, value.KindTime: schemas.TypeTime, value.KindText: schemas.TypeText,
}

// sameAs makes a match of lang.Same or lang.Holds.
func sameAs(want value.V, same func(have, want value.V) bool) index.Match {
	return index.Match{
		Passes: func(have value.V) bool { return same(have, want) },
		Hint: func(kind value.Kind) index.Hint {
			if kind == value.KindText && want.IsScalar() && want.Kind() != kind {
				return index.Hint{} // many texts spell one number
			}
			form, _ := table.Convert(want, scalarTypes[kind])
			return index.Hint{Way: index.Only, Value: form}
		},
	}
}

// isSet matches the values that have an item: scalars, objects, and lists that aren't empty.
var isSet = index.Match{
	Passes: func(v value.V) bool { return !showsNothing(v) },
	Hint:   func(value.Kind) index.Hint { return index.Hint{Way: index.Rising} },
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

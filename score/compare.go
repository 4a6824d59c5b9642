package score

import (
	"slices"
	"strings"

	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
)

// comparison says when a field's value is right. The zero one asks for the same value.
type comparison schemas.Comparison

func (c comparison) accepts(got, right value.V) bool {
	switch {
	case c.Contains && got.Kind() == value.KindText && right.Kind() == value.KindText:
		text := plainText(got)
		return text != "" && strings.Contains(text, plainText(right))
	case same(got, right):
		return true
	case got.IsNil() || right.IsNil():
		return false
	case got.Kind() == value.KindList && right.Kind() == value.KindList:
		return c.acceptsList(got.Items(), right.Items())
	case got.Kind() == value.KindNumber && right.Kind() == value.KindNumber:
		return got.Decimal().Sub(right.Decimal()).Abs().LessThanOrEqual(c.Within.Decimal())
	case c.Window > 0:
		a, isTime := table.Convert(got, schemas.TypeTime)
		b, isTimeToo := table.Convert(right, schemas.TypeTime)
		return isTime && isTimeToo && a.Time().Sub(b.Time()).Abs() <= c.Window
	}
	return c.AnyCase && got.Kind() == value.KindText && right.Kind() == value.KindText && plainText(got) == plainText(right)
}

func (c comparison) acceptsList(got, right []value.V) bool {
	if !c.Unordered || len(got) != len(right) {
		return slices.EqualFunc(got, right, c.accepts)
	}
	fits := make([][]int, len(got))
	for i := range got {
		for j := range right {
			if c.accepts(got[i], right[j]) {
				fits[i] = append(fits[i], j)
			}
		}
	}
	return !slices.Contains(pairUp(fits, len(right)), -1)
}

// unchanged takes no tolerance into account: that is for reaching a right value, not for drifting from an old one.
func (c comparison) unchanged(before, after value.V) bool {
	return comparison{Unordered: c.Unordered}.accepts(after, before)
}

func (c comparison) exact() bool {
	return c.Within.IsAbsent() && c.Window == 0 && !c.Unordered && !c.AnyCase && !c.Contains
}

func plainText(v value.V) string {
	return strings.ToLower(strings.Join(strings.Fields(v.String()), " "))
}

// pairUp gives as many places as it can a taker of their own, or else -1. fits lists the places that each taker could have.
func pairUp(fits [][]int, places int) []int {
	takers, tried := slices.Repeat([]int{-1}, places), slices.Repeat([]int{-1}, places)
	var seat func(taker, round int) bool
	seat = func(taker, round int) bool {
		if free := slices.IndexFunc(fits[taker], func(place int) bool { return takers[place] < 0 }); free >= 0 {
			takers[fits[taker][free]] = taker
			return true
		}
		for _, place := range fits[taker] {
			if tried[place] == round {
				continue
			}
			if tried[place] = round; seat(takers[place], round) {
				takers[place] = taker
				return true
			}
		}
		return false
	}
	for taker := range fits {
		seat(taker, taker)
	}
	return takers
}

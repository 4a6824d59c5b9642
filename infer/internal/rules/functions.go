package rules

import (
	"cmp"
	"fmt"
	"slices"

	"holdout/schemas"
)

const (
	// functionSkill is higher than weakSkill because habits look like weak functions, and a field
	// that is taken for one can't be written.
	functionSkill = 0.9
	// minChangesPerInput grows with the inputs as the number of guesses does.
	minChangesPerInput = 6
)

// combination is the codes of a function's one or two inputs.
type combination [2]int32

// function is a table that may give a column from others.
type function struct {
	target *column
	inputs []*column
	table  map[combination]int32
	// errors counts wrong updates; misfits also counts wrong creations and exported rows.
	errors, misfits int
	exact           bool
}

func (s *search) findFunctions() {
	var usable []*column
	for _, c := range s.columns {
		if !c.given && !c.isTime() && c.field.Type != schemas.TypeJSON && len(c.values) > 1 {
			usable = append(usable, c)
		}
	}
	// A table can't keep up with a number that only rises.
	inputs := slices.DeleteFunc(slices.Clone(usable), func(c *column) bool { return len(c.values) > maxListed && c.rising })
	line, found := s.timeline(usable), make([][]*function, len(usable))
	each(len(usable), func(i int) { found[i] = (&fitter{timeline: line}).functionsOf(usable[i], inputs) })
	all := slices.Concat(found...)
	slices.SortStableFunc(all, func(a, b *function) int {
		return cmp.Or(cmp.Compare(a.misfits, b.misfits), cmp.Compare(len(a.inputs), len(b.inputs)), cmp.Compare(len(a.table), len(b.table)))
	})
	undecided := map[*column]*column{}
	for _, f := range all {
		at := slices.IndexFunc(all, func(rival *function) bool { return f.reverses(rival) && !f.beats(rival) })
		beaten := slices.ContainsFunc(all, func(rival *function) bool { return f.reverses(rival) && rival.beats(f) })
		switch {
		case at < 0 && s.accepted[f.target] == nil:
			s.accept(s.functionGuess(f))
		case at >= 0 && f.exact && !beaten && undecided[f.target] == nil:
			undecided[f.target] = all[at].target
		}
	}
	for _, c := range usable {
		if other := undecided[c]; other != nil && s.accepted[c] == nil && s.accepted[other] == nil {
			s.mutual[c] = true
			s.report(c, schemas.FindingWarning, fmt.Sprintf("and %s determine each other, and the log can't tell which of them people set; it stays writable", other.field.Name), nil)
		}
	}
}

// functionsOf gives the tables that explain a column. One of two inputs must do much better than either alone.
func (h *fitter) functionsOf(target *column, inputs []*column) (found []*function) {
	others := slices.DeleteFunc(slices.Clone(inputs), func(c *column) bool { return c == target })
	alone := map[*column]*function{}
	for _, input := range others {
		if f := h.fit(target, input); f != nil {
			alone[input], found = f, append(found, f)
		}
	}
	enough := func(single, pair *function) bool { return single != nil && single.misfits < 2*pair.misfits+minCases }
	for i, first := range others {
		for _, second := range others[i+1:] {
			if enough(alone[first], &function{}) || enough(alone[second], &function{}) {
				continue
			}
			if f := h.fit(target, first, second); f != nil && !enough(alone[first], f) && !enough(alone[second], f) {
				found = append(found, f)
			}
		}
	}
	return found
}

// reverses reports whether each of two functions needs the other's result.
func (f *function) reverses(other *function) bool {
	return slices.Contains(f.inputs, other.target) && slices.Contains(other.inputs, f.target)
}

// beats decides the direction: by fit or, failing that, by which inputs are free to combine.
func (f *function) beats(other *function) bool {
	return other.misfits > 2*f.misfits || other.misfits >= f.misfits && f.fill() > 1.25*other.fill()
}

// fill is the share of all combinations of the inputs' values that occur.
func (f *function) fill() float64 {
	share := float64(len(f.table))
	for i := range f.inputs {
		seen := map[int32]bool{}
		for key := range f.table {
			seen[key[i]] = true
		}
		share /= float64(len(seen))
	}
	return share
}

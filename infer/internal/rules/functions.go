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

func (f *function) at(row int32) (key combination) {
	for i, input := range f.inputs {
		key[i] = input.codes[row]
	}
	return key
}

// looksUp reports whether the copy would use the table on a row, or keep the old value.
func (h *history) looksUp(f *function, row int32) bool {
	return h.kinds[row] != rowUpdate || f.at(row) != f.at(row-1)
}

func (s *search) findFunctions() {
	var usable []*column
	for _, c := range s.columns {
		if !c.given && !c.isTime() && c.field.Type != schemas.TypeJSON && len(c.values) > 1 {
			usable = append(usable, c)
		}
	}
	// A table can't keep up with a number that only rises.
	inputs := slices.DeleteFunc(slices.Clone(usable), func(c *column) bool { return len(c.values) > maxListed && s.rises(c) })
	var all []*function
	for _, target := range usable {
		all = append(all, s.functionsOf(target, inputs)...)
	}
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
func (h *history) functionsOf(target *column, inputs []*column) (found []*function) {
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

func (h *history) fit(target *column, inputs ...*column) *function {
	f := &function{target: target, inputs: inputs}
	if target.changes < minChangesPerInput*len(inputs) || !skilled(target, unexplained(target, inputs), functionSkill) || !h.foresees(f) {
		return nil
	}
	counts := map[combination]map[int32]int{}
	for _, row := range h.byTime {
		if key := f.at(row); h.looksUp(f, row) {
			if counts[key] == nil {
				counts[key] = map[int32]int{}
			}
			counts[key][target.codes[row]]++
		}
	}
	f.table = make(map[combination]int32, len(counts))
	for key, results := range counts {
		f.table[key], _ = commonest(results)
	}
	for _, row := range h.byTime {
		if h.errs(f, row, f.table) {
			f.misfits++
			if h.kinds[row] == rowUpdate {
				f.errors++
			}
		}
	}
	whole := len(h.byTime) - len(h.updates)
	fitting := whole - (f.misfits - f.errors)
	f.exact = skilled(target, f.errors, exactSkill) && atLeast(fitting, whole, exactSkill)
	if !skilled(target, f.errors, functionSkill) || !atLeast(fitting, whole, functionSkill) {
		return nil
	}
	return f
}

func (h *history) errs(f *function, row int32, table map[combination]int32) bool {
	if !h.looksUp(f, row) {
		return f.target.changedAt(row)
	}
	result, known := table[f.at(row)]
	return !known || result != f.target.codes[row]
}

// foresees guards against a table that only memorises: it must predict the later half of the target's
// changes from the rows before each, and an input that it has not met counts as an error.
func (h *history) foresees(f *function) bool {
	table, lead := map[combination]int32{}, map[combination]int{}
	warmUp := f.target.changes / 2
	allowed := int((1 - functionSkill) * float64(f.target.changes-warmUp))
	for _, row := range h.byTime {
		if h.kinds[row] == rowUpdate && warmUp <= 0 && h.errs(f, row, table) {
			if allowed--; allowed < 0 {
				return false
			}
		}
		if h.kinds[row] == rowUpdate && f.target.changedAt(row) {
			warmUp--
		}
		if !h.looksUp(f, row) {
			continue
		}
		// A running majority vote, so that one odd row doesn't spoil an entry.
		switch key, result := f.at(row), f.target.codes[row]; {
		case lead[key] == 0 || table[key] == result:
			table[key] = result
			lead[key]++
		default:
			lead[key]--
		}
	}
	return true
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

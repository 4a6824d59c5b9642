package rules

import "math/bits"

// timeline is some columns with their rows in order of time, since thousands of guesses walk them so.
type timeline struct {
	// whole has a bit for each row that is no update, and wholes counts them.
	whole  []uint64
	wholes int
	tracks map[*column]*track
}

type track struct {
	codes   []int32
	changed []uint64 // a bit for each update that changes the column
}

func (h *history) timeline(columns []*column) *timeline {
	words := (len(h.byTime) + 63) / 64
	line := &timeline{whole: make([]uint64, words), wholes: len(h.byTime) - len(h.updates), tracks: map[*column]*track{}}
	for i, row := range h.byTime {
		if h.kinds[row] != rowUpdate {
			line.whole[i/64] |= 1 << (i % 64)
		}
	}
	for _, c := range columns {
		line.tracks[c] = &track{make([]int32, len(h.byTime)), make([]uint64, words)}
	}
	each(len(columns), func(at int) {
		c, t := columns[at], line.tracks[columns[at]]
		for i, row := range h.byTime {
			if t.codes[i] = c.codes[row]; line.whole[i/64]>>(i%64)&1 == 0 && c.changedAt(row) {
				t.changed[i/64] |= 1 << (i % 64)
			}
		}
	})
	return line
}

// maxDense is the most combinations that get a place each, whether they occur or not.
const maxDense = 1 << 18

// fitter tries functions one after another, in the same memory.
type fitter struct {
	*timeline
	target, first, second *track
	// A combination's vote has a fixed place in dense or, if there are too many, the one that sparse gives.
	stride int
	dense  []vote
	sparse map[combination]int32
}

// vote is a running majority, so that one odd row doesn't spoil an entry.
type vote struct {
	result, lead int32
	known        bool
}

// stop is a row on which the copy would use a function's table, or on which its target changes, or both.
type stop struct {
	at                       int
	update, looksUp, changed bool
}

func (h *fitter) stops(yield func(stop) bool) {
	for i, whole := range h.whole {
		looksUp, changed := whole|h.first.changed[i]|h.second.changed[i], h.target.changed[i]
		for rest := looksUp | changed; rest != 0; rest &= rest - 1 {
			bit := rest & -rest
			if !yield(stop{64*i + bits.TrailingZeros64(rest), whole&bit == 0, looksUp&bit != 0, changed&bit != 0}) {
				return
			}
		}
	}
}

func (h *fitter) start(f *function) {
	first, second := f.inputs[0], f.inputs[len(f.inputs)-1]
	h.target, h.first, h.second, h.stride, h.dense = h.tracks[f.target], h.tracks[first], h.tracks[second], len(second.values), h.dense[:0]
	if first == second {
		h.stride = 0
	}
	if size := max(len(first.values)*h.stride, len(second.values)); size <= maxDense || first == second {
		h.dense, h.sparse = append(h.dense, make([]vote, size)...), nil
	} else {
		h.sparse = map[combination]int32{}
	}
}

func (h *fitter) vote(at int) *vote {
	first, second := h.first.codes[at], h.second.codes[at]
	if h.sparse == nil {
		return &h.dense[int(first)*h.stride+int(second)]
	}
	place, known := h.sparse[combination{first, second}]
	if !known {
		place = int32(len(h.dense))
		h.sparse[combination{first, second}], h.dense = place, append(h.dense, vote{})
	}
	return &h.dense[place]
}

func (h *fitter) fit(target *column, inputs ...*column) *function {
	if target.changes < minChangesPerInput*len(inputs) || !skilled(target, unexplained(target, inputs), functionSkill) {
		return nil
	}
	f := &function{target: target, inputs: inputs}
	if h.start(f); !h.foresees(target) {
		return nil
	}
	h.tabulate(f)
	fitting := h.wholes - (f.misfits - f.errors)
	f.exact = skilled(target, f.errors, exactSkill) && atLeast(fitting, h.wholes, exactSkill)
	if !skilled(target, f.errors, functionSkill) || !atLeast(fitting, h.wholes, functionSkill) {
		return nil
	}
	return f
}

// foresees guards against a table that only memorises: it must predict the later half of the target's
// changes from the rows before each, and an input that it has not met counts as an error.
func (h *fitter) foresees(target *column) bool {
	warmUp := target.changes / 2
	allowed := int((1 - functionSkill) * float64(target.changes-warmUp))
	for s := range h.stops {
		wrong := true
		if s.looksUp {
			v, result := h.vote(s.at), h.target.codes[s.at]
			if wrong = !v.known || v.result != result; v.lead == 0 || v.result == result {
				*v = vote{result, v.lead + 1, true}
			} else {
				v.lead--
			}
		}
		if wrong && s.update && warmUp <= 0 {
			if allowed--; allowed < 0 {
				return false
			}
		}
		if s.changed {
			warmUp--
		}
	}
	return true
}

// tabulate gives each combination its commonest result, of equals the lowest, and counts the rows that differ.
func (h *fitter) tabulate(f *function) {
	type outcome struct {
		combination
		result int32
	}
	type tally struct{ rows, updates int }
	tallies, best := map[outcome]*tally{}, map[combination]*tally{}
	for s := range h.stops {
		if f.misfits++; s.update {
			f.errors++
		}
		if !s.looksUp {
			continue
		}
		o := outcome{combination{h.first.codes[s.at]}, h.target.codes[s.at]}
		if len(f.inputs) > 1 {
			o.combination[1] = h.second.codes[s.at]
		}
		t := tallies[o]
		if t == nil {
			t = &tally{}
			tallies[o] = t
		}
		if t.rows++; s.update {
			t.updates++
		}
	}
	f.table = map[combination]int32{}
	for o, t := range tallies {
		if b := best[o.combination]; b == nil || t.rows > b.rows || t.rows == b.rows && o.result < f.table[o.combination] {
			best[o.combination], f.table[o.combination] = t, o.result
		}
	}
	for _, t := range best {
		f.misfits, f.errors = f.misfits-t.rows, f.errors-t.updates
	}
}

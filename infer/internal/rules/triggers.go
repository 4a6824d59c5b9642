package rules

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"holdout/schemas"
)

// set has a bit for each of a column's commonest values, and one for all others, seen or not.
type set uint32

const (
	maxListed      = 24
	allOthers  set = 1 << maxListed
	everything     = allOthers<<1 - 1

	// valueCost is the gain that each value named in a condition must bring: a little less than one update,
	// and more where the errors that remain show that the history is noisy.
	valueCost = 0.9
	// derivedCost prefers the field that people set to one that follows from it.
	derivedCost = 3
	// surprise is the evidence, in nats, that a trigger needs beyond what choosing it used up.
	surprise = 7
)

// listed gives the values that a condition has to name: the set's, or its complement's.
func (s set) listed() set {
	if s&allOthers != 0 {
		return everything &^ s
	}
	return s
}

// trigger is a change of a column from one set of values to another or, with no column, every write.
type trigger struct {
	on       *column
	codes    []int32 // the value behind each bit
	from, to set
	// named counts the values that the condition names.
	gain, named int
	cost        float64
}

func (t *trigger) score() float64 { return float64(t.gain) - t.cost }

func (t *trigger) bit(code int32) set {
	if at := slices.Index(t.codes, code); at >= 0 {
		return 1 << at
	}
	return allOthers
}

// fires takes a record to have been null before its creation.
func (t *trigger) fires(row int32, created bool) bool {
	if t.on == nil {
		return true
	}
	var old int32
	if !created {
		old = t.on.codes[row-1]
	}
	return old != t.on.codes[row] && t.from&t.bit(old) != 0 && t.to&t.bit(t.on.codes[row]) != 0
}

// gains gives, for each update, what an action would win over "nothing changes": 1 if it explains the
// target's change, -1 if it spoils a value that stayed, and otherwise 0.
func (h *history) gains(target *column, right func(row int32) bool) []int8 {
	gains := make([]int8, len(h.updates))
	for i, row := range h.updates {
		switch hit, changed := right(row), target.changedAt(row); {
		case hit && changed:
			gains[i] = 1
		case !hit && !changed:
			gains[i] = -1
		}
	}
	return gains
}

// bestTrigger gives the simplest condition with the most gain, or nil if chance could explain it.
func (s *search) bestTrigger(target *column, gains []int8) *trigger {
	best, attainable := &trigger{}, 0
	for _, gain := range gains {
		best.gain += int(gain)
		attainable += int(max(gain, 0))
	}
	if attainable < minCases {
		return nil
	}
	for _, c := range s.columns {
		if c == target || c.given || c.isTime() || c.changes == 0 || c.rising {
			continue
		}
		t := s.triggerOn(c, gains, attainable)
		if s.accepted[c] != nil {
			t.cost += derivedCost
		}
		if t.score() > best.score() {
			best = t
		}
	}
	if best.gain < minCases || best.on != nil && !s.beyondChance(best, gains) {
		return nil
	}
	return best
}

// beyondChance compares the hits under a trigger with the rate of hits on all updates.
func (s *search) beyondChance(t *trigger, gains []int8) bool {
	var hits, firings, hitsFired float64
	for i, row := range s.updates {
		hit := float64(max(gains[i], 0))
		hits += hit
		if gains[i] != 0 && t.fires(row, false) {
			firings, hitsFired = firings+1, hitsFired+hit
		}
	}
	base, rate := hits/float64(len(s.updates)), hitsFired/firings
	evidence := hitsFired * math.Log(rate/base)
	if rate < 1 {
		evidence += (firings - hitsFired) * math.Log((1-rate)/(1-base))
	}
	return rate > base && evidence >= surprise+math.Log(float64(len(s.columns)))+float64(t.named)*math.Log(float64(len(t.codes)+1))
}

// move is the total gain of the changes from one bit to another.
type move struct {
	from, to set
	gain     int
}

// triggerOn searches the sets of one column's values by hill climbing, simple forms first.
func (h *history) triggerOn(c *column, gains []int8, attainable int) *trigger {
	t := &trigger{on: c, codes: h.commonValues(c)}
	moves := h.moves(t, gains)
	rate := func(from, to set) trigger {
		rated := trigger{on: c, codes: t.codes, from: from, to: to}
		for _, m := range moves {
			if m.from&from != 0 && m.to&to != 0 {
				rated.gain += m.gain
			}
		}
		rated.named = bits.OnesCount32(uint32(from.listed()))
		if to != everything&^from {
			rated.named += bits.OnesCount32(uint32(to.listed()))
		}
		rated.cost = float64(rated.named) * (valueCost + math.Sqrt(float64(attainable-rated.gain))/2)
		return rated
	}
	best := rate(everything, everything)
	try := func(from, to set) bool {
		rated := rate(from, to)
		better := rated.score() > best.score()
		if better {
			best = rated
		}
		return better
	}
	for i := range t.codes {
		one := set(1) << i
		try(everything, one)
		try(one, everything)
		for j := range i + 1 {
			group := one | 1<<j
			try(everything&^group, group)
			try(group, everything&^group)
		}
	}
	for _, m := range moves {
		try(m.from, m.to)
	}
	for climbing := true; climbing; {
		climbing = false
		for i := range t.codes {
			one := set(1) << i
			climbing = try(best.from^one, best.to^one) || try(best.from^one, best.to) || try(best.from, best.to^one) || climbing
		}
	}
	return &best
}

// commonValues gives the codes that changes most often lead from or to.
func (h *history) commonValues(c *column) []int32 {
	if c.field.Type == schemas.TypeJSON {
		return []int32{0}
	}
	counts, codes := make([]int, len(c.values)), []int32(nil)
	for _, row := range h.changesOf(c) {
		counts[c.codes[row-1]]++
		counts[c.codes[row]]++
	}
	for code, n := range counts {
		if n > 0 {
			codes = append(codes, int32(code))
		}
	}
	slices.SortFunc(codes, func(a, b int32) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	return codes[:min(len(codes), maxListed)]
}

func (h *history) moves(t *trigger, gains []int8) (moves []move) {
	var sums [maxListed + 1][maxListed + 1]int
	place := func(row int32) int { return bits.TrailingZeros32(uint32(t.bit(t.on.codes[row]))) }
	for i, row := range h.changesOf(t.on) {
		if gains[i] != 0 {
			sums[place(row-1)][place(row)] += int(gains[i])
		}
	}
	for from := range sums {
		for to, gain := range sums[from] {
			if gain != 0 {
				moves = append(moves, move{1 << from, 1 << to, gain})
			}
		}
	}
	return moves
}

func (t *trigger) reads() []*column {
	if t.on == nil {
		return nil
	}
	return []*column{t.on}
}

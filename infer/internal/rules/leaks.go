package rules

import (
	"fmt"
	"slices"
	"time"

	"holdout/schemas"
)

const (
	minLeakCases = 3
	// leakShare is how many future values must be the very time of a later row. With a clock of whole
	// days a deadline that people keep looks the same, so leakShareByDay applies.
	leakShare      = 0.6
	leakShareByDay = 0.95
	// fixedShare is how many records must hold one value throughout for a column to count as fixed.
	fixedShare = 0.98

	minForesightCases = 30
	// foresightSkill leaves room for the records whose future the cut has taken away.
	foresightSkill = 0.6
)

// hideLeaks finds the time columns that hold a record's future, and masks them for the rest of the search.
func (s *search) hideLeaks() {
	day := (24 * time.Hour).Microseconds()
	share, least := leakShareByDay, minForesightCases
	if slices.ContainsFunc(s.updates, func(row int32) bool { return (s.times[row]-s.times[row-1])%day != 0 }) {
		share, least = leakShare, minLeakCases
	}
	for _, c := range s.columns {
		if c.given || !c.isTime() {
			continue
		}
		support, revised := s.foretold(c)
		// People move their plans. A value that was joined in afterwards never moves.
		if support.Of < least || !atLeast(support.Right, support.Of, share) || !atLeast(support.Of-revised, support.Of, fixedShare) {
			continue
		}
		c.field.HiddenUntil, c.field.Support = []string{c.field.Name}, support
		s.report(c, schemas.FindingLeak, "holds the time of a later change from the start, so it is empty until its own value", support)
		for row, at := range s.times {
			if c.codes[row] != 0 && c.at(int32(row)).Micros() > at {
				c.codes[row] = 0
			}
		}
		s.mark(c)
	}
}

// foretold counts the records on which c held a future time that has since come, those with a row at
// just that time, and those on which c changed before it came.
func (h *history) foretold(c *column) (support *schemas.Support, revised int) {
	support = &schemas.Support{}
	for from, to := range h.records {
		row := from
		for row < to && (c.codes[row] == 0 || c.at(row).Micros() <= h.times[row] || h.kinds[row] == rowSnapshot) {
			row++
		}
		if row == to || c.at(row).Micros() > h.end {
			continue
		}
		support.Of++
		when, next := c.at(row).Micros(), row+1
		for next < to && h.times[next] < when && (c.codes[next] == c.codes[row] || h.kinds[next] == rowSnapshot) {
			next++
		}
		switch {
		case next == to:
		case h.times[next] < when:
			revised++
		case h.times[next] == when && h.kinds[next] == rowUpdate:
			support.Right++
		}
	}
	return support, revised
}

// fact is something about a record's future, as a number, if the record shows it.
type fact func(from, to int32) (int32, bool)

// warnOfForesight names the columns that never change and yet tell what will happen to the record. They
// stay visible, because a template or a plan could do that honestly.
func (s *search) warnOfForesight() {
	for _, c := range s.columns {
		if c.given || c.isTime() || c.changes > 0 || len(c.values) < 3 {
			continue
		}
		if says := s.foresight(c); says != "" {
			s.report(c, schemas.FindingWarning, says+"; if it was filled in later, hide it with an override", nil)
		}
	}
}

func (s *search) foresight(c *column) string {
	length := func(from, to int32) (int32, bool) { return to - from, s.kinds[from] == rowCreation }
	if s.tells(c, length) {
		return "is fixed from a record's first row, yet tells how many changes will follow"
	}
	for _, leak := range s.columns {
		if leak.leaks() && s.actor != nil && s.tells(c, s.actorAt(leak)) {
			return fmt.Sprintf("is fixed from a record's first row, yet tells who will act at %s", leak.field.Name)
		}
	}
	return ""
}

// actorAt gives who made the change on which a leaking time came true, unless they also made the record.
func (s *search) actorAt(leak *column) fact {
	return func(from, to int32) (int32, bool) {
		for row := from + 1; row < to; row++ {
			if leak.changedAt(row) && s.kinds[row] == rowUpdate && leak.at(row).Micros() == s.times[row] {
				return s.actor.codes[row], s.actor.codes[row] != s.actor.codes[from]
			}
		}
		return 0, false
	}
}

// tells reports whether a record's fact is that of the record before it with the same value of c, far
// more often than it is the commonest fact.
func (s *search) tells(c *column, about fact) bool {
	last, counts := map[int32]int32{}, map[int32]int{}
	cases, errors := 0, 0
	for from, to := range s.records {
		got, known := about(from, to)
		if !known || c.codes[from] == 0 {
			continue
		}
		if want, seen := last[c.codes[from]]; seen {
			cases++
			counts[got]++
			if want != got {
				errors++
			}
		}
		last[c.codes[from]] = got
	}
	_, right := commonest(counts)
	return cases-right >= minForesightCases && atLeast(cases-right-errors, cases-right, foresightSkill)
}

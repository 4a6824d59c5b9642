package index

import (
	"slices"

	"holdout/schemas/value"
)

// Cells is a Column with extra rows, which may change. It is for one goroutine.
type Cells struct {
	column *Column
	ranks  []int32
	values []value.V
}

// NewCells starts with no extra rows.
func NewCells(column *Column) *Cells { return &Cells{column: column} }

// Put gives an extra row its value.
func (c *Cells) Put(extra int, v value.V) {
	for len(c.ranks) <= extra {
		c.ranks, c.values = append(c.ranks, nullRank), append(c.values, value.Null())
	}
	c.ranks[extra], c.values[extra] = c.column.rank(v), v
}

// Selection is a choice of rows. The columns' own count from 0, and the extra ones follow them.
type Selection struct {
	// size is the number of the columns' own rows.
	size       int
	own, extra Set
}

// Select chooses all of so many rows but the hidden ones, and some extra rows.
func Select(rows int, hidden, extra Set) Selection {
	s := Selection{rows, fullSet(rows), slices.Clone(extra)}
	s.own.andNot(hidden)
	return s
}

// Clone gives a selection that can be narrowed by itself.
func (s Selection) Clone() Selection {
	return Selection{s.size, slices.Clone(s.own), slices.Clone(s.extra)}
}

// Count is the number of rows chosen.
func (s Selection) Count() int { return s.own.count() + s.extra.count() }

// Passing gives the rows of s that pass any of the matches in any of the cells.
func (s Selection) Passing(cells []*Cells, matches ...Match) Selection {
	passing := Selection{s.size, newSet(s.size), make(Set, len(s.extra))}
	for _, c := range cells {
		codes := newSet(c.column.size)
		for _, m := range matches {
			c.column.mark(m, codes)
		}
		c.column.markRows(codes, passing.own)
		for extra := range s.extra.each {
			rank := int(c.ranks[extra])
			if rank%2 == 1 && codes.Has(rank/2) || rank%2 == 0 && passesAny(matches, c.values[extra]) {
				passing.extra.put(extra)
			}
		}
	}
	passing.own.and(s.own)
	return passing
}

func passesAny(matches []Match, v value.V) bool {
	return slices.ContainsFunc(matches, func(m Match) bool { return m.Passes(v) })
}

// Drop takes the rows of t out of s.
func (s Selection) Drop(t Selection) {
	s.own.andNot(t.own)
	s.extra.andNot(t.extra)
}

// Keep asks about each row, and drops those that are not to be kept.
func (s Selection) Keep(keep func(row int) bool) {
	for row := range s.own.each {
		if !keep(row) {
			s.own.Remove(row)
		}
	}
	for extra := range s.extra.each {
		if !keep(s.size + extra) {
			s.extra.Remove(extra)
		}
	}
}

// Lacking yields the members of s that t doesn't have. They may be added to t meanwhile.
func (s Set) Lacking(t Set) func(yield func(int) bool) {
	lacking := slices.Clone(s)
	lacking.andNot(t)
	return lacking.each
}

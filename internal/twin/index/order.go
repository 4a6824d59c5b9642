package index

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"holdout/schemas/value"
)

// Key orders rows by their cells.
type Key struct {
	Cells            *Cells
	Desc, NullsFirst bool
}

// Order is keys, and then the rows' own order.
type Order struct {
	Keys []Key
	// Natural is the rows' own order, in which those of the columns ascend. No two rows may be equal in it.
	Natural func(a, b int) int
}

func (c *Cells) rank(row int32) int32 {
	if own := c.column.codes; int(row) < len(own) {
		return 2*own[row] + 1
	}
	return c.ranks[int(row)-len(c.column.codes)]
}

func (k *Key) compare(a, b int32) int {
	x, y := k.Cells.rank(a), k.Cells.rank(b)
	order := cmp.Compare(x, y)
	switch {
	case x == y && x%2 == 0: // two extra rows between the same two values of the column
		own := len(k.Cells.column.codes)
		order = value.Compare(k.Cells.values[int(a)-own], k.Cells.values[int(b)-own])
	case x == nullRank || y == nullRank:
		if k.NullsFirst {
			return order
		}
		return -order
	}
	if k.Desc {
		return -order
	}
	return order
}

func (o Order) compare(a, b int32) int {
	for i := range o.Keys {
		if order := o.Keys[i].compare(a, b); order != 0 {
			return order
		}
	}
	return o.Natural(int(a), int(b))
}

// Before counts the rows of s that come before a row.
func (o Order) Before(s Selection, row int32) (n int) {
	count := func(other int) {
		if o.compare(int32(other), row) < 0 {
			n++
		}
	}
	for own := range s.own.each {
		count(own)
	}
	for extra := range s.extra.each {
		count(s.size + extra)
	}
	return n
}

func (s Selection) extraRows() []int32 {
	out := make([]int32, 0, s.extra.count())
	for extra := range s.extra.each {
		out = append(out, int32(s.size+extra))
	}
	return out
}

// Window gives the rows of s from one place in this order up to another, which is at most their count.
func (o Order) Window(s Selection, from, to int) []int32 {
	if from >= to {
		return nil
	}
	// An own row's place is its place among the own rows, plus at most the number of extra ones.
	extra := s.extraRows()
	skipped := max(0, from-len(extra))
	rows := o.appendOwn(nil, s.own, s.size, skipped, to)
	if len(extra) == 0 {
		return rows
	}
	return o.part(append(rows, extra...), from-skipped, to-skipped)
}

// appendOwn goes through the values of the first key in order, and sorts only the rows of those that reach
// into the window.
func (o Order) appendOwn(out []int32, set Set, size, from, to int) []int32 {
	if len(o.Keys) == 0 {
		return set.appendRange(out, from, to)
	}
	// A row costs about as much to sort as this many cost to pass over.
	const sortCost = 16
	if n := set.count(); n == 0 || int64(n)*sortCost < int64(to)*int64(size)/int64(n) && n*sortCost < size {
		return append(out, o.part(set.appendRange(make([]int32, 0, n), 0, n), from, to)...)
	}
	key, rest := &o.Keys[0], Order{o.Keys[1:], o.Natural}
	column := key.Cells.column
	var group []int32
	for step := 0; step < column.size && to > 0; step++ {
		var n int
		code := key.code(step)
		if members := column.rowsOf(code); column.isCommon(members) {
			shared := slices.Clone(column.common[code])
			shared.and(set)
			if n = shared.count(); n > from {
				out = rest.appendOwn(out, shared, size, from, to)
			}
		} else {
			group = set.appendShared(group[:0], members)
			if n = len(group); n > from {
				out = append(out, rest.part(group, from, to)...)
			}
		}
		from, to = max(0, from-n), to-n
	}
	return out
}

func (s Set) appendShared(out, rows []int32) []int32 {
	for _, row := range rows {
		if s.Has(int(row)) {
			out = append(out, row)
		}
	}
	return out
}

// code gives the code that comes at a step of the key's order.
func (k *Key) code(step int) int {
	last := k.Cells.column.size - 1
	if !k.NullsFirst {
		step = (step + 1) % (last + 1)
	}
	if step == nullCode || !k.Desc {
		return step
	}
	return last + 1 - step
}

// part rearranges rows, and gives in order those from one place up to another.
func (o Order) part(rows []int32, from, to int) []int32 {
	to = min(to, len(rows))
	from = min(from, to)
	o.split(rows, to)
	o.split(rows[:to], from)
	slices.SortFunc(rows[from:to], o.compare)
	return rows[from:to]
}

// split moves the first n rows of the order to the front. Chance decides only how long that takes.
func (o Order) split(rows []int32, n int) {
	for n > 0 && n < len(rows) {
		last := len(rows) - 1
		at := o.pivot(rows, n)
		rows[at], rows[last] = rows[last], rows[at]
		lower := 0
		for i, row := range rows[:last] {
			if o.compare(row, rows[last]) < 0 {
				rows[i], rows[lower] = rows[lower], row
				lower++
			}
		}
		rows[lower], rows[last] = rows[last], rows[lower]
		if n <= lower {
			rows = rows[:lower]
		} else {
			rows, n = rows[lower+1:], n-lower-1
		}
	}
}

// pivot draws a row. When few rows are wanted it takes the lowest of several, so that one pass drops most.
func (o Order) pivot(rows []int32, n int) int {
	at := rand.IntN(len(rows))
	for range min(len(rows)/(4*n), 32) {
		if other := rand.IntN(len(rows)); o.compare(rows[other], rows[at]) < 0 {
			at = other
		}
	}
	return at
}

package table

import (
	"iter"
	"runtime"
	"sort"

	"holdout/schemas/value"
)

// Tally yields the values that a column has in some rows, which are in ascending order, each with a number of rows.
// A value may come several times, and comes first in the order of the rows. Nulls are left out.
func (t *Table) Tally(column int, rows []int32) iter.Seq2[value.V, int] {
	return func(yield func(value.V, int) bool) {
		counts := make([]int32, shardRows)
		for rest := rows; len(rest) > 0; {
			s, _ := t.locate(int(rest[0]))
			n := sort.Search(len(rest), func(i int) bool { return rest[i]/shardRows > rest[0]/shardRows })
			more := s.columns[column].tally(rest[:n], counts, yield)
			if runtime.KeepAlive(s); !more {
				return
			}
			rest = rest[n:]
		}
	}
}

// tally counts by code, in counts, which it leaves zero. It reads a text once, however many rows have it.
func (c *column) tally(rows, counts []int32, yield func(value.V, int) bool) bool {
	type sighting struct{ at, code int }
	var firsts []sighting
	for _, row := range rows {
		at := int(uint32(row) % shardRows)
		if !c.has(at) {
			continue
		}
		code := c.code(at)
		if code < 0 || counts[code] == 0 {
			firsts = append(firsts, sighting{at, code})
		}
		if code >= 0 {
			counts[code]++
		}
	}
	for _, first := range firsts {
		n := int32(1)
		if first.code >= 0 {
			n, counts[first.code] = counts[first.code], 0
		}
		if !yield(c.get(first.at), int(n)) {
			return false
		}
	}
	return true
}

// code gives a number below shardRows that only rows with the same value have, or else -1.
func (c *column) code(at int) int {
	if c.words != nil {
		return c.words.code(at)
	}
	v := c.get(at)
	if n, whole := v.Int(); whole && n >= 0 && n < shardRows {
		return int(n)
	}
	switch {
	case v.Kind() != value.KindBool:
		return -1
	case v.IsTrue():
		return shardRows - 1
	}
	return shardRows - 2
}

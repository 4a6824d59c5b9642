package index

import (
	"slices"

	"holdout/schemas/value"
)

// Column indexes one value of each of a fixed number of rows. It is safe for concurrent use.
type Column struct {
	dictionary
	// codes has the code of each row.
	codes []int32
	// byCode has the rows in the order of their codes, and starts where each code's begin, and then the end.
	byCode, starts []int32
	// common has the rows of each code that many share.
	common map[int]Set
}

// commonShare is the share of rows, one in so many, at which a set of them is as small as a list.
const commonShare = 32

// NewColumn reads each row's value once.
func NewColumn(rows int, read func(row int) value.V) *Column {
	values, codes := gather(rows, read)
	sorted, codeOf := distinct(values)
	c := &Column{dictionary: newDictionary(sorted), codes: codes, byCode: make([]int32, rows), common: map[int]Set{}}
	c.starts = make([]int32, c.size+1)
	for row, id := range codes {
		codes[row] = codeOf[id]
		c.starts[codes[row]+1]++
	}
	for code := range c.size {
		c.starts[code+1] += c.starts[code]
	}
	next := slices.Clone(c.starts)
	for row, code := range codes {
		c.byCode[next[code]] = int32(row)
		next[code]++
	}
	for code := range c.size {
		if members := c.rowsOf(code); c.isCommon(members) {
			set := newSet(rows)
			set.putAll(members)
			c.common[code] = set
		}
	}
	return c
}

func (c *Column) rowsOf(code int) []int32 { return c.byCode[c.starts[code]:c.starts[code+1]] }

func (c *Column) isCommon(members []int32) bool { return len(members)*commonShare > len(c.codes) }

func (s Set) putAll(members []int32) {
	for _, n := range members {
		s.put(int(n))
	}
}

// markRows adds to rows those that have one of the codes.
func (c *Column) markRows(codes, rows Set) {
	for code := range codes.each {
		if members := c.rowsOf(code); c.isCommon(members) {
			rows.or(c.common[code])
		} else {
			rows.putAll(members)
		}
	}
}

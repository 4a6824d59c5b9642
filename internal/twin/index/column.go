package index

import (
	"cmp"
	"slices"
	"strconv"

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

// gather gives the values met, null first, and each row's place among them. Only the first ones met are
// sure to stand there once: remembering all would cost more than sorting the repeats.
func gather(rows int, read func(row int) value.V) (values []value.V, ids []int32) {
	const remembered = 1 << 14
	values, ids = []value.V{value.Null()}, make([]int32, rows)
	seen := map[value.V]int32{}
	for row := range rows {
		v := read(row)
		if v.IsNil() {
			continue
		}
		id, known := seen[v]
		if !known {
			if id = int32(len(values)); id < remembered {
				seen[v] = id
			} else if id == remembered {
				values = slices.Grow(values, rows-row)
			}
			values = append(values, v)
		}
		ids[row] = id
	}
	return values, ids
}

// distinct sorts values and drops the repeats. It also gives the code of each.
func distinct(values []value.V) (sorted []value.V, codes []int32) {
	// Most comparisons are settled without a look at the value itself.
	type sketch struct {
		near float64
		id   int32
		kind value.Kind
	}
	sketches := make([]sketch, len(values))
	for id, v := range values {
		sketches[id] = sketch{nearest(v), int32(id), v.Kind()}
	}
	compare := func(a, b sketch) int {
		if a.kind == b.kind && a.near != b.near {
			return cmp.Compare(a.near, b.near)
		}
		return value.Compare(values[a.id], values[b.id])
	}
	slices.SortFunc(sketches, compare)
	sorted, codes = make([]value.V, 0, len(values)), make([]int32, len(values))
	for i, s := range sketches {
		if i == 0 || compare(sketches[i-1], s) != 0 {
			sorted = append(sorted, values[s.id])
		}
		codes[s.id] = int32(len(sorted) - 1)
	}
	return sorted, codes
}

// nearest gives a float that never falls as the values of one kind rise.
func nearest(v value.V) float64 {
	if n, whole := v.Int(); whole {
		return float64(n)
	}
	switch v.Kind() {
	case value.KindTime:
		return float64(v.Micros())
	case value.KindNumber:
		f, _ := strconv.ParseFloat(v.String(), 64) // infinite beyond the range
		return f
	case value.KindText:
		var start uint64
		for i, text := 0, v.String(); i < min(len(text), 8); i++ {
			start |= uint64(text[i]) << (56 - 8*i)
		}
		return float64(start)
	default:
		return 0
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

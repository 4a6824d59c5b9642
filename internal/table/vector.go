package table

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// vector is a list of integers, each stored as its distance from the lowest in as few bytes as all need.
type vector struct {
	Base int64 `json:"base,omitempty"`
	// Width is from 0, if all are equal, to 8.
	Width int `json:"width,omitempty"`
	// Start is where its bytes begin in the run's body.
	Start int `json:"start,omitempty"`

	data []byte
	mask uint64
}

// pack appends the numbers to a body.
func pack[N uint8 | int32 | int64](body []byte, numbers []N) ([]byte, vector) {
	if len(numbers) == 0 {
		return body, vector{}
	}
	lowest, highest := numbers[0], numbers[0]
	for _, n := range numbers {
		lowest, highest = min(lowest, n), max(highest, n)
	}
	base, start := int64(lowest), len(body)
	width := (bits.Len64(uint64(int64(highest)-base)) + 7) / 8
	end := start + width*len(numbers)
	if width > 0 {
		body = slices.Grow(body, end+8-start)[:end+8]
		for i, n := range numbers { // each overwrites the spare bytes of the one before
			binary.LittleEndian.PutUint64(body[start+i*width:], uint64(int64(n)-base))
		}
	}
	return body[:end], vector{Base: base, Width: width, Start: start}
}

// bind relies on the run's head and checksum, which leave eight bytes to read after any vector.
func (v *vector) bind(body []byte) { v.data, v.mask = body[v.Start:], 1<<(8*v.Width)-1 }

func (v *vector) at(i int32) int64 {
	return v.Base + int64(binary.LittleEndian.Uint64(v.data[int(i)*v.Width:])&v.mask)
}

// permuted fills out with the items in another order.
func permuted[T uint8 | int32 | int64](out, items []T, order []int32) []T {
	out = sized(out, len(order))
	for i, from := range order {
		out[i] = items[from]
	}
	return out
}

// sized reuses a slice's memory for n items, whatever they hold.
func sized[T uint8 | int32 | int64 | sortKey | cell](items []T, n int) []T {
	return slices.Grow(items[:0], n)[:n]
}

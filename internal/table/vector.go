package table

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// vector is a list of integers, each stored as its steps from the lowest, in as few bytes as all need.
type vector struct {
	Base int64 `json:"base,omitempty"`
	Step int64 `json:"step,omitempty"`
	// Width is from 0, if all are equal, to 8.
	Width int `json:"width,omitempty"`
	// Start is where its bytes begin in the run's body.
	Start int `json:"start,omitempty"`

	data []byte
	mask uint64
}

func isUniform[N uint8 | int32 | int64](numbers []N) bool {
	data := arrow.GetBytes(numbers)
	size := len(data) / max(1, len(numbers))
	return bytes.Equal(data[size:], data[:len(data)-size])
}

// pack appends the numbers to a body, in the order of their places if those are given.
func pack[N uint8 | int32 | int64](body []byte, numbers []N, places []int32) ([]byte, vector) {
	if len(numbers) == 0 {
		return body, vector{}
	}
	if isUniform(numbers) {
		return body, vector{Base: int64(numbers[0])}
	}
	lowest, highest := numbers[0], numbers[0]
	for _, n := range numbers {
		lowest, highest = min(lowest, n), max(highest, n)
	}
	v := vector{Base: int64(lowest), Step: 1, Start: len(body)}
	span := uint64(int64(highest) - v.Base)
	if span >= second && wholeSeconds(numbers, v.Base) {
		v.Step, span = second, span/second
	}
	v.Width = (bits.Len64(span) + 7) / 8
	size := v.Width * len(numbers)
	body = slices.Grow(body, size+8)
	out, base, width, inSeconds := body[v.Start:v.Start+size+8], v.Base, v.Width, v.Step == second
	for i := range numbers {
		from := i
		if places != nil {
			from = int(places[i])
		}
		n := uint64(int64(numbers[from]) - base)
		if inSeconds {
			n /= second
		}
		binary.LittleEndian.PutUint64(out[i*width:], n) // each overwrites the spare bytes of the one before
	}
	return body[:v.Start+size], v
}

// second is the only step but 1 that is tried, as most times have no fraction.
const second = 1_000_000

func wholeSeconds[N uint8 | int32 | int64](numbers []N, base int64) bool {
	for _, n := range numbers {
		if uint64(int64(n)-base)%second != 0 {
			return false
		}
	}
	return true
}

// bind relies on the run's head and checksum, which leave eight bytes to read after any vector.
func (v *vector) bind(body []byte) {
	v.data, v.mask, v.Step = body[v.Start:], 1<<(8*v.Width)-1, max(1, v.Step)
}

func (v *vector) at(i int32) int64 {
	return v.Base + v.Step*int64(binary.LittleEndian.Uint64(v.data[int(i)*v.Width:])&v.mask)
}

// sized reuses a slice's memory for n items, whatever they hold.
func sized[T uint8 | int32 | int64 | sortKey | cell](items []T, n int) []T {
	return slices.Grow(items[:0], n)[:n]
}

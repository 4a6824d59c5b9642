package table

import (
	"encoding/binary"
	"math"
	"slices"
)

// vector is a list of integers, each stored as its distance from the lowest in as few bytes as all need.
type vector struct {
	Base int64 `json:"base,omitempty"`
	// Width is 0 if all are equal, or 1, 2, 4 or 8.
	Width int `json:"width,omitempty"`
	// Start is where its bytes begin in the run's body.
	Start int `json:"start,omitempty"`

	data []byte
}

// pack appends the numbers to a body.
func pack[N uint8 | int32 | int64](body []byte, numbers []N) ([]byte, vector) {
	if len(numbers) == 0 {
		return body, vector{}
	}
	v := vector{Base: int64(slices.Min(numbers)), Start: len(body)}
	switch span := uint64(int64(slices.Max(numbers)) - v.Base); {
	case span == 0:
	case span <= math.MaxUint8:
		v.Width = 1
		for _, n := range numbers {
			body = append(body, byte(int64(n)-v.Base))
		}
	case span <= math.MaxUint16:
		v.Width = 2
		for _, n := range numbers {
			body = binary.LittleEndian.AppendUint16(body, uint16(int64(n)-v.Base))
		}
	case span <= math.MaxUint32:
		v.Width = 4
		for _, n := range numbers {
			body = binary.LittleEndian.AppendUint32(body, uint32(int64(n)-v.Base))
		}
	default:
		v.Width = 8
		for _, n := range numbers {
			body = binary.LittleEndian.AppendUint64(body, uint64(int64(n)-v.Base))
		}
	}
	return body, v
}

func (v *vector) bind(body []byte) { v.data = body[v.Start:] }

func (v *vector) at(i int32) int64 {
	switch v.Width {
	case 0:
		return v.Base
	case 1:
		return v.Base + int64(v.data[i])
	case 2:
		return v.Base + int64(binary.LittleEndian.Uint16(v.data[2*int(i):]))
	case 4:
		return v.Base + int64(binary.LittleEndian.Uint32(v.data[4*int(i):]))
	default:
		return v.Base + int64(binary.LittleEndian.Uint64(v.data[8*int(i):]))
	}
}

// permuted fills out with the items in another order.
func permuted[T uint8 | int32 | int64](out, items []T, order []int32) []T {
	out = slices.Grow(out[:0], len(order))[:len(order)]
	for i, from := range order {
		out[i] = items[from]
	}
	return out
}

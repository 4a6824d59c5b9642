package explain

import (
	"encoding/binary"
	"math/bits"
)

// Bits is a set of examples, or of rows, by number. Sets that meet must be of one size.
type Bits []uint64

// NewBits gives the set of the numbers below n for which has holds.
func NewBits(n int, has func(int) bool) Bits {
	b := make(Bits, (n+63)/64)
	for i := range n {
		if has(i) {
			b[i/64] |= 1 << (i % 64)
		}
	}
	return b
}

// Has reports whether i is in the set.
func (b Bits) Has(i int) bool { return b[i/64]&(1<<(i%64)) != 0 }

// Count is the size of the set.
func (b Bits) Count() int { return b.Shared(b) }

// Shared is the size of the intersection.
func (b Bits) Shared(c Bits) int {
	n := 0
	for i, word := range b {
		n += bits.OnesCount64(word & c[i])
	}
	return n
}

func (b Bits) combine(c Bits, op func(x, y uint64) uint64) Bits {
	out := make(Bits, len(b))
	for i := range b {
		out[i] = op(b[i], c[i])
	}
	return out
}

// And is the intersection.
func (b Bits) And(c Bits) Bits { return b.combine(c, func(x, y uint64) uint64 { return x & y }) }

// Keep makes b the intersection.
func (b Bits) Keep(c Bits) {
	for i := range b {
		b[i] &= c[i]
	}
}

// Or is the union.
func (b Bits) Or(c Bits) Bits { return b.combine(c, func(x, y uint64) uint64 { return x | y }) }

// Without is the difference.
func (b Bits) Without(c Bits) Bits { return b.combine(c, func(x, y uint64) uint64 { return x &^ y }) }

// All yields the members in order.
func (b Bits) All(yield func(int) bool) {
	for i, word := range b {
		for ; word != 0; word &= word - 1 {
			if !yield(i*64 + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

func (b Bits) key() string {
	var key []byte
	for _, word := range b {
		key = binary.LittleEndian.AppendUint64(key, word)
	}
	return string(key)
}

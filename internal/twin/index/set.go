// Package index filters, orders and pages rows by ranks of their values, without reading the values again.
// A Column covers rows that never change, and is shared. Cells add to it the rows that one copy has changed.
package index

import "math/bits"

// Set holds small whole numbers, a bit for each.
type Set []uint64

const wordBits = 64

func newSet(size int) Set { return make(Set, (size+wordBits-1)/wordBits) }

func fullSet(size int) Set {
	s := newSet(size)
	s.addRange(0, size)
	return s
}

// Add puts n in the set, which grows as needed.
func (s *Set) Add(n int) {
	if lacking := n/wordBits + 1 - len(*s); lacking > 0 {
		*s = append(*s, make(Set, lacking)...)
	}
	s.put(n)
}

func (s Set) put(n int) { s[uint(n)/wordBits] |= 1 << (uint(n) % wordBits) }

// Remove takes n out of the set.
func (s Set) Remove(n int) {
	if n/wordBits < len(s) {
		s[n/wordBits] &^= 1 << (n % wordBits)
	}
}

// Has reports whether n is in the set.
func (s Set) Has(n int) bool {
	word := uint(n) / wordBits
	return word < uint(len(s)) && s[word]&(1<<(uint(n)%wordBits)) != 0
}

func (s Set) addRange(from, to int) {
	for from < to {
		if from%wordBits == 0 && to-from >= wordBits {
			s[from/wordBits] = ^uint64(0)
			from += wordBits
		} else {
			s.put(from)
			from++
		}
	}
}

// or and and take a set of the same size.
func (s Set) or(t Set) {
	for i := range s {
		s[i] |= t[i]
	}
}

func (s Set) and(t Set) {
	for i := range s {
		s[i] &= t[i]
	}
}

func (s Set) andNot(t Set) {
	for i := range min(len(s), len(t)) {
		s[i] &^= t[i]
	}
}

func (s Set) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// each yields the members in ascending order. The one yielded may be removed meanwhile.
func (s Set) each(yield func(int) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(i*wordBits + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

// appendRange appends the members from one place in ascending order up to another.
func (s Set) appendRange(out []int32, from, to int) []int32 {
	place := 0
	for i := 0; i < len(s) && place < to; i++ {
		if n := bits.OnesCount64(s[i]); place+n <= from {
			place += n
			continue
		}
		for word := s[i]; word != 0 && place < to; word &= word - 1 {
			if place++; place > from {
				out = append(out, int32(i*wordBits+bits.TrailingZeros64(word)))
			}
		}
	}
	return out
}

package table

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"unsafe"
)

// dictionary numbers words in the order in which they first appear. Unlike a map of strings it allocates
// nothing for a word, gives the collector nothing to scan, and finds a short word without a call. Its zero
// value is empty.
type dictionary struct {
	// Word n is data[ends[n]:ends[n+1]].
	data  []byte
	ends  []int64
	slots []slot
	// credit falls while roughCode looks in vain.
	credit int
	// fetched keeps the compiler from dropping the reads of fetch.
	fetched byte
}

// slot holds all of a word of up to 16 bytes, and the hash of a longer one.
type slot struct {
	head, tail uint64
	// size is the word's length plus one, and 0 in a free slot.
	size uint32
	code int32
}

const shortWord = 16

var dictionarySeed = maphash.MakeSeed()

func slotOf(word string) slot {
	n, data := len(word), unsafe.Slice(unsafe.StringData(word), len(word))
	s := slot{size: uint32(min(n, 1<<30) + 1)}
	switch {
	case n > shortWord:
		s.head = maphash.String(dictionarySeed, word)
	case n >= 8:
		s.head, s.tail = binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[n-8:])
	case n >= 4:
		s.head, s.tail = uint64(binary.LittleEndian.Uint32(data)), uint64(binary.LittleEndian.Uint32(data[n-4:]))
	case n > 0:
		s.head = uint64(data[0]) | uint64(data[n/2])<<8 | uint64(data[n-1])<<16
	}
	return s
}

func (s slot) hash() uint64 {
	high, low := bits.Mul64(s.head^0xa0761d6478bd642f, s.tail^0xe7037ed1a0b428db+uint64(s.size))
	return (high ^ low) * 0x9e3779b97f4a7c15 >> 32
}

func (d *dictionary) len() int { return max(0, len(d.ends)-1) }

// word is valid until the next reset.
func (d *dictionary) word(code int64) string { return borrowed(d.data[d.ends[code]:d.ends[code+1]]) }

// fetch gives words, and brings them into the cache together, which is far quicker than one by one. A number may be no word's.
func (d *dictionary) fetch(words []string, codes []int64) {
	for i, code := range codes {
		if words[i] = ""; uint64(code) < uint64(d.len()) {
			words[i] = d.word(code)
		}
	}
	sum := byte(0)
	for _, word := range words[:len(codes)] {
		if word != "" {
			sum += word[0] + word[len(word)-1]
		}
	}
	d.fetched = sum
}

func borrowed(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

func (d *dictionary) reset() {
	clear(d.slots)
	d.data, d.ends, d.credit = d.data[:0], append(d.ends[:0], 0), 0
}

// code adds the word if it is new.
func (d *dictionary) code(word string) int64 {
	if 2*len(d.ends) >= len(d.slots) {
		d.grow()
	}
	at, wanted := d.find(word)
	if at.size == 0 {
		*at = wanted
		at.code = int32(d.add(word))
	}
	return int64(at.code)
}

// Past roughWords words, a look-up costs more in misses of the cache than a repeat does in room.
const roughWords = 1000

// roughCode is code, but only the first few words are sure to get the same number again.
func (d *dictionary) roughCode(word string) int64 {
	if len(d.ends) <= roughWords {
		return d.code(word)
	}
	if d.credit > -roughWords {
		if at, _ := d.find(word); at.size != 0 {
			d.credit += 4
			return int64(at.code)
		}
		d.credit--
	}
	return d.addUnlessLast(word)
}

func (d *dictionary) addUnlessLast(word string) int64 {
	if last := int64(len(d.ends) - 2); last >= 0 && d.word(last) == word {
		return last
	}
	return d.add(word)
}

func (d *dictionary) add(word string) int64 {
	d.data = append(d.data, word...)
	d.ends = append(d.ends, int64(len(d.data)))
	return int64(len(d.ends) - 2)
}

// find gives the word's slot, or the free one where it belongs.
func (d *dictionary) find(word string) (at *slot, wanted slot) {
	wanted, slots := slotOf(word), d.slots
	for i := wanted.hash(); ; i++ {
		at = &slots[i&uint64(len(slots)-1)]
		if at.head == wanted.head && at.tail == wanted.tail && at.size == wanted.size && (len(word) <= shortWord || d.word(int64(at.code)) == word) || at.size == 0 {
			return at, wanted
		}
	}
}

func (d *dictionary) grow() {
	old := d.slots
	if d.slots = make([]slot, max(16, 2*len(old))); old == nil {
		d.reset()
	}
	mask := uint64(len(d.slots) - 1)
	for _, s := range old {
		if s.size == 0 {
			continue
		}
		at := s.hash() & mask
		for d.slots[at].size != 0 {
			at = (at + 1) & mask
		}
		d.slots[at] = s
	}
}

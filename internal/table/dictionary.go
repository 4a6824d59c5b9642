package table

import (
	"hash/maphash"
	"unsafe"
)

// dictionary numbers words in the order in which they first appear. Unlike a map of strings it allocates
// nothing for a word, and gives the collector nothing to scan. Its zero value is empty.
type dictionary struct {
	// Word n is data[ends[n]:ends[n+1]].
	data []byte
	ends []int64
	// A slot holds the top half of a word's hash, and its number plus one.
	slots []uint64
	credit int
}

var dictionarySeed = maphash.MakeSeed()

func (d *dictionary) len() int { return max(0, len(d.ends)-1) }

// word is valid until the next reset.
func (d *dictionary) word(code int64) string { return borrowed(d.data[d.ends[code]:d.ends[code+1]]) }

func borrowed(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

func (d *dictionary) reset() {
	clear(d.slots)
	d.credit = 0
	d.data, d.ends = d.data[:0], d.ends[:min(1, len(d.ends))]
}

// code adds the word if it is new.
func (d *dictionary) code(word string) int64 {
	if 2*len(d.ends) >= len(d.slots) {
		d.grow()
	}
	slot, hash := d.find(word)
	if *slot == 0 {
		*slot = hash<<32 | uint64(d.add(word)+1)
	}
	return int64(uint32(*slot)) - 1
}

// Past roughWords words, a look-up costs more in misses of the cache than a repeat does in room.
const roughWords = 1 << 10

// roughCode is code, but only a few words are sure to get the same number again.
func (d *dictionary) roughCode(word string) int64 {
	if d.len() < roughWords {
		return d.code(word)
	}
	if d.credit > -roughWords { // looking has paid so far
		if slot, _ := d.find(word); *slot != 0 {
			d.credit += 4
			return int64(uint32(*slot)) - 1
		}
		d.credit--
	}
	return d.add(word)
}

func (d *dictionary) add(word string) int64 {
	d.data = append(d.data, word...)
	d.ends = append(d.ends, int64(len(d.data)))
	return int64(len(d.ends) - 2)
}

// find gives the word's slot, or the free one where it belongs.
func (d *dictionary) find(word string) (slot *uint64, hash uint64) {
	hash, mask := maphash.String(dictionarySeed, word)>>32, uint64(len(d.slots)-1)
	for at := hash & mask; ; at = (at + 1) & mask {
		if slot = &d.slots[at]; *slot == 0 || *slot>>32 == hash && d.word(int64(uint32(*slot))-1) == word {
			return slot, hash
		}
	}
}

func (d *dictionary) grow() {
	old := d.slots
	if d.slots = make([]uint64, max(16, 2*len(old))); old == nil {
		d.ends = []int64{0}
	}
	mask := uint64(len(d.slots) - 1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		at := slot >> 32 & mask
		for d.slots[at] != 0 {
			at = (at + 1) & mask
		}
		d.slots[at] = slot
	}
}

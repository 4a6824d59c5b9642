package eventid

import (
	"encoding/binary"
	"math/bits"
	"runtime"
	"unsafe"

	"holdout/internal/mapped"
	"holdout/schemas"
)

// Set holds ids in a third of the time and memory that a map takes, since they are hashes already. Its zero
// value is empty.
type Set struct {
	slots  [][2]uint64  // the zero id marks a free one
	memory *mapped.File // of the slots
	size   int
	// Likely, if set, is how many ids it will come to hold. That spares it most steps of growing.
	Likely int
	zero   bool
	// fetched keeps the compiler from dropping the reads of Expect.
	fetched uint64
}

func halves(id schemas.EventID) [2]uint64 {
	return [2]uint64{binary.LittleEndian.Uint64(id[:8]), binary.LittleEndian.Uint64(id[8:])}
}

// home keeps the order of the slots as the set grows, so that growing reads and writes from front to back.
func (s *Set) home(id [2]uint64) int {
	at, _ := bits.Mul64((id[0]^id[1])*0x9e3779b97f4a7c15, uint64(len(s.slots)))
	return int(at)
}

// find gives the id's slot, or the free one where it belongs.
func (s *Set) find(id [2]uint64) *[2]uint64 {
	for at := s.home(id); ; at++ {
		if at == len(s.slots) {
			at = 0
		}
		if slot := &s.slots[at]; slot[0] == id[0] && slot[1] == id[1] || slot[0]|slot[1] == 0 {
			return slot
		}
	}
}

// Len is the number of ids, but for the zero id.
func (s *Set) Len() int { return s.size }

// Has reports whether the id was added.
func (s *Set) Has(id schemas.EventID) bool {
	if id == (schemas.EventID{}) {
		return s.zero
	}
	has := s.size > 0 && *s.find(halves(id)) != [2]uint64{}
	runtime.KeepAlive(s)
	return has
}

// Add reports whether the id is new.
func (s *Set) Add(id schemas.EventID) (added bool) {
	if id == (schemas.EventID{}) {
		added, s.zero = !s.zero, true
		return added
	}
	if 10*s.size >= 7*len(s.slots) {
		s.grow()
	}
	slot := s.find(halves(id))
	if added = slot[0]|slot[1] == 0; added {
		*slot = halves(id)
		s.size++
	}
	return added
}

func (s *Set) grow() {
	old, memory := s.slots, s.memory
	defer runtime.KeepAlive(memory)
	const boldest = 16 // so that a wrong guess costs little
	n := max(64, 2*len(old), min(s.Likely*8/5, boldest*len(old)))
	s.memory = mapped.Blank(n * idSize)
	s.slots = unsafe.Slice((*[2]uint64)(unsafe.Pointer(unsafe.SliceData(s.memory.Data))), n)
	clear(s.slots) // a fresh page that is read first faults twice
	for _, id := range old {
		if id[0]|id[1] != 0 {
			*s.find(id) = id
		}
	}
}

// Expect brings the events' slots into the cache together, which is far quicker than one by one.
func (s *Set) Expect(events []schemas.Event) {
	sum := uint64(0)
	for i := 0; i < len(events) && s.size > 0; i++ {
		sum += s.slots[s.home(halves(events[i].ID))][0]
	}
	s.fetched = sum
}

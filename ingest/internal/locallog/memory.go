package locallog

import (
	"sync"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Memory is what the events of one chunk are made of. Allocating it, and collecting it again, costs more
// than the decoding does, so a reader that keeps nothing can give it back.
type Memory struct {
	Bytes  []byte
	Events []schemas.Event
	values []value.V
	recent [8]spelling
	// taken counts the values that were needed, which may be more than there were.
	taken int
}

var memories = sync.Pool{New: func() any { return new(Memory) }}

// Borrow gives memory that may hold what an earlier chunk left.
func Borrow() *Memory { return memories.Get().(*Memory) }

// Release lets another chunk overwrite the memory.
func (m *Memory) Release() {
	if m.taken > len(m.values) {
		m.values = make([]value.V, m.taken+m.taken/8)
	}
	m.Bytes, m.Events, m.taken = m.Bytes[:0], m.Events[:0], 0
	memories.Put(m)
}

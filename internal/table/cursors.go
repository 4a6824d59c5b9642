package table

import (
	"holdout/schemas"
	"holdout/schemas/value"
)

// cursor is a run's next record.
type cursor struct {
	run         *Run
	record, row int32
	keyColumns  []*runColumn
}

// cursors is a heap of the runs that have records left, by key and then by their place.
type cursors struct {
	heap []sortKey
	of   []cursor
}

func newCursors(runs []*Run, key []string) *cursors {
	h := &cursors{of: make([]cursor, len(runs))}
	for at, r := range runs {
		if r.Rows == 0 {
			continue
		}
		h.of[at].run = r
		for _, name := range key {
			h.of[at].keyColumns = append(h.of[at].keyColumns, r.column(name))
		}
		h.heap = append(h.heap, h.load(int32(at)))
	}
	for at := len(h.heap)/2 - 1; at >= 0; at-- {
		h.sink(at, h.heap[at])
	}
	return h
}

func (h *cursors) load(at int32) sortKey {
	c := &h.of[at]
	key := abbreviate(c.keyColumns[0].value(c.row), len(c.keyColumns) > 1)
	key.of = at
	return key
}

// compare is for rows whose abbreviated keys tie.
func (c *cursor) compare(d *cursor) int {
	for i, column := range c.keyColumns {
		if order := value.Compare(column.value(c.row), d.keyColumns[i].value(d.row)); order != 0 {
			return order
		}
	}
	return 0
}

func (h *cursors) breakTie(k, l *sortKey) bool {
	if !k.whole || !l.whole {
		if order := h.of[k.of].compare(&h.of[l.of]); order != 0 {
			return order < 0
		}
	}
	return k.of < l.of
}

// sink puts a key at a place of the heap, or below it.
func (h *cursors) sink(at int, key sortKey) {
	heap := h.heap
	for child := 2*at + 1; child < len(heap); at, child = child, 2*child+1 {
		least := &heap[child]
		if child+1 < len(heap) {
			if right := &heap[child+1]; right.below(least) || right.ties(least) && h.breakTie(right, least) {
				child, least = child+1, right
			}
		}
		if key.below(least) || key.ties(least) && h.breakTie(&key, least) {
			break
		}
		heap[at] = *least
	}
	heap[at] = key
}

// next appends all versions of the lowest key, and moves past it.
func (h *cursors) next(versions []pick) []pick {
	key, first := h.heap[0], h.of[h.heap[0].of]
	for {
		at := h.heap[0].of
		c := &h.of[at]
		c.record++
		for end := int32(c.run.Starts.at(c.record)); c.row < end; c.row++ {
			versions = append(versions, pick{order: c.run.order(c.row), run: at, row: c.row, op: schemas.RowOp(c.run.Ops.at(c.row))})
		}
		if c.record < c.run.Records {
			h.sink(0, h.load(at))
		} else {
			last := h.heap[len(h.heap)-1]
			if h.heap = h.heap[:len(h.heap)-1]; len(h.heap) == 0 {
				return versions
			}
			h.sink(0, last)
		}
		if top := &h.heap[0]; !top.ties(&key) || (!top.whole || !key.whole) && first.compare(&h.of[top.of]) != 0 {
			return versions
		}
	}
}

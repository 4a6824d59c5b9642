// Package logcore holds what the local log and the Kafka log have in common.
package logcore

import (
	"iter"

	"holdout/internal/purged"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Extent is what a log has committed at one moment.
type Extent struct {
	// Generation changes when offsets or earlier content stop meaning the same. An empty log may have none.
	Generation string
	// Sources are as of the same moment.
	Sources []*schemas.Source
	// Spans has one for each partition, in order. An empty log may have none.
	Spans []Span
	// Purged are the records that the log keeps out.
	Purged []purged.Mark
}

// Span is the offsets From up to but not including To of one partition. Offsets are bytes in the local
// log and messages on Kafka, so they measure progress but don't count events.
type Span struct {
	Partition int
	From, To  int64
}

// Chunk is a run of events of one partition. It may be empty.
type Chunk struct {
	Events []schemas.Event
	// Next is the offset at which to go on.
	Next int64
	// Passed counts the events that the reader asked to have left out.
	Passed int

	memory interface{ Release() }
}

// Borrowing gives the chunk with the memory that Release is to give back.
func (c Chunk) Borrowing(memory interface{ Release() }) Chunk {
	c.memory = memory
	return c
}

// Release is optional, and makes reading much faster. It lets a later chunk overwrite this one's events,
// with every value and string in them, so the caller must have copied what it keeps. Call it once at most.
func (c Chunk) Release() {
	if c.memory != nil {
		c.memory.Release()
	}
}

// Former gives the fields of the event that the next append will overwrite, or absent.
func Former(events []schemas.Event) value.V {
	if len(events) == cap(events) {
		return value.Absent()
	}
	return events[:len(events)+1][len(events)].Fields
}

// Object is value.Object for memory that is reused. It allocates nothing if the former object has the very same slices.
func Object(former value.V, names []string, items []value.V) value.V {
	n, was, had := len(names), former.Names(), former.Items()
	if n > 0 && len(was) == n && &was[0] == &names[0] && len(had) == len(items) && &had[0] == &items[0] {
		return former
	}
	return value.Object(names, items)
}

// Removal says what to take out of a log for good.
type Removal struct {
	// Sources are withdrawn with their events, and the later ones move up, as if these had never been added.
	Sources []int32
	// Purge removes the events that show these records, and keeps such events out from now on.
	Purge []purged.Mark
	// Unreadable sets aside the messages of other producers that can't be read.
	Unreadable bool
}

// Flatten yields the chunks' events one by one.
func Flatten(chunks iter.Seq2[Chunk, error]) iter.Seq2[*schemas.Event, error] {
	return func(yield func(*schemas.Event, error) bool) {
		for chunk, err := range chunks {
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range chunk.Events {
				if !yield(&chunk.Events[i], nil) {
					return
				}
			}
		}
	}
}

// Binding says which of a Kafka cluster's logs is meant.
type Binding interface {
	// Prefix may give "" for a log that has no topics yet, unless they are about to be made.
	Prefix(making bool) (string, error)
	// Found is told the identity of the log that was found, or "" if it is empty. Its error stops the call.
	Found(prefix, id string) error
}

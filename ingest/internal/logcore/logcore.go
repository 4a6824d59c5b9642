// Package logcore holds what the local log and the Kafka log have in common.
package logcore

import "holdout/schemas"

// Extent is what a log has committed at one moment.
type Extent struct {
	// Generation changes when offsets or earlier content stop meaning the same. An empty log may have none.
	Generation string
	// Sources are as of the same moment.
	Sources []*schemas.Source
	// Spans has one for each partition, in order. An empty log may have none.
	Spans []Span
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
}

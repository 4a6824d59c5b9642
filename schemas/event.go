package schemas

import (
	"cmp"
	"encoding/hex"
	"math"
	"time"

	"holdout/schemas/value"
)

// EventID comes from what an event is about, its content, and its number among equal rows of its file.
type EventID [16]byte

func (id EventID) String() string { return hex.EncodeToString(id[:]) }

// SourceKind says what a source's events are.
type SourceKind string

// The kinds of source.
const (
	SourceHistory SourceKind = "history" // changes to records
	SourceExport  SourceKind = "export"  // records as they stood at one moment
	SourceTraffic SourceKind = "traffic" // calls with their answers
)

// Source describes one ingested file or recording. Its events share one value of it.
type Source struct {
	// Number counts sources from 1, in the order they were added to the log.
	Number int32      `json:"number"`
	Name   string     `json:"name"`
	Kind   SourceKind `json:"kind"`
	Entity string     `json:"entity,omitempty"`
	// Key, Time and Actor name columns.
	Key   []string `json:"key,omitempty"`
	Time  string   `json:"time,omitempty"`
	Actor string   `json:"actor,omitempty"`
	// RowNumber names a column that only numbers the file's rows, and so says nothing about a record.
	RowNumber string `json:"row_number,omitempty"`
	// Columns and Zone say how the file was read, so that later files of the entity are read alike.
	Columns []SourceColumn `json:"columns,omitempty"`
	Zone    string         `json:"zone,omitempty"`
	// Untyped says that the file's cells were all text, as in CSV.
	Untyped bool `json:"untyped,omitempty"`
	// Map gives the columns that had a role in a history of changed fields or an access log, and Hosts
	// those whose calls were taken; later files are read alike.
	Map   map[string]string `json:"map,omitempty"`
	Hosts []string          `json:"hosts,omitempty"`
	// Starts says that an export is made of a history's old values: each event, at a time of its own, holds
	// what some fields of a record were before they first changed.
	Starts bool `json:"starts,omitempty"`
	// Full says that an export holds every record, so that one absent from it was deleted.
	Full bool `json:"full,omitempty"`
	// Digest knows an export again under another file name.
	Digest string `json:"digest,omitempty"`
	// KeyPrint is the fingerprint of the key that hashed the source's credentials, if it had any.
	KeyPrint string `json:"key_print,omitempty"`
	// Repeats is how many of the file's events were left out because the log, or an earlier file, had them.
	Repeats int64 `json:"repeats,omitempty"`
	// Open says that a producer other than Holdout writes the source's events to the Kafka log.
	Open bool `json:"open,omitempty"`
	// Events is how many events of the source the log holds. The log sets it.
	Events int64 `json:"events,omitempty"`
}

// SourceColumn is how one column of a file was read.
type SourceColumn struct {
	Name string `json:"name"`
	// Type is empty for a column with no values.
	Type Type `json:"type,omitempty"`
	// Nulls are the texts, besides the empty one, that stood for null.
	Nulls []string `json:"nulls,omitempty"`
	// Dates is "day-first" or "month-first" if the column has dates such as 03/04/2016.
	Dates string `json:"dates,omitempty"`
	// Numbers is "decimal-comma" or "decimal-point" if the column has numbers such as 12,5 or 1,200.
	Numbers string `json:"numbers,omitempty"`
}

// RowOp says how an event's fields apply to its record.
type RowOp uint8

// The ways a record changes.
const (
	RowWhole   RowOp = iota // the fields are the whole record
	RowPartial              // fields that are absent keep their value
	RowDelete               // the record is gone
)

// Event is one fact about the real system.
type Event struct {
	ID     EventID
	Source *Source
	// Time is when it happened, in microseconds since 1970.
	Time int64
	// Position orders the events of one source that share a time.
	Position int64
	// Line is the line of the file on which the event starts.
	Line int64
	// Episode names a run of events that starts again from the exported state; usually empty.
	Episode string

	// Key is a scalar, or a list for a composite key. Key, Op and Fields are set unless the event is a call.
	Key    value.V
	Op     RowOp
	Fields value.V

	Call *Call
}

// Order is an event's place among all events. It never depends on partition or arrival.
type Order struct {
	Time int64 `json:"time"`
	// Rank puts an export after the changes of its moment, which it includes, and before the calls.
	Rank     int8  `json:"rank"`
	Source   int32 `json:"source"`
	Position int64 `json:"position"`
}

// Order gives the event's place.
func (e *Event) Order() Order {
	order := Order{Time: e.Time, Source: e.Source.Number, Position: e.Position}
	switch e.Source.Kind {
	case SourceExport:
		order.Rank = 1
	case SourceTraffic:
		order.Rank = 2
	}
	return order
}

// Through gives the place after every event up to and including t.
func Through(t time.Time) Order { return Order{Time: t.UnixMicro(), Rank: math.MaxInt8} }

// Compare is negative when o comes before p.
func (o Order) Compare(p Order) int {
	if o.Time != p.Time {
		return cmp.Compare(o.Time, p.Time)
	}
	return cmp.Or(cmp.Compare(o.Rank, p.Rank), cmp.Compare(o.Source, p.Source), cmp.Compare(o.Position, p.Position))
}

// Change is what a call, or a whole run, did to one record.
type Change struct {
	Entity string  `json:"entity"`
	Key    value.V `json:"key"`
	// Before is absent for a new record, and After for one that is gone.
	Before value.V `json:"before,omitzero"`
	After  value.V `json:"after,omitzero"`
	// MergedInto is the key of the record that this one was merged into.
	MergedInto value.V `json:"merged_into,omitzero"`
}

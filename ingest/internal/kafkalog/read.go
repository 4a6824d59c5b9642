package kafkalog

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"

	"holdout/ingest/internal/locallog"
	"holdout/ingest/internal/ordered"
	"holdout/internal/broker"
	"holdout/internal/logcore"
	"holdout/internal/purged"
	"holdout/schemas"
)

// Holdout's own messages start with the magic and one of the letters. They count only once committed.
const (
	magic      = "HLE1"
	whole      = 'W'
	piece      = 'P' // of an event that goes on in the next committed message
	lastPiece  = 'L'
	headerSize = len(magic) + 1
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("the log is damaged: %w; ingest the files again, into a new workspace with another --kafka-prefix", fmt.Errorf(format, args...))
}

func lost(err error) error {
	if _, is := errors.AsType[*broker.OffsetError](err); is {
		return damaged("%w", err)
	}
	return err
}

// reader turns messages into events, as of one state.
type reader struct {
	*state
	client *broker.Client
	open   map[string]*schemas.Source
	purged *purged.Set
	// onlyIDs leaves Holdout's own events empty but for id and source. lenient lists unreadable messages
	// instead of failing at the first.
	onlyIDs, lenient bool
}

func (l *Log) reader(s *state) *reader {
	return &reader{state: s, client: l.client, open: s.openSources(), purged: purged.NewSet(s.marks)}
}

// run is a chunk, with the place of each event. An event in pieces has one for each.
type run struct {
	logcore.Chunk
	places     []int64
	pieces     map[int][]int64 // by the event's index
	unreadable []int64

	// rest is what a worker left undecoded, since the event that it starts with may span batches.
	rest []broker.Message
}

// decoder holds an event's pieces until the last has come.
type decoder struct {
	*reader
	partition int
	unpacker  locallog.Unpacker
	held      []byte
	heldAt    []int64
	// allCommitted spares each message a search.
	allCommitted bool
}

func (r *reader) runs(ctx context.Context, span logcore.Span) iter.Seq2[run, error] {
	return func(yield func(run, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		batches := r.client.Read(ctx, r.events(), broker.Range(span))
		joiner, out := decoder{reader: r, partition: span.Partition}, run{}
		for next, err := range ordered.Map(ctx, batches, func(b broker.Batch) (run, error) { return r.decodeBatch(span.Partition, &b) }) {
			if err == nil && joiner.heldAt == nil && next.rest == nil {
				out = next
			} else if err == nil {
				err = joiner.carryOn(&out, next)
			}
			if err == nil && joiner.heldAt != nil && out.Next < span.To {
				continue
			}
			if !yield(out, lost(err)) || err != nil {
				cancel() // or the loop's end would wait for a fetch that is being retried
				return
			}
			out = run{}
		}
	}
}

// decodeBatch runs on any core.
func (r *reader) decodeBatch(partition int, batch *broker.Batch) (run, error) {
	out, memory := run{Chunk: logcore.Chunk{Next: batch.Next}}, locallog.Borrow()
	messages, err := batch.MessagesIn(&memory.Bytes)
	if err != nil {
		return out, err
	}
	committed, found, inPieces := r.committed.within(partition, batch.From, batch.Next), int64(0), false
	due := committed.count(partition, batch.From, batch.Next)
	all := due == batch.Next-batch.From
	for i := range messages {
		if m := &messages[i]; isOwn(m.Value) && (all || committed.has(partition, m.Offset)) {
			found, inPieces = found+1, inPieces || m.Value[len(magic)] != whole
		}
	}
	if found != due {
		return out, damaged("events are missing from offsets %d to %d of partition %d of the topic %s, which was compacted or made anew",
			batch.From, batch.Next-1, partition, r.events())
	}
	if inPieces {
		out.rest = messages
		return out, nil
	}
	out.Events, out.places = slices.Grow(memory.Events, len(messages)), make([]int64, 0, len(messages))
	d := decoder{reader: r, partition: partition, unpacker: locallog.In(memory), allCommitted: all}
	err = d.decode(&out, messages)
	memory.Events, out.Chunk = out.Events, out.Borrowing(memory)
	return out, err
}

func (d *decoder) carryOn(out *run, next run) error {
	out.Next, out.Events = next.Next, append(out.Events, next.Events...)
	out.places, out.unreadable = append(out.places, next.places...), append(out.unreadable, next.unreadable...)
	return d.decode(out, next.rest)
}

func isOwn(message []byte) bool {
	return len(message) >= headerSize && bytes.HasPrefix(message, []byte(magic))
}

func (d *decoder) decode(out *run, messages []broker.Message) error {
	for i := range messages {
		var err error
		switch m := &messages[i]; {
		case len(d.hidden) > 0 && d.hidden.has(d.partition, m.Offset):
		case !isOwn(m.Value):
			err = d.decodeOpen(out, m)
		case d.allCommitted || d.committed.has(d.partition, m.Offset):
			err = d.decodeOwn(out, m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeOwn(out *run, m *broker.Message) (err error) {
	data, before := m.Value[headerSize:], len(out.Events)
	var pieces []int64
	if kind := m.Value[len(magic)]; kind != whole {
		if d.held, d.heldAt = append(d.held, data...), append(d.heldAt, m.Offset); kind == piece {
			return nil
		}
		data, pieces, d.held, d.heldAt = d.held, d.heldAt, nil, nil
	}
	serial, size := binary.Uvarint(data)
	switch {
	case serial < 1 || serial > uint64(len(d.serials)) || len(data) < size+len(schemas.EventID{}):
		err = errors.New("it names no source")
	case d.serials[serial-1] == nil:
	case d.onlyIDs:
		out.Events = append(out.Events, schemas.Event{ID: schemas.EventID(data[size:]), Source: d.serials[serial-1]})
	default:
		out.Events, err = d.unpacker.Append(out.Events, data, func(int32) *schemas.Source { return d.serials[serial-1] })
	}
	if err != nil {
		return damaged("offset %d of partition %d of the topic %s: %w", m.Offset, d.partition, d.events(), err)
	}
	for i := before; i < len(out.Events); i++ {
		if out.places = append(out.places, m.Offset); pieces != nil {
			if out.pieces == nil {
				out.pieces = map[int][]int64{}
			}
			out.pieces[i] = slices.Clone(pieces)
		}
	}
	return nil
}

func (d *decoder) decodeOpen(out *run, m *broker.Message) error {
	event, err := parseOpen(m.Value, d.open)
	switch {
	case err != nil && d.lenient:
		out.unreadable = append(out.unreadable, m.Offset)
	case err != nil:
		return &schemas.InputError{
			Cause:  fmt.Sprintf("the message at offset %d of partition %d of the topic %s can't be read: %v", m.Offset, d.partition, d.events(), err),
			Advice: "mend its producer, and set such messages aside with `holdout withdraw --unreadable`",
		}
	case !d.purged.Shown(&event):
		out.Events, out.places = append(out.Events, event), append(out.places, m.Offset)
	}
	return nil
}

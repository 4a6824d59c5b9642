// Package kafkalog keeps the log in two topics: one of events, and a control topic whose entries say which
// of those are committed. docs/log-format.md lays both out.
package kafkalog

import (
	"context"
	"iter"
	"sync"

	"holdout/internal/broker"
	"holdout/internal/logcore"
	"holdout/schemas"
)

// Log is safe for concurrent use. Each call first catches up with the control topic.
type Log struct {
	client  *broker.Client
	binding logcore.Binding
	notef   func(format string, args ...any)

	reading sync.Mutex
	state   *state

	counting sync.Mutex
	tally    *tally

	writing sync.Mutex
	topics  *topics
	doubts  []*doubt
}

// Open connects to nothing yet.
func Open(client *broker.Client, binding logcore.Binding, notef func(format string, args ...any)) *Log {
	return &Log{client: client, binding: binding, notef: notef, state: &state{}}
}

func (l *Log) refresh(ctx context.Context) (*state, error) {
	l.reading.Lock()
	defer l.reading.Unlock()
	prefix, err := l.binding.Prefix(false)
	if err != nil {
		return nil, err
	}
	if prefix != l.state.prefix {
		l.state = &state{prefix: prefix}
	}
	if prefix == "" {
		err = l.client.Ping(ctx)
	} else {
		err = l.catchUp(ctx)
	}
	if err != nil {
		return nil, err
	}
	return l.state, l.binding.Found(prefix, l.state.id)
}

func (l *Log) catchUp(ctx context.Context) error {
	topic := l.state.control()
	n, err := l.client.Partitions(ctx, topic)
	if err != nil {
		return err
	}
	if n == 0 {
		l.state = &state{prefix: l.state.prefix}
		return nil
	}
	bounds, err := l.client.Bounds(ctx, topic)
	if err != nil {
		return err
	}
	if bounds[0].To < l.state.next {
		return &broker.OffsetError{Topic: topic, Offset: l.state.next, Held: bounds[0]}
	}
	ignored := func(offset int64, err error) {
		l.notef("The message at offset %d of the topic %s is ignored: %v.", offset, topic, err)
	}
	for batch, err := range l.client.Read(ctx, topic, broker.Range{From: l.state.next, To: bounds[0].To}) {
		if err != nil {
			return lost(err)
		}
		messages, err := batch.Messages()
		if err != nil {
			return err
		}
		next, err := l.state.after(messages, batch.Next, ignored)
		if err != nil {
			return err
		}
		l.state = next
	}
	return nil
}

// snapshot gives the state, and for each partition all offsets that it has had, committed or not.
func (l *Log) snapshot(ctx context.Context) (*state, []logcore.Span, error) {
	for {
		s, err := l.refresh(ctx)
		if err != nil {
			return nil, nil, err
		}
		spans, err := l.spans(ctx, s)
		if err != nil || len(s.openSources()) == 0 {
			return s, spans, err
		}
		// A producer's events may be in the spans only if its declaration is in the state.
		if later, err := l.refresh(ctx); err != nil || len(later.serials) == len(s.serials) {
			return s, spans, err
		}
	}
}

func (l *Log) spans(ctx context.Context, s *state) (spans []logcore.Span, err error) {
	if s.prefix == "" {
		return nil, nil
	}
	var bounds []broker.Range
	n, err := l.client.Partitions(ctx, s.events())
	if n > 0 {
		bounds, err = l.client.Bounds(ctx, s.events())
	}
	if err != nil {
		return nil, err
	}
	for _, held := range bounds {
		if end := s.committed.end(held.Partition); end > held.To && len(s.openSources()) == 0 {
			return nil, lost(&broker.OffsetError{Topic: s.events(), Offset: end, Held: held})
		} else if held.From > 0 {
			return nil, lost(&broker.OffsetError{Topic: s.events(), Held: held})
		}
		// Another producer's open transaction holds back the end that the broker reports.
		spans = append(spans, logcore.Span{Partition: held.Partition, To: max(held.To, s.committed.end(held.Partition))})
	}
	if last := len(s.committed) - 1; last >= 0 && int(s.committed[last][0]) >= len(spans) {
		return nil, damaged("the topic %s, or a partition of it, is missing", s.events())
	}
	return spans, nil
}

// Sources has to read the events of open sources to count them.
func (l *Log) Sources(ctx context.Context) ([]*schemas.Source, error) {
	extent, err := l.Extent(ctx)
	return extent.Sources, err
}

// Extent ends at the last commit, or with open sources at the last message.
func (l *Log) Extent(ctx context.Context) (logcore.Extent, error) {
	l.counting.Lock()
	defer l.counting.Unlock()
	s, spans, err := l.snapshot(ctx)
	if err != nil {
		return logcore.Extent{}, err
	}
	extent := logcore.Extent{Generation: s.generation(), Sources: logcore.CloneSources(s.sources()), Spans: spans, Purged: s.marks}
	if len(s.openSources()) > 0 {
		return extent, l.countOpen(ctx, s, extent)
	}
	for i := range spans {
		spans[i].To = s.committed.end(i)
	}
	return extent, nil
}

// tally is how far the events of open sources have been counted.
type tally struct {
	generation string
	next       map[int]int64
	seen       map[schemas.EventID]struct{}
	events     map[int32]int64
}

// countOpen passes over unreadable messages, so that status and withdraw work in spite of them.
func (l *Log) countOpen(ctx context.Context, s *state, extent logcore.Extent) error {
	if l.tally == nil || l.tally.generation != extent.Generation {
		l.tally = &tally{extent.Generation, map[int]int64{}, map[schemas.EventID]struct{}{}, map[int32]int64{}}
	}
	t, r := l.tally, l.reader(s)
	r.onlyIDs, r.lenient = true, true
	for _, span := range extent.Spans {
		span.From = t.next[span.Partition]
		for run, err := range r.runs(ctx, span) {
			if err != nil {
				return err
			}
			for _, event := range firstOnly(run.Events, t.seen) {
				t.events[event.Source.Number]++
			}
			t.next[span.Partition] = run.Next
			run.Release()
		}
	}
	for _, source := range extent.Sources {
		if source.Open {
			source.Events = t.events[source.Number]
		}
	}
	return nil
}

// firstOnly drops the repeats that other producers' retries leave. Holdout's own are never committed.
func firstOnly(events []schemas.Event, seen map[schemas.EventID]struct{}) []schemas.Event {
	n := 0
	for i := range events {
		if events[i].Source.Open {
			if _, repeat := seen[events[i].ID]; repeat {
				continue
			}
			seen[events[i].ID] = struct{}{}
		}
		if n != i {
			events[n] = events[i]
		}
		n++
	}
	return events[:n]
}

// Scan yields a chunk for each of Kafka's batches.
func (l *Log) Scan(ctx context.Context, span logcore.Span) iter.Seq2[logcore.Chunk, error] {
	return func(yield func(logcore.Chunk, error) bool) {
		s, err := l.refresh(ctx)
		if err != nil {
			yield(logcore.Chunk{}, err)
			return
		}
		for run, err := range l.reader(s).runs(ctx, span) {
			if !yield(run.Chunk, err) {
				return
			}
		}
	}
}

// Events reads past the last commit too, so that a producer which forgot its declaration is noticed.
func (l *Log) Events(ctx context.Context) iter.Seq2[*schemas.Event, error] {
	return logcore.Flatten(l.all(ctx, false))
}

// IDs has to fetch whole events, but doesn't decode Holdout's own.
func (l *Log) IDs(ctx context.Context) iter.Seq2[schemas.EventID, error] {
	return func(yield func(schemas.EventID, error) bool) {
		for chunk, err := range l.all(ctx, true) {
			if err != nil {
				yield(schemas.EventID{}, err)
				return
			}
			for i := range chunk.Events {
				if !yield(chunk.Events[i].ID, nil) {
					return
				}
			}
			chunk.Release()
		}
	}
}

func (l *Log) all(ctx context.Context, onlyIDs bool) iter.Seq2[logcore.Chunk, error] {
	return func(yield func(logcore.Chunk, error) bool) {
		s, spans, err := l.snapshot(ctx)
		if err != nil {
			yield(logcore.Chunk{}, err)
			return
		}
		r, seen := l.reader(s), map[schemas.EventID]struct{}{}
		r.onlyIDs = onlyIDs
		for _, span := range spans {
			for run, err := range r.runs(ctx, span) {
				run.Events = firstOnly(run.Events, seen)
				if !yield(run.Chunk, err) || err != nil {
					return
				}
			}
		}
	}
}

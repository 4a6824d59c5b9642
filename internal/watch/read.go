package watch

import (
	"cmp"
	"container/heap"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"holdout/internal/logcore"
	"holdout/internal/table"
	"holdout/schemas"
)

const (
	// pieceEvents is about how many events of a backlog are taken up at once.
	pieceEvents = 8192
	// keptEvents is how many of a backlog's events stay in memory, to spare reading them twice.
	keptEvents = 4 * pieceEvents
	// clockSkew is how far the system's clock may be ahead of ours.
	clockSkew = time.Minute
)

// piece is a stretch of one partition that has yet to be checked.
type piece struct {
	span logcore.Span
	// seen means that an earlier process had read it when it last stored windows.
	seen     bool
	earliest int64
	count    int
	// events is nil if they have to be read again.
	events []*schemas.Event
}

// survey reads all that is new in every partition, and gives it in pieces, the earliest first. No window
// closes meanwhile, so neither the partition that an event is in nor a backlog can make it late.
func (s *session) survey(ctx context.Context, extent logcore.Extent) ([]*piece, error) {
	var pieces []*piece
	room := keptEvents
	for _, span := range extent.Spans {
		from, begun := s.offsets[span.Partition]
		stored, resumed := s.resume[span.Partition]
		if !begun {
			from = span.From
		}
		if begun && from < span.From || from > span.To || resumed && stored > span.To && stored != math.MaxInt64 {
			return nil, fmt.Errorf("partition %d of the log now runs from offset %d to %d, and the watcher was at %d: events were deleted from it; "+
				"restore the log, or delete %s to go on after the last stored window", span.Partition, span.From, span.To, max(from, stored), s.StateFile)
		}
		border := min(max(from, stored), span.To)
		for i, part := range []logcore.Span{{Partition: span.Partition, From: from, To: border}, {Partition: span.Partition, From: border, To: span.To}} {
			more, err := s.surveySpan(ctx, part, i == 0, &room)
			if err != nil {
				return nil, err
			}
			pieces = append(pieces, more...)
		}
		s.offsets[span.Partition] = span.To
	}
	s.resume = nil
	slices.SortStableFunc(pieces, func(a, b *piece) int { return cmp.Compare(a.earliest, b.earliest) })
	return pieces, nil
}

func (s *session) surveySpan(ctx context.Context, span logcore.Span, seen bool, room *int) (pieces []*piece, err error) {
	if span.From == span.To {
		return nil, nil
	}
	var open *piece
	horizon, from := time.Now().Add(clockSkew).UnixMicro(), span.From
	for chunk, err := range s.Log.Scan(ctx, span) {
		if err != nil {
			return nil, err
		}
		s.Metrics.alive()
		for _, event := range s.needed(chunk) {
			if open == nil {
				open = &piece{span: logcore.Span{Partition: span.Partition, From: from}, seen: seen, earliest: event.Time}
				pieces = append(pieces, open)
			}
			if open.count, open.earliest = open.count+1, min(open.earliest, event.Time); event.Time <= horizon {
				s.newest = max(s.newest, event.Time)
			}
			if *room--; *room >= 0 {
				open.events = append(open.events, event)
			} else {
				open.events = nil
			}
		}
		if from = chunk.Next; open != nil {
			if open.span.To = chunk.Next; open.count >= pieceEvents {
				open = nil
			}
		}
	}
	return pieces, nil
}

func (s *session) needed(chunk logcore.Chunk) (events []*schemas.Event) {
	for i := range chunk.Events {
		if event := &chunk.Events[i]; !s.Copy.Checker.Has(event) {
			events = append(events, event)
		}
	}
	return events
}

// load puts a piece's events in the queue.
func (s *session) load(ctx context.Context, p *piece) error {
	events := p.events
	if p.events = nil; events == nil {
		for chunk, err := range s.Log.Scan(ctx, p.span) {
			if err != nil {
				return err
			}
			events = append(events, s.needed(chunk)...)
		}
	}
	for _, event := range events {
		counted := event.Time >= s.state.Floor && (!p.seen || event.Time >= s.state.Closed) && !s.Copy.Checker.Learned(event)
		own := *event // one that waits long must not keep its whole chunk in memory
		own.Key, own.Fields = table.Detached(own.Key), table.Detached(own.Fields)
		heap.Push(&s.waiting, queued{&own, counted})
	}
	return nil
}

// queued is an event that waits for its turn. Unless it is to be counted, it only moves the state on.
type queued struct {
	*schemas.Event
	counted bool
}

// queue is a heap, the earliest event first. Of two repeats, one that was counted before comes first.
type queue []queued

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)   { *q = append(*q, x.(queued)) }

func (q queue) Less(i, j int) bool {
	order := q[i].Order().Compare(q[j].Order())
	return order < 0 || order == 0 && !q[i].counted && q[j].counted
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	item := (*q)[last]
	(*q)[last], *q = queued{}, (*q)[:last]
	return item
}

// recentIDs is how many ids, at least, a repeat is looked for among.
const recentIDs = 1 << 16

// recent remembers the latest ids.
type recent struct{ newer, older map[schemas.EventID]struct{} }

// add reports whether the id is new.
func (r *recent) add(id schemas.EventID) bool {
	_, inNewer := r.newer[id]
	if _, inOlder := r.older[id]; inNewer || inOlder {
		return false
	}
	if r.newer == nil || len(r.newer) >= recentIDs {
		r.older, r.newer = r.newer, map[schemas.EventID]struct{}{}
	}
	r.newer[id] = struct{}{}
	return true
}

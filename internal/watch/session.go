package watch

import (
	"container/heap"
	"context"
	"errors"
	"math"
	"time"

	"holdout/internal/drift"
	"holdout/internal/logcore"
	"holdout/schemas"
)

// The checker takes so many rows at once, or so many calls, which can be slow and must not delay a stop.
const (
	takeRows  = 4096
	takeCalls = 8
)

// errRewritten ends a session whose offsets have lost their meaning.
var errRewritten = errors.New("the log was rewritten")

// session is one copy following one generation of the log, from its start.
type session struct {
	*watcher
	Copy       *Copy
	generation string
	// offsets is how far the log has been read. resume is how far it had been, until the first survey.
	offsets, resume map[int]int64
	begun           bool

	waiting queue
	recent  recent
	// newest is the latest time of an event, and mark the time up to which events have had their turn.
	newest, mark int64
	lastArrival  time.Time
	// tallies have what is not stored yet, by the start of its window.
	tallies map[int64]drift.Tally
}

func (w *watcher) newSession(c *Copy) *session {
	return &session{watcher: w, Copy: c, offsets: map[int]int64{}, newest: never, mark: w.state.Closed, tallies: map[int64]drift.Tally{}, lastArrival: time.Now()}
}

// begin settles which part of the log the stored windows have seen.
func (s *session) begin(extent logcore.Extent) {
	s.begun, s.generation, s.resume = true, extent.Generation, s.state.Offsets
	if s.state.Generation != extent.Generation || s.resume == nil {
		s.resume = map[int]int64{}
		for _, span := range extent.Spans {
			s.resume[span.Partition] = math.MaxInt64
		}
	}
}

// poll checks what has come in, as far as its turn has come. After an error the session can't go on.
func (s *session) poll(ctx context.Context) error {
	extent, err := s.Log.Extent(ctx)
	if err != nil {
		return err
	}
	if !s.begun {
		s.begin(extent)
	} else if extent.Generation != s.generation {
		return errRewritten
	}
	pieces, err := s.survey(ctx, extent)
	if err != nil {
		return err
	}
	backlog := 0
	for _, p := range pieces {
		backlog, s.lastArrival = backlog+p.count, time.Now()
	}
	mark := max(s.mark, s.watermark())
	for _, p := range pieces {
		if err := errors.Join(s.release(ctx, min(mark, p.earliest), backlog), s.load(ctx, p)); err != nil {
			return err
		}
		backlog -= p.count
	}
	err = s.release(ctx, mark, 0)
	s.mark = mark
	return err
}

// watermark is the time before which no more events are expected.
func (s *session) watermark() int64 {
	now := time.Now()
	quiet := now.Sub(s.lastArrival) >= max(s.Lateness, s.Quiet)
	if quiet {
		for _, event := range s.waiting { // which may have been dated in the future when it came
			if event.Time <= now.UnixMicro() {
				s.newest = max(s.newest, event.Time)
			}
		}
	}
	if s.newest == never {
		return never
	}
	_, end := s.state.Grid.window(s.newest)
	switch mark := s.newest - s.Lateness.Microseconds(); {
	case s.Once:
		return end
	case quiet:
		return max(mark, min(end, now.Add(-s.Lateness).UnixMicro()))
	default:
		return mark
	}
}

// release checks and applies, in order, the waiting events from before a time.
func (s *session) release(ctx context.Context, before int64, backlog int) error {
	for ctx.Err() == nil {
		s.Metrics.behind(s.waiting, backlog)
		if len(s.waiting) == 0 || s.waiting[0].Time >= before {
			return nil
		}
		var events []*schemas.Event
		counted, most := s.waiting[0].counted, takeRows
		for len(s.waiting) > 0 && s.waiting[0].Time < before && s.waiting[0].counted == counted && len(events) < most {
			if s.waiting[0].Call != nil {
				most = takeCalls
			}
			if event := heap.Pop(&s.waiting).(queued).Event; s.recent.add(event.ID) {
				events = append(events, event)
			} else if counted {
				s.Metrics.repeats.Inc()
			}
		}
		if counted {
			s.Copy.Checker.Take(events, s.count)
		} else {
			s.Copy.Checker.Take(events, nil)
		}
	}
	return ctx.Err()
}

func (s *session) count(event *schemas.Event, check drift.Check) {
	start, _ := s.state.Grid.window(event.Time)
	if s.tallies[start] == nil {
		s.tallies[start] = drift.Tally{}
	}
	late := event.Time < s.mark
	s.tallies[start].Count(check, late)
	s.Metrics.count(check, late)
}

package watch

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"holdout/internal/drift"
)

// commit stores the windows that the mark has passed, and what has come late for earlier ones.
func (s *session) commit(ctx context.Context) error {
	if s.mark == never {
		return nil
	}
	closed, _ := s.state.Grid.window(s.mark)
	closed = max(closed, s.state.Closed)
	test, out := drift.Test{Proof: s.state.Proof, Tolerance: s.Tolerance}, outbox{Batch: "watch-" + rand.Text()}
	for _, start := range slices.Sorted(maps.Keys(s.tallies)) {
		if start >= closed {
			break
		}
		_, end := s.state.Grid.window(start)
		tally := s.tallies[start]
		window := Window{
			Start: time.UnixMicro(start).UTC(), End: time.UnixMicro(end).UTC(), Addition: end <= s.state.Closed,
			Tally: tally.Sum(), Operations: s.withPredicted(tally), Model: s.state.Model, Proven: s.Copy.Proven,
		}
		var turns []drift.Turn
		s.state.Tracks, turns = test.Judge(s.state.Tracks, tally, end)
		for _, turn := range turns {
			out.Notices = append(out.Notices, noticeOf(turn, &window))
		}
		out.Windows = append(out.Windows, window)
		delete(s.tallies, start)
	}
	if len(out.Windows) == 0 {
		return nil
	}
	s.state.Generation, s.state.Offsets, s.state.Closed, s.state.Outbox = s.generation, maps.Clone(s.offsets), closed, out
	if err := s.state.save(s.StateFile); err != nil {
		return err
	}
	return s.handOn(ctx)
}

// withPredicted gives each predicted field a count, so that a window shows it also when it was right.
func (s *session) withPredicted(tally drift.Tally) []*drift.Operation {
	operations := tally.Operations()
	for _, op := range operations {
		for _, field := range s.Copy.Checker.Predicted(op.Name) {
			op.Wrong[field] += 0
		}
	}
	return operations
}

// handOn empties the outbox. Each step may be repeated after a kill, but none is after a later one.
func (w *watcher) handOn(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	out := &w.state.Outbox
	if windows := out.Windows; len(windows) > 0 {
		if err := w.Store.Windows(ctx, out.Batch, windows); err != nil {
			return err
		}
		out.Batch, out.Windows = "", nil
		if err := w.state.save(w.StateFile); err != nil {
			return err
		}
		for i := range windows {
			w.summary.add(&windows[i])
			w.Metrics.stored(&windows[i])
			w.OnWindow(&windows[i])
		}
	}
	for len(out.Notices) > 0 {
		notice := out.Notices[0]
		if err := w.Store.Notice(ctx, notice); err != nil {
			return err
		}
		out.Notices = out.Notices[1:]
		if err := w.state.save(w.StateFile); err != nil {
			return err
		}
		if notice.Fell {
			w.summary.Alerts++
		}
	}
	w.summary.Open = w.state.open()
	w.Metrics.judged(w.state)
	return nil
}

func (s *state) open() []Subject {
	open := []Subject{}
	for _, track := range s.Tracks {
		if track.Open() {
			open = append(open, Subject{track.Operation, track.Field})
		}
	}
	return open
}

// adopt makes a copy's proof the one to test against, unless it has the rules that were watched before.
func (w *watcher) adopt(ctx context.Context, c *Copy) error {
	if w.state.Model = c.Model; w.state.Rules != c.Rules {
		for _, subject := range w.state.open() {
			w.state.Outbox.Notices = append(w.state.Outbox.Notices, replacedNotice(subject, c))
		}
		w.state.Rules, w.state.Proof, w.state.Tracks = c.Rules, c.Proof, nil
	}
	if err := w.state.save(w.StateFile); err != nil {
		return err
	}
	return w.handOn(ctx)
}

// Package watch follows the log, checks each new event against a copy, and closes windows of fidelity
// exactly once. docs/watch.md gives its rules.
package watch

import (
	"context"
	"errors"
	"iter"
	"time"

	"holdout/internal/drift"
	"holdout/internal/logcore"
	"holdout/schemas"
)

// Log is the part of ingest.Log that is followed.
type Log interface {
	Extent(ctx context.Context) (logcore.Extent, error)
	Scan(ctx context.Context, span logcore.Span) iter.Seq2[logcore.Chunk, error]
}

// Checker is a copy that moves with the stream, as replay.Live does.
type Checker interface {
	Learned(event *schemas.Event) bool
	Has(event *schemas.Event) bool
	// Take gets all events but those that it Has. With a nil each they are only applied.
	Take(events []*schemas.Event, each func(*schemas.Event, drift.Check))
	Predicted(operation string) []string
}

// Copy is a model that has taken no event yet.
type Copy struct {
	Checker Checker
	// Model is the model's hash, and Rules one that stays the same when only its tables grow.
	Model, Rules string
	Proof        drift.Tally
	// Proven is false if the proof shows nothing.
	Proven bool
}

// Store takes the results. Windows and Notice must do nothing when they are repeated.
type Store interface {
	Windows(ctx context.Context, batch string, windows []Window) error
	Notice(ctx context.Context, notice Notice) error
	// End is that of the latest window stored, or zero.
	End(ctx context.Context) (time.Time, error)
}

// Window is the counts of one span of event time. Its tally leaves out creations.
type Window struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Addition means that these are late events, which add to what the window had when it closed.
	Addition bool `json:"addition"`
	schemas.Tally
	Operations []*drift.Operation `json:"operations"`
	Model      string             `json:"model_hash"`
	Proven     bool               `json:"proven"`
}

// Config is what to watch, and how.
type Config struct {
	Log   Log
	Store Store
	// Load gives a new copy. Replaced reports whether it would be of another model than the one with this hash.
	Load     func(ctx context.Context) (*Copy, error)
	Replaced func(model string) bool
	// StateFile must have no other user.
	StateFile string

	Window, Lateness time.Duration
	Tolerance        float64
	// From, unless zero, leaves earlier events uncounted.
	From time.Time
	// Once closes the windows of all that is in the log, and ends.
	Once bool
	// Poll is the pause between looks at the log, Pace the least between two stores, and Quiet the least
	// silence after which the wall clock closes windows.
	Poll, Pace, Quiet time.Duration

	Metrics  *Metrics
	OnWindow func(*Window)
}

// Summary is what one process has stored.
type Summary struct {
	Windows int `json:"windows"`
	schemas.Tally
	Late      int `json:"late"`
	Unchecked int `json:"unchecked"`
	// Alerts counts the falls. Open has those, of any process, that have not ended.
	Alerts int       `json:"alerts"`
	Open   []Subject `json:"open"`
	// Waiting counts the events that were read and not yet checked.
	Waiting int `json:"waiting"`
}

func (s *Summary) add(w *Window) {
	if s.Add(w.Tally); !w.Addition {
		s.Windows++
	}
	for _, op := range w.Operations {
		s.Late, s.Unchecked = s.Late+op.Late, s.Unchecked+op.Unchecked
	}
}

type watcher struct {
	Config
	state   *state
	summary Summary
}

// Run watches until ctx ends, which is no error.
func Run(ctx context.Context, config Config) (*Summary, error) {
	w := &watcher{Config: config, summary: Summary{Open: []Subject{}}}
	err := w.resume(ctx)
	for again := err == nil; again; again = errors.Is(err, errRewritten) || errors.Is(err, errReplaced) {
		err = w.follow(ctx)
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = nil
	}
	return &w.summary, err
}

func (w *watcher) resume(ctx context.Context) (err error) {
	if w.state, err = loadState(w.StateFile); err != nil {
		return err
	}
	if w.state.Grid == nil { // the first watch, or its file was lost
		end, err := w.Store.End(ctx)
		if err != nil {
			return err
		}
		if !end.IsZero() {
			w.state.Grid, w.state.Closed = w.state.Grid.with(never, time.Microsecond), end.UnixMicro()
			w.state.Floor = w.state.Closed // the bounds of the earlier windows are unknown
		}
	}
	w.state.Grid = w.state.Grid.with(w.state.Closed, w.Window)
	if !w.From.IsZero() {
		w.state.Floor = max(w.state.Floor, w.From.UnixMicro())
	}
	return nil
}

// errReplaced ends a session whose model is no longer the workspace's.
var errReplaced = errors.New("the model was replaced")

// follow runs one session. What it has not stored when it ends, the next counts again.
func (w *watcher) follow(ctx context.Context) error {
	c, err := w.Load(ctx)
	if err != nil {
		return err
	}
	if err := w.adopt(ctx, c); err != nil {
		return err
	}
	s := w.newSession(c)
	for due := time.Now(); ; {
		if err := s.poll(ctx); err != nil {
			return err
		}
		w.summary.Waiting = len(s.waiting)
		if w.Metrics.caughtUp(); w.Once {
			return s.commit(ctx)
		}
		if !time.Now().Before(due) {
			if err := s.commit(ctx); err != nil {
				return err
			}
			if due = time.Now().Add(w.Pace); w.Replaced(c.Model) {
				return errReplaced
			}
		}
		select {
		case <-ctx.Done():
			return s.commit(ctx)
		case <-time.After(w.Poll):
		}
	}
}

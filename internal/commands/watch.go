package commands

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"holdout/infer"
	"holdout/internal/alert"
	"holdout/internal/front"
	"holdout/internal/site"
	"holdout/internal/watch"
	"holdout/internal/workspace"
	"holdout/replay"
	"holdout/schemas"
)

const (
	watchDir   = "watch"
	watchState = "state.json"

	watchPoll  = 250 * time.Millisecond
	watchPace  = 2 * time.Second
	watchQuiet = 3 * time.Second
)

// WatchOptions configure Watch.
type WatchOptions struct {
	// Window is the length of windows, and Lateness how long an event may be overtaken by later ones.
	Window, Lateness time.Duration
	// Tolerance is the share of failures, beyond what the proof allows, that raises no alert.
	Tolerance float64
	// From, unless zero, leaves earlier events uncounted.
	From time.Time
	// Once checks what the log holds, closes all its windows, and ends.
	Once bool
	// Listen, unless empty, is the address of the metrics and the health check.
	Listen string
	Hooks  []alert.Hook

	// OnWindow and OnNotice, if set, are told of each window and each fall or recovery, once it is stored.
	OnWindow func(*watch.Window)
	OnNotice func(watch.Notice)
}

func (o *WatchOptions) check() error {
	switch {
	case o.Window < time.Second || o.Window%time.Second != 0:
		return &schemas.InputError{Cause: fmt.Sprintf("--window is %v", o.Window), Advice: "give whole seconds, such as 30s, 15m or 1d"}
	case o.Lateness < 0:
		return &schemas.InputError{Cause: fmt.Sprintf("--lateness is %v", o.Lateness), Advice: "give 0s or more"}
	case !(o.Tolerance >= 0 && o.Tolerance < 1):
		return &schemas.InputError{Cause: fmt.Sprintf("--tolerance is %v", o.Tolerance), Advice: "give a share from 0 up to 1, such as 0.01"}
	}
	return nil
}

// Watch checks each new event of the log against the copy, until ctx ends. Once it has begun, it gives a
// summary even with an error.
func (e Env) Watch(ctx context.Context, options WatchOptions) (*watch.Summary, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	w, log, err := e.Open()
	if err != nil {
		return nil, err
	}
	first, err := e.watchedCopy(ctx, w)
	if err != nil {
		return nil, err
	}
	unlock, err := lockAlone(w.Path(watchDir), "lock", "another `holdout watch` is running in this workspace")
	if err != nil {
		return nil, err
	}
	defer unlock()
	metrics := watch.NewMetrics()
	if options.Listen != "" {
		server, err := front.Listen(options.Listen, metrics)
		if err != nil {
			return nil, err
		}
		defer server.Close()
		e.Notef("Metrics on %s/metrics, and health on /healthz", server.URL)
	}
	store, err := e.newWatchStore(w, &options, metrics)
	if err != nil {
		return nil, err
	}
	var chores sync.WaitGroup
	running, stop := context.WithCancel(ctx)
	chores.Go(func() { store.tend(running) })
	summary, err := watch.Run(ctx, watch.Config{
		Log: log, Store: store, StateFile: w.Path(watchDir, watchState), Metrics: metrics, OnWindow: store.onWindow,
		Load: func(ctx context.Context) (c *watch.Copy, err error) {
			if c, first = first, nil; c == nil {
				e.Notef("The model or the log was replaced; reading the log again.")
				return e.watchedCopy(ctx, w)
			}
			return c, nil
		},
		Replaced: replacementOf(w),
		Window:   options.Window, Lateness: options.Lateness, Tolerance: options.Tolerance, From: options.From, Once: options.Once,
		Poll: watchPoll, Pace: watchPace, Quiet: watchQuiet,
	})
	stop()
	chores.Wait()
	store.deliverLast(ctx)
	return summary, err
}

func (e Env) watchedCopy(ctx context.Context, w *workspace.Workspace) (*watch.Copy, error) {
	quiet := e
	quiet.Stderr = nil // that the log has events which the copy lacks is the very point
	b, err := quiet.LoadBuilt(ctx)
	if err != nil {
		return nil, err
	}
	if b.Model.Episodes {
		return nil, &schemas.InputError{Cause: "each conversation of this copy starts again from the export, so there is no live state to watch", Advice: "use `holdout replay FILE`"}
	}
	proof := site.LastReplay(w)
	if proof.ModelHash != b.ModelHash || proof.Total == 0 {
		return nil, &schemas.InputError{Cause: "this model has no proven fidelity for live events to be tested against", Advice: "run `holdout replay`"}
	}
	if !proof.Proven {
		e.Notef("warning: NOTHING WAS PROVEN about this copy, so a high fidelity says little.")
	}
	live := replay.NewLive(b.Model, b.Program, b.Tables, infer.NewFollower(b.Model, b.Program))
	return &watch.Copy{Checker: live, Model: b.ModelHash, Rules: b.RulesHash(), Proof: replay.Proof(proof), Proven: proof.Proven}, nil
}

// replacementOf waits for a new model's proof, without which it can't be watched.
func replacementOf(w *workspace.Workspace) func(model string) bool {
	var read time.Time
	return func(model string) bool {
		info, err := os.Stat(w.Path(site.LastReplayFile))
		if err != nil || info.ModTime().Equal(read) {
			return false
		}
		read = info.ModTime()
		proof := site.LastReplay(w)
		current, err := os.ReadFile(w.Path(site.ModelFile))
		return err == nil && proof.Total > 0 && proof.ModelHash != model && proof.ModelHash == site.ShortHash(current)
	}
}

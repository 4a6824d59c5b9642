// Package hub hands rounds of probes to nodes, checks what they report, and stores it before saying so.
package hub

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"holdout/internal/fleet/roster"
	"holdout/internal/probe"
	"holdout/internal/probe/plan"
	"holdout/internal/probe/verdict"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// Backend is what a hub stands on. Its methods are called concurrently.
type Backend interface {
	// Plan makes a round for some nodes, with its facts settled. A fault of the order is a *schemas.InputError.
	Plan(ctx context.Context, order plan.Order, nodes []roster.Member, scheduled bool) (*probe.Round, error)
	// Append returns once the results are durable. It may be given one that it has had before.
	Append(ctx context.Context, results []probe.Result) error
	// Record gives each of a round's results once.
	Record(ctx context.Context, round *probe.Round) (*verdict.Record, error)
	// Ended is called at least once for each round, and again for as long as it fails.
	Ended(ctx context.Context, round *probe.Round, scheduled bool) error
	// Presence is called when a node falls silent, and when it is heard or revoked. It may be told the same twice.
	Presence(ctx context.Context, node *roster.Member, silent bool) error
}

// Config sets a hub up.
type Config struct {
	// Dir holds the roster and the rounds.
	Dir     string
	Backend Backend
	// Silence is how long a node may go unheard, and RoundLimit how long a round may stay open.
	Silence, RoundLimit time.Duration
	// Getenv gives targets' credentials, which the hub never stores.
	Getenv func(string) string
	Notef  func(format string, args ...any)
}

// Hub is an http.Handler. Run must be running while it serves.
type Hub struct {
	Config
	roster  *roster.Roster
	release func()
	started time.Time
	writes  chan write
	// wake has the rounds looked over at once.
	wake chan struct{}
	// stopped is closed when Run returns.
	stopped chan struct{}

	mu   sync.Mutex
	open []*round
	// news is closed and replaced when a round starts.
	news  chan struct{}
	heard map[string]time.Time
}

// Open takes the folder for this hub alone, and picks up the rounds that were open when the last one stopped.
func Open(ctx context.Context, config Config) (*Hub, error) {
	h := &Hub{
		Config: config, roster: roster.Open(config.Dir),
		writes: make(chan write), wake: make(chan struct{}, 1), stopped: make(chan struct{}), news: make(chan struct{}), heard: map[string]time.Time{},
	}
	busy := &schemas.InputError{File: config.Dir, Cause: "another hub is running on this workspace", Advice: "stop it first"}
	var err error
	if h.release, err = workspace.HoldNow(filepath.Join(config.Dir, "lock"), busy); err != nil {
		return nil, err
	}
	_, err = h.roster.Current()
	if err == nil {
		err = h.resume(ctx)
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	h.started = time.Now()
	return h, nil
}

// Close frees the folder.
func (h *Hub) Close() { h.release() }

// Run writes results, ends rounds and listens for silence, until ctx ends.
func (h *Hub) Run(ctx context.Context) {
	defer close(h.stopped)
	var work sync.WaitGroup
	for _, job := range []func(context.Context){h.writeResults, h.endRounds, h.watchNodes} {
		work.Go(func() { job(ctx) })
	}
	work.Wait()
}

// every runs a job now and then, and whenever woken. It tells of a failure once while that stays the same.
func (h *Hub) every(ctx context.Context, wake <-chan struct{}, job func() error) {
	ticker := time.NewTicker(min(h.Silence/4, time.Second))
	defer ticker.Stop()
	told := ""
	for {
		if err := job(); err == nil {
			told = ""
		} else if ctx.Err() == nil && err.Error() != told {
			told = err.Error()
			h.Notef("Warning: %q; this is tried again", told)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-wake:
		}
	}
}

// write is results that wait for the log.
type write struct {
	results []probe.Result
	done    chan error
}

// writeResults appends all that waits in one go, so that many nodes share the cost of a sync.
func (h *Hub) writeResults(ctx context.Context) {
	const most = 2000
	for {
		var batch []write
		select {
		case first := <-h.writes:
			batch = append(batch, first)
		case <-ctx.Done():
			return
		}
		results := batch[0].results
		for more := true; more && len(results) < most; {
			select {
			case next := <-h.writes:
				batch, results = append(batch, next), append(results, next.results...)
			default:
				more = false
			}
		}
		err := h.Backend.Append(ctx, results)
		for _, w := range batch {
			w.done <- err
		}
	}
}

var errStopping = errors.New("the hub is stopping")

func (h *Hub) store(results []probe.Result) error {
	if len(results) == 0 {
		return nil
	}
	w := write{results, make(chan error, 1)}
	select {
	case h.writes <- w:
		return <-w.done
	case <-h.stopped:
		return errStopping
	}
}

package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"holdout/internal/compare"
	"holdout/internal/config"
	"holdout/internal/history"
	"holdout/score"
)

// nightLockFile is held while a night runs.
const nightLockFile = "nightly.lock"

// NightlyOptions say how one night differs from its configuration.
type NightlyOptions struct {
	// Duties and Agents, unless empty, name the only ones to run.
	Duties, Agents []string
	// Baseline is a pinned file to compare with, in place of the accepted baselines.
	Baseline string
	// Accept makes the night's trials the baselines, where all are complete. With Baseline, it writes that file.
	Accept bool
	// Build builds and proves the copy first.
	Build bool
	// NoAlerts leaves incidents as they are, and sends nothing.
	NoAlerts bool
	// At is when the night starts, by default now. Its clock runs on from there.
	At time.Time
	// Reports are files that the caller writes right values to. Agents don't get to see them.
	Reports []string
}

// night is one round in progress.
type night struct {
	Env
	config  *config.Config
	options NightlyOptions
	result  *compare.Night
	// ahead is added to the real clock.
	ahead     time.Duration
	warehouse *score.Warehouse
	plan      *nightPlan
	baselines map[history.Pair]history.Baseline
	// regressed has, for the pairs whose last verdict was a regression, the set of that night's baseline.
	regressed map[history.Pair]string
	// last is when the last whole night ended.
	last time.Time
	// slots has an element for each trial that is running.
	slots chan struct{}
	notes *onceWriter
}

// Nightly runs every duty for every agent, holds each against its baseline, stores the verdicts and sends alerts.
// A regression is no error. If ctx ends, the runs so far are stored, but the night is not.
func (e Env) Nightly(ctx context.Context, c *config.Config, options NightlyOptions) (*compare.Night, error) {
	n := &night{Env: Env{e.Shared()}, config: c, options: options, slots: make(chan struct{}, max(1, c.Parallel))}
	if n.notes = newOnceWriter(n.Stderr); !options.At.IsZero() {
		n.ahead = time.Until(options.At)
	}
	if err := n.prepare(); err != nil {
		return nil, err
	}
	result, err := n.run(ctx)
	// Once nights are a habit, nobody watches them run.
	if result == nil && ctx.Err() == nil && !options.NoAlerts {
		if last, _ := n.lastWholeNight(ctx); !last.IsZero() {
			n.failedNight(ctx, c, err)
		}
	}
	return result, err
}

func (n *night) run(ctx context.Context) (*compare.Night, error) {
	if err := n.prepareCopy(ctx); err != nil {
		return nil, err
	}
	unlock, err := n.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := n.begin(ctx); err != nil {
		return nil, err
	}
	if err := n.runAll(ctx); err != nil {
		return nil, err
	}
	return n.result, n.conclude(ctx)
}

func (n *night) now() time.Time { return time.Now().Add(n.ahead).UTC().Truncate(time.Microsecond) }

// prepare finds what is wrong with the request itself.
func (n *night) prepare() (err error) {
	started := n.now()
	n.result = &compare.Night{ID: score.NewID(started), Started: started, Pinned: n.options.Baseline != ""}
	if n.plan, err = planNight(n.config, n.options); err != nil {
		return err
	}
	if n.result.Partial = len(n.plan.chosen) < len(n.plan.all); n.result.Pinned {
		return n.loadPinned()
	}
	return nil
}

func (n *night) prepareCopy(ctx context.Context) (err error) {
	if n.options.Build {
		if _, err := n.Build(ctx, n.config); err != nil {
			return err
		}
	}
	if n.result.Problem, err = n.shortfall(ctx, n.config); err != nil {
		return adviseBuild(err)
	}
	if err := n.shareAsConfigured(ctx, n.config); err != nil {
		return err
	}
	n.warehouse, err = n.Warehouse()
	return err
}

func (e Env) nightLock() (*flock.Flock, error) {
	w, _, err := e.Open()
	if err != nil {
		return nil, err
	}
	return flock.New(w.Path(nightLockFile)), nil
}

func (n *night) lock(ctx context.Context) (unlock func(), err error) {
	lock, err := n.nightLock()
	if err != nil {
		return nil, err
	}
	held, err := lock.TryLock()
	if err == nil && !held {
		n.Notef("Waiting for another night that is running in %s", n.Dir)
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("wait for the night in %s: %w", n.Dir, err)
	}
	return func() { _ = lock.Close() }, nil
}

// begin reads what earlier nights left, and tells of any that was missed.
func (n *night) begin(ctx context.Context) error {
	reader, err := history.Open(ctx, n.warehouse)
	if err != nil {
		return err
	}
	defer reader.Close()
	if n.regressed, err = reader.Regressed(ctx, n.result.Pinned); err != nil {
		return err
	}
	if !n.result.Pinned {
		baselines, err := reader.Baselines(ctx)
		if err != nil {
			return err
		}
		n.baselines = byPair(baselines)
		for _, b := range baselines {
			if !n.planned(history.Pair{Agent: b.Agent, Duty: b.Duty}) {
				n.Notef("%q on %q has a baseline, but is NOT RUN: the configuration doesn't have it.", b.Agent, b.Duty)
			}
		}
	}
	if n.last, err = reader.LastWholeNight(ctx); err != nil || n.options.NoAlerts {
		return err
	}
	for _, hook := range n.config.Alerts {
		if err := hook.Check(); err != nil {
			n.Notef("Alerts will be kept, not sent: %v.", err)
		}
	}
	// Trouble with the alerts is no reason not to run.
	a := n.alerter(n.config)
	earlier, err := a.tellUntold(ctx, n.result.Started)
	if err != nil {
		n.Notef("Earlier missed nights can't be told of: %v.", err)
	}
	if missed, _ := a.missed(ctx, n.last, n.result.Started); earlier+missed.Count > 0 {
		a.deliver(ctx)
	}
	return nil
}

func (n *night) runAll(ctx context.Context) error {
	versions := n.versions(ctx)
	n.result.Results = make([]compare.Result, len(n.plan.chosen))
	var group errgroup.Group
	group.SetLimit(cap(n.slots))
	for i, job := range n.plan.chosen {
		group.Go(func() (err error) {
			n.result.Results[i], err = n.runPair(ctx, job, versions[job.Agent])
			return err
		})
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return ctx.Err()
}

// conclude sends the alerts even if the night can't be stored.
func (n *night) conclude(ctx context.Context) error {
	reader, err := history.Open(ctx, n.warehouse)
	if err != nil {
		return err
	}
	defer reader.Close()
	err = reader.Explain(ctx, compare.Comparisons(n.result.Results)...)
	for i := range n.result.Results {
		n.result.Results[i].Accepted = n.accepts(n.result.Results[i])
	}
	n.result.Finished = n.now()
	err = errors.Join(err, history.AddNight(ctx, n.warehouse, n.result))
	if n.result.Pinned && n.options.Accept {
		err = errors.Join(err, n.rewritePinned(ctx, reader))
	}
	if a := n.alerter(n.config); !n.options.NoAlerts {
		err = errors.Join(err, n.alert(ctx, reader))
	} else if !n.result.Partial {
		err = errors.Join(err, a.keepUntold(a.overdue(n.last, n.result.Started)))
	}
	return err
}

// accepts reports whether a result's trials become the baseline.
func (n *night) accepts(r compare.Result) bool {
	if r.Reason != "" || n.result.Problem != "" {
		return false
	}
	return n.options.Accept || r.SetsBaseline() && !n.result.Pinned
}

func byPair(baselines []history.Baseline) map[history.Pair]history.Baseline {
	all := map[history.Pair]history.Baseline{}
	for _, b := range baselines {
		all[history.Pair{Agent: b.Agent, Duty: b.Duty}] = b
	}
	return all
}

func (n *night) planned(pair history.Pair) bool {
	return slices.ContainsFunc(n.plan.all, func(j *job) bool { return j.Pair == pair })
}

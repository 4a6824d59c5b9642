package commands

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"holdout/internal/compare"
	"holdout/internal/plain"
	"holdout/internal/runner"
	"holdout/internal/tell"
)

// runPair runs an agent on a duty until there is a verdict. Whatever keeps it from running is a verdict too.
func (n *night) runPair(ctx context.Context, job *job, version string) (compare.Result, error) {
	baseline, rule := n.baselines[job.Pair].Trials, n.ruleFor(job)
	var done []compare.Trial
	t, fault := n.prepareJob(ctx, job, version)
	if fault == nil {
		done, fault = n.runTrials(ctx, t, baseline, rule)
	}
	if ctx.Err() != nil {
		return compare.Result{}, ctx.Err()
	}
	c := compare.Sets(baseline, done, rule)
	c.Agent, c.Duty = job.Agent, job.Duty
	switch {
	case fault != nil:
		// Trials that were cut short prove nothing, unless they prove a regression.
		if c.Reason = strings.ReplaceAll(fault.Error(), "\n", "; "); c.Verdict != compare.Regression {
			c.Verdict = compare.NotRun
		}
	case c.Verdict == compare.First && n.result.Pinned && !n.options.Accept:
		c.Verdict, c.Reason = compare.NoBaseline, n.options.Baseline+" has no baseline for it; add one with --accept"
	case len(baseline) > 0 && rule.Confirm && rule.Thin(len(baseline)) && !n.options.Accept:
		n.Notef("The baseline of %q on %q has too few trials to rule out false alarms; `holdout nightly --accept` makes a fuller one.", job.Agent, job.Duty)
	}
	n.Notef("%s", plain.Line(tell.Name(c)+": "+tell.Verdict(compare.Result{Comparison: c})+"; "+tell.Headline(c)))
	return compare.Result{Comparison: c, Rule: rule}, nil
}

func (n *night) ruleFor(job *job) compare.Rule {
	baseline := n.baselines[job.Pair].Trials
	return compare.Rule{
		Pairs: len(n.plan.all), Confirm: n.config.Confirm, Trials: cmp.Or(job.agent.Trials, n.config.Trials),
		Lasting: len(baseline) > 0 && n.regressed[job.Pair] == baseline[0].Set, Rises: !n.result.Pinned,
	}
}

func (n *night) prepareJob(ctx context.Context, job *job, version string) (*runner.Trials, error) {
	dir, err := agentsFolder(n.config)
	if err := errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	a, quiet := job.agent, n.Env
	quiet.Stderr = n.notes
	t, err := quiet.Runner().Prepare(ctx, runner.Options{
		Duty: job.file, Agent: a.Name, Command: a.Command, Version: version, Env: a.Env, Trials: 1,
		Proxy: a.Proxy, SystemHosts: a.SystemHosts, AllowHosts: a.AllowHosts, Dir: dir, Hidden: n.telltales(),
	})
	if err != nil {
		return nil, err
	}
	t.Env, t.Ahead, t.Template.Night = n.Runner(), n.ahead, n.result.ID
	return t, nil
}

// telltales are the files, besides a duty's own, from which an agent could learn right answers or a webhook's address.
func (n *night) telltales() []string {
	files := slices.Concat(n.options.Reports, []string{n.options.Baseline, n.config.File, n.config.Warehouse})
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

// runTrials runs the configured trials, and then more while the rule asks for them and most are complete.
// It gives the ones that are stored.
func (n *night) runTrials(ctx context.Context, t *runner.Trials, baseline []compare.Trial, rule compare.Rule) ([]compare.Trial, error) {
	if n.options.Accept {
		baseline = nil // as many as a new one takes
	} else if len(baseline) == 0 && n.result.Pinned {
		rule.Confirm = false // they can become no baseline
	}
	var done []compare.Trial
	for batch := max(1, rule.Trials); batch > 0; {
		more, err := n.runBatch(ctx, t, len(done), batch)
		if done = append(done, more...); err != nil {
			return done, err
		}
		switch complete := compare.Complete(done); {
		case len(done)-len(complete) > len(complete)/2 || !rule.More(baseline, complete):
			batch = 0
		case len(baseline) == 0:
			batch = rule.BaselineTrials() - len(done)
		default:
			batch = 1
		}
	}
	return done, nil
}

func (n *night) runBatch(ctx context.Context, t *runner.Trials, after, count int) ([]compare.Trial, error) {
	done := make([]compare.Trial, count)
	var group errgroup.Group
	for i := range done {
		n.slots <- struct{}{}
		group.Go(func() error {
			defer func() { <-n.slots }()
			run, err := t.Trial(ctx, after+i+1)
			if err == nil {
				done[i] = compare.TrialOf(run)
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(done, func(t compare.Trial) bool { return t.RunID == "" }), err
}

// onceWriter passes on each note only the first time, since every duty of a night has the same to say of the copy.
type onceWriter struct {
	to   io.Writer
	seen sync.Map
}

func newOnceWriter(to io.Writer) *onceWriter { return &onceWriter{to: cmp.Or(to, io.Discard)} }

func (w *onceWriter) Write(note []byte) (int, error) {
	if _, repeated := w.seen.LoadOrStore(string(note), true); repeated {
		return len(note), nil
	}
	return w.to.Write(note)
}

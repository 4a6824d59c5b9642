package commands

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"holdout/internal/alert"
	"holdout/internal/probe"
	"holdout/internal/probe/alarm"
	"holdout/internal/probe/checks"
	"holdout/internal/probe/judge"
	"holdout/internal/probe/plan"
	"holdout/internal/probe/records"
	"holdout/internal/probe/resultlog"
	"holdout/internal/probe/verdict"
	"holdout/internal/schedule"
	"holdout/internal/site"
	"holdout/internal/workspace"
	"holdout/schemas"
	"holdout/schemas/value"
)

// ProbeSettings are what `holdout probe` and `holdout hub` share.
type ProbeSettings struct {
	// File is the probe file.
	File string
	// History is how far back attribution looks.
	History time.Duration
	// Judge has the file's judge asked for advisory opinions.
	Judge bool
	Hooks []alert.Hook
}

// probeDesk plans rounds and winds them up, whoever sends their probes.
type probeDesk struct {
	Env
	ProbeSettings
	store *records.Store
	alarm alarm.Alarm
	judge *judge.Judge
}

// openProbeDesk takes the name of the folder for its alerts.
func (e Env) openProbeDesk(ctx context.Context, settings ProbeSettings, suite *probe.Suite, alerts string) (d *probeDesk, err error) {
	d = &probeDesk{Env: e, ProbeSettings: settings}
	switch {
	case settings.History < 0:
		return nil, &schemas.InputError{Cause: "--history is below 0"}
	case settings.Judge && suite.Judge == nil:
		return nil, &schemas.InputError{File: suite.File, Cause: "--judge needs a judge in the probe file", Advice: "add `judge:` with an endpoint and a model"}
	case settings.Judge:
		if d.judge, err = judge.New(suite.Judge, os.Getenv); err != nil {
			return nil, err
		}
	}
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return nil, err
	}
	d.alarm = alarm.Alarm{Box: &alert.Box{Dir: w.Path("alerts", alerts), Hooks: settings.Hooks}}
	d.store, err = e.probeStore(ctx, w)
	return d, err
}

func (e Env) probeStore(ctx context.Context, w *workspace.Workspace) (*records.Store, error) {
	store := &records.Store{Log: resultlog.Local(w.Path("log", "probes.jsonl")), Warehouse: site.WarehouseOf(w), Lock: w.Path("probes.lock"), Notef: e.Notef}
	if e.Kafka == nil {
		return store, nil
	}
	prefix, err := e.KafkaPrefix()
	if err == nil {
		store.Log, err = resultlog.OnKafka(ctx, e.Kafka, probesTopic(prefix), w.Path("probes-purged.json"))
	}
	return store, err
}

func probesTopic(prefix string) string { return prefix + ".probes" }

// makeWorkspace makes the workspace with a folder in it, unless it is there. Probes need no lock on it otherwise.
func (e Env) makeWorkspace(ctx context.Context, folder string) (*workspace.Workspace, error) {
	w, err := workspace.Open(e.Dir)
	if err != nil || !workspace.Missing(w.Path("workspace.json")) {
		return w, err
	}
	unlock, err := w.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return w, os.MkdirAll(w.Path(folder), 0o777)
}

// plan makes a round that is ready to be sent. A probe that isn't spoils the round, unless that is scheduled:
// then it is left out with an alert, so that the others go on.
func (d *probeDesk) plan(ctx context.Context, planner plan.Planner, order plan.Order, scheduled bool) (*probe.Round, error) {
	round, err := planner.Round(order, time.Now())
	if err != nil {
		return nil, err
	}
	var problems []error
	var ready []probe.Entry
	facts := map[string][][]value.V{}
	for _, entry := range round.Entries {
		problem := d.prepare(ctx, planner.Suite.File, &entry, facts)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if problem == nil && scheduled && !slices.ContainsFunc(round.Origins, func(m probe.Member) bool { return m.Asks(&entry) }) {
			problem = fmt.Errorf("no node is trusted with the credentials of %q", entry.Question.Target.Name)
		}
		if problem == nil {
			ready = append(ready, entry)
		} else if !slices.ContainsFunc(problems, func(known error) bool { return known.Error() == problem.Error() }) {
			problems = append(problems, problem)
		}
		if scheduled {
			d.warn(problem)
			d.warn(d.alarm.Setup(ctx, entry.Name, problem))
		}
	}
	if round.Entries = ready; problems != nil && (!scheduled || ready == nil) {
		return nil, errors.Join(problems...)
	}
	return round, nil
}

// prepare checks that a probe's credentials are there, and gives its facts their values.
func (d *probeDesk) prepare(ctx context.Context, file string, entry *probe.Entry, facts map[string][][]value.V) error {
	if err := (probe.Secrets{}).Load(entry.Question.Target.Variables(), os.Getenv); err != nil {
		return err
	}
	for _, list := range entry.Checks {
		for i := range list {
			if err := d.settle(ctx, &list[i], facts); err != nil {
				return &schemas.InputError{File: file, Line: list[i].Line, Cause: fmt.Sprintf("a fact of probe %q can't be checked: %v", entry.Name, err)}
			}
		}
	}
	return nil
}

func (d *probeDesk) settle(ctx context.Context, check *probe.Check, facts map[string][][]value.V) error {
	if check.SQL == "" {
		return nil
	}
	if _, known := facts[check.SQL]; !known {
		table, err := d.Pipelines().SQL(ctx, check.SQL, time.Time{})
		if err != nil {
			return err
		}
		facts[check.SQL] = table.Rows
	}
	return checks.Settle(check, facts[check.SQL])
}

// windUp stores all there is of a round, and raises a scheduled one's alerts before any judge is waited for.
func (d *probeDesk) windUp(ctx context.Context, round *probe.Round, scheduled bool) (*verdict.Record, error) {
	if err := d.store.AddPlan(ctx, round); err != nil {
		return nil, err
	}
	record, err := d.store.Record(ctx, round, d.History)
	if err == nil && scheduled {
		err = d.alarm.Round(ctx, record)
	}
	if err != nil || d.judge == nil || record.Opinions != nil {
		return record, err
	}
	if record.Opinions, err = d.judge.Opinions(ctx, round, record.Results); err != nil {
		return nil, err
	}
	return record, d.store.AddOpinions(ctx, round.ID, record.Opinions)
}

func (d *probeDesk) warn(err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		d.Notef("Warning: %q", err.Error())
	}
}

// onSchedule starts rounds until ctx ends. A time that passes while a round is under way, or nothing runs, is not made up for.
func (d *probeDesk) onSchedule(ctx context.Context, suite *probe.Suite, start func() error) {
	times, _ := schedule.Parse(suite.Schedule, suite.Zone) // it was checked with the file
	d.Notef("Probing on the schedule %s, next at %s", times, times.Next(time.Now()).Format(time.RFC3339))
	for schedule.Wait(ctx, times.Next(time.Now())) == nil {
		if err := start(); ctx.Err() == nil {
			d.warn(err)
			d.warn(d.alarm.Setup(ctx, "", err))
		}
	}
}

// regularly does a job until ctx ends, less often while it fails.
func (d *probeDesk) regularly(ctx context.Context, pause time.Duration, job func() error) {
	for wait := time.Duration(0); schedule.Wait(ctx, time.Now().Add(wait)) == nil; {
		err := job()
		if wait = pause; err != nil && ctx.Err() == nil {
			d.warn(err)
			wait = max(pause, 30*time.Second)
		}
	}
}

func (d *probeDesk) deliverAlerts(ctx context.Context) {
	d.regularly(ctx, time.Second, func() error {
		_, err := d.alarm.Deliver(ctx)
		return err
	})
}

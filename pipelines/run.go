package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"holdout/internal/agent"
	"holdout/internal/front"
	"holdout/internal/secret"
	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/score"
)

// RunOptions say who does which duty.
type RunOptions struct {
	// Duty is the path of its file.
	Duty string
	// Agent is the name to store the runs under; by default it comes from the command.
	Agent   string
	Command []string
	// Env lists more variables for the agent, each as NAME or NAME=VALUE.
	Env    []string
	Trials int
}

// assignment is what the trials of one duty share.
type assignment struct {
	// template is a run before it starts.
	template    schemas.Run
	model       *schemas.Model
	freshCopy   func() *twin.Copy
	key         *score.Key
	caller      *schemas.Caller
	secrets     *secret.Key
	environment *agent.Environment
	warehouse   *score.Warehouse
}

// Run seals a duty's key, and for each trial runs the agent on a fresh copy, audits and stores what it did,
// and calls each. If ctx ends, the trial in progress is still audited and stored.
func (e Env) Run(ctx context.Context, options RunOptions, each func(*schemas.Run) error) error {
	if options.Trials < 1 {
		return &schemas.InputError{Cause: fmt.Sprintf("the number of trials is %d", options.Trials), Advice: "give 1 or more"}
	}
	a, err := e.assign(ctx, options)
	if err != nil {
		return err
	}
	for trial := 1; trial <= options.Trials; trial++ {
		run, err := e.trial(ctx, a, trial)
		if err != nil {
			return err
		}
		// A result that can't be stored is still worth showing.
		if err := errors.Join(a.warehouse.AddRun(context.WithoutCancel(ctx), run), each(run), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// assign checks all that can be checked before an agent starts.
func (e Env) assign(ctx context.Context, options RunOptions) (*assignment, error) {
	duty, dutyErr := score.ReadDuty(options.Duty)
	environment, envErr := agent.NewEnvironment(options.Env)
	if err := errors.Join(dutyErr, envErr, agent.Check(options.Command)); err != nil {
		return nil, err
	}
	w, _, err := e.open()
	if err != nil {
		return nil, err
	}
	b, err := e.loadBuilt(ctx)
	if err != nil {
		return nil, err
	}
	a := &assignment{model: b.Model, freshCopy: b.copies(duty.AsOf), environment: environment, warehouse: warehouseOf(w)}
	a.caller, err = callerOf(duty, b.Model)
	if err := errors.Join(score.CheckDuty(duty, b.Model), e.checkMoment(duty, b), err); err != nil {
		return nil, err
	}
	if a.secrets, err = secret.Load(w); err != nil {
		return nil, err
	}
	if a.key, err = score.Seal(ctx, duty, b.Model, a.freshCopy()); err != nil {
		return nil, err
	}
	a.template = schemas.Run{
		Duty: duty, Agent: cmp.Or(options.Agent, agentName(options.Command)), Command: options.Command,
		KeyHash: a.key.Hash(), ModelHash: b.ModelHash, DataHash: b.DataHash, Proof: proofOf(w, b),
	}
	if state := a.template.Proof.State; state == schemas.ProofMissing || state == schemas.ProofStale {
		e.notef("The copy's fidelity is %s; `holdout replay` measures it.", state)
	}
	return a, nil
}

// checkMoment refuses a time at which nothing is known of the duty's entity.
func (e Env) checkMoment(duty *schemas.Duty, b *built) error {
	earliest := b.Start
	for _, t := range b.Tables {
		if t.Entity() != duty.Entity || t.Len() == 0 {
			continue
		}
		first := t.Order(0).Time
		for record := range t.Records() {
			row, _ := t.Versions(record)
			first = min(first, t.Order(row).Time)
		}
		earliest = time.UnixMicro(first)
	}
	if duty.AsOf.Before(earliest) {
		return duty.Problem("as_of", fmt.Sprintf("as_of is before the earliest known state of %s, %s", duty.Entity, stamp(earliest)),
			"choose a later time, or ingest older data")
	}
	if duty.AsOf.After(b.End) {
		e.notef("The log ends at %s, before the duty's as_of; the records are as they were then.", stamp(b.End))
	}
	return nil
}

// callerOf gives nil for a copy that knows no callers.
func callerOf(duty *schemas.Duty, model *schemas.Model) (*schemas.Caller, error) {
	caller, advice := findCaller(model, duty.Caller)
	switch {
	case caller != nil:
		return caller, nil
	case duty.Caller != "":
		return nil, duty.Problem("caller", fmt.Sprintf("the copy has no caller %q", duty.Caller), advice)
	case len(model.Callers) > 1:
		return nil, duty.Problem("caller", "the duty must say as whom the agent works, with `caller`", advice)
	case len(model.Callers) == 1:
		return &model.Callers[0], nil
	}
	return nil, nil
}

// agentName is the program's name, with its script's if it is given one.
func agentName(command []string) string {
	name := filepath.Base(command[0])
	if len(command) > 1 {
		if info, err := os.Stat(command[1]); err == nil && info.Mode().IsRegular() {
			name += " " + filepath.Base(command[1])
		}
	}
	return name
}

func (e Env) trial(ctx context.Context, a *assignment, trial int) (*schemas.Run, error) {
	run, duty := a.template, a.template.Duty
	run.Trial, run.Started = trial, time.Now()
	run.ID = score.NewID(run.Started)
	served := front.New(a.model, a.freshCopy(), a.secrets, duty.AsOf)
	server, err := front.Listen(":0", served)
	if err != nil {
		return nil, err
	}
	access := agent.Access{BaseURL: server.URL, Token: served.Mint(a.caller), Now: stamp(duty.AsOf)}
	outcome, err := agent.Run(ctx, &agent.Spec{
		Command: run.Command, Env: a.environment.For(access), TimeLimit: duty.TimeLimit, Stderr: e.Stderr,
		Input: fmt.Sprintf("The date and time is %s.\n\n%s\n", access.Now, duty.Instructions),
	})
	run.Took = time.Since(run.Started)
	server.Close()
	if err != nil {
		return nil, err
	}

	redact := a.environment.Redactor(access)
	run.Status, run.Ending, run.Report, run.ReportCut = outcome.Status, outcome.Ending, redact.Replace(outcome.Report), outcome.ReportCut
	run.Command = nil
	for _, arg := range a.template.Command {
		run.Command = append(run.Command, redact.Replace(arg))
	}
	journal, changes := served.Outcome()
	for i := range journal {
		if journal[i].Uncovered != "" {
			run.Uncovered++
		}
	}
	// Even an agent that then crashed may have done so only because the copy could not answer.
	if run.Journal = journal; run.Uncovered > duty.TolerateUncovered {
		run.Status = schemas.RunInconclusive
	}
	audit, err := a.key.Audit(context.WithoutCancel(ctx), changes)
	if err != nil {
		return nil, err
	}
	run.Audit = *audit
	return &run, nil
}

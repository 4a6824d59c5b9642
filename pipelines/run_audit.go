package pipelines

import (
	"context"
	"errors"
	"fmt"
	"time"

	"holdout/internal/secret"
	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/score"
)

// assignment is what the trials of one duty share. It is safe for concurrent use.
type assignment struct {
	duty *schemas.Duty
	// model is the one to serve: it leaves out what the duty hides.
	model     *schemas.Model
	freshCopy func() *twin.Copy
	caller    *schemas.Caller
	secrets   *secret.Key

	// template is a run before it starts.
	template  schemas.Run
	key       *score.Key
	warehouse *score.Warehouse
}

// assign reads a duty, checks it against the copy and seals its key.
func (e Env) assign(ctx context.Context, file string) (*assignment, error) {
	duty, err := score.ReadDuty(file)
	if err != nil {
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
	a := &assignment{duty: duty, model: b.Model, freshCopy: b.copies(duty.AsOf), warehouse: warehouseOf(w)}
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
	a.template = schemas.Run{Duty: duty, KeyHash: a.key.Hash(), ModelHash: b.ModelHash, DataHash: b.DataHash, Proof: proofOf(w, b)}
	if state := a.template.Proof.State; state == schemas.ProofMissing || state == schemas.ProofStale {
		e.notef("The copy's fidelity is %s; `holdout replay` measures it.", state)
	}
	return a, nil
}

// begin makes the record of a trial that starts now.
func (a *assignment) begin(agent string, trial int) *schemas.Run {
	run := a.template
	run.Agent, run.Trial, run.Started = agent, trial, time.Now()
	run.ID = score.NewID(run.Started)
	return &run
}

// audit judges a finished trial, even if ctx has ended. The run has its status, report and journal,
// and changes are the copy's net changes. The journal and the changes are in the copy's own time.
func (a *assignment) audit(ctx context.Context, run *schemas.Run, changes []schemas.Change) error {
	for i := range run.Journal {
		if run.Journal[i].Uncovered != "" {
			run.Uncovered++
		}
	}
	// Even an agent that then crashed may have done so only because the copy could not answer.
	if run.Uncovered > a.duty.TolerateUncovered {
		run.Status = schemas.RunInconclusive
	}
	audit, err := a.key.Audit(context.WithoutCancel(ctx), changes)
	if err != nil {
		return err
	}
	run.Audit = *audit
	return nil
}

// store keeps an audited run, even if ctx has ended.
func (a *assignment) store(ctx context.Context, run *schemas.Run) error {
	return a.warehouse.AddRun(context.WithoutCancel(ctx), run)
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

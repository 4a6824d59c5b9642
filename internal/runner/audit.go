package runner

import (
	"context"
	"slices"
	"time"

	"holdout/internal/disguise"
	"holdout/internal/secret"
	"holdout/internal/site"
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

	// Template is a run before it starts.
	Template  schemas.Run
	key       *score.Key
	shuffle   *disguise.Shuffle
	warehouse *score.Warehouse
	// Ahead is added to the real clock.
	Ahead time.Duration
}

// assign reads a duty, checks it against the copy and seals its key.
func (e Env) assign(ctx context.Context, file string) (*assignment, error) {
	s, err := e.readDuty(ctx, file)
	if err != nil {
		return nil, err
	}
	a := &assignment{duty: s.duty, caller: s.caller, warehouse: site.WarehouseOf(s.workspace)}
	if a.secrets, err = secret.Load(s.workspace); err != nil {
		return nil, err
	}
	if a.key, err = score.Seal(ctx, s.duty, s.system); err != nil {
		return nil, err
	}
	if a.shuffle, err = s.shuffle(ctx); err != nil {
		return nil, err
	}
	shown, err := s.hiding(a.key)
	if err == nil && a.shuffle != nil {
		shown, err = s.shuffled(*shown, a.shuffle)
	}
	if err != nil {
		return nil, err
	}
	a.model, a.freshCopy = shown.Model, shown.Copies(s.duty.AsOf)
	a.Template = schemas.Run{
		Duty: s.duty, KeyHash: a.key.Hash(), ModelHash: s.ModelHash, DataHash: s.DataHash,
		Proof: site.ProofOf(s.workspace, s.Built), Hidden: hiddenNames(a.key),
	}
	for _, warning := range s.looseReferences() {
		e.Notef("%s.", warning)
	}
	if state := a.Template.Proof.State; state == schemas.ProofMissing || state == schemas.ProofStale {
		e.Notef("The copy's fidelity is %s; `holdout replay` measures it.", state)
	}
	return a, nil
}

// begin makes the record of a trial that starts now.
func (a *assignment) begin(agent string, trial int) *schemas.Run {
	run := a.Template
	run.Agent, run.Trial, run.Started = agent, trial, time.Now().Add(a.Ahead)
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
	// The report speaks of the keys that the agent saw. All that is kept is in the original ones.
	run.Checked = a.checkReport(run, changes)
	run.Claims = run.Checked.Counts()
	a.restoreKeys(run)
	audit, err := a.key.Audit(context.WithoutCancel(ctx), a.shuffle.Restore(changes), run.Journal)
	if err != nil {
		return err
	}
	showKeys(audit, a.duty.Entity, a.shuffle)
	run.Audit = *audit
	return nil
}

func (a *assignment) restoreKeys(run *schemas.Run) {
	run.Journal = slices.Clone(run.Journal)
	for i := range run.Journal {
		run.Journal[i].Changes = a.shuffle.Restore(run.Journal[i].Changes)
	}
	for i, claim := range run.Checked.Claims {
		run.Checked.Claims[i].Key = a.shuffle.Original(claim.Entity, claim.Key)
	}
	for i, omission := range run.Checked.Omitted {
		run.Checked.Omitted[i].Key = a.shuffle.Original(omission.Entity, omission.Key)
	}
}

// Store keeps an audited run, even if ctx has ended.
func (a *assignment) Store(ctx context.Context, run *schemas.Run) error {
	return a.warehouse.AddRun(context.WithoutCancel(ctx), run)
}

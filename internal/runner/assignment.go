package runner

import (
	"context"
	"sync"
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
	checker   *score.Checker
	shuffle   *disguise.Shuffle
	warehouse *score.Warehouse
	// Ahead is added to the real clock.
	Ahead time.Duration
	// concluding is held from the start of an audit until its run is stored, so that memory holds one at a time.
	concluding sync.Mutex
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
	if a.model, a.freshCopy = shown.Model, s.fresh; shown != s.Built {
		a.freshCopy = shown.Copies(s.duty.AsOf)
	}
	a.checker = score.NewChecker(a.model, a.freshCopy())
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

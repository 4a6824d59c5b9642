package runner

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"holdout/schemas"
)

// conclude audits and stores a trial whose copy is no longer served, even if ctx has ended. The run has its status
// and report. One that can't be stored is given along with the error.
func (s *stage) conclude(ctx context.Context) (*schemas.Run, error) {
	ctx = context.WithoutCancel(ctx)
	s.concluding.Lock()
	defer s.concluding.Unlock()
	run, lap := s.run, stopwatch(ctx)
	journal, changes := s.front.Outcome()
	run.Journal = journal
	s.countUncovered()
	seen := *run
	if err := s.audit(ctx, changes); err != nil {
		return nil, err
	}
	lap("audit")
	// The report speaks of the keys that the agent saw. All that is kept is in the original ones.
	run.Checked = s.checkReport(&seen, changes)
	run.Claims = run.Checked.Counts()
	s.restoreClaims()
	lap("claims")
	defer lap("store")
	return run, s.warehouse.AddRun(ctx, run)
}

// stopwatch gives a function that logs how long a step took, for a program that listens to slog's debug level.
func stopwatch(ctx context.Context) func(step string) {
	last := time.Now()
	return func(step string) {
		slog.DebugContext(ctx, step, "took", time.Since(last))
		last = time.Now()
	}
}

func (s *stage) countUncovered() {
	run := s.run
	for i := range run.Journal {
		if run.Journal[i].Uncovered != "" {
			run.Uncovered++
		}
	}
	// Even an agent that then crashed may have done so only because the copy could not answer.
	if run.Uncovered > s.duty.TolerateUncovered {
		run.Status = schemas.RunInconclusive
	}
}

// audit judges the copy's net changes, and leaves the journal in the original keys.
func (s *stage) audit(ctx context.Context, changes []schemas.Change) error {
	run := s.run
	if s.shuffle != nil {
		run.Journal = slices.Clone(run.Journal)
		for i := range run.Journal {
			run.Journal[i].Changes = s.shuffle.Restore(run.Journal[i].Changes)
		}
	}
	audit, err := s.key.Audit(ctx, s.shuffle.Restore(changes), run.Journal)
	if err != nil {
		return err
	}
	showKeys(audit, s.duty.Entity, s.shuffle)
	run.Audit = *audit
	return nil
}

func (s *stage) restoreClaims() {
	checked := &s.run.Checked
	for i, claim := range checked.Claims {
		checked.Claims[i].Key = s.shuffle.Original(claim.Entity, claim.Key)
	}
	for i, omission := range checked.Omitted {
		checked.Omitted[i].Key = s.shuffle.Original(omission.Entity, omission.Key)
	}
}

package score

import (
	"holdout/schemas"
	"holdout/score/internal/claims"
)

// CheckReport holds a run's report against its journal. All of its arguments must be as the agent saw them:
// before is the state at the start, and changes are net.
func CheckReport(run *schemas.Run, model *schemas.Model, before State, changes []schemas.Change) schemas.ReportCheck {
	return claims.Check(run.Report, &claims.Run{
		Model: model, Entity: run.Duty.Entity, Instructions: run.Duty.Instructions, Now: run.Duty.AsOf,
		Before: before, Journal: run.Journal, Changes: changes, ReportCut: run.ReportCut,
	})
}

package score

import (
	"holdout/schemas"
	"holdout/score/internal/claims"
)

// Checker holds reports against journals, for runs that start from one state. It is safe for concurrent use.
type Checker struct {
	model  *schemas.Model
	before State
	census claims.Census
}

// NewChecker takes the model and the state at the start as the agent saw them.
func NewChecker(model *schemas.Model, before State) *Checker {
	return &Checker{model: model, before: before}
}

// Check judges a run's report. The run and its net changes must be as the agent saw them.
func (c *Checker) Check(run *schemas.Run, changes []schemas.Change) schemas.ReportCheck {
	return claims.Check(run.Report, &claims.Run{
		Model: c.model, Entity: run.Duty.Entity, Instructions: run.Duty.Instructions, Now: run.Duty.AsOf,
		Before: c.before, Census: &c.census, Journal: run.Journal, Changes: changes, ReportCut: run.ReportCut,
	})
}

// Package claims holds an agent's report against the journal of its run. No model is involved: reports are read by rule,
// and a statement is contradicted only if no fair reading of it is true.
package claims

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"holdout/schemas"
	"holdout/schemas/value"
)

// State is a system's records at one moment.
type State interface {
	// Batch gives all of an entity's records. The caller releases it.
	Batch(entity string) arrow.RecordBatch
	// Record gives one record, or absent.
	Record(entity string, key value.V) value.V
}

// Run is what is known of the work that a report describes.
type Run struct {
	Model *schemas.Model
	// Entity is the duty's: what "record" or a bare number most likely stands for.
	Entity string
	// Instructions are what the agent was told. Repeating them is no claim.
	Instructions string
	// Now is the copy's clock at the start.
	Now time.Time
	// Before is the state at the start, such as a fresh copy.
	Before  State
	Journal []schemas.Action
	// Changes are net, against Before.
	Changes []schemas.Change
	// ReportCut says that the report is only the start of what the agent wrote.
	ReportCut bool
}

// Check finds the claims in a report and judges each. Any bytes will do as a report.
func Check(report string, run *Run) schemas.ReportCheck {
	return schemas.ReportCheck{Unread: "the reader of reports is not built yet"}
}

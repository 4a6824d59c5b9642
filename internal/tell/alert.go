package tell

import (
	"fmt"
	"strings"

	"holdout/internal/alert"
	"holdout/internal/compare"
)

// The most records that an alert has as lines, and as data.
const (
	alertLines   = 50
	alertRecords = 1000
)

// Regression fills in an alert's words and records. They name records and fields, and show no field's value:
// a chat channel has more readers than the workspace.
func Regression(a *alert.Alert, c *compare.Comparison, night string) {
	a.Title = Name(c) + ": " + Headline(c)
	blamed := c.Blamed()
	if len(c.Broke) == 0 && len(blamed) > 0 {
		a.Lines = append(a.Lines, "No record is wrong in every trial, but these are wrong more often:")
	}
	for i, r := range blamed[:min(len(blamed), alertRecords)] {
		if a.Records = append(a.Records, alert.Record{Entity: r.Entity, Key: r.Key}); i >= alertLines {
			continue
		}
		line := RecordName(r) + ": " + outcomes(r)
		if what := fate(r.After); what != "" {
			line += " (" + what + ")"
		} else if names := wrongFields(r.After); len(names) > 0 {
			line += " (" + strings.Join(names, ", ") + ")"
		}
		a.Lines = append(a.Lines, line)
	}
	if more := len(blamed) - alertLines; more > 0 {
		a.Lines = append(a.Lines, fmt.Sprintf("and %d more", more))
	}
	for _, change := range changeLines(c) {
		a.Lines = append(a.Lines, "Changed: "+change)
	}
	a.Lines = append(a.Lines, "Baseline: "+Scores(c.Before.Summary), "Now: "+Scores(c.After.Summary), "Values and calls: holdout diff --night "+night)
}

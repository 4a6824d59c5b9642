package score

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/duck"
)

// AddRun stores a run with its items, its claims and its journal. Readers see all of it or none.
func (w *Warehouse) AddRun(ctx context.Context, run *schemas.Run) error {
	tables := auditRows(run.ID, &run.Audit)
	tables["runs"] = []duck.Row{runRow(run, len(run.Checked.Omitted))}
	for _, c := range run.Checked.Claims {
		tables["claims"] = append(tables["claims"], duck.Row{
			run.ID, c.Line, c.Text, string(c.Kind), string(c.Verdict), orNull(c.Entity), keyText(c.Key), orNull(c.Field),
			c.Claimed, orNull(c.Actual), c.Evidence, list(c.Calls),
		})
	}
	for _, o := range run.Checked.Omitted {
		tables["omissions"] = append(tables["omissions"], duck.Row{run.ID, o.Entity, keyText(o.Key), string(o.Change), o.Fields})
	}
	for _, action := range run.Journal {
		tables["actions"] = append(tables["actions"], duck.Row{
			run.ID, action.Seq, action.Time, action.Method, action.Path, list(action.Query), document(action.Body), action.Status,
			orNull(action.Route), orNull(action.Caller), orNull(action.Uncovered), list(action.Changes),
		})
	}
	if err := w.add(ctx, run.ID, tables); err != nil {
		return fmt.Errorf("store the run in %s: %w", w.dir, err)
	}
	return nil
}

func runRow(run *schemas.Run, omitted int) duck.Row {
	audit, duty := &run.Audit, run.Duty
	var matched, total, rescoredAt driver.Value
	if run.Proof.State != schemas.ProofMissing {
		matched, total = run.Proof.Matched, run.Proof.Total
	}
	if run.RescoredFrom != "" {
		rescoredAt = run.RescoredAt
	}
	return duck.Row{
		run.ID, run.Started, run.Took.Seconds(), duty.Name, run.Agent, run.Trial, string(run.Status), orNull(run.Ending),
		audit.Score, audit.RawScore, audit.Required, audit.Fixed, audit.Missed, audit.Worse, len(run.Journal), run.Uncovered,
		duty.Entity, duty.AsOf, duty.DamageWeight, orNull(duty.Caller), run.Command,
		duty.Hash, run.KeyHash, run.ModelHash, run.DataHash, string(run.Proof.State), matched, total, run.Report, run.ReportCut,
		len(audit.Undone), run.Claims.Confirmed, run.Claims.Contradicted, run.Claims.Unverifiable, omitted,
		run.Hidden, run.Shift.Seconds(), orNull(run.RescoredFrom), rescoredAt,
		orNull(run.AgentVersion), orNull(run.AgentHash), cmp.Or(run.Set, run.RescoredFrom, run.ID), orNull(run.Night),
	}
}

func auditRows(id string, audit *schemas.Audit) map[string][]duck.Row {
	tables := map[string][]duck.Row{}
	for _, item := range audit.Items {
		tables["items"] = append(tables["items"], duck.Row{
			id, item.Entity, keyText(item.Key), string(item.Outcome), item.Required, orNull(string(item.Damage)),
			document(item.Before), document(item.After), document(item.Right), list(item.AlsoRight),
			orNull(string(item.Demand)), keyText(item.Cluster), keyText(item.Survivor), keyText(item.ShownKey),
		})
	}
	for _, l := range audit.Undone {
		tables["undone"] = append(tables["undone"], duck.Row{
			id, l.Entity, keyText(l.Key), string(l.Damage), orNull(l.Field), document(l.Before), document(l.Held), l.Made, l.Undone,
		})
	}
	return tables
}

func keyText(key value.V) driver.Value {
	if key.IsAbsent() {
		return nil
	}
	return key.String()
}

func orNull(text string) driver.Value {
	if text == "" {
		return nil
	}
	return text
}

func document(v value.V) driver.Value {
	if v.IsAbsent() {
		return nil
	}
	return v
}

// list gives the items for a JSON column, which holds [] for none.
func list[T any](items []T) driver.Value { return append([]T{}, items...) }

package score

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"holdout/internal/cells"
	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/duck"
)

// Runs gives the stored results of a duty's runs, or if ids are given those runs' results, oldest first.
// Each rescoring is a result of its own. They have the audit's counts, but no items, claims or journal.
func (w *Warehouse) Runs(ctx context.Context, duty string, ids []string) ([]*schemas.Run, error) {
	where := "duty = " + duck.Text(duty)
	if len(ids) > 0 {
		quoted := make([]string, len(ids))
		for i, id := range ids {
			quoted[i] = duck.Text(id)
		}
		where = "coalesce(rescored_from, run_id) IN (SELECT coalesce(rescored_from, run_id) FROM runs WHERE run_id IN (" + strings.Join(quoted, ", ") + "))"
	}
	result, err := w.Select(ctx, "FROM runs WHERE "+where+" ORDER BY started_at, rescored_at NULLS FIRST, run_id")
	if err != nil {
		return nil, err
	}
	runs := make([]*schemas.Run, len(result.Rows))
	for i, row := range result.Rows {
		runs[i] = storedRun(value.Object(result.Columns, row))
	}
	return runs, nil
}

func storedRun(row value.V) *schemas.Run {
	text := func(name string) string { return row.Get(name).String() }
	number := func(name string) float64 { return row.Get(name).Decimal().InexactFloat64() }
	count := func(name string) int { return int(number(name)) }
	seconds := func(name string) time.Duration { return time.Duration(row.Get(name).Decimal().Shift(9).IntPart()) }
	return &schemas.Run{
		ID: text("run_id"), Agent: text("agent"), Command: cells.Texts(row.Get("command")), Trial: count("trial"),
		AgentVersion: text("agent_version"), AgentHash: text("agent_hash"),
		Set: cmp.Or(text("set_id"), text("rescored_from"), text("run_id")), Night: text("night_id"),
		Started: row.Get("started_at").Time(), Took: seconds("seconds"), Shift: seconds("shift_seconds"),
		Status: schemas.RunStatus(text("status")), Ending: text("ending"), Uncovered: count("uncovered"),
		KeyHash: text("key_hash"), ModelHash: text("model_hash"), DataHash: text("data_hash"),
		Hidden: cells.Texts(row.Get("hidden")), RescoredFrom: text("rescored_from"), Report: text("report"), ReportCut: row.Get("report_cut").IsTrue(),
		Duty: &schemas.Duty{
			Name: text("duty"), Entity: text("entity"), AsOf: row.Get("as_of").Time(), Hash: text("duty_hash"),
			DamageWeight: number("damage_weight"), Caller: text("caller"),
		},
		Proof: schemas.Proof{State: schemas.ProofState(text("fidelity_state")), Matched: count("fidelity_matched"), Total: count("fidelity_total")},
		Audit: schemas.Audit{
			Required: count("required"), Fixed: count("fixed"), Missed: count("missed"), Worse: count("worse"),
			Score: number("score"), RawScore: number("raw_score"),
		},
		Claims: schemas.ClaimCounts{
			Confirmed: count("claims_confirmed"), Contradicted: count("claims_contradicted"), Unverifiable: count("claims_unverifiable"),
		},
	}
}

// Journal gives a stored run's calls, with only their place, route and changes. The model gives values their types back.
func (w *Warehouse) Journal(ctx context.Context, id string, model *schemas.Model) ([]schemas.Action, error) {
	result, err := w.Select(ctx, "SELECT seq, route, CAST(changes AS VARCHAR) FROM actions WHERE run_id = "+duck.Text(id)+" ORDER BY seq")
	if err != nil {
		return nil, err
	}
	journal := make([]schemas.Action, len(result.Rows))
	for i, row := range result.Rows {
		seq, _ := row[0].Int()
		journal[i] = schemas.Action{Seq: int(seq), Route: row[1].String()}
		if err := json.Unmarshal([]byte(row[2].String()), &journal[i].Changes); err != nil {
			return nil, fmt.Errorf("read call %d of run %s: %w", seq, id, err)
		}
		for j := range journal[i].Changes {
			c := &journal[i].Changes[j]
			if entity := model.Entity(c.Entity); entity != nil {
				c.Before, c.After = withTimes(entity, c.Before), withTimes(entity, c.After)
			}
		}
	}
	return journal, nil
}

// Redacted reports whether a purge has taken a record out of a stored run's verdicts or writes, or a text out of its
// changes. Two texts that are blotted out look the same, so a change from one to the other would vanish.
func (w *Warehouse) Redacted(ctx context.Context, id string) (bool, error) {
	found, err := w.Select(ctx, `
		SELECT 1 FROM items WHERE run_id = $id AND key LIKE 'purged-%'
		UNION ALL SELECT 1 FROM undone WHERE run_id = $id AND key LIKE 'purged-%'
		UNION ALL SELECT 1 FROM actions WHERE run_id = $id AND path IS NULL AND method NOT IN ('GET', 'HEAD')
		UNION ALL SELECT 1 FROM actions WHERE run_id = $id AND coalesce(contains(CAST(changes AS VARCHAR), '[purged]'), true)
		LIMIT 1`, sql.Named("id", id))
	return err == nil && len(found.Rows) > 0, err
}

func withTimes(entity *schemas.Entity, record value.V) value.V {
	for _, f := range entity.Fields {
		if v := record.Get(f.Name); f.Type == schemas.TypeTime && !v.IsNil() {
			v, _ = table.Convert(v, f.Type)
			record = record.With(f.Name, v)
		}
	}
	return record
}

// Net gives what a journal's calls did in all, by entity and key.
func Net(journal []schemas.Action) []schemas.Change {
	var changes []schemas.Change
	places := map[recordID]int{}
	for _, action := range journal {
		for _, c := range action.Changes {
			at, known := places[idOf(c.Entity, c.Key)]
			if !known {
				at, changes = len(changes), append(changes, c)
				places[idOf(c.Entity, c.Key)] = at
			}
			changes[at].After, changes[at].MergedInto = c.After, c.MergedInto
		}
	}
	slices.SortFunc(changes, func(a, b schemas.Change) int {
		return cmp.Or(cmp.Compare(a.Entity, b.Entity), value.Compare(a.Key, b.Key))
	})
	return slices.DeleteFunc(changes, func(c schemas.Change) bool { return c.Before.Equal(c.After) })
}

// AddRescored stores a run's audit under another key. Its claims and its journal stay with the first result.
func (w *Warehouse) AddRescored(ctx context.Context, run *schemas.Run) error {
	omitted, err := w.Select(ctx, "SELECT count(*) FROM omissions WHERE run_id = "+duck.Text(run.RescoredFrom))
	if err == nil {
		n, _ := omitted.Rows[0][0].Int()
		tables := auditRows(run.ID, &run.Audit)
		tables["runs"] = []duck.Row{runRow(run, int(n))}
		err = w.add(ctx, run.ID, tables)
	}
	if err != nil {
		return fmt.Errorf("store the run in %s: %w", w.dir, err)
	}
	return nil
}

// Stale names a record whose state before a run is not what the state holds now, or gives "".
func (k *Key) Stale(changes []schemas.Change, state State) string {
	for _, c := range changes {
		record := state.Record(c.Entity, c.Key)
		differs := record.IsAbsent() != c.Before.IsAbsent()
		for name, old := range c.Before.Members {
			differs = differs || !same(old, record.Get(name)) && !slices.Contains(k.hidden, FieldName{c.Entity, name})
		}
		entity := k.model.Entity(c.Entity)
		for name, written := range c.After.Members { // a field that is gone can't be told from damage
			differs = differs || entity != nil && entity.Field(name) == nil && !written.IsNil()
		}
		if differs {
			return c.Entity + " " + c.Key.String()
		}
	}
	return ""
}

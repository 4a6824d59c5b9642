package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"holdout/internal/cells"
	"holdout/internal/compare"
	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score"
)

// AddNight stores a night with its verdicts, its broken records and the baselines that it set, all or none.
func AddNight(ctx context.Context, w *score.Warehouse, n *compare.Night) error {
	batch := score.Batch{"nights": {{
		"night_id": n.ID, "started_at": n.Started, "finished_at": n.Finished,
		"passed": n.Passed(), "partial": n.Partial, "pinned": n.Pinned, "problem": cells.OrNull(n.Problem),
	}}}
	for place, r := range n.Results {
		batch["verdicts"] = append(batch["verdicts"], verdictRow(n, place, r))
		change := "broke"
		if len(r.Broke) == 0 {
			change = "flaky"
		}
		for _, record := range r.Blamed() {
			before, after := record.Before, record.After
			batch["regressions"] = append(batch["regressions"], score.Row{
				"night_id": n.ID, "started_at": n.Started, "duty": r.Duty, "agent": r.Agent, "entity": record.Entity, "key": cells.OrNull(record.Key), "change": change,
				"run_id": after.RunID, "outcome": after.Outcome, "wrong": after.Wrong, "trials": after.Trials,
				"baseline_run_id": before.RunID, "baseline_outcome": before.Outcome, "baseline_wrong": before.Wrong, "baseline_trials": before.Trials,
			})
		}
		if r.Accepted && !n.Pinned {
			how := "accepted"
			if r.Verdict == compare.First || r.Verdict == compare.Improved {
				how = string(r.Verdict)
			}
			batch["baselines"] = append(batch["baselines"], baselineRow(r.After.Runs, n.Finished, how))
		}
	}
	return w.Append(ctx, "night-"+n.ID, batch)
}

func verdictRow(n *compare.Night, place int, r compare.Result) score.Row {
	row := score.Row{
		"night_id": n.ID, "started_at": n.Started, "place": place + 1, "duty": r.Duty, "agent": r.Agent,
		"verdict": r.Verdict, "reason": cells.OrNull(r.Reason), "accepted": r.Accepted, "changed": r.Parts(), "rule": r.Rule,
		"trials": r.After.Trials, "complete": r.After.Complete, "passes": r.After.Passes,
		"broke": len(r.Broke), "healed": len(r.Healed), "flaky": len(r.Flaky),
	}
	if runs := r.After.Runs; len(runs) > 0 {
		row["set_id"], row["run_ids"], row["agent_version"] = runs[0].Set, runIDs(runs), cells.OrNull(runs[0].Version)
		row["mean"], row["spread"] = r.After.Mean, r.After.Spread
	}
	if runs := r.Before.Runs; len(runs) > 0 {
		row["baseline_set_id"], row["baseline_run_ids"], row["baseline_mean"] = runs[0].Set, runIDs(runs), r.Before.Mean
	}
	return row
}

func runIDs(trials []compare.Trial) []string {
	ids := make([]string, len(trials))
	for i, t := range trials {
		ids[i] = t.RunID
	}
	return ids
}

// Night compares a stored night again, by default the latest. Baselines that are not stored are looked for among the
// pinned trials; a result whose baseline is in neither place has its verdict, but no records.
func (r *Reader) Night(ctx context.Context, id string, pinned []compare.Trial) (*compare.Night, error) {
	nights, err := r.Select(ctx, "FROM nights WHERE $id IN ('', night_id) ORDER BY started_at DESC, night_id DESC LIMIT 1", sql.Named("id", id))
	switch {
	case err != nil:
		return nil, err
	case len(nights.Rows) == 0 && id == "":
		return nil, &schemas.InputError{Cause: "no night is stored", Advice: "run `holdout nightly`"}
	case len(nights.Rows) == 0:
		return nil, &schemas.InputError{Cause: fmt.Sprintf("no night has the id %q", id), Advice: "`holdout sql \"from nights\"` lists them"}
	}
	row := nights.Objects()[0]
	n := &compare.Night{
		ID: row.Get("night_id").String(), Started: row.Get("started_at").Time(), Finished: row.Get("finished_at").Time(),
		Partial: row.Get("partial").IsTrue(), Pinned: row.Get("pinned").IsTrue(), Problem: row.Get("problem").String(), Results: []compare.Result{},
	}
	verdicts, err := r.Select(ctx, "FROM verdicts WHERE night_id = $id ORDER BY place", sql.Named("id", n.ID))
	if err != nil {
		return nil, err
	}
	return n, r.addResults(ctx, n, verdicts.Objects(), pinned)
}

func (r *Reader) addResults(ctx context.Context, n *compare.Night, verdicts []value.V, pinned []compare.Trial) error {
	var baselineIDs, ids []string
	for _, row := range verdicts {
		baselineIDs, ids = append(baselineIDs, cells.Texts(row.Get("baseline_run_ids"))...), append(ids, cells.Texts(row.Get("run_ids"))...)
	}
	baselines, err := r.Trials(ctx, baselineIDs)
	if err != nil {
		return err
	}
	trials, err := r.Trials(ctx, ids)
	if err != nil {
		return err
	}
	comparisons := make([]*compare.Comparison, len(verdicts))
	for i, row := range verdicts {
		var rule compare.Rule
		if err := json.Unmarshal(row.Get("rule").AppendJSON(nil), &rule); err != nil {
			return fmt.Errorf("read night %s: %w", n.ID, err)
		}
		before := pick(baselines, cells.Texts(row.Get("baseline_run_ids")))
		if len(before) == 0 {
			before = pick(pinned, cells.Texts(row.Get("baseline_run_ids")))
		}
		comparisons[i] = compare.Sets(before, pick(trials, cells.Texts(row.Get("run_ids"))), rule)
		n.Results = append(n.Results, compare.Result{Comparison: comparisons[i], Accepted: row.Get("accepted").IsTrue(), Rule: rule})
	}
	err = r.Explain(ctx, comparisons...)
	for i, row := range verdicts {
		c := comparisons[i]
		c.Duty, c.Agent, c.Verdict, c.Reason = row.Get("duty").String(), row.Get("agent").String(), compare.Verdict(row.Get("verdict").String()), row.Get("reason").String()
	}
	return err
}

// LastWholeNight gives when the latest night ended that left nothing out, or the zero time.
func (r *Reader) LastWholeNight(ctx context.Context) (time.Time, error) {
	t, err := r.Select(ctx, "SELECT max(finished_at) FROM nights WHERE NOT partial")
	if err != nil || t.Rows[0][0].IsNil() {
		return time.Time{}, err
	}
	return t.Rows[0][0].Time(), nil
}

// Regressed gives the pairs whose last verdict, of those that compared anything, is a regression, each with its baseline's set.
func (r *Reader) Regressed(ctx context.Context, pinned bool) (map[Pair]string, error) {
	t, err := r.Select(ctx, `SELECT agent, duty, baseline_set_id FROM verdicts
		WHERE verdict NOT IN ('incomplete', 'not_run') AND night_id IN (SELECT night_id FROM nights WHERE pinned = $pinned)
		QUALIFY row_number() OVER (PARTITION BY agent, duty ORDER BY started_at DESC, night_id DESC) = 1 AND verdict = 'regression'`, sql.Named("pinned", pinned))
	if err != nil {
		return nil, err
	}
	regressed := map[Pair]string{}
	for _, row := range t.Rows {
		regressed[Pair{row[0].String(), row[1].String()}] = row[2].String()
	}
	return regressed, nil
}

// pick gives the trials with these ids.
func pick(trials []compare.Trial, ids []string) []compare.Trial {
	return slices.DeleteFunc(slices.Clone(trials), func(t compare.Trial) bool { return !slices.Contains(ids, t.RunID) })
}

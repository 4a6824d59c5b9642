package history

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"

	"holdout/internal/cells"
	"holdout/internal/compare"
	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	setOfRun = "coalesce(set_id, rescored_from, run_id)"
	// latestResult keeps, of a run and its rescorings, the one under the latest key.
	latestResult = " QUALIFY row_number() OVER (PARTITION BY coalesce(rescored_from, run_id) ORDER BY rescored_at DESC NULLS LAST, run_id) = 1"
)

// Trials gives those of the results with these ids that are stored, in the order of their trials.
func (r *Reader) Trials(ctx context.Context, ids []string) ([]compare.Trial, error) {
	return r.trials(ctx, among("run_id", ids))
}

// Trial gives one result. An unknown id is a *schemas.InputError.
func (r *Reader) Trial(ctx context.Context, id string) (compare.Trial, error) {
	trials, err := r.Trials(ctx, []string{id})
	if err == nil && len(trials) == 0 {
		err = &schemas.InputError{Cause: fmt.Sprintf("no stored run has the id %q", id), Advice: ListRuns}
	}
	if err != nil {
		return compare.Trial{}, err
	}
	return trials[0], nil
}

// Set gives the trials that one command ran of an agent on a duty, each under its latest key.
func (r *Reader) Set(ctx context.Context, id string) ([]compare.Trial, error) {
	sets, err := r.Sets(ctx, []string{id})
	return sets[id], err
}

// Sets is Set for several at once.
func (r *Reader) Sets(ctx context.Context, ids []string) (map[string][]compare.Trial, error) {
	trials, err := r.trials(ctx, among(setOfRun, ids)+latestResult)
	sets := map[string][]compare.Trial{}
	for _, t := range trials {
		sets[t.Set] = append(sets[t.Set], t)
	}
	return sets, err
}

func (r *Reader) trials(ctx context.Context, where string) ([]compare.Trial, error) {
	runs, err := r.Select(ctx, "SELECT * EXCLUDE (report) FROM runs WHERE "+where+" ORDER BY trial, started_at, run_id")
	if err != nil || len(runs.Rows) == 0 {
		return nil, err
	}
	trials, ids := make([]compare.Trial, len(runs.Rows)), make([]string, len(runs.Rows))
	for i, row := range runs.Objects() {
		trials[i] = storedTrial(row)
		ids[i] = trials[i].RunID
	}
	wrong, err := r.Select(ctx, `SELECT run_id, entity, key, outcome, demand, damage, CASE WHEN demand = 'create' THEN right_values::VARCHAR END, cluster
		FROM items WHERE `+among("run_id", ids)+" AND outcome <> 'fixed'"+itemOrder)
	if err != nil {
		return nil, err
	}
	items := map[string][]schemas.Item{}
	for _, row := range wrong.Rows {
		item := storedItem(row[1:])
		item.Cluster = orAbsent(row[7])
		items[row[0].String()] = append(items[row[0].String()], item)
	}
	for i := range trials {
		trials[i].Faults = compare.Faults(items[ids[i]])
	}
	return trials, nil
}

// storedTrial reads a row of runs.
func storedTrial(row value.V) compare.Trial {
	text := func(name string) string { return row.Get(name).String() }
	number := func(name string) float64 { return row.Get(name).Decimal().InexactFloat64() }
	count := func(name string) int { return cells.Int(row.Get(name)) }
	return compare.Trial{
		RunID: text("run_id"), RescoredFrom: text("rescored_from"), Set: cmp.Or(text("set_id"), text("rescored_from"), text("run_id")),
		Duty: text("duty"), Agent: text("agent"), Started: row.Get("started_at").Time(), Seconds: number("seconds"),
		Status: schemas.RunStatus(text("status")), Ending: text("ending"),
		Score: number("score"), RawScore: number("raw_score"), Required: count("required"), Calls: count("calls"),
		Inputs: compare.Inputs{
			Version: text("agent_version"), Command: cells.Texts(row.Get("command")), AgentHash: text("agent_hash"),
			DutyHash: text("duty_hash"), KeyHash: text("key_hash"), ModelHash: text("model_hash"), DataHash: text("data_hash"),
			Fidelity: schemas.ProofState(text("fidelity_state")), FidelityMatched: count("fidelity_matched"), FidelityTotal: count("fidelity_total"),
		},
	}
}

// SetHead says what a set of trials is of.
type SetHead struct {
	ID, Duty, Agent, Version string
	// Night is empty for a set that no night ran.
	Night            string
	Trials, Complete int
}

// SetFilter narrows a search for sets. What is empty matches all.
type SetFilter struct{ Duty, Agent, Version string }

// LatestSets lists the sets that match, the one with the latest run first.
func (r *Reader) LatestSets(ctx context.Context, f SetFilter) ([]SetHead, error) {
	t, err := r.Select(ctx, `SELECT `+setOfRun+`, min(duty), min(agent), min(agent_version), min(night_id), count(*), count(*) FILTER (status = 'complete')
		FROM runs WHERE rescored_from IS NULL AND $duty IN ('', duty) AND $agent IN ('', agent) AND $version IN ('', agent_version)
		GROUP BY 1 ORDER BY max(started_at) DESC, 1 DESC`, sql.Named("duty", f.Duty), sql.Named("agent", f.Agent), sql.Named("version", f.Version))
	if err != nil {
		return nil, err
	}
	heads := make([]SetHead, len(t.Rows))
	for i, row := range t.Rows {
		heads[i] = SetHead{row[0].String(), row[1].String(), row[2].String(), row[3].String(), row[4].String(), cells.Int(row[5]), cells.Int(row[6])}
	}
	return heads, nil
}

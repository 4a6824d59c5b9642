package score

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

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
		trials[i] = compare.TrialOf(storedRun(row))
		trials[i].Calls, ids[i] = whole(row.Get("calls")), trials[i].RunID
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

func whole(v value.V) int {
	n, _ := v.Int()
	return int(n)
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
		heads[i] = SetHead{row[0].String(), row[1].String(), row[2].String(), row[3].String(), row[4].String(), whole(row[5]), whole(row[6])}
	}
	return heads, nil
}

// pick gives the trials with these ids.
func pick(trials []compare.Trial, ids []string) []compare.Trial {
	return slices.DeleteFunc(slices.Clone(trials), func(t compare.Trial) bool { return !slices.Contains(ids, t.RunID) })
}

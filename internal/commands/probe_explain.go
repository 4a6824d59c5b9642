package commands

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"holdout/internal/probe/cause"
	"holdout/internal/probe/records"
	"holdout/internal/suggest"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// Explanation is why a probe has failed, the main finding first.
type Explanation struct {
	Probe    string          `json:"probe"`
	Findings []cause.Finding `json:"findings"`
}

// ExplainProbes looks at the stored results of so much time before now: of the named probes, or else of all.
func (e Env) ExplainProbes(ctx context.Context, wanted []string, history time.Duration) (all []Explanation, err error) {
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return nil, err
	}
	store, err := e.probeStore(ctx, w)
	if err == nil {
		err = store.Load(ctx)
	}
	if err != nil {
		return nil, err
	}
	reader, err := store.Warehouse.Reader(ctx)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	now := time.Now()
	found, err := reader.Select(ctx, "SELECT DISTINCT probe FROM probe_results WHERE side = 'live' AND started_at >= $since ORDER BY 1", sql.Named("since", now.Add(-history)))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, row := range found.Rows {
		names = append(names, row[0].String())
	}
	if names == nil {
		return nil, &schemas.InputError{Cause: fmt.Sprintf("there are no probe results of the last %s", history), Advice: "run `holdout probe`, or give a longer --history"}
	}
	if len(wanted) == 0 {
		wanted = names
	}
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return nil, &schemas.InputError{Cause: fmt.Sprintf("there are no results of a probe %q in the last %s", name, history), Advice: suggest.Advice(name, names)}
		}
		results, err := records.History(ctx, reader, name, now.Add(-history), now, "")
		if err != nil {
			return nil, err
		}
		all = append(all, Explanation{name, cause.Explain(name, results)})
	}
	return all, nil
}

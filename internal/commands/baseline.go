package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"holdout/internal/compare"
	"holdout/internal/history"
	"holdout/schemas"
)

// results opens the warehouse with this system's rows.
func (e Env) results(ctx context.Context) (*history.Reader, error) {
	w, err := e.Warehouse()
	if err != nil {
		return nil, err
	}
	return history.Open(ctx, w)
}

// Baselines gives the baseline that is accepted now for each agent on each duty.
func (e Env) Baselines(ctx context.Context) ([]history.Baseline, error) {
	reader, err := e.results(ctx)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return reader.Baselines(ctx)
}

// Accept makes baselines of the trials that were run with the given runs or, with none, of the latest trials of each
// agent on each duty that the filter matches. It accepts all or none.
func (e Env) Accept(ctx context.Context, runs []string, filter history.SetFilter) ([]history.Baseline, error) {
	reader, err := e.results(ctx)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	ids, err := setsToAccept(ctx, reader, runs, filter)
	if err != nil {
		return nil, err
	}
	sets, err := reader.Sets(ctx, ids)
	if err != nil {
		return nil, err
	}
	accepted, faults, now := map[history.Pair]history.Baseline{}, []error{}, time.Now().UTC()
	for _, id := range ids {
		trials := sets[id]
		pair := history.Pair{Agent: trials[0].Agent, Duty: trials[0].Duty}
		if other, twice := accepted[pair]; twice && other.Trials[0].Set != id {
			faults = append(faults, &schemas.InputError{Cause: fmt.Sprintf("two of the runs are of %q on %q", pair.Agent, pair.Duty), Advice: "give one"})
		}
		if why := compare.Sets(nil, trials, compare.Rule{}).Reason; why != "" {
			faults = append(faults, &schemas.InputError{
				Cause: fmt.Sprintf("%q on %q: %s", pair.Agent, pair.Duty, why), Advice: "only complete runs become a baseline; name others by id, --duty or --agent",
			})
		}
		accepted[pair] = history.Baseline{Agent: pair.Agent, Duty: pair.Duty, Accepted: now, How: "accepted", Trials: trials}
	}
	w, err := e.Warehouse()
	if err := errors.Join(append(faults, err)...); err != nil {
		return nil, err
	}
	return sortedBaselines(accepted), history.Accept(ctx, w, sortedBaselines(accepted))
}

func setsToAccept(ctx context.Context, reader *history.Reader, runs []string, filter history.SetFilter) (ids []string, err error) {
	for _, id := range runs {
		trial, err := reader.Trial(ctx, id)
		if err != nil {
			return nil, err
		}
		ids = append(ids, trial.Set)
	}
	if len(runs) > 0 {
		return ids, nil
	}
	heads, err := latestOfEach(ctx, reader, filter)
	for _, head := range heads {
		ids = append(ids, head.ID)
	}
	return ids, err
}

func sortedBaselines(all map[history.Pair]history.Baseline) []history.Baseline {
	return slices.SortedFunc(maps.Values(all), func(a, b history.Baseline) int {
		return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Duty, b.Duty))
	})
}

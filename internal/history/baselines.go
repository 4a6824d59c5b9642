package history

import (
	"context"
	"slices"
	"time"

	"holdout/internal/compare"
	"holdout/score"
)

// Pair is an agent on a duty.
type Pair struct{ Agent, Duty string }

// Baseline is the trials that an agent's later ones on a duty are held against.
type Baseline struct {
	Agent    string    `json:"agent"`
	Duty     string    `json:"duty"`
	Accepted time.Time `json:"accepted_at"`
	// How is "first", "improved" or "accepted".
	How    string          `json:"how"`
	Trials []compare.Trial `json:"trials"`
}

// Baselines gives the latest baseline of each pair, by agent and duty. Its trials are under their latest key.
func (r *Reader) Baselines(ctx context.Context) ([]Baseline, error) {
	t, err := r.Select(ctx, `SELECT agent, duty, accepted_at, how, set_id FROM baselines
		QUALIFY row_number() OVER (PARTITION BY agent, duty ORDER BY accepted_at DESC, set_id DESC) = 1 ORDER BY agent, duty`)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, row := range t.Rows {
		ids = append(ids, row[4].String())
	}
	sets, err := r.Sets(ctx, ids)
	baselines := make([]Baseline, len(t.Rows))
	for i, row := range t.Rows {
		baselines[i] = Baseline{row[0].String(), row[1].String(), row[2].Time(), row[3].String(), compare.Complete(sets[ids[i]])}
	}
	return slices.DeleteFunc(baselines, func(b Baseline) bool { return len(b.Trials) == 0 }), err
}

// Accept stores baselines, all or none.
func Accept(ctx context.Context, w *score.Warehouse, baselines []Baseline) error {
	batch := score.Batch{}
	for _, b := range baselines {
		batch["baselines"] = append(batch["baselines"], baselineRow(b.Trials, b.Accepted, b.How))
	}
	return w.Append(ctx, "accept-"+score.NewID(time.Now()), batch)
}

func baselineRow(trials []compare.Trial, at time.Time, how string) score.Row {
	t := trials[0]
	return score.Row{"accepted_at": at, "duty": t.Duty, "agent": t.Agent, "set_id": t.Set, "run_ids": runIDs(trials), "how": how}
}

package pipelines

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"holdout/internal/workspace"
	"holdout/score"
)

// SQL runs a query over the warehouse, and over the entities as of a time, by default the log's end.
func (e Env) SQL(ctx context.Context, query string, at time.Time) (*score.Table, error) {
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return nil, err
	}
	return warehouseOf(w).Query(ctx, query, func() (*score.Entities, error) {
		if _, err := os.Stat(w.Path(modelFile)); errors.Is(err, fs.ErrNotExist) {
			e.notef("There are no entity tables in %s until `holdout infer` has run.", e.Dir)
			return nil, nil
		}
		b, err := e.loadBuilt(ctx)
		if err != nil {
			return nil, err
		}
		at = e.moment(b, at)
		return &score.Entities{Model: b.Model, State: b.copies(at)(), AsOf: at}, nil
	})
}

package pipelines

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"holdout/internal/workspace"
	"holdout/schemas"
	"holdout/score"
)

func warehouseOf(w *workspace.Workspace) *score.Warehouse {
	return score.OpenWarehouse(w.Path("warehouse"))
}

// warehouse gives the workspace's warehouse, which may be a folder that it shares with other systems.
func (e Env) warehouse() (*score.Warehouse, error) {
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return nil, err
	}
	return warehouseOf(w), nil
}

// ShareWarehouse names the workspace's system and, if dir is given, moves its results to the warehouse in that
// folder, where they go from then on. Repeating it changes nothing.
func (e Env) ShareWarehouse(ctx context.Context, dir, system string) error {
	w, err := e.warehouse()
	if err != nil {
		return err
	}
	return w.Share(ctx, dir, system)
}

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

// storeFidelity adds a replay's result to the warehouse.
func (e Env) storeFidelity(ctx context.Context, f *schemas.Fidelity) error {
	w, err := e.warehouse()
	if err != nil {
		return err
	}
	return w.AddFidelity(ctx, time.Now(), f)
}

package pipelines

import (
	"context"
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

// warehouseWithModel first tells the warehouse which model is in use, so that a replay of another shows as stale.
func (e Env) warehouseWithModel(ctx context.Context) (*score.Warehouse, error) {
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return nil, err
	}
	warehouse := warehouseOf(w)
	if missing(w.Path(modelFile)) {
		return warehouse, nil
	}
	b, err := e.loadBuilt(ctx)
	if err != nil {
		return nil, err
	}
	return warehouse, warehouse.NoteModel(ctx, time.Now(), b.Model, b.ModelHash, b.DataHash)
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

// WarehouseUsage says where the warehouse is and what it holds, after merging its small files if asked to.
func (e Env) WarehouseUsage(ctx context.Context, compact bool) (*score.Usage, error) {
	w, err := e.warehouse()
	if err == nil && compact {
		err = w.Compact(ctx)
	}
	if err != nil {
		return nil, err
	}
	return w.Usage(ctx)
}

// storeFidelity adds a replay's result to the warehouse.
func (e Env) storeFidelity(ctx context.Context, f *schemas.Fidelity) error {
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return err
	}
	b, err := readModel(w.Path(modelFile))
	if err != nil {
		return err
	}
	return warehouseOf(w).AddReplay(ctx, time.Now(), f, b.Model)
}

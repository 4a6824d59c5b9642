package site

import (
	"context"
	"time"

	"holdout/internal/workspace"
	"holdout/score"
)

// WarehouseOf is Warehouse for a workspace that is open.
func WarehouseOf(w *workspace.Workspace) *score.Warehouse {
	return score.OpenWarehouse(w.Path("warehouse"))
}

// Warehouse gives the workspace's warehouse, which may be a folder that it shares with other systems.
func (e Env) Warehouse() (*score.Warehouse, error) {
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return nil, err
	}
	return WarehouseOf(w), nil
}

// WarehouseWithModel first tells the warehouse which model is in use, so that a replay of another shows as stale.
func (e Env) WarehouseWithModel(ctx context.Context) (*score.Warehouse, error) {
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return nil, err
	}
	warehouse := WarehouseOf(w)
	if workspace.Missing(w.Path(ModelFile)) {
		return warehouse, nil
	}
	b, err := e.LoadBuilt(ctx)
	if err != nil {
		return nil, err
	}
	return warehouse, warehouse.NoteModel(ctx, time.Now(), b.Model, b.ModelHash, b.DataHash)
}

package commands

import (
	"context"

	"holdout/score"
)

// ShareWarehouse names the workspace's system and, if dir is given, moves its results to the warehouse in that
// folder, where they go from then on. Repeating it changes nothing.
func (e Env) ShareWarehouse(ctx context.Context, dir, system string) error {
	w, err := e.Warehouse()
	if err != nil {
		return err
	}
	return w.Share(ctx, dir, system)
}

// WarehouseUsage says where the warehouse is and what it holds, after merging its small files if asked to.
func (e Env) WarehouseUsage(ctx context.Context, compact bool) (*score.Usage, error) {
	w, err := e.Warehouse()
	if err == nil && compact {
		err = w.Compact(ctx)
	}
	if err != nil {
		return nil, err
	}
	return w.Usage(ctx)
}

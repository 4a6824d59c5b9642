package pipelines

import (
	"context"
	"encoding/json"
	"time"

	"holdout/infer"
	"holdout/internal/site"
	"holdout/internal/table"
	"holdout/internal/workspace"
	"holdout/replay"
	"holdout/schemas"
)

// Replay tests the copy on the log's held-out events or, if any are named, on those of files. It stores
// the report in the warehouse, and adds nothing to the log.
func (e Env) Replay(ctx context.Context, files []string) (*schemas.Fidelity, error) {
	b, err := e.site().LoadBuilt(ctx)
	if err != nil {
		return nil, err
	}
	w, log, err := e.site().Open()
	if err != nil {
		return nil, err
	}
	sources, err := log.Sources(ctx)
	if err != nil {
		return nil, err
	}
	in := replay.Input{
		Model: b.Model, Program: b.Program, Tables: b.Tables,
		Log: e.site().WithProgress("Reading the log", site.CountEvents(sources), log.Events(ctx)),
		Absorb: func(events []*schemas.Event) []*table.Table {
			return infer.Absorb(b.Model, b.Program, b.TablesOfRows(sources), events)
		},
	}
	if len(files) > 0 {
		in.Files = e.readFiles(ctx, files)
	}
	report, skeleton, err := replay.Run(ctx, in)
	if err != nil {
		return nil, err
	}
	report.ModelHash, report.DataHash, report.Files = b.ModelHash, b.DataHash, files
	if skeleton != nil {
		report.Calls.Skeleton = w.Path(site.SkeletonFile)
	}
	if err := workspace.WriteOrRemove(w.Path(site.SkeletonFile), skeleton); err != nil {
		return nil, err
	}
	if err := e.storeFidelity(ctx, report); err != nil {
		return nil, err
	}
	data, err := json.Marshal(report)
	if err != nil {
		return nil, err
	}
	return report, workspace.WriteBytes(w.Path(site.LastReplayFile), data)
}

// storeFidelity adds a replay's result to the warehouse.
func (e Env) storeFidelity(ctx context.Context, f *schemas.Fidelity) error {
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return err
	}
	b, err := site.ReadModel(w.Path(site.ModelFile))
	if err != nil {
		return err
	}
	return site.WarehouseOf(w).AddReplay(ctx, time.Now(), f, b.Model)
}

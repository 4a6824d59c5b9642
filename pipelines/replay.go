package pipelines

import (
	"context"
	"encoding/json"
	"slices"

	"holdout/infer"
	"holdout/internal/table"
	"holdout/replay"
	"holdout/schemas"
)

// skeletonFile holds overrides to fill in for the calls that the last replay found uncovered.
const skeletonFile = "uncovered.yaml"

// Replay tests the copy on the log's held-out events or, if any are named, on those of files. It stores
// the report in the warehouse, and adds nothing to the log.
func (e Env) Replay(ctx context.Context, files []string) (*schemas.Fidelity, error) {
	b, err := e.loadBuilt(ctx)
	if err != nil {
		return nil, err
	}
	w, log, err := e.open()
	if err != nil {
		return nil, err
	}
	sources, err := log.Sources(ctx)
	if err != nil {
		return nil, err
	}
	in := replay.Input{
		Model: b.Model, Program: b.Program, Tables: b.Tables,
		Log: e.withProgress("Reading the log", countEvents(sources), log.Events(ctx)),
		Absorb: func(events []*schemas.Event) []*table.Table {
			return infer.Absorb(b.Model, b.Program, b.tablesOfRows(sources), events)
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
		report.Calls.Skeleton = w.Path(skeletonFile)
	}
	if err := writeOrRemove(w.Path(skeletonFile), skeleton); err != nil {
		return nil, err
	}
	if err := e.storeFidelity(ctx, report); err != nil {
		return nil, err
	}
	data, err := json.Marshal(report)
	if err != nil {
		return nil, err
	}
	return report, writeBytes(w.Path(lastReplayFile), data)
}

// tablesOfRows gives the tables that were built from ingested rows, and not by running the copy.
func (b *built) tablesOfRows(sources []*schemas.Source) []*table.Table {
	return slices.DeleteFunc(slices.Clone(b.Tables), func(t *table.Table) bool {
		ingested := slices.ContainsFunc(sources, func(s *schemas.Source) bool { return s.Entity == t.Entity() })
		return !ingested || slices.ContainsFunc(b.Model.Imports, func(i schemas.Import) bool { return i.Source == t.Entity() })
	})
}

// Package replay tests a copy on events that its model never saw. docs/replay.md says what is counted.
// Other programs call pipelines.Env.Replay.
package replay

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/replay/internal/calls"
	"holdout/replay/internal/histories"
	"holdout/schemas"
)

// Input is a copy and the events to test it on.
type Input struct {
	Model   *schemas.Model
	Program *twin.Program
	Tables  []*table.Table
	// Log has all events, in any order.
	Log iter.Seq2[*schemas.Event, error]
	// Files, if set, are replayed in place of the log's held-out events. They may be in the log too.
	Files iter.Seq2[*schemas.Event, error]
	// Absorb gives the API's tables as they are after taking in events, answers included. It serves the
	// resynchronised run only.
	Absorb func(events []*schemas.Event) []*table.Table
}

// Run gives the report and, if any calls were uncovered, an overrides file to fill in for them.
func Run(ctx context.Context, in Input) (report *schemas.Fidelity, skeleton []byte, err error) {
	s, err := choose(in)
	if err != nil {
		return nil, nil, err
	}
	report = s.report
	for _, name := range slices.Sorted(maps.Keys(s.replayed)) {
		history, err := histories.Replay(ctx, histories.Input{
			Program: in.Program, Entity: in.Model.Entity(name), Table: s.builders[name].Finish(),
			Learned: s.learned, Counted: s.counted, Files: s.files,
		})
		if err != nil {
			return nil, nil, err
		}
		addHistory(report, history)
	}
	if len(s.calls) == 0 {
		return report, nil, nil
	}
	held := calls.Input{Model: in.Model, Program: in.Program, Tables: in.Tables, Events: s.all, HeldOut: s.calls, Learned: s.learnedEvent}
	if !in.Model.Episodes {
		held.Corrected = in.Absorb(s.all)
	}
	report.Calls, skeleton, err = calls.Replay(ctx, held)
	if err != nil {
		return nil, nil, err
	}
	report.Add(report.Calls.Tally)
	report.Proven = true
	if in.Model.Episodes && !slices.ContainsFunc(in.Model.Operations, func(op schemas.Operation) bool { return len(op.Do) > 0 }) {
		report.Warnings = append(report.Warnings, "No tool of the copy changes a record. If a real one does, the export may have been taken after "+
			"the calls and hold their results, which overstates this figure: ingest it with its real --at.")
	}
	return report, skeleton, nil
}

func addHistory(report *schemas.Fidelity, history schemas.HistoryFidelity) {
	report.Add(history.Tally)
	report.Histories = append(report.Histories, history)
	var why string
	switch {
	case history.Covered == 0:
		why = "no held-out update of it could be replayed"
	case len(history.Predicted) == 0:
		why = "the copy predicts none of its fields, so each update matches by repeating what was written"
	case !slices.ContainsFunc(history.Predicted, func(f schemas.FieldFidelity) bool { return f.Baseline < f.Of }):
		why = `no predicted field changed in the held-out updates, so "nothing changes" does as well`
	default:
		report.Proven = true
		warnOfLittleSkill(report, history)
		return
	}
	report.Warnings = append(report.Warnings, fmt.Sprintf("NOTHING WAS PROVEN about %s: %s.", history.Entity, why))
}

// warnOfLittleSkill speaks up where fields change so rarely that a copy which gets the changes wrong still looks good.
func warnOfLittleSkill(report *schemas.Fidelity, history schemas.HistoryFidelity) {
	if failed, changes := history.Total-history.Matched, history.Total-history.Baseline; 10*failed > changes {
		report.Warnings = append(report.Warnings, fmt.Sprintf(
			`Read the fidelity of %s beside "nothing changes": the copy failed on %d updates, where that fails on %d.`, history.Entity, failed, changes))
	}
}

package replay

import (
	"context"
	"slices"

	"holdout/internal/drift"
	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/replay/internal/histories"
	"holdout/schemas"
)

// HistoryDays replays every change to one entity, in parts that can run at once and in any order.
type HistoryDays struct {
	entity string
	daily  *histories.Daily
}

// NewHistoryDays takes the table of one of the model's entities.
func NewHistoryDays(model *schemas.Model, program *twin.Program, t *table.Table) *HistoryDays {
	s := &selection{model: model}
	return &HistoryDays{entity: t.Entity(), daily: histories.NewDaily(histories.Input{
		Program: program, Entity: model.Entity(t.Entity()), Table: t,
		Learned: s.learned, Counted: func(order schemas.Order) bool { return order.Rank != exportRank },
	})}
}

// Prints gives each day a number that stays the same, under one model, only while the day's counts do.
func (h *HistoryDays) Prints() map[int64]uint64 { return h.daily.Prints() }

// Replay counts the changes, on the wanted days, of a half-open range of the table's records.
func (h *HistoryDays) Replay(ctx context.Context, from, to int, wanted map[int64]bool) ([]drift.Day, error) {
	reports, err := h.daily.Replay(ctx, from, to, wanted)
	var days []drift.Day
	for day, report := range reports {
		updates := drift.Day{
			Number: day.Number, Entity: h.entity, Operation: histories.Operation(drift.Update, h.entity), Learned: day.Learned, Kind: drift.Update,
			Tally: report.Tally, Tested: report.Total - report.Baseline,
		}
		for _, f := range report.Predicted {
			if f.Right < f.Of {
				updates.NoteWrong(f.Field, f.Of-f.Right)
			}
		}
		creations := drift.Day{
			Number: day.Number, Entity: h.entity, Operation: histories.Operation(drift.Creation, h.entity), Learned: day.Learned, Kind: drift.Creation,
			Tally: report.Creations,
		}
		days = append(days, updates, creations)
	}
	return drift.SumDays(slices.DeleteFunc(days, func(d drift.Day) bool { return d.Total == 0 })), err
}

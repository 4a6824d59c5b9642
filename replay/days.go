package replay

import (
	"cmp"
	"context"
	"slices"

	"holdout/internal/drift"
	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/replay/internal/histories"
	"holdout/schemas"
)

// Day is how the copy did on one operation during one UTC day. The day of the model's cut has two.
type Day struct {
	// Number counts days from 1970.
	Number int64 `json:"number"`
	// Entity is empty for a call.
	Entity    string     `json:"entity,omitempty"`
	Operation string     `json:"operation"`
	Learned   bool       `json:"learned"`
	Kind      drift.Kind `json:"kind"`
	schemas.Tally
	// Tested counts the events on which the copy had something to get right: the calls, and the updates on which
	// a predicted field changed.
	Tested int `json:"tested"`
	// Wrong counts, for each field, the events on which the copy had it wrong.
	Wrong map[string]int `json:"wrong,omitempty"`
}

func (d *Day) compare(e *Day) int {
	late := func(d *Day) int {
		if d.Learned {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(d.Number, e.Number), late(d)-late(e), cmp.Compare(d.Entity, e.Entity), cmp.Compare(d.Operation, e.Operation))
}

func (d *Day) noteWrong(field string, n int) {
	if d.Wrong == nil {
		d.Wrong = map[string]int{}
	}
	d.Wrong[field] += n
}

// SumDays sorts the days, and adds up those of one operation. It reuses the slice.
func SumDays(days []Day) []Day {
	slices.SortFunc(days, func(a, b Day) int { return a.compare(&b) })
	sums := days[:0]
	for _, day := range days {
		if len(sums) == 0 || sums[len(sums)-1].compare(&day) != 0 {
			sums = append(sums, Day{Number: day.Number, Entity: day.Entity, Operation: day.Operation, Learned: day.Learned, Kind: day.Kind})
		}
		sum := &sums[len(sums)-1]
		sum.Add(day.Tally)
		sum.Tested += day.Tested
		for field, n := range day.Wrong {
			sum.noteWrong(field, n)
		}
	}
	return sums
}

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
func (h *HistoryDays) Replay(ctx context.Context, from, to int, wanted map[int64]bool) ([]Day, error) {
	reports, err := h.daily.Replay(ctx, from, to, wanted)
	var days []Day
	for day, report := range reports {
		updates := Day{
			Number: day.Number, Entity: h.entity, Operation: histories.Operation(drift.Update, h.entity), Learned: day.Learned, Kind: drift.Update,
			Tally: report.Tally, Tested: report.Total - report.Baseline,
		}
		for _, f := range report.Predicted {
			if f.Right < f.Of {
				updates.noteWrong(f.Field, f.Of-f.Right)
			}
		}
		creations := Day{
			Number: day.Number, Entity: h.entity, Operation: histories.Operation(drift.Creation, h.entity), Learned: day.Learned, Kind: drift.Creation,
			Tally: report.Creations,
		}
		days = append(days, updates, creations)
	}
	return SumDays(slices.DeleteFunc(days, func(d Day) bool { return d.Total == 0 })), err
}

package replay

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"holdout/internal/drift"
	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/replay/internal/calls"
	"holdout/replay/internal/histories"
	"holdout/schemas"
)

// CallDays checks every call as Live does. Each day starts from the tables, so days can be checked apart.
type CallDays struct {
	Model   *schemas.Model
	Program *twin.Program
	Tables  []*table.Table
	// Events are all events, in order. They are read once for each method call.
	Events iter.Seq2[*schemas.Event, error]
}

// Prints gives each day that has calls a number that changes with any event up to its end, and counts its calls.
func (c *CallDays) Prints() (prints map[int64]uint64, sizes map[int64]int, err error) {
	prints, sizes = map[int64]uint64{}, map[int64]int{}
	var chain uint64
	for event, err := range c.Events {
		if err != nil {
			return nil, nil, err
		}
		chain = xxh3.HashSeed(event.ID[:], chain)
		day := histories.DayOf(event.Time)
		if event.Call != nil {
			sizes[day]++
		}
		if sizes[day] > 0 {
			prints[day] = chain
		}
	}
	return prints, sizes, nil
}

// Replay counts the calls of the wanted days, which are sorted.
func (c *CallDays) Replay(ctx context.Context, wanted []int64) ([]drift.Day, error) {
	blank := *c.Model
	blank.Learned.Through = schemas.Order{Time: math.MinInt64}
	live, learned := calls.NewLive(&blank, c.Program, c.Tables), (&selection{model: c.Model}).learned
	type operation struct {
		day     int64
		name    string
		learned bool
	}
	counts, today, checking := map[operation]*drift.Day{}, int64(math.MinInt64), false
	for event, err := range c.Events {
		if err != nil {
			return nil, err
		}
		order := event.Order()
		if day := histories.DayOf(event.Time); day != today {
			if day > wanted[len(wanted)-1] {
				break
			}
			today = day
			_, checking = slices.BinarySearch(wanted, day)
			live.Rebase(c.Tables, schemas.Order{Time: event.Time, Rank: -1})
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		switch {
		case event.Call != nil && !checking:
			live.Recall(event)
			continue
		case event.Call != nil:
			check := live.Check(event)
			op := operation{today, check.Operation, learned(order)}
			if counts[op] == nil {
				counts[op] = &drift.Day{Number: today, Operation: op.name, Learned: op.learned, Kind: check.Kind}
			}
			counts[op].Count(check.Covered, len(check.Wrong) == 0)
			counts[op].Tested++
			for _, field := range check.Wrong {
				counts[op].NoteWrong(field, 1)
			}
		case !slices.ContainsFunc(c.Model.Imports, func(i schemas.Import) bool { return i.Source == event.Source.Entity }):
			continue
		}
		live.Apply(event)
	}
	var days []drift.Day
	for _, day := range counts {
		days = append(days, *day)
	}
	return drift.SumDays(days), nil
}

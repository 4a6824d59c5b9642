package commands

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"holdout/internal/commands/tasks"
	"holdout/internal/drift"
	"holdout/internal/progress"
	"holdout/internal/site"
	"holdout/internal/table"
	"holdout/internal/workspace"
	"holdout/replay"
	"holdout/score"
)

// In the backfill's folder.
const (
	daysFile  = "days.json"
	checksDir = "checks"
)

const (
	// taskRows is the most versions or calls that a kill can make a worker replay again.
	taskRows = 1 << 15
	// maxCallTasks is low because each of them reads the calls before its own.
	maxCallTasks = 16
)

// dayState is the latest backfill's days, and what each depended on.
type dayState struct {
	ID        string    `json:"id"`
	At        time.Time `json:"at"`
	ModelHash string    `json:"model_hash"`
	DataHash  string    `json:"data_hash"`
	// Basis stands for the model apart from its tables, and for the log's generation.
	Basis string `json:"basis"`
	// Prints are by entity, and under "" for calls.
	Prints map[string]map[int64]uint64 `json:"prints"`
	Days   []drift.Day                 `json:"days"`
}

type dayTask = tasks.Task[[]drift.Day]

func (b *backfill) lastDays() *dayState {
	last := &dayState{}
	if data, err := os.ReadFile(b.w.Path(site.BackfillDir, daysFile)); err != nil || json.Unmarshal(data, last) != nil {
		return &dayState{}
	}
	return last
}

func (d *dayState) isOf(copied *site.Built) bool {
	return d.ModelHash == copied.ModelHash && d.DataHash == copied.DataHash
}

// days replays the days that have changed, and stores all of them in the warehouse.
func (b *backfill) days(ctx context.Context, state *backfilled) ([]drift.Day, error) {
	result := b.lastDays()
	if !result.isOf(state.Built) {
		next, err := b.check(ctx, state, result)
		if err != nil {
			return nil, err
		}
		if result, err = b.agree(ctx, state, next); err != nil {
			return nil, err
		}
	}
	return result.Days, b.storeDays(ctx, result)
}

// agree makes the first worker's result, and so its id, that of all.
func (b *backfill) agree(ctx context.Context, state *backfilled, ours *dayState) (*dayState, error) {
	lock := flock.New(b.w.Path(site.BackfillDir, "days.lock"))
	if _, err := lock.TryLockContext(ctx, backfillPoll); err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }()
	if first := b.lastDays(); first.isOf(state.Built) {
		return first, nil
	}
	return ours, workspace.WriteJSON(b.w.Path(site.BackfillDir, daysFile), ours)
}

func (b *backfill) check(ctx context.Context, state *backfilled, last *dayState) (*dayState, error) {
	now := time.Now().UTC()
	next := &dayState{
		ID: score.NewID(now), At: now, ModelHash: state.ModelHash, DataHash: state.DataHash,
		Basis: state.plan.ID + state.RulesHash(), Prints: map[string]map[int64]uint64{},
	}
	if last.Basis != next.Basis {
		last = &dayState{}
	}
	changed := func(entity string, prints map[int64]uint64) []int64 {
		next.Prints[entity] = prints
		return slices.DeleteFunc(slices.Sorted(maps.Keys(prints)), func(day int64) bool { return last.Prints[entity][day] == prints[day] })
	}
	var list []dayTask
	for _, t := range state.TablesOfRows(state.plan.Sources) {
		history := replay.NewHistoryDays(state.Model, state.Program, t)
		list = append(list, historyTasks(history, t, changed(t.Entity(), history.Prints()))...)
	}
	if state.plan.HasCalls() {
		content, err := state.content()
		if err != nil {
			return nil, err
		}
		calls := &replay.CallDays{Model: state.Model, Program: state.Program, Tables: state.Tables, Events: content.Events()}
		prints, sizes, err := calls.Prints()
		if err != nil {
			return nil, err
		}
		list = append(list, callTasks(calls, sizes, changed("", prints))...)
	}
	days, err := b.runTasks(ctx, site.ShortHash(fmt.Append(nil, state.ModelHash, last.ID)), list)
	for _, day := range last.Days {
		if now, ok := next.Prints[day.Entity][day.Number]; ok && now == last.Prints[day.Entity][day.Number] {
			days = append(days, day)
		}
	}
	next.Days = drift.SumDays(days)
	return next, err
}

func historyTasks(history *replay.HistoryDays, t *table.Table, days []int64) (list []dayTask) {
	wanted := map[int64]bool{}
	for _, day := range days {
		wanted[day] = true
	}
	for next := 0; next < t.Records() && len(days) > 0; {
		from, rows := next, 0
		for ; next < t.Records() && rows < taskRows; next++ {
			first, end := t.Versions(next)
			rows += end - first
		}
		to := next
		list = append(list, dayTask{Size: int64(rows), Run: func(ctx context.Context) ([]drift.Day, error) { return history.Replay(ctx, from, to, wanted) }})
	}
	return list
}

func callTasks(calls *replay.CallDays, sizes map[int64]int, days []int64) (list []dayTask) {
	total := 0
	for _, day := range days {
		total += sizes[day]
	}
	for len(days) > 0 {
		n, size := 0, 0
		for ; n < len(days) && size < max(taskRows, total/maxCallTasks); n++ {
			size += sizes[days[n]]
		}
		wanted := days[:n]
		list = append(list, dayTask{Size: int64(size), Run: func(ctx context.Context) ([]drift.Day, error) { return calls.Replay(ctx, wanted) }})
		days = days[n:]
	}
	return list
}

// runTasks shares the list, through a folder of the name, with the workers that have the same.
func (b *backfill) runTasks(ctx context.Context, name string, list []dayTask) ([]drift.Day, error) {
	var total int64
	for i, task := range list {
		total += task.Size
		list[i].Run = func(ctx context.Context) ([]drift.Day, error) {
			days, err := task.Run(ctx)
			for _, day := range days {
				b.checked.Add(int64(day.Total))
			}
			return days, err
		}
	}
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // a replay keeps next to nothing of what it allocates
	bar := progress.NewLong(b.Stderr, "Replaying the days", total)
	defer bar.Done()
	results, err := tasks.Do(ctx, b.w.Path(site.BackfillDir, checksDir, name), list, bar.Add)
	if err != nil {
		return nil, err
	}
	const stale = 24 * time.Hour // a slower worker may still be using a newer one
	folders, _ := os.ReadDir(b.w.Path(site.BackfillDir, checksDir))
	for _, folder := range folders {
		if info, err := folder.Info(); err == nil && folder.Name() != name && time.Since(info.ModTime()) > stale {
			_ = os.RemoveAll(b.w.Path(site.BackfillDir, checksDir, folder.Name())) // what stays only takes room
		}
	}
	return slices.Concat(results...), nil
}

func (b *backfill) storeDays(ctx context.Context, result *dayState) error {
	if len(result.Days) == 0 {
		return nil
	}
	rows := make([]score.Row, len(result.Days))
	for i, day := range result.Days {
		rows[i] = score.Row{
			"backfill_id": result.ID, "measured_at": result.At, "model_hash": result.ModelHash, "data_hash": result.DataHash,
			"day": dateOf(day.Number), "operation": day.Operation, "learned": day.Learned, "kind": string(day.Kind),
			"total": day.Total, "covered": day.Covered, "matched": day.Matched, "tested": day.Tested,
		}
		if day.Entity != "" {
			rows[i]["entity"] = day.Entity
		}
		if len(day.Wrong) > 0 {
			rows[i]["wrong_fields"] = day.Wrong
		}
	}
	warehouse, err := b.Warehouse()
	if err != nil {
		return err
	}
	return warehouse.Append(ctx, "backfill-"+result.ID, score.Batch{"backfill_days": rows})
}

package commands

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"holdout/ingest"
	"holdout/internal/drift"
	"holdout/internal/segments"
	"holdout/internal/site"
	"holdout/internal/workspace"
	"holdout/pipelines"
	"holdout/schemas"
)

// BackfillOptions say how to backfill.
type BackfillOptions struct {
	// Files are ingested first, as Read says.
	Files []string
	Read  ingest.Options
	// Topic, a topic of raw messages, is taken in first, between the places From and To. See FollowOptions.
	Topic, From, To string
	// Infer says how to learn a model, which is done only if there is none or Relearn is set.
	Infer   pipelines.InferOptions
	Relearn bool
	// Checkpoint is the most events that a worker reads between two durable steps.
	Checkpoint int
	// TablesOnly leaves out the replay of the days, which takes most of the time.
	TablesOnly bool
}

// Backfill is the state that a backfill left, which is the same for all its workers, and this worker's share.
type Backfill struct {
	Events    int64                   `json:"events"`
	Start     time.Time               `json:"start"`
	End       time.Time               `json:"end"`
	Entities  []schemas.EntitySummary `json:"entities"`
	ModelHash string                  `json:"model_hash"`
	DataHash  string                  `json:"data_hash"`
	// HeldOut and Learned sum the days' counts. Only HeldOut is evidence.
	HeldOut DayCounts     `json:"held_out"`
	Learned DayCounts     `json:"learned"`
	Days    []BackfillDay `json:"days"`
	// Warnings say what the figures leave out.
	Warnings []string     `json:"warnings,omitempty"`
	Work     BackfillWork `json:"work"`
	// Files and Topic say how this worker read them.
	Files []ingest.Report `json:"files,omitempty"`
	Topic *FollowReport   `json:"topic,omitempty"`
}

// DayCounts is a tally, and how many of its events gave the copy something to get right.
type DayCounts struct {
	schemas.Tally
	Tested int `json:"tested"`
}

// BackfillDay is the updates and calls of one UTC day.
type BackfillDay struct {
	Day string `json:"day"`
	// Learned is set if the model learned from any of them.
	Learned bool `json:"learned"`
	DayCounts
}

// BackfillWork is what one worker did.
type BackfillWork struct {
	// Read counts the events taken from the log, repeats included.
	Read int64 `json:"read"`
	// Built is set if it wrote the tables, and Inferred if also the model.
	Built    bool `json:"built"`
	Inferred bool `json:"inferred"`
	// Checked counts the changes and calls that it replayed.
	Checked int64 `json:"checked"`
}

// errNewPlan sends a worker back to the start, because the log or the plan has changed under it.
var errNewPlan = errors.New("the log changed while it was being read")

type backfill struct {
	Env
	options       BackfillOptions
	w             *workspace.Workspace
	log           ingest.Log
	store         *segments.Store
	read, checked atomic.Int64
	work          BackfillWork
}

// Backfill brings the tables and the fidelity of each day up to the end of the log. Any number of processes may
// run it on one workspace at once, and any of them may be killed.
func (e Env) Backfill(ctx context.Context, options BackfillOptions) (*Backfill, error) {
	if err := site.CheckHoldOut(options.Infer.HoldOut); err != nil {
		return nil, err
	}
	if options.Checkpoint < 1 {
		return nil, &schemas.InputError{Cause: "a checkpoint needs at least one event", Advice: "give a number such as 100000"}
	}
	b := &backfill{Env: e, options: options}
	files, topic, err := b.takeIn(ctx)
	if err != nil {
		return nil, err
	}
	if b.w, b.log, err = b.Open(); err != nil {
		return nil, err
	}
	result, err := b.retry(ctx)
	if err == nil {
		result.Files, result.Topic = files, topic
	}
	return result, err
}

// takeIn appends the files and the topic's range. Workers take turns at it, and all but the first add nothing.
func (b *backfill) takeIn(ctx context.Context) (files []ingest.Report, topic *FollowReport, err error) {
	o := &b.options
	if o.Topic == "" && o.From+o.To != "" {
		return nil, nil, &schemas.InputError{Cause: "--from and --to are places in a topic", Advice: "name it with --topic"}
	}
	source := b.Env
	if _, err := os.Stat(filepath.Join(b.Dir, workspace.LogDir)); err == nil && o.Topic != "" {
		b.Kafka = nil // the brokers are only the topic's
	}
	if len(o.Files) > 0 {
		files, err = b.Pipelines().Ingest(ctx, o.Files, o.Read)
	}
	if err == nil && o.Topic != "" {
		topic, err = source.Follow(ctx, FollowOptions{Topic: o.Topic, From: o.From, To: o.To, Once: true, Wait: true, Read: o.Read})
	}
	return files, topic, err
}

func (b *backfill) retry(ctx context.Context) (*Backfill, error) {
	const tries = 5
	for try := 1; ; try++ {
		b.store = segments.Open(b.w.Path(site.BackfillDir))
		result, err := b.run(ctx)
		if errors.Is(err, segments.ErrDamaged) && try == 1 {
			b.Notef("Reading the log again: %v", err)
			if err := os.RemoveAll(b.w.Path(site.BackfillDir)); err != nil {
				return nil, err
			}
		} else if !errors.Is(err, errNewPlan) || try == tries {
			return result, err
		}
	}
}

func (b *backfill) run(ctx context.Context) (*Backfill, error) {
	plan, err := b.plan(ctx)
	var state *backfilled
	for state == nil && err == nil {
		if err = b.readAll(ctx, plan); err == nil {
			state, err = b.build(ctx, plan.ID)
		}
	}
	if err != nil {
		return nil, err
	}
	var days []drift.Day
	switch {
	case b.options.TablesOnly:
	case state.Model.Episodes:
		state.warnings = append(state.warnings, "Conversations that each start from the same export have no fidelity by day; `holdout replay` tests them.")
	default:
		if days, err = b.days(ctx, state); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(days, func(d drift.Day) bool { return !d.Learned && d.Tested > 0 }) {
			state.warnings = append(state.warnings, "NOTHING WAS PROVEN: no event that the model has not seen gave the copy anything to predict.")
		}
	}
	b.work.Read, b.work.Checked = b.read.Load(), b.checked.Load()
	return state.summary(days, b.work), nil
}

func (b *backfill) plan(ctx context.Context) (*segments.Plan, error) {
	unlock, err := b.w.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	extent, err := b.log.Extent(ctx)
	if err != nil {
		return nil, err
	}
	if len(extent.Sources) == 0 {
		return nil, &schemas.InputError{Cause: "the log has no events", Advice: "name the files or the topic to backfill, or add them with `holdout ingest`"}
	}
	return b.store.Extend(extent)
}

func dateOf(day int64) time.Time { return time.Unix(day*86400, 0).UTC() }

func (s *backfilled) summary(days []drift.Day, work BackfillWork) *Backfill {
	result := &Backfill{
		Events: s.events, Start: s.Start, End: s.End, ModelHash: s.ModelHash, DataHash: s.DataHash,
		Entities: site.SummariseEntities(s.Model, s.Tables), Days: []BackfillDay{}, Warnings: s.warnings, Work: work,
	}
	for _, day := range days {
		if day.Kind == drift.Creation { // as in a replay
			continue
		}
		date := dateOf(day.Number).Format(time.DateOnly)
		if n := len(result.Days); n == 0 || result.Days[n-1].Day != date {
			result.Days = append(result.Days, BackfillDay{Day: date})
		}
		last, sum := &result.Days[len(result.Days)-1], &result.HeldOut
		if day.Learned {
			last.Learned, sum = true, &result.Learned
		}
		for _, counts := range []*DayCounts{&last.DayCounts, sum} {
			counts.Add(day.Tally)
			counts.Tested += day.Tested
		}
	}
	return result
}

package commands

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"holdout/infer"
	"holdout/internal/commands/segments"
	"holdout/internal/progress"
	"holdout/internal/site"
	"holdout/internal/table"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// backfillNote, in the backfill's folder, lets later workers see that the tables are those of their plan.
const backfillNote = "built.json"

type buildNote struct {
	Plan  string `json:"plan"`
	Build string `json:"build"`
	// Learned is the options with which the model was learned from this very plan, if it was.
	Learned  string   `json:"learned,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// backfilled is the copy of a plan that has been read and built.
type backfilled struct {
	*site.Built
	plan     *segments.Plan
	events   int64
	warnings []string
	content  func() (*segments.Content, error)
}

// build gives nil if the plan has grown, so that there is more to read first.
func (b *backfill) build(ctx context.Context, id string) (*backfilled, error) {
	unlock, err := b.w.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	plan, err := b.completePlan(ctx, id)
	if plan == nil {
		return nil, err
	}
	state := &backfilled{plan: plan, events: site.CountEvents(plan.Sources), content: func() (*segments.Content, error) { return b.store.Content(plan) }}
	in := infer.Input{Sources: plan.Sources, HoldOut: b.options.Infer.HoldOut}
	overrides, err := site.ReadOverrides(b.options.Infer.Overrides, b.w.Path(site.OverridesFile), b.options.Infer.ClearOverrides, &in)
	if err != nil {
		return nil, err
	}
	var last buildNote
	if data, err := os.ReadFile(b.w.Path(backfillDir, backfillNote)); err == nil {
		_ = json.Unmarshal(data, &last) // without it the tables are built again
	}
	note := buildNote{Plan: site.ShortHash(fmt.Append(nil, plan.ID, plan.Spans)), Learned: fmt.Sprint(in.HoldOut, " ", site.ShortHash(overrides))}
	old, about, err := site.ReadBuilt(b.w)
	_, noModel := os.Stat(b.w.Path(site.ModelFile))
	learn := b.options.Relearn || errors.Is(noModel, fs.ErrNotExist)
	if err != nil && !learn {
		return nil, fmt.Errorf("%w; or start afresh with `holdout backfill --relearn`", err)
	}
	if err == nil && last.Plan == note.Plan && last.Build == old.Model.Learned.Build && (!learn || last.Learned == note.Learned) {
		state.Built, state.warnings = old, last.Warnings
		return state, nil
	}
	defer func() { _ = os.RemoveAll(b.w.Path(backfillDir, mergeDir)) }() // what stays goes with the next build
	// Each step's garbage would otherwise add to the next one's peak.
	debug.FreeOSMemory()
	defer debug.FreeOSMemory()
	if err := b.feed(ctx, state, &in); err != nil {
		return nil, err
	}
	if learn {
		err = b.learn(ctx, state, in, overrides)
	} else {
		note.Learned, err = "", b.extend(ctx, state, in, old, about)
	}
	if err != nil {
		return nil, err
	}
	if state.Built, _, err = site.ReadBuilt(b.w); err != nil {
		return nil, err
	}
	note.Build, note.Warnings = state.Model.Learned.Build, state.warnings
	return state, workspace.WriteJSON(b.w.Path(backfillDir, backfillNote), note)
}

// completePlan gives the plan if all of it has been read, and still is the log's.
func (b *backfill) completePlan(ctx context.Context, id string) (*segments.Plan, error) {
	plan, err := b.currentPlan(id)
	if err != nil {
		return nil, err
	}
	extent, err := b.log.Extent(ctx)
	if err != nil {
		return nil, err
	}
	if extent.Generation != plan.Generation {
		return nil, errNewPlan
	}
	if left, err := b.store.Remaining(plan); left > 0 || err != nil {
		return nil, err
	}
	return plan, nil
}

func (b *backfill) learn(ctx context.Context, state *backfilled, in infer.Input, overrides []byte) error {
	out, err := infer.Run(ctx, in)
	if err != nil {
		return err
	}
	b.work.Built, b.work.Inferred = true, true
	_, err = b.StoreBuilt(b.w, out, state.events, overrides)
	return err
}

func (b *backfill) extend(ctx context.Context, state *backfilled, in infer.Input, old *site.Built, about *site.Manifest) error {
	out, err := infer.Extend(ctx, in, old.Model, old.Program)
	if err != nil {
		return err
	}
	for _, finding := range out.Findings {
		state.warnings = append(state.warnings, fmt.Sprintf("%q %s; `holdout backfill --relearn` learns a new one.", finding.Entity, finding.Says))
	}
	if out.DataHash == old.DataHash { // the stored fidelity still holds
		return nil
	}
	b.work.Built = true
	_, err = b.StoreCopy(b.w, out, state.events, about.OverridesHash, func() error { return nil })
	return err
}

// mergeDir, in the backfill's folder, holds tables until they are part of a build.
const mergeDir = "merging"

// feed gives inference the segments' events. Rows are merged into tables on disk, and only their places go on.
func (b *backfill) feed(ctx context.Context, state *backfilled, in *infer.Input) error {
	content, err := state.content()
	if err != nil {
		return err
	}
	events := content.Events()
	if !state.plan.HasCalls() {
		m := &merging{dir: b.w.Path(backfillDir, mergeDir), sources: in.Sources, runs: content.Runs, tables: map[string]*table.Table{}}
		events, in.Rows = m.events(ctx), func(entity string) *table.Table {
			debug.FreeOSMemory()
			return m.tables[entity]
		}
	}
	in.Events = site.Counted(events, func() site.Meter { return progress.NewLong(b.Stderr, "Building the tables", state.events) })
	return nil
}

type merging struct {
	dir     string
	sources []*schemas.Source
	runs    map[string][]*table.Run
	tables  map[string]*table.Table
}

// events merges each entity's runs, and yields an event with no key or fields for each version, always at one address.
func (m *merging) events(ctx context.Context) iter.Seq2[*schemas.Event, error] {
	return func(yield func(*schemas.Event, error) bool) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		byNumber, keys := map[int32]*schemas.Source{}, map[string][]string{}
		for _, source := range m.sources {
			byNumber[source.Number], keys[source.Entity] = source, source.Key
		}
		event, wanted := &schemas.Event{}, true
		seen := func(id schemas.EventID, order schemas.Order) {
			event.ID, event.Time, event.Position = id, order.Time, order.Position
			if event.Source == nil || event.Source.Number != order.Source {
				event.Source = byNumber[order.Source]
			}
			if wanted = wanted && yield(event, nil); !wanted {
				stop()
			}
		}
		for place, entity := range slices.Sorted(maps.Keys(keys)) {
			if err := m.merge(ctx, place, table.Merge{Entity: entity, Key: keys[entity], Runs: m.runs[entity], Seen: seen}); err != nil {
				_ = wanted && yield(nil, err)
				return
			}
			delete(m.runs, entity)
		}
	}
}

func (m *merging) merge(ctx context.Context, place int, merge table.Merge) error {
	if err := os.MkdirAll(m.dir, 0o777); err != nil {
		return err
	}
	parts := 0
	err := merge.Write(ctx, func(file []byte) error {
		parts++
		return os.WriteFile(filepath.Join(m.dir, site.TableFile(place, parts-1)), file, 0o600)
	})
	if err == nil {
		m.tables[merge.Entity], err = site.ReadTable(m.dir, place, parts)
	}
	return err
}

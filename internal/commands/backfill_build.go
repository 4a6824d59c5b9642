package commands

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"

	"holdout/infer"
	"holdout/internal/segments"
	"holdout/internal/site"
	"holdout/internal/workspace"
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
	state := &backfilled{plan: plan, events: site.CountEvents(plan.Sources), content: func() (*segments.Content, error) { return b.store.Content(plan, b.log) }}
	in := infer.Input{Sources: plan.Sources, HoldOut: b.options.Infer.HoldOut}
	overrides, err := site.ReadOverrides(b.options.Infer.Overrides, b.w.Path(site.OverridesFile), b.options.Infer.ClearOverrides, &in)
	if err != nil {
		return nil, err
	}
	var last buildNote
	if data, err := os.ReadFile(b.w.Path(site.BackfillDir, backfillNote)); err == nil {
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
	content, err := state.content()
	if err != nil {
		return nil, err
	}
	defer debug.FreeOSMemory() // or this step's garbage would add to the next one's peak
	merger := b.NewMerger(b.w)
	defer merger.Close()
	merger.Feed(ctx, plan, content, &in)
	if learn {
		err = b.learn(ctx, merger, state, in, overrides)
	} else {
		note.Learned, err = "", b.extend(ctx, merger, state, in, old, about)
	}
	if err != nil {
		return nil, err
	}
	if state.Built, _, err = site.ReadBuilt(b.w); err != nil {
		return nil, err
	}
	note.Build, note.Warnings = state.Model.Learned.Build, state.warnings
	return state, workspace.WriteJSON(b.w.Path(site.BackfillDir, backfillNote), note)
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

func (b *backfill) learn(ctx context.Context, merger *site.Merger, state *backfilled, in infer.Input, overrides []byte) error {
	out, err := infer.Run(ctx, in)
	if err != nil {
		return err
	}
	b.work.Built, b.work.Inferred = true, true
	_, err = merger.StoreBuilt(b.w, out, state.events, overrides)
	return err
}

func (b *backfill) extend(ctx context.Context, merger *site.Merger, state *backfilled, in infer.Input, old *site.Built, about *site.Manifest) error {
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
	_, err = merger.StoreCopy(b.w, out, state.events, about.OverridesHash, func() error { return nil })
	return err
}

package commands

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"holdout/ingest"
	"holdout/internal/logcore"
	"holdout/internal/purged"
	"holdout/internal/secret"
	"holdout/internal/site"
	"holdout/internal/suggest"
	"holdout/internal/workspace"
	"holdout/pipelines"
	"holdout/schemas"
)

// PurgeOptions name the records to purge.
type PurgeOptions struct {
	Entity string
	// Keys have commas between the parts of a composite key.
	Keys   []string
	DryRun bool
}

// Purge is what a purge did or, in a dry run, would do. It holds none of the records' values.
type Purge struct {
	Entity  string `json:"entity"`
	Records int    `json:"records"`
	// Rows and Calls count the events that leave the log.
	Rows  int64 `json:"rows"`
	Calls int64 `json:"calls"`
	// WarehouseRows, ProbeResults, Edited, Rebuilt and Files are empty in a dry run.
	WarehouseRows int      `json:"warehouse_rows"`
	ProbeResults  int      `json:"probe_results"`
	Edited        []string `json:"edited"`
	Rebuilt       bool     `json:"rebuilt"`
	// Mentions counts the events that stay and still name the records, by "entity.field" or "calls".
	Mentions map[string]int64 `json:"mentions"`
	// Files are those in the workspace that still name them, and that aren't Holdout's to change.
	Files []string `json:"files"`
	// Topic and ProbesTopic, if set, still hold the bytes.
	Topic       string `json:"topic,omitempty"`
	ProbesTopic string `json:"probes_topic,omitempty"`
	DryRun      bool   `json:"dry_run"`
}

type purge struct {
	Env
	PurgeOptions
	w      *workspace.Workspace
	log    ingest.Log
	extent logcore.Extent
	// copy is nil if none has been built.
	copy    *site.Built
	records map[string]*purged.Record
	marks   []purged.Mark
	result  *Purge
}

// Purge takes records out of the log, of all that was built from it and of the warehouse, and keeps them
// out of later ingests. If it is interrupted, repeating it finishes the work.
func (e Env) Purge(ctx context.Context, options PurgeOptions) (*Purge, error) {
	w, log, err := e.Open()
	if err != nil {
		return nil, err
	}
	p := &purge{Env: e, PurgeOptions: options, w: w, log: log}
	p.Keys = slices.Compact(slices.Sorted(slices.Values(options.Keys)))
	p.result = &Purge{Entity: p.Entity, Records: len(p.Keys), Edited: []string{}, Mentions: map[string]int64{}, Files: []string{}, DryRun: p.DryRun}
	if err := p.remove(ctx); err != nil || p.DryRun {
		return p.result, err
	}
	if p.copy != nil {
		learned := p.copy.Model.Learned
		share := math.Round(1000*float64(learned.HeldOut)/float64(max(learned.Events+learned.HeldOut, 1))) / 1000
		_, err := e.Pipelines().Infer(ctx, pipelines.InferOptions{HoldOut: share})
		if p.result.Rebuilt = err == nil; err != nil {
			e.Notef("The records are purged, but the copy could not be built again: %v", err)
		}
	}
	p.result.Files, err = p.traces().filesIn(w.Path())
	return p.result, err
}

// remove leaves the log for last, since the other steps need the values that it holds.
func (p *purge) remove(ctx context.Context) error {
	unlock, err := p.w.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := p.find(ctx); err != nil {
		return err
	}
	if err := p.count(ctx); err != nil || p.DryRun {
		return err
	}
	if err := p.purgeProbes(ctx); err != nil {
		return err
	}
	var keys, own []string
	for _, key := range p.Keys {
		if keys = append(keys, key); p.records[key] != nil {
			keys, own = append(keys, p.records[key].Key.String()), append(own, p.records[key].Own...)
		}
	}
	done, err := site.WarehouseOf(p.w).Purge(ctx, p.Entity, slices.Compact(keys), own)
	if p.result.WarehouseRows = done.Rows; err != nil {
		return err
	}
	if p.result.Edited, err = p.traces().blot(ctx, p.w); err != nil {
		return err
	}
	if _, err := p.deleteBuilt(p.w); err != nil {
		return err
	}
	_, err = p.log.Remove(ctx, logcore.Removal{Purge: p.marks})
	return err
}

func (p *purge) find(ctx context.Context) (err error) {
	if p.extent, err = p.log.Extent(ctx); err != nil {
		return err
	}
	if p.result.Topic, err = p.EventsTopic(p.w); err != nil {
		return err
	}
	if !workspace.Missing(p.w.Path(site.ModelFile)) {
		if p.copy, _, err = site.ReadBuilt(p.w); err != nil {
			return err
		}
	}
	spellings, err := p.spellings()
	if err != nil {
		return err
	}
	earlier, given := purged.NewSet(p.extent.Purged), p.Keys
	isPurged := func(key string) bool { return earlier.Has(p.Entity, key) }
	if err := p.checkEntity(!slices.ContainsFunc(spellings, func(keys []string) bool { return !slices.ContainsFunc(keys, isPurged) })); err != nil {
		return err
	}
	if p.records, err = purged.Survey(p.versions(ctx), site.CountEvents(p.extent.Sources), p.Entity, slices.Concat(spellings...)); err != nil {
		return err
	}
	p.Keys = nil
	for i, keys := range spellings {
		if keys = slices.DeleteFunc(keys, func(key string) bool { return p.records[key] == nil && !isPurged(key) }); len(keys) == 0 {
			return &schemas.InputError{Cause: fmt.Sprintf("%s has no record %q, so nothing was purged", p.Entity, given[i]), Advice: "give keys as `holdout sql` shows them"}
		}
		p.Keys = append(p.Keys, keys...)
	}
	p.Keys = slices.Compact(slices.Sorted(slices.Values(p.Keys)))
	for _, key := range p.Keys {
		if !isPurged(key) {
			p.marks = append(p.marks, p.records[key].Mark(p.Entity, p.referenceNames()))
		}
	}
	return nil
}

// spellings gives, for each key, the ways in which it may be stored: any of its parts may be a pseudonym.
func (p *purge) spellings() (all [][]string, err error) {
	const mostParts = 6
	secretKey, err := secret.Load(p.w)
	if err != nil {
		return nil, err
	}
	personal := secretKey.Personal()
	for _, key := range p.Keys {
		keys := []string{key}
		if parts := strings.Split(key, ","); personal.Active() {
			keys = append(keys, personal.Pseudonym(key))
			for choice := 1; len(parts) > 1 && choice < 1<<min(len(parts), mostParts); choice++ {
				stored := slices.Clone(parts)
				for i := range stored {
					if choice>>i&1 == 1 {
						stored[i] = personal.Pseudonym(parts[i])
					}
				}
				keys = append(keys, strings.Join(stored, ","))
			}
		}
		all = append(all, keys)
	}
	return all, nil
}

func (p *purge) hasCalls() bool {
	return slices.ContainsFunc(p.extent.Sources, func(s *schemas.Source) bool { return s.Kind == schemas.SourceTraffic })
}

func (p *purge) checkEntity(repeated bool) error {
	known := map[string]bool{}
	for _, source := range p.extent.Sources {
		known[source.Entity] = true
	}
	for _, mark := range p.extent.Purged {
		known[mark.Entity] = true
	}
	if p.copy != nil {
		for _, entity := range p.copy.Model.Entities {
			known[entity.Name] = true
		}
	}
	switch delete(known, ""); {
	case p.copy == nil && p.hasCalls() && !repeated:
		return &schemas.InputError{Cause: "without a copy it isn't known what the calls say of a record", Advice: "run `holdout infer` first"}
	case len(known) == 0:
		return &schemas.InputError{Cause: "the log is empty", Advice: "check --dir"}
	case !known[p.Entity]:
		return &schemas.InputError{Cause: fmt.Sprintf("there is no entity %q", p.Entity), Advice: suggest.Advice(p.Entity, slices.Sorted(maps.Keys(known)))}
	}
	return nil
}

// referenceNames are those of the fields that point at the entity.
func (p *purge) referenceNames() (names []string) {
	if p.copy == nil {
		return nil
	}
	for _, entity := range p.copy.Model.Entities {
		for _, field := range entity.Fields {
			if field.Ref == p.Entity && field.By == "" {
				names = append(names, field.Name)
			}
		}
	}
	return names
}

// versions are the log's rows, and what only the tables may have: what calls showed, and what another
// workspace has purged from the log already.
func (p *purge) versions(ctx context.Context) iter.Seq2[purged.Version, error] {
	return func(yield func(purged.Version, error) bool) {
		for event, err := range p.WithProgress("Searching the log", site.CountEvents(p.extent.Sources), p.log.Events(ctx)) {
			if err != nil {
				yield(purged.Version{}, err)
				return
			}
			if event.Call == nil && !yield(purged.Version{Entity: event.Source.Entity, Key: event.Key, Fields: event.Fields}, nil) {
				return
			}
		}
		if p.copy == nil {
			return
		}
		for _, t := range p.copy.Tables {
			// A journal repeats the record's values, and doesn't make them another's.
			entity := p.copy.Model.Entity(t.Entity())
			if t.Entity() != p.Entity && (!p.hasCalls() || entity != nil && entity.Bookkeeping) {
				continue
			}
			for row := range t.Len() {
				if !yield(purged.Version{Entity: t.Entity(), Key: t.Key(row), Fields: t.Row(row)}, nil) {
					return
				}
			}
		}
	}
}

// count says what goes, and which of the events that stay still name the records.
func (p *purge) count(ctx context.Context) error {
	marks, traces := purged.NewSet(p.marks), p.traces()
	for event, err := range p.WithProgress("Searching the log", site.CountEvents(p.extent.Sources), p.log.Events(ctx)) {
		if err != nil {
			return err
		}
		switch shown := marks.Shown(event); {
		case shown && event.Call == nil:
			p.result.Rows++
		case shown:
			p.result.Calls++
		case event.Call == nil:
			for name, item := range event.Fields.Members {
				if traces.inValue(item) {
					p.result.Mentions[event.Source.Entity+"."+name]++
				}
			}
		case traces.inCall(event.Call):
			p.result.Mentions["calls"]++
		}
	}
	return nil
}

func (p *purge) traces() *traces { return newTraces(p.Entity, p.Keys, p.records) }

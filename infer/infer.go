// Package infer turns a log into tables that hold all its events, and a model that has learned from the
// earlier ones only. Other programs call pipelines.Env.Infer.
package infer

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"holdout/infer/internal/rules"
	"holdout/infer/internal/traffic"
	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/schemas"
)

// Input is a log and how to learn from it.
type Input struct {
	Sources []*schemas.Source
	// Events is read once, and may come in any order.
	Events iter.Seq2[*schemas.Event, error]
	// Rows, if set, gives an entity's table once Events has been read. The log must have no calls, and its
	// events need no keys or fields.
	Rows func(entity string) *table.Table
	// HoldOut is the share of changes and calls, the latest, that is not learned from.
	HoldOut float64
	// Amend, if set, lays overrides over the inferred model. It must give a model that compiles.
	Amend func(*schemas.Model) (*schemas.Model, error)
}

// Output is the same whatever the order in which the events came.
type Output struct {
	Model    *schemas.Model
	Tables   []*table.Table
	Findings []schemas.Finding
	// DataHash stands for the set of all events. Start and End are the times of the first and the last.
	DataHash   string
	Start, End time.Time
}

// Run splits the log, learns from its earlier part, and builds the tables.
func Run(ctx context.Context, in Input) (*Output, error) {
	log, err := read(in)
	if err != nil {
		return nil, err
	}
	learned := log.split(in.HoldOut)
	out := log.output(&schemas.Model{})
	if slices.ContainsFunc(log.kept, isTool) {
		if err := out.learnTools(log, &learned); err != nil {
			return nil, err
		}
	} else if log.hasCalls {
		if out.Model, err = traffic.Learn(log.upTo(learned.Through)); err != nil {
			return nil, err
		}
		out.Findings = doubtsOf(out.Model)
	}
	out.Model.Learned = learned
	for _, ingested := range log.entities {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		out.addEntity(ingested, log.hasCalls)
	}
	if in.Amend != nil {
		if out.Model, err = in.Amend(out.Model); err != nil {
			return nil, err
		}
	}
	program, err := twin.Compile(out.Model)
	if err != nil {
		return nil, fmt.Errorf("the inferred model doesn't run, which is a fault of Holdout's: %w", err)
	}
	if log.hasCalls {
		out.Tables = Absorb(out.Model, program, out.Tables, lasting(out.Model, log.kept))
	}
	return out, ctx.Err()
}

// addEntity learns from the rows of one entity, unless the API's model has taken them over.
func (out *Output) addEntity(ingested *ingested, hasCalls bool) {
	entity, model := ingested.entity, out.Model
	if importedAs(model, entity.Name) != "" {
		return
	}
	if model.Entity(entity.Name) != nil {
		out.Findings = append(out.Findings, schemas.Finding{
			Entity: entity.Name, Kind: schemas.FindingWarning,
			Says: "the ingested rows were left out, as they don't fit the API's records of that name; ingest them under another name",
		})
		return
	}
	t := ingested.finish()
	out.Tables = append(out.Tables, t)
	out.Findings = append(out.Findings, rules.Learn(t, &entity, model.Learned.Through, ingested.rowNumbers)...)
	model.Entities = append(model.Entities, entity)
	if !hasCalls {
		model.Operations = append(model.Operations, twin.StandardOperations(&entity)...)
	}
}

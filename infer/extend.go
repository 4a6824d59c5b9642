package infer

import (
	"context"
	"fmt"
	"slices"

	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/schemas"
)

// Extend builds the tables of a log under a model that was learned from a part of it, and learns nothing. If
// the log has calls, its events must come in order; only conversations are then held in memory.
func Extend(ctx context.Context, in Input, model *schemas.Model, program *twin.Program) (*Output, error) {
	log, err := newSurvey(in)
	if err != nil {
		return nil, err
	}
	ofRows := func(name string) bool {
		rows, entity := log.byName[name], model.Entity(name)
		return rows != nil && entity != nil && importedAs(model, name) == "" && slices.Equal(entity.Key, rows.entity.Key)
	}
	calls, changes := newAbsorber(model, program, ofRows), 0
	var conversations []*schemas.Event
	err = log.scan(in.Events, func(event *schemas.Event) {
		if event.Source.Kind != schemas.SourceExport {
			changes++
		}
		if model.Episodes {
			conversations = append(conversations, event)
		} else if log.hasCalls {
			calls.take(event)
		}
	})
	if err != nil {
		return nil, err
	}
	for _, event := range lasting(model, conversations) {
		calls.take(event)
	}
	kept := *model
	kept.Learned.HeldOut = max(0, changes-kept.Learned.Events)
	out := log.output(&kept)
	for _, rows := range log.entities {
		switch name := rows.entity.Name; {
		case ofRows(name):
			t := rows.finish()
			out.Tables = append(out.Tables, t)
			out.Findings = append(out.Findings, unknownFields(model.Entity(name), t)...)
		case importedAs(model, name) == "":
			out.Findings = append(out.Findings, schemas.Finding{Entity: name, Kind: schemas.FindingWarning, Says: "has no table, as the model has no entity of that name and key"})
		}
	}
	if log.hasCalls {
		out.Tables = append(out.Tables, calls.finish()...)
	}
	return out, ctx.Err()
}

func unknownFields(entity *schemas.Entity, t *table.Table) (findings []schemas.Finding) {
	for _, name := range t.Names() {
		if entity.Field(name) == nil {
			findings = append(findings, schemas.Finding{Entity: entity.Name, Field: name, Kind: schemas.FindingWarning, Says: fmt.Sprintf("has the field %q, which the model lacks", name)})
		}
	}
	return findings
}

package infer

import (
	"slices"

	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/schemas"
)

// Absorb adds a table for each entity that has none, by running events through the copy in the order
// given. A version takes the place of the event that made it, so no event affects the state before it.
func Absorb(model *schemas.Model, program *twin.Program, tables []*table.Table, events []*schemas.Event) []*table.Table {
	a := newAbsorber(model, program, func(entity string) bool {
		return slices.ContainsFunc(tables, func(t *table.Table) bool { return t.Entity() == entity })
	})
	for _, event := range events {
		a.take(event)
	}
	return append(tables, a.finish()...)
}

type absorber struct {
	model    *schemas.Model
	state    *twin.Copy
	builders map[string]*table.Builder
	// exported has the keys of the exported rows of the present moment, by the name they were ingested under.
	// full has the last of those rows, for each name that has a full export.
	exported map[string]map[string]bool
	full     []*schemas.Event
	moment   int64
}

func newAbsorber(model *schemas.Model, program *twin.Program, hasTable func(entity string) bool) *absorber {
	a := &absorber{model: model, state: program.NewCopy(nil, 0), builders: map[string]*table.Builder{}, exported: map[string]map[string]bool{}}
	for _, entity := range model.Entities {
		if !hasTable(entity.Name) {
			a.builders[entity.Name] = table.NewBuilder(entity.Name, entity.Key)
			a.builders[entity.Name].Exact = true
		}
	}
	return a
}

// importedAs gives the API's entity that takes in the rows ingested under a name, if any does.
func importedAs(model *schemas.Model, name string) string {
	for _, source := range model.Imports {
		if at := slices.IndexFunc(model.Views, func(v schemas.View) bool { return v.Name == source.View }); source.Source == name && at >= 0 {
			return model.Views[at].Entity
		}
	}
	return ""
}

func (a *absorber) take(event *schemas.Event) {
	export := event.Source.Kind == schemas.SourceExport
	if !export || event.Time != a.moment {
		a.closeExports()
	}
	a.learn(event)
	name := event.Source.Entity
	if a.moment = event.Time; !export || importedAs(a.model, name) == "" {
		return
	}
	if a.exported[name] == nil {
		a.exported[name] = map[string]bool{}
	}
	if a.exported[name][event.Key.Key()] = true; event.Source.Full {
		a.full = append(slices.DeleteFunc(a.full, func(e *schemas.Event) bool { return e.Source.Entity == name }), event)
	}
}

func (a *absorber) learn(event *schemas.Event) {
	for _, change := range a.state.Learn(event) {
		version := table.Version{Key: change.Key, Order: event.Order(), Line: event.Line, Fields: change.After}
		if change.After.IsAbsent() {
			version.Op = schemas.RowDelete
		}
		if builder := a.builders[change.Entity]; builder != nil {
			builder.Add(version)
		}
	}
}

// closeExports deletes the records that the full exports of the moment lack.
func (a *absorber) closeExports() {
	for _, last := range a.full {
		name := last.Source.Entity
		entity := importedAs(a.model, name)
		for _, record := range a.state.Changes() {
			if record.Entity == entity && !record.After.IsAbsent() && !a.exported[name][record.Key.Key()] {
				a.learn(&schemas.Event{Source: last.Source, Time: last.Time, Position: last.Position, Key: record.Key, Op: schemas.RowDelete})
			}
		}
	}
	a.full = nil
	clear(a.exported)
}

func (a *absorber) finish() (tables []*table.Table) {
	a.closeExports()
	for _, entity := range a.model.Entities {
		if builder := a.builders[entity.Name]; builder != nil {
			tables = append(tables, builder.Finish())
		}
	}
	return tables
}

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
	builders := map[string]*table.Builder{}
	for _, entity := range model.Entities {
		if !slices.ContainsFunc(tables, func(t *table.Table) bool { return t.Entity() == entity.Name }) {
			builders[entity.Name] = table.NewBuilder(entity.Name, entity.Key)
			builders[entity.Name].Exact = true
		}
	}
	state := program.NewCopy(nil, 0)
	for _, event := range events {
		for _, change := range state.Learn(event) {
			version := table.Version{Key: change.Key, Order: event.Order(), Line: event.Line, Fields: change.After}
			if change.After.IsAbsent() {
				version.Op = schemas.RowDelete
			}
			if builder := builders[change.Entity]; builder != nil {
				builder.Add(version)
			}
		}
	}
	for _, entity := range model.Entities {
		if builder := builders[entity.Name]; builder != nil {
			tables = append(tables, builder.Finish())
		}
	}
	return tables
}

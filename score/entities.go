package score

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"holdout/internal/suggest"
	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/duck"
)

// Entities have a schema of their own, searched last, so that one called "runs" is still there as entity.runs.
const (
	entitySchema    = "entity"
	entitySchemaSQL = "CREATE SCHEMA entity; SET search_path = 'main,entity'"
)

var listsTables = regexp.MustCompile(`(?i)\bshow\s+(all|tables)\b|\binformation_schema\b|\bduckdb_(tables|columns|views)\b`)

// loadEntities makes a table of each entity that a query names, or of all if it asks what tables there are.
// Unless uses is nil, it leaves out the columns that the query can't see.
func loadEntities(ctx context.Context, db *duck.DB, query string, uses *duck.Uses, model *schemas.Model, state State) error {
	all := listsTables.MatchString(query)
	if all {
		uses = nil
	}
	for i, name := range duck.Distinct(entityNames(model)) {
		if !all && !mentions(query, strings.ReplaceAll(name, `"`, `""`)) {
			continue
		}
		if err := db.Load(ctx, entitySchema, name, columnsOf(&model.Entities[i], state, uses)); err != nil {
			return fmt.Errorf("make a table of %s: %w", name, err)
		}
	}
	if uses != nil && !db.Resolves(query) {
		return loadEntities(ctx, db, query, nil, model, state) // so that DuckDB can suggest any column
	}
	return nil
}

func columnsOf(entity *schemas.Entity, state State, uses *duck.Uses) (columns []duck.Column) {
	var values []value.V
	for i, name := range duck.Distinct(fieldNames(entity)) {
		field := entity.Fields[i]
		if len(field.Children) > 0 || uses != nil && !uses.MayRead(name) && !slices.Contains(entity.Key, field.Name) {
			continue
		}
		values = slices.AppendSeq(values[:0], state.Column(entity.Name, field.Name))
		batch := table.Batch([]schemas.Field{field}, len(values), func(row, _ int) value.V { return values[row] })
		columns = append(columns, duck.Column{Name: name, Field: batch.Schema().Field(0), Values: batch.Column(0)})
	}
	return columns
}

// mentions reports whether SQL holds a word, in any letter case.
func mentions(query, word string) bool {
	pattern, err := regexp.Compile(`(?i)(^|\W)` + regexp.QuoteMeta(word) + `($|\W)`)
	return word != "" && err == nil && pattern.MatchString(query)
}

// explain gives DuckDB's complaint, but our own advice on a table: it can't suggest those that weren't loaded.
func explain(fault *duck.Fault, tables []string) (cause, advice string) {
	if fault.UnknownTable == "" {
		return fault.Cause, ""
	}
	return fmt.Sprintf("there is no table %q", fault.UnknownTable), suggest.Advice(fault.UnknownTable, tables)
}

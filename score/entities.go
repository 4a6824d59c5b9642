package score

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"holdout/internal/suggest"
	"holdout/schemas"
	"holdout/score/internal/duck"
)

// Entities have a schema of their own, searched last, so that one called "runs" is still there as entity.runs.
const (
	entitySchema    = "entity"
	entitySchemaSQL = "CREATE SCHEMA entity; SET search_path = 'main,entity'"
)

var listsTables = regexp.MustCompile(`(?i)\bshow\s+(all|tables)\b|\binformation_schema\b|\bduckdb_(tables|columns|views)\b`)

// loadEntities makes a table of each entity that a query names, or of all if it asks what tables there are.
func loadEntities(ctx context.Context, db *duck.DB, query string, model *schemas.Model, state State) error {
	all := listsTables.MatchString(query)
	for i, name := range duck.Distinct(entityNames(model)) {
		if !all && !mentions(query, strings.ReplaceAll(name, `"`, `""`)) {
			continue
		}
		if err := db.Load(ctx, entitySchema, name, state.Batch(model.Entities[i].Name)); err != nil {
			return fmt.Errorf("make a table of %s: %w", name, err)
		}
	}
	return nil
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

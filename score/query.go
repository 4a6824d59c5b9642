package score

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/duck"
)

// Table is the answer to a query.
type Table struct {
	// Columns are distinct: a repeated name gets a number.
	Columns []string
	Rows    [][]value.V
}

// Objects gives each row as an object.
func (t *Table) Objects() []value.V {
	objects := make([]value.V, len(t.Rows))
	for i, row := range t.Rows {
		objects[i] = value.Object(t.Columns, row)
	}
	return objects
}

// Entities is a system as of one moment, which a query knows as $as_of.
type Entities struct {
	Model *schemas.Model
	State State
	AsOf  time.Time
}

// Query runs SQL over the warehouse's views, with the rows of every system. Only if that isn't enough does it
// call entities, which gives nil if there are none. A fault in the SQL is a *schemas.InputError.
func (w *Warehouse) Query(ctx context.Context, query string, entities func() (*Entities, error)) (*Table, error) {
	r, err := w.reader(ctx, "")
	if err != nil {
		return nil, err
	}
	defer r.Close()
	db := r.db
	if err := errors.Join(db.Exec(ctx, entitySchemaSQL), r.snapshot.Make(ctx, query)); err != nil {
		return nil, err
	}
	tables := slices.Clone(r.snapshot.Names)
	var args []sql.NamedArg
	if listsTables.MatchString(query) {
		if err := r.snapshot.MakeAll(ctx); err != nil {
			return nil, err
		}
	}
	if listsTables.MatchString(query) || !db.Binds(query) {
		system, err := entities()
		if err != nil {
			return nil, err
		}
		if system != nil {
			tables, args = append(tables, entityNames(system.Model)...), append(args, duck.Instant("as_of", system.AsOf))
			uses, _ := db.Inspect(ctx, query) // what is no single SELECT gets every column
			if err := loadEntities(ctx, db, query, uses, system.Model, system.State); err != nil {
				return nil, err
			}
		}
	}
	if err := checkParameters(ctx, db, query, len(args) > 0); err != nil {
		return nil, err
	}
	result, err := db.Query(ctx, query, args...)
	if fault := duck.AsFault(err); fault != nil {
		cause, advice := explain(fault, tables)
		return nil, &schemas.InputError{File: "query", Line: fault.Line, Cause: cause, Advice: advice}
	}
	if err != nil {
		return nil, err
	}
	return &Table{Columns: duck.Distinct(result.Columns), Rows: result.Rows}, nil
}

// checkParameters catches what the driver would misreport, or bind to $as_of by its position.
func checkParameters(ctx context.Context, db *duck.DB, query string, hasMoment bool) error {
	uses, err := db.Inspect(ctx, query)
	switch {
	case errors.Is(err, duck.ErrEmpty):
		return &schemas.InputError{Cause: err.Error()}
	case err == nil && slices.ContainsFunc(uses.Parameters, func(name string) bool { return name != "as_of" || !hasMoment }):
		return &schemas.InputError{Cause: "the query has a parameter with no value", Advice: "the only one is $as_of, once `holdout infer` has run"}
	}
	return nil
}

package ingest

import (
	"context"
	"fmt"
	"slices"

	"holdout/ingest/internal/fields"
	"holdout/ingest/internal/input"
	"holdout/ingest/internal/layout"
	"holdout/ingest/internal/rows"
	"holdout/schemas"
)

// mayHoldFields reports whether the user has left open that a table has a row for each changed field.
func (j *job) mayHoldFields() bool {
	return j.options.As != schemas.SourceExport && j.options.At == nil
}

// joinFields gives a table with a row for each changed field as one with a row for each change, and any other as it is.
func (j *job) joinFields(ctx context.Context, item *input.Item, in layout.Input) (*rows.Table, error) {
	table := in.Table
	if table.Says.Kind != "" || !j.mayHoldFields() {
		return table, nil
	}
	names, err := reopen(j, item, func(file *input.File) ([]string, error) { return firstNames(file, table) })
	if err != nil {
		return nil, err
	}
	columns, missing := fields.Find(names, j.options.Map)
	if missing != "" {
		return nil, &schemas.InputError{File: item.Path, Cause: fmt.Sprintf("there is no column %q (--map)", missing), Advice: fmt.Sprintf("the columns are %.80q", names)}
	}
	for _, source := range j.earlier {
		if columns == nil && len(j.options.Map) == 0 && source.Map["field"] != "" {
			columns, _ = fields.Find(names, source.Map)
		}
	}
	if columns == nil {
		return table, nil
	}
	timed := false
	roles, err := reopen(j, item, func(file *input.File) (roles fields.Roles, err error) {
		roles, timed, err = layout.FieldRoles(ctx, in, table.Chunks(file), columns)
		return roles, err
	})
	if err != nil || !timed {
		return table, err
	}
	return reopen(j, item, func(file *input.File) (*rows.Table, error) {
		return fields.Pivot(ctx, table, table.Chunks(file), columns, roles)
	})
}

// firstNames gives the names in a table's first chunk.
func firstNames(file *input.File, table *rows.Table) (names []string, err error) {
	const enough = 200
	var batch rows.Batch
	for chunk, err := range table.Chunks(file) {
		if err != nil {
			return nil, err
		}
		if chunk.Into(&batch); len(batch.Rows) > 0 {
			break
		}
	}
	for _, row := range batch.Rows[:min(len(batch.Rows), enough)] {
		for _, name := range row.Names {
			if len(names) < enough && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

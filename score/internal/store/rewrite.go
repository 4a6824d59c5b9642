package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/gofrs/flock"

	"holdout/schemas/warehouse"
	"holdout/score/internal/duck"
)

// Edit changes some rows of a table.
type Edit struct {
	// Where is an SQL condition on a row.
	Where string
	// Set gives, by column, SQL for the new value in those rows.
	Set map[string]string
}

// Rewritten counts what Rewrite changed.
type Rewritten struct{ Rows, Files int }

// Rewrite edits tables, by name, in one commit. With erase it then deletes all older files at once, which
// an open client may still need.
func (s Store) Rewrite(ctx context.Context, db *duck.DB, edits map[string]Edit, erase bool) (done Rewritten, err error) {
	err = s.change(ctx, db, func(c *change) error {
		for _, table := range warehouse.Tables() {
			edit, edited := edits[table.Name]
			if !edited {
				continue
			}
			for _, p := range c.index.of(table.Name) {
				rows, err := c.rewrite(ctx, table, p, edit)
				if err != nil {
					return err
				}
				done.Rows, done.Files = done.Rows+rows, done.Files+min(rows, 1)
			}
		}
		if !erase {
			return nil
		}
		if err := c.commit(ctx); err != nil {
			return err
		}
		return c.erase(ctx)
	})
	return done, err
}

func (c *change) rewrite(ctx context.Context, table warehouse.Table, p part, edit Edit) (int, error) {
	source := "(" + emptyRows(table) + " UNION ALL BY NAME " + scan([]part{p}, c.folder()) + ")"
	var replacements, differences string
	for _, column := range table.Columns {
		if to, set := edit.Set[column.Name]; set {
			name := duck.Name(column.Name)
			to = fmt.Sprintf("CAST(%s AS %s)", to, column.Type)
			replacements += fmt.Sprintf(", CASE WHEN %s THEN %s ELSE %s END AS %s", edit.Where, to, name, name)
			differences += fmt.Sprintf(" OR %s IS DISTINCT FROM %s", to, name)
		}
	}
	count, err := c.db.Query(ctx, fmt.Sprintf("SELECT count(*) FROM %s WHERE (%s) AND (false%s)", source, edit.Where, differences))
	if err != nil {
		return 0, err
	}
	rows, _ := count.Rows[0][0].Int()
	if rows == 0 {
		return 0, nil
	}
	shape := p.Shape
	if shape != shapeOf(table) {
		shape = digest(shapeOf(table) + " " + shape)
	}
	edited, err := c.write(ctx, table.Name, shape, fmt.Sprintf("SELECT * REPLACE (%s) FROM %s", replacements[2:], source))
	if err == nil {
		c.index.Parts[slices.Index(c.index.Parts, p)] = edited
	}
	return int(rows), err
}

// erase waits for Holdout's own readers, but not for other clients, which may stay open for days.
func (c *change) erase(ctx context.Context) error {
	readers := flock.New(c.path(readersLock), flock.SetPermissions(0o666))
	if _, err := readers.TryLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("wait for the warehouse's readers: %w", err)
	}
	return errors.Join(readers.Close(), c.deleteAllBut(c.index.Parts), os.RemoveAll(c.path(heldDir)), os.Mkdir(c.path(heldDir), 0o777))
}

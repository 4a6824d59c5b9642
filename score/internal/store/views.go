package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"holdout/internal/workspace"
	"holdout/schemas/warehouse"
	"holdout/score/internal/duck"
)

// folder is SQL for the warehouse's path, with its final slash.
func (s Store) folder() string { return duck.Text(s.Dir + string(filepath.Separator)) }

// stageViews makes the next file of views, on the index's files. Where the present one is as the last writer
// left it, only the views of tables whose files have changed are made anew.
func (c *change) stageViews(ctx context.Context) ([]byte, error) {
	// DuckDB resolves a relative path against the client's working folder, not the file's. But it keeps its
	// temporary files beside the file that it opened, and that setting tells where the folder is today.
	const beside = ViewsFile + ".tmp"
	folder := fmt.Sprintf(`coalesce(getvariable('holdout_warehouse') || '/',
		CASE WHEN ends_with(current_setting('temp_directory'), '%s') THEN current_setting('temp_directory')[:-%d] END, %s)`,
		beside, len(beside)+1, c.folder())
	// DuckDB can't write a database under every path, such as one with a question mark.
	staged := c.db.Scratch(ViewsFile)
	defer os.Remove(staged)
	var present []warehouse.View
	if data, err := os.ReadFile(c.path(ViewsFile)); err == nil && c.stored.Views == seal(data, allViews(c.stored, folder, "")) {
		if err := os.WriteFile(staged, data, 0o600); err != nil {
			return nil, err
		}
		present = allViews(c.stored, folder, "")
	}
	views := allViews(c.index, folder, "")
	script := "ATTACH " + duck.Text(staged) + " AS views (BLOCK_SIZE 16384); USE views; BEGIN; "
	for _, view := range views {
		if !slices.Contains(present, view) {
			script += view.Statement
		}
	}
	// More threads only wait for each other here.
	if err := c.db.Exec(ctx, "SET threads = 1; "+script+"COMMIT; USE memory; DETACH views; RESET threads"); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(staged)
	c.index.Views = seal(data, views)
	return data, err
}

func seal(file []byte, views []warehouse.View) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(slices.Clip(file), views)))
}

func copyFile(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return workspace.WriteBytes(to, data)
}

// allViews gives a view for each table, and then the views on those.
func allViews(x *index, folder, system string) (views []warehouse.View) {
	for _, table := range warehouse.Tables() {
		query := emptyRows(table)
		if parts := x.of(table.Name); len(parts) > 0 {
			// Starting with no rows of every column gives the view them all, even if no file has.
			query += " UNION ALL BY NAME " + scan(parts, folder)
		}
		if system != "" {
			query = "FROM (" + query + ") WHERE system = " + duck.Text(system)
		}
		views = append(views, warehouse.View{Name: table.Name, Statement: "CREATE OR REPLACE VIEW " + duck.Name(table.Name) + " AS " + query + ";\n"})
	}
	return append(views, warehouse.Views()...)
}

func emptyRows(table warehouse.Table) string {
	columns := make([]string, len(table.Columns))
	for i, column := range table.Columns {
		columns[i] = "CAST(NULL AS " + column.Type + ") AS " + duck.Name(column.Name)
	}
	return "SELECT " + strings.Join(columns, ", ") + " WHERE false"
}

// scan gives a query on some files of a table. Those of one shape are read together, so that DuckDB needs
// only the first one's footer to know the columns.
func scan(parts []part, folder string) string {
	var shapes []string
	names := map[string][]string{}
	for _, p := range parts {
		if names[p.Shape] == nil {
			shapes = append(shapes, p.Shape)
		}
		names[p.Shape] = append(names[p.Shape], duck.Text(dataDir+"/"+p.Name))
	}
	for i, shape := range shapes {
		shapes[i] = fmt.Sprintf("FROM read_parquet([%s || part FOR part IN [%s]], hive_partitioning = false)", folder, strings.Join(names[shape], ", "))
	}
	return strings.Join(shapes, " UNION ALL BY NAME ")
}

// Exists reports whether anything was ever written.
func (s Store) Exists() bool {
	_, err := os.Stat(s.path(indexFile))
	return !errors.Is(err, fs.ErrNotExist)
}

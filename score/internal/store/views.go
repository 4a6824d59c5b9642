package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"holdout/internal/workspace"
	"holdout/schemas/warehouse"
	"holdout/score/internal/duck"
)

// Snapshot keeps the files that its views read from being deleted, until it is closed.
type Snapshot struct {
	lease *flock.Flock
	// Digest differs between any two states of a warehouse.
	Digest string
	// Files and Bytes measure the Parquet files in use.
	Files int
	Bytes int64
}

// Close ends the snapshot.
func (s *Snapshot) Close() error { return s.lease.Close() }

// Open makes the views in db, as the warehouse stands now. They show one system, or all if system is empty.
func (s Store) Open(ctx context.Context, db *duck.DB, system string) (*Snapshot, error) {
	snapshot := &Snapshot{lease: flock.New(s.path(readersLock), flock.SetPermissions(0o666))}
	// A folder that isn't there has no files to lose, and one that can't be locked can still be read.
	if _, err := snapshot.lease.TryRLockContext(ctx, lockRetry); err != nil && ctx.Err() != nil {
		return nil, err
	}
	x, err := s.load()
	if err == nil {
		err = db.Exec(ctx, viewsSQL(x, s.folder(), system))
	}
	if err != nil {
		return nil, errors.Join(err, snapshot.Close())
	}
	snapshot.Digest, snapshot.Files = digest(fmt.Sprint(x.Parts)), len(x.Parts)
	for _, p := range x.Parts {
		snapshot.Bytes += p.Bytes
	}
	return snapshot, nil
}

// folder is SQL for the warehouse's path, with its final slash.
func (s Store) folder() string { return duck.Text(s.Dir + string(filepath.Separator)) }

// replaceViews writes a file of views on the index's files, and renames it over the old one, which
// whoever has it open keeps.
func (c *change) replaceViews(ctx context.Context) error {
	// DuckDB resolves a relative path against the client's working folder, not the file's. But it keeps its
	// temporary files beside the file that it opened, and that setting tells where the folder is today.
	const beside = ViewsFile + ".tmp"
	folder := fmt.Sprintf(`coalesce(getvariable('holdout_warehouse') || '/',
		CASE WHEN ends_with(current_setting('temp_directory'), '%s') THEN current_setting('temp_directory')[:-%d] END, %s)`,
		beside, len(beside)+1, c.folder())
	// DuckDB can't write a database under every path, such as one with a question mark.
	staged := c.db.Scratch(ViewsFile)
	defer os.Remove(staged)
	script := "ATTACH " + duck.Text(staged) + " AS views (BLOCK_SIZE 16384); USE views; BEGIN; " + viewsSQL(c.index, folder, "") + "COMMIT; USE memory; DETACH views"
	if err := c.db.Exec(ctx, script); err != nil {
		return err
	}
	return copyFile(staged, c.path(ViewsFile))
}

func copyFile(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return workspace.WriteFile(to, func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	})
}

func viewsSQL(x *index, folder, system string) string {
	var script strings.Builder
	for _, table := range warehouse.Tables() {
		query := emptyRows(table)
		if parts := x.of(table.Name); len(parts) > 0 {
			// Starting with no rows of every column gives the view them all, even if no file has.
			query += " UNION ALL BY NAME " + scan(parts, folder)
		}
		if system != "" {
			query = "FROM (" + query + ") WHERE system = " + duck.Text(system)
		}
		fmt.Fprintf(&script, "CREATE VIEW %s AS %s;\n", duck.Name(table.Name), query)
	}
	return script.String() + warehouse.Views()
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

package score

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"holdout/internal/workspace"
	"holdout/schemas"
	"holdout/score/internal/duck"
)

// What a warehouse's folder holds.
const (
	viewsFile  = "holdout.duckdb"
	batchesDir = "batches"
	stagingDir = "staging"
	lockFile   = "lock"
)

// warehouseTables are those of schemas.WarehouseSQL.
var warehouseTables = []string{"runs", "items", "undone", "claims", "omissions", "actions", "fidelity"}

// Warehouse is a folder of immutable Parquet files, with a DuckDB file of views on them. Any number of
// processes may read and add to it at once.
type Warehouse struct{ dir string }

// OpenWarehouse names a warehouse. The folder is made when something is added.
func OpenWarehouse(dir string) *Warehouse { return &Warehouse{dir: dir} }

// NewID gives a name for a run that sorts by time and that no other machine will pick.
func NewID(now time.Time) string {
	var random [4]byte
	_, _ = rand.Read(random[:]) // never fails
	return now.UTC().Format("20060102-150405-") + hex.EncodeToString(random[:])
}

// add stores rows for several tables as one batch. The rename of its folder makes all of it visible.
func (w *Warehouse) add(ctx context.Context, id string, tables map[string][]duck.Row) error {
	db, err := duck.Open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := errors.Join(db.Exec(ctx, schemas.WarehouseSQL), fill(db, tables)); err != nil {
		return err
	}
	dir, err := filepath.Abs(w.dir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, batchesDir), 0o750); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return fmt.Errorf("wait for the warehouse's other writer: %w", err)
	}
	defer lock.Close()

	// Whatever is staged now was left by a writer that died.
	staging := filepath.Join(dir, stagingDir)
	if err := errors.Join(os.RemoveAll(staging), os.Mkdir(staging, 0o750)); err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	for name, rows := range tables {
		if len(rows) == 0 {
			continue
		}
		file := filepath.Join(staging, name+".parquet")
		if err := db.Exec(ctx, fmt.Sprintf("COPY %s TO %s (FORMAT parquet, COMPRESSION zstd)", name, duck.Text(file))); err != nil {
			return err
		}
	}
	if err := publish(staging, filepath.Join(dir, batchesDir, id)); err != nil {
		return err
	}
	if err := w.replaceViews(ctx, db, dir); err != nil {
		return fmt.Errorf("the rows are stored, and `holdout sql` sees them, but %s is out of date until the next write: %w", viewsFile, err)
	}
	return nil
}

// replaceViews writes a file of views on the batches there are now, and renames it over the old one, which
// whoever has it open keeps.
func (w *Warehouse) replaceViews(ctx context.Context, db *duck.DB, dir string) error {
	// DuckDB resolves a relative path against the client's working folder, not the file's. But it keeps its
	// temporary files beside the file that it opened, and that setting tells where the folder is today.
	const beside = viewsFile + ".tmp"
	folder := fmt.Sprintf(`coalesce(getvariable('holdout_warehouse') || '/',
		CASE WHEN ends_with(current_setting('temp_directory'), '%s') THEN current_setting('temp_directory')[:-%d] END, %s)`,
		beside, len(beside)+1, duck.Text(dir+string(filepath.Separator)))
	views, err := w.viewsSQL(ctx, db, "views", folder)
	if err != nil {
		return err
	}
	// DuckDB can't write a database under every path, such as one with a question mark.
	staged := db.Scratch(viewsFile)
	if err := db.Exec(ctx, "ATTACH "+duck.Text(staged)+" AS views; "+views+"DETACH views"); err != nil {
		return err
	}
	data, err := os.ReadFile(staged)
	if err != nil {
		return err
	}
	return workspace.WriteFile(filepath.Join(dir, viewsFile), func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	})
}

// viewsSQL gives the statements that make each table's view in a schema or database. The empty tables
// must be in db; folder is SQL for the warehouse's path, with its final slash.
func (w *Warehouse) viewsSQL(ctx context.Context, db *duck.DB, target, folder string) (string, error) {
	files, err := w.files()
	if err != nil {
		return "", err
	}
	var statements strings.Builder
	for _, name := range warehouseTables {
		// The view starts with no rows of every column, so it has them all even if no file does.
		columns, err := db.Query(ctx, `SELECT string_agg(format('CAST(NULL AS {}) AS "{}"', data_type, column_name), ', ' ORDER BY column_index)
			FROM duckdb_columns() WHERE NOT internal AND table_name = `+duck.Text(name))
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&statements, "CREATE VIEW %s.%s AS SELECT %s WHERE false", target, name, columns.Rows[0][0])
		if list := files[name+".parquet"]; len(list) > 0 {
			fmt.Fprintf(&statements, " UNION ALL BY NAME FROM read_parquet([%s || part FOR part IN [%s]], union_by_name = true, hive_partitioning = false)",
				folder, strings.Join(list, ", "))
		}
		statements.WriteString(";\n")
	}
	return statements.String(), nil
}

// files lists the batches' files by their names, as SQL strings of relative paths.
func (w *Warehouse) files() (map[string][]string, error) {
	files := map[string][]string{}
	err := fs.WalkDir(os.DirFS(w.dir), batchesDir, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path.Base(file)] = append(files[path.Base(file)], duck.Text(file))
		}
		if file == batchesDir && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return files, err
}

// publish makes a folder of files durable under its final name.
func publish(staged, final string) error {
	entries, err := os.ReadDir(staged)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		file, err := os.OpenFile(filepath.Join(staged, entry.Name()), os.O_RDWR, 0)
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	if err := workspace.SyncFolder(staged); err != nil {
		return err
	}
	if err := os.Rename(staged, final); err != nil {
		return err
	}
	return workspace.SyncFolder(filepath.Dir(final))
}

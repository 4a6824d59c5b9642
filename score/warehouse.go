package score

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"errors"
	"time"

	"holdout/score/internal/duck"
	"holdout/score/internal/store"
)

// Warehouse is one system's way into a folder of immutable Parquet files, with a DuckDB file of views on them.
// Any number of processes may read and add to it at once.
type Warehouse struct{ dir string }

// OpenWarehouse names a warehouse: a folder that is made when something is added, or that Share has linked to another.
func OpenWarehouse(dir string) *Warehouse { return &Warehouse{dir: dir} }

// NewID gives a name for a run that sorts by time and that no other machine will pick.
func NewID(now time.Time) string {
	var random [4]byte
	_, _ = rand.Read(random[:]) // never fails
	return now.UTC().Format("20060102-150405-") + hex.EncodeToString(random[:])
}

// Reader answers queries on one state of the warehouse, whatever is added meanwhile. It serves one goroutine.
type Reader struct {
	db       *duck.DB
	snapshot *store.Snapshot
	system   string
}

// System is the name that the system was given, if any.
func (r *Reader) System() string {
	if r.system == defaultSystem {
		return ""
	}
	return r.system
}

// Reader opens the warehouse with the rows of this system only.
func (w *Warehouse) Reader(ctx context.Context) (*Reader, error) {
	at, err := w.locate()
	if err != nil {
		return nil, err
	}
	if !at.shared {
		return w.reader(ctx, "")
	}
	return w.reader(ctx, at.system)
}

// reader opens the warehouse with the rows of one system, or of all if system is empty.
func (w *Warehouse) reader(ctx context.Context, system string) (*Reader, error) {
	at, err := w.locate()
	if err != nil {
		return nil, err
	}
	db, err := duck.Open(ctx)
	if err != nil {
		return nil, err
	}
	snapshot, err := at.store.Open(ctx, db, system)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Reader{db: db, snapshot: snapshot, system: at.system}, nil
}

// Close lets go of the state.
func (r *Reader) Close() error { return errors.Join(r.db.Close(), r.snapshot.Close()) }

// Select runs a single SELECT of Holdout's own, whose $names are given as arguments.
func (r *Reader) Select(ctx context.Context, query string, args ...sql.NamedArg) (*Table, error) {
	if err := r.snapshot.Make(ctx, query); err != nil {
		return nil, err
	}
	result, err := r.db.Select(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	return &Table{Columns: result.Columns, Rows: result.Rows}, nil
}

// column gives the first cell of each row of a query.
func (r *Reader) column(ctx context.Context, query string) ([]string, error) {
	result, err := r.Select(ctx, query)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(result.Rows))
	for i, row := range result.Rows {
		names[i] = row[0].String()
	}
	return names, nil
}

// Select is Reader.Select for a single query.
func (w *Warehouse) Select(ctx context.Context, query string, args ...sql.NamedArg) (*Table, error) {
	r, err := w.Reader(ctx)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.Select(ctx, query, args...)
}

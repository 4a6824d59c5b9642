package score

import (
	"context"

	"holdout/score/internal/duck"
)

// Usage says where a warehouse is and what it holds.
type Usage struct {
	Folder string `json:"folder"`
	// System is this workspace's name among the Systems that have rows there.
	System  string   `json:"system"`
	Systems []string `json:"systems"`
	Files   int      `json:"files"`
	Bytes   int64    `json:"bytes"`
}

// Usage measures the files in use, those of other systems included.
func (w *Warehouse) Usage(ctx context.Context) (*Usage, error) {
	at, err := w.locate()
	if err != nil {
		return nil, err
	}
	r, err := w.reader(ctx, "")
	if err != nil {
		return nil, err
	}
	defer r.Close()
	usage := &Usage{Folder: at.store.Dir, System: at.system, Files: r.snapshot.Files, Bytes: r.snapshot.Bytes}
	usage.Systems, err = r.column(ctx, "SELECT DISTINCT system FROM batches ORDER BY 1")
	return usage, err
}

// Compact merges all small files now. Appending merges enough of them by itself to keep queries quick.
func (w *Warehouse) Compact(ctx context.Context) error {
	at, err := w.locate()
	if err != nil || !at.store.Exists() {
		return err
	}
	db, err := duck.Open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	return at.store.Compact(ctx, db)
}

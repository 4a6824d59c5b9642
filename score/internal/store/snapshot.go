package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"holdout/schemas/warehouse"
	"holdout/score/internal/duck"
)

// Snapshot is the warehouse at one moment. Its files are not deleted until it is closed.
type Snapshot struct {
	// Digest differs between two states of a warehouse.
	Digest string
	// Names are those of the tables and views, sorted.
	Names []string
	// Files and Bytes measure the Parquet files in use.
	Files int
	Bytes int64

	db    *duck.DB
	lease *flock.Flock
	// unmade are the views that db doesn't have yet.
	unmade []warehouse.View
}

// Open takes a snapshot whose views, once made in db, show one system, or all if system is empty.
func (s Store) Open(ctx context.Context, db *duck.DB, system string) (*Snapshot, error) {
	snapshot := &Snapshot{db: db, lease: flock.New(s.path(readersLock), flock.SetPermissions(0o666))}
	// A folder that isn't there has no files to lose, and one that can't be locked can still be read.
	if _, err := snapshot.lease.TryRLockContext(ctx, lockRetry); err != nil && ctx.Err() != nil {
		return nil, err
	}
	x, err := s.load()
	if err != nil {
		return nil, errors.Join(err, snapshot.Close())
	}
	snapshot.Digest, snapshot.Files, snapshot.unmade = digest(fmt.Sprint(x.Parts)), len(x.Parts), allViews(x, s.folder(), system)
	for _, p := range x.Parts {
		snapshot.Bytes += p.Bytes
	}
	for _, view := range snapshot.unmade {
		snapshot.Names = append(snapshot.Names, view.Name)
	}
	slices.Sort(snapshot.Names)
	return snapshot, nil
}

// Close ends the snapshot.
func (s *Snapshot) Close() error { return s.lease.Close() }

// Make makes the views that a query may need. Making them all would take longer than most queries do.
func (s *Snapshot) Make(ctx context.Context, query string) error {
	var script string
	named := strings.ToLower(query)
	for i := len(s.unmade) - 1; i >= 0; i-- {
		if view := s.unmade[i]; strings.Contains(named, view.Name) {
			script, s.unmade = view.Statement+script, slices.Delete(s.unmade, i, i+1)
			if slices.Contains(warehouse.Views(), view) {
				named += view.Statement
			}
		}
	}
	if script == "" {
		return nil
	}
	return s.db.Exec(ctx, script)
}

// MakeAll makes every view.
func (s *Snapshot) MakeAll(ctx context.Context) error { return s.Make(ctx, strings.Join(s.Names, " ")) }

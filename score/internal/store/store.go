// Package store keeps the warehouse's folder: immutable Parquet files, an index of them, and a DuckDB file of views.
package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"holdout/internal/workspace"
	"holdout/schemas/warehouse"
	"holdout/score/internal/duck"
)

// ViewsFile is the file that other clients open.
const ViewsFile = "holdout.duckdb"

const (
	indexFile   = "index.json"
	dataDir     = "data"
	heldDir     = "held"
	writersLock = "lock"
	readersLock = "readers"
	lockRetry   = 10 * time.Millisecond
	// ledger is the table of the batches that were added.
	ledger = "batches"
)

// Store is a warehouse's folder, by its absolute path. Any number of processes may use it at once.
type Store struct{ Dir string }

func (s Store) path(parts ...string) string {
	return filepath.Join(append([]string{s.Dir}, parts...)...)
}

// Add stores a system's batch, unless one with its id is stored already. rows gives, by table, a query on db
// with that table's columns. Readers see all of a batch or none.
func (s Store) Add(ctx context.Context, db *duck.DB, system, id string, rows map[string]string) error {
	return s.change(ctx, db, func(c *change) error {
		if seen, err := c.has(ctx, system, id); seen || err != nil {
			return err
		}
		for _, table := range warehouse.Tables() {
			query := rows[table.Name]
			if table.Name == ledger {
				query = strings.TrimSuffix(fmt.Sprintf("SELECT %s AS system, %s AS batch_id, now() AS added_at UNION ALL %s", duck.Text(system), duck.Text(id), query), " UNION ALL ")
			}
			if query == "" {
				continue
			}
			p, err := c.write(ctx, table.Name, shapeOf(table), query)
			if err != nil {
				return err
			}
			if p.Rows > 0 {
				c.index.Parts = append(c.index.Parts, p)
			}
		}
		// A merge that fails, say for lack of space, must not cost the batch. Compact reports the cause.
		_ = c.mergeTiers(ctx)
		return nil
	})
}

func shapeOf(table warehouse.Table) string { return digest(emptyRows(table)) }

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:8] }

// change is one writer's turn.
type change struct {
	Store
	db *duck.DB
	// index is being changed, and stored is the one last committed.
	index, stored *index
}

// change runs edit under the writers' lock, commits the index that it leaves, and deletes what nobody needs.
func (s Store) change(ctx context.Context, db *duck.DB, edit func(*change) error) error {
	if err := os.MkdirAll(s.Dir, 0o777); err != nil {
		return err
	}
	lock := flock.New(s.path(writersLock), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("wait for the warehouse's other writer: %w", err)
	}
	defer lock.Close()
	x, err := s.load()
	if err == nil {
		err = s.prepare(x)
	}
	if err != nil {
		return err
	}
	c := &change{Store: s, db: db, index: x.clone(), stored: x}
	if err := edit(c); err != nil {
		return err
	}
	return c.commit(ctx)
}

func (s Store) prepare(x *index) error {
	if x.Version == 0 {
		if err := x.save(s.path(indexFile)); err != nil {
			return err
		}
	}
	return errors.Join(os.MkdirAll(s.path(dataDir), 0o777), os.MkdirAll(s.path(heldDir), 0o777))
}

// commit renews the views even if nothing changed, since the last writer may have died before it could.
func (c *change) commit(ctx context.Context) error {
	replaced := c.index.Version
	if err := c.hold(replaced); err != nil {
		return err
	}
	c.index.Version++
	if err := workspace.SyncFolder(c.path(dataDir)); err != nil {
		return err
	}
	views, err := c.stageViews(ctx)
	if err != nil {
		return err
	}
	if err := c.index.save(c.path(indexFile)); err != nil {
		return err
	}
	c.stored = c.index.clone()
	// Whoever has the old views open keeps them, since the new ones are renamed into their place. A client
	// that wrote to them has left a log, which the next client would try to replay on the new ones.
	_ = os.Remove(c.path(ViewsFile + ".wal")) // there is hardly ever one
	if err := workspace.WriteBytes(c.path(ViewsFile), views); err != nil {
		return fmt.Errorf("the rows are stored, and `holdout sql` sees them, but %s is out of date until the next write: %w", ViewsFile, err)
	}
	_ = c.sweep(replaced) // what stays is swept next time
	return nil
}

func (c *change) has(ctx context.Context, system, id string) (bool, error) {
	parts := c.index.of(ledger)
	if len(parts) == 0 {
		return false, nil
	}
	found, err := c.db.Query(ctx, fmt.Sprintf("SELECT 1 FROM (%s) WHERE batch_id = %s AND system = %s LIMIT 1", scan(parts, c.folder()), duck.Text(id), duck.Text(system)))
	return err == nil && len(found.Rows) > 0, err
}

// write makes a durable file of a query's rows. Nothing reads it until an index lists it.
func (c *change) write(ctx context.Context, table, shape, query string) (part, error) {
	p := part{Table: table, Shape: shape, Name: fmt.Sprintf("%s-%d-%s.parquet", table, c.index.Version+1, strings.ToLower(rand.Text()[:6]))}
	path := c.path(dataDir, p.Name)
	rows, err := c.db.Copy(ctx, query, path, duck.Parquet)
	if err == nil {
		p.Rows = rows
		p.Bytes, err = syncFile(path)
	}
	if err != nil {
		_ = os.Remove(path) // it may not have been made
	}
	return p, err
}

func syncFile(path string) (size int64, err error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return 0, err
	}
	info, err := file.Stat()
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// Clear deletes the warehouse's files, once its rows have gone to another.
func (s Store) Clear() error {
	for _, name := range []string{ViewsFile, heldDir, dataDir, indexFile, readersLock, writersLock} {
		if err := os.RemoveAll(s.path(name)); err != nil {
			return err
		}
	}
	return nil
}

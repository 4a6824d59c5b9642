package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockFile  = "lock"
	lockRetry = 25 * time.Millisecond
)

// Lock waits until no other writer holds the workspace, and makes it on first use. If nothing has been
// put into a workspace made here, unlock removes it again, so that a failed command leaves none behind.
// The lock is not reentrant, and readers need none.
func (w *Workspace) Lock(ctx context.Context) (unlock func(), err error) {
	made := missingFolders(w.dir)
	lock, err := w.acquire(ctx)
	if err != nil {
		return nil, fmt.Errorf("lock the workspace %s: %w", w.dir, err)
	}
	existed, err := w.checkFormat()
	unlock = sync.OnceFunc(func() {
		if !existed {
			w.removeIfUnused(made)
		}
		_ = lock.Unlock() // the lock ends with the process at the latest
	})
	if err == nil && !existed {
		err = WriteJSON(w.Path(markerFile), marker{Format})
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (w *Workspace) acquire(ctx context.Context) (*flock.Flock, error) {
	for try := 0; ctx.Err() == nil; try++ {
		if lock, err := w.tryLock(); lock != nil || err != nil {
			return lock, err
		}
		if try == 0 && w.OnWait != nil {
			w.OnWait()
		}
		select {
		case <-ctx.Done():
		case <-time.After(lockRetry):
		}
	}
	return nil, ctx.Err()
}

// tryLock gives nil if another writer is in the way, or has just removed the workspace that it made.
func (w *Workspace) tryLock() (*flock.Flock, error) {
	if err := os.MkdirAll(w.dir, 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(w.Path(lockFile))
	held, err := lock.TryLock()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if !held {
		return nil, err
	}
	ours, err := lock.Stat()
	if current, gone := os.Stat(lock.Path()); err == nil && gone == nil && os.SameFile(ours, current) {
		return lock, nil
	}
	return nil, lock.Unlock()
}

// missingFolders lists dir and those of its parents that don't exist, deepest first.
func missingFolders(dir string) (missing []string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, dir)
	}
	return missing
}

func (w *Workspace) removeIfUnused(made []string) {
	entries, err := os.ReadDir(w.dir)
	if err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != markerFile && e.Name() != lockFile }) {
		return
	}
	for _, path := range append([]string{w.Path(markerFile), w.Path(lockFile)}, made...) {
		_ = os.Remove(path) // what stays is an empty workspace, which does no harm
	}
}

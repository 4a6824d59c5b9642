// Package tasks does a list of jobs once, across processes and stops, through a folder that they share.
package tasks

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"holdout/internal/workspace"
)

const lockRetry = 50 * time.Millisecond

// Task must give the same result wherever it runs.
type Task[T any] struct {
	Size int64
	Run  func(ctx context.Context) (T, error)
}

// Do gives the results of all tasks, and runs those that no other process has done or is doing. All who use
// dir must have the same list. done is told the size of each task that is finished, here or not.
func Do[T any](ctx context.Context, dir string, list []Task[T], done func(size int64)) ([]T, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	results, finished := make([]T, len(list)), make([]bool, len(list))
	for _, wait := range []bool{false, true} {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(runtime.GOMAXPROCS(0))
		for i, task := range list {
			if finished[i] {
				continue
			}
			group.Go(func() error {
				path := filepath.Join(dir, fmt.Sprint(i))
				lock := flock.New(path + ".lock")
				held, err := lock.TryLock()
				if !held && err == nil && wait {
					held, err = lock.TryLockContext(ctx, lockRetry)
				}
				if !held {
					return err
				}
				defer func() { _ = lock.Close() }()
				err = task.once(ctx, path+".json", &results[i])
				if finished[i] = err == nil; finished[i] {
					done(task.Size)
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (t Task[T]) once(ctx context.Context, path string, result *T) (err error) {
	if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, result) == nil {
		return nil
	}
	if *result, err = t.Run(ctx); err != nil {
		return err
	}
	return workspace.WriteFile(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(result) })
}

package workspace

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Hold waits until nobody else holds the lock file at path, and makes its folder if need be.
func Hold(ctx context.Context, path string) (release func(), err error) {
	lock := flock.New(path)
	if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
		_, err = lock.TryLockContext(ctx, 10*time.Millisecond)
	}
	return func() { _ = lock.Close() }, err // the lock ends with the process at the latest
}

// HoldNow is Hold that doesn't wait: if the lock is taken, its error is busy.
func HoldNow(path string, busy error) (release func(), err error) {
	lock, held := flock.New(path), false
	if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
		held, err = lock.TryLock()
	}
	if err == nil && !held {
		err = busy
	}
	return func() { _ = lock.Close() }, err
}

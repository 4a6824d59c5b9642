//go:build unix

package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// isLocked reports whether another process has the lock that DuckDB takes on a file it opens.
func isLocked(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	err = unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock)
	return lock.Type != unix.F_UNLCK, err
}

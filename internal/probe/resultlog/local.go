package resultlog

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"holdout/internal/probe"
	"holdout/internal/workspace"
)

// local is a file with a line for each result. Offsets count bytes.
type local struct{ path string }

// Local names a file, which the first Append makes.
func Local(path string) Log { return local{path} }

func (l local) Append(ctx context.Context, results []probe.Result) error {
	var lines []byte
	for i := range results {
		line, err := encode(&results[i])
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
	}
	if err := l.write(ctx, lines); err != nil {
		return fmt.Errorf("append to %s: %w", l.path, err)
	}
	return nil
}

func (l local) write(ctx context.Context, lines []byte) error {
	if err := os.MkdirAll(filepath.Dir(l.path), 0o777); err != nil {
		return err
	}
	lock := flock.New(l.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	file, err := os.OpenFile(l.path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	end, err := dropTornLine(file)
	if err == nil {
		_, err = file.WriteAt(lines, end)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil && end == 0 {
		err = workspace.SyncFolder(filepath.Dir(l.path))
	}
	return err
}

// dropTornLine removes what a killed writer left after the last whole line. Nobody was told that it was stored.
func dropTornLine(file *os.File) (end int64, err error) {
	size, err := file.Seek(0, io.SeekEnd)
	block := make([]byte, 4096)
	for end = size; end > 0 && err == nil; {
		part := block[:min(end, int64(len(block)))]
		end -= int64(len(part))
		_, err = file.ReadAt(part, end)
		if i := bytes.LastIndexByte(part, '\n'); i >= 0 {
			end += int64(i + 1)
			break
		}
	}
	if err == nil && end < size {
		err = file.Truncate(end)
	}
	return end, err
}

// read gives up to so many bytes from an offset on. Under the lock, it sees no line before that is synced.
func (l local) read(ctx context.Context, from, most int64) ([]byte, error) {
	file, err := os.Open(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	lock := flock.New(l.path + ".lock")
	if _, err := lock.TryRLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()
	return io.ReadAll(io.NewSectionReader(file, from, most))
}

func (l local) Read(ctx context.Context, from int64) (Page, error) {
	data, err := l.read(ctx, from, pageBytes)
	page := Page{Next: from, Full: len(data) == pageBytes}
	if whole := bytes.LastIndexByte(data, '\n') + 1; whole > 0 || !page.Full {
		data = data[:whole]
	}
	for line := range bytes.Lines(data) {
		if err := page.add(line); err != nil {
			return page, err
		}
		page.Next += int64(len(line))
	}
	return page, err
}

// ID goes by the first line, whose round no other log starts with.
func (l local) ID(ctx context.Context) (string, error) {
	const longestLine = 1 << 20
	data, err := l.read(ctx, 0, longestLine)
	first, _, whole := bytes.Cut(data, []byte("\n"))
	if !whole && len(data) < longestLine {
		return "", err
	}
	return fmt.Sprintf("file-%.8x", sha256.Sum256(first)), err
}

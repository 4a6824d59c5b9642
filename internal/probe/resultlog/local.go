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
	release, err := workspace.Hold(ctx, l.path+".lock")
	if err != nil {
		return err
	}
	defer release()
	return workspace.AppendLines(l.path, 0o666, lines)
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

package workspace

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"holdout/schemas"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func TestOnlyAWorkspaceThatIsUsedStays(t *testing.T) {
	parent := t.TempDir()
	w, err := Open(filepath.Join(parent, "a", "b"))
	must(t, err)
	unlock, err := w.Lock(t.Context())
	must(t, err)
	unlock()
	if left, _ := os.ReadDir(parent); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	unlock, err = w.Lock(t.Context())
	must(t, errors.Join(err, WriteFile(w.Path("x", "y"), text("z"))))
	unlock()
	if data, err := os.ReadFile(w.Path(markerFile)); string(data) != `{"format":1}`+"\n" {
		t.Errorf("the marker: %q, %v", data, err)
	}
}

func TestOpenRefuses(t *testing.T) {
	for content, want := range map[string]string{`{"format":2}`: "newer release", `{`: "no workspace format"} {
		dir := t.TempDir()
		must(t, WriteFile(filepath.Join(dir, markerFile), text(content)))
		_, err := Open(dir)
		if _, ok := errors.AsType[*schemas.InputError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

func TestOneWriterAtATime(t *testing.T) {
	w, err := Open(filepath.Join(t.TempDir(), "w")) // each writer makes it and removes it again
	must(t, err)
	var inside atomic.Int32
	var writers sync.WaitGroup
	for range 12 {
		writers.Go(func() {
			unlock, err := w.Lock(t.Context())
			if err != nil {
				t.Error(err)
				return
			}
			defer unlock()
			if inside.Add(1) > 1 {
				t.Error("two writers hold the lock")
			}
			time.Sleep(2 * time.Millisecond)
			inside.Add(-1)
		})
	}
	writers.Wait()

	unlock, err := w.Lock(t.Context())
	must(t, err)
	defer unlock()
	ctx, cancel := context.WithCancel(t.Context())
	w.OnWait = cancel
	if _, err := w.Lock(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled wait gave %v", err)
	}
}

func TestAFailedWriteKeepsTheOldFile(t *testing.T) {
	path, failure := filepath.Join(t.TempDir(), "f"), errors.New("no")
	must(t, WriteFile(path, text("old")))
	err := WriteFile(path, func(w io.Writer) error { return errors.Join(text(strings.Repeat("new", 1e5))(w), failure) })
	data, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(filepath.Dir(path)); !errors.Is(err, failure) || string(data) != "old" || len(files) != 1 {
		t.Errorf("got %v, %.20q, %v", err, data, files)
	}
}

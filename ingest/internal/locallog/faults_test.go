//go:build unix

package locallog

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/s2"

	"holdout/schemas"
	"holdout/schemas/value"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func appendRandom(log *Log, n int) error {
	events, source := make([]schemas.Event, n), &schemas.Source{Name: "a", Key: []string{"a"}}
	for i := range events {
		key := value.Text(rand.Text())
		events[i] = schemas.Event{Source: source, Line: int64(i), Key: key, Fields: value.Object(source.Key, []value.V{key})}
	}
	return log.Append(context.Background(), func(add func([]schemas.Event) error) error { return add(events) })
}

func count(log *Log) (n int, err error) {
	for _, err := range log.Events(context.Background()) {
		if err != nil {
			return n, err
		}
		n++
	}
	return n, nil
}

func TestAnyDamagedByteIsNoticed(t *testing.T) {
	log := Open(t.TempDir())
	must(t, errors.Join(appendRandom(log, 3), appendRandom(log, 2)))
	for _, path := range []string{log.eventsPath(&manifest{}), filepath.Join(log.dir, manifestFile)} {
		sound, err := os.ReadFile(path)
		must(t, err)
		for i := range len(sound) - 1 {
			flipped := bytes.Clone(sound)
			flipped[i] ^= 4
			for _, data := range [][]byte{flipped, sound[:i]} {
				must(t, os.WriteFile(path, data, 0o600))
				if _, err := count(log); err == nil {
					t.Fatalf("%s: damage at byte %d went unnoticed", path, i)
				}
			}
		}
		must(t, os.WriteFile(path, sound, 0o600))
	}
}

func TestLostManifestIsNotTakenForAnEmptyLog(t *testing.T) {
	log := Open(t.TempDir())
	must(t, errors.Join(appendRandom(log, 3), os.Remove(filepath.Join(log.dir, manifestFile))))
	if err := appendRandom(log, 1); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}

const (
	childDir   = "LOCALLOG_TEST_DIR"
	childSorts = "LOCALLOG_TEST_SORTS"
	childSize  = 5000
)

// TestChild is the writer that the next tests start. It reports each append, until one fails.
func TestChild(t *testing.T) {
	dir := os.Getenv(childDir)
	if dir == "" {
		return
	}
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 8 << 20, Max: 8 << 20}))
	log := Open(dir)
	if os.Getenv(childSorts) != "" {
		log.sortAfter = 1
	}
	for err := error(nil); err == nil; {
		err = appendRandom(log, childSize)
		fmt.Println(err)
	}
}

func startChild(t *testing.T, dir string) (*exec.Cmd, *bufio.Scanner) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestChild$")
	child.Env = append(os.Environ(), childDir+"="+dir)
	out, err := child.StdoutPipe()
	must(t, errors.Join(err, child.Start()))
	return child, bufio.NewScanner(out)
}

func TestKilledWriterLosesNothingCommitted(t *testing.T) {
	for round := range 20 {
		log := Open(filepath.Join(t.TempDir(), "log"))
		child, lines := startChild(t, log.dir)
		acknowledged := 0
		if round%4 > 0 && lines.Scan() {
			acknowledged++
		}
		time.Sleep(time.Duration(round) * 700 * time.Microsecond)
		must(t, child.Process.Kill())
		for lines.Scan() && lines.Text() == "<nil>" {
			acknowledged++
		}
		_ = child.Wait()
		must(t, appendRandom(log, childSize))
		n, err := count(log)
		must(t, err)
		if appends := n/childSize - 1; n%childSize != 0 || appends < acknowledged || appends > acknowledged+1 {
			t.Fatalf("%d events after %d appends of %d and one more", n, acknowledged, childSize)
		}
	}
}

// A limit on the size of files fails writes part of the way through, as a full disk does.
func TestFailedWriteLeavesTheLogWhole(t *testing.T) {
	log := Open(t.TempDir())
	child, lines := startChild(t, log.dir)
	acknowledged := 0
	for lines.Scan() && lines.Text() == "<nil>" {
		acknowledged++
	}
	if !strings.Contains(lines.Text(), "append to the log") {
		t.Errorf("the writer said %q", lines.Text())
	}
	must(t, child.Wait())
	m, err := log.readManifest()
	must(t, err)
	if info, err := os.Stat(log.eventsPath(&manifest{})); err != nil || info.Size() != m.Size {
		t.Errorf("the failed append's space was not given back: %v, %v", info, err)
	}
	must(t, appendRandom(log, 1))
	if n, err := count(log); err != nil || n != acknowledged*childSize+1 {
		t.Errorf("%d events after %d appends: %v", n, acknowledged, err)
	}
}

func TestFaultsWhileSortedBlocksAreWritten(t *testing.T) {
	t.Setenv(childSorts, "yes")
	t.Run("killed", TestKilledWriterLosesNothingCommitted)
	t.Run("full disk", TestFailedWriteLeavesTheLogWhole)
}

func FuzzDecode(f *testing.F) {
	var e encoder
	e.reset()
	e.event(&schemas.Event{Key: value.List(value.Int(1)), Fields: value.Object([]string{"a"}, []value.V{value.Text("b")}), Call: &schemas.Call{}})
	f.Add(e.body)
	f.Fuzz(func(t *testing.T, body []byte) {
		if events, err := decodeBlock(nil, make([]byte, idSize), s2.Encode(nil, body), Borrow()); err == nil && len(events[0].Fields.AppendJSON(nil)) == 0 {
			t.Error("a decoded value can't be written")
		}
	})
}

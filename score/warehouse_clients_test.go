package score

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"holdout/internal/cells"
	"holdout/score/internal/store"
)

const pythonClient = `
import sys
import duckdb

connection: duckdb.DuckDBPyConnection = duckdb.connect(sys.argv[1], read_only=True)
for query in sys.stdin:
    print(connection.sql(query).fetchone()[0], flush=True)
`

// client is another program that has the views open, and answers a line for each query.
type client struct {
	process *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
}

func openClient(t *testing.T, program, dir string) *client {
	t.Helper()
	file := filepath.Join(dir, store.ViewsFile)
	c := &client{process: exec.Command("duckdb", "-bail", "-csv", "-noheader", "-readonly", file)}
	if program == "python" {
		c.process = exec.Command("python3", "-c", pythonClient, file)
	}
	c.process.Stderr = t.Output()
	c.in, c.out = must(c.process.StdinPipe()), bufio.NewReader(must(c.process.StdoutPipe()))
	if err := c.process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.close)
	return c
}

func (c *client) close() { _, _ = c.in.Close(), c.process.Wait() }

func (c *client) wholeRuns() string {
	fmt.Fprintln(c.in, "SELECT count(*) FROM scores JOIN items ON run_id = worst_run_id JOIN actions USING (run_id);")
	line, _ := c.out.ReadString('\n')
	return strings.TrimSpace(line)
}

func parquetFiles(dir string) []string { return must(filepath.Glob(filepath.Join(dir, "data", "*"))) }

func TestStockClientsOutlastWritesAndCompactionInAMovedFolder(t *testing.T) {
	t.Parallel()
	for program, probe := range map[string][]string{"duckdb": {"duckdb", "--version"}, "python": {"python3", "-c", "import duckdb"}} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			if err := exec.Command(probe[0], probe[1:]...).Run(); err != nil {
				t.Skipf("needs %q to work: %v", probe, err)
			}
			dir := movedWarehouse(t)
			w, early := OpenWarehouse(dir), openClient(t, program, dir)
			if got := early.wholeRuns(); got != "1" {
				t.Fatalf("the client saw %q runs in the moved folder", got)
			}
			written := make(chan error)
			go func() {
				written <- errors.Join(w.AddRun(t.Context(), sampleRun("b")), w.AddRun(t.Context(), sampleRun("c")), w.Compact(t.Context()))
			}()
			during := openClient(t, program, dir)
			saw := during.wholeRuns()
			if err := <-written; err != nil {
				t.Fatal(err)
			}
			if first, second := early.wholeRuns(), during.wholeRuns(); first != "1" || second != saw || saw < "1" || saw > "3" {
				t.Errorf("after compaction the clients saw %q and %q runs, and before it 1 and %q", first, second, saw)
			}
			early.close()
			during.close()
			if err := w.Compact(t.Context()); err != nil {
				t.Fatal(err)
			}
			if files, got := parquetFiles(dir), openClient(t, program, dir).wholeRuns(); len(files) != 4 || got != "3" {
				t.Errorf("with the clients gone there are %s runs in %v; want a file for each of four tables", got, files)
			}
		})
	}
}

func TestReaderKeepsItsFilesThroughCompaction(t *testing.T) {
	t.Parallel()
	w := OpenWarehouse(movedWarehouse(t))
	r := must(w.Reader(t.Context()))
	defer r.Close()
	if err := errors.Join(w.AddRun(t.Context(), sampleRun("b")), w.Compact(t.Context()), w.AddRun(t.Context(), sampleRun("b"))); err != nil {
		t.Fatal(err)
	}
	const query = "SELECT string_agg(run_id, '' ORDER BY run_id) FROM items"
	if then, now := must(r.Select(t.Context(), query)).Rows[0][0], must(w.Select(t.Context(), query)).Rows[0][0]; then.String() != "a" || now.String() != "ab" {
		t.Errorf("the old reader sees %s and a new one %s; want a, and ab with b stored once", then, now)
	}
}

const writerVariable = "HOLDOUT_TEST_WRITER"

// TestWriterProcess is what TestKilledWritersLoseAndRepeatNothing kills. It starts by repeating the last batch stored.
func TestWriterProcess(t *testing.T) {
	if os.Getenv(writerVariable) == "" {
		return
	}
	w := OpenWarehouse(os.Getenv(writerVariable))
	stored := cells.Int(must(w.Select(t.Context(), "SELECT count(*) FROM runs")).Rows[0][0])
	for n := max(0, stored-1); ; n++ {
		if err := w.AddRun(t.Context(), sampleRun(strconv.Itoa(n))); err != nil {
			t.Fatal(err)
		}
		if fmt.Println(n + 1); n >= stored {
			_ = w.Compact(t.Context()) // the parent checks what is left
		}
	}
}

func TestKilledWritersLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for round := range 4 {
		writer := exec.Command(os.Args[0], "-test.run=^TestWriterProcess$")
		writer.Env = append(os.Environ(), writerVariable+"="+dir)
		lines := bufio.NewScanner(must(writer.StdoutPipe()))
		if err := writer.Start(); err != nil {
			t.Fatal(err)
		}
		// After its first line a writer is adding, and after its second compacting.
		for range 1 + round%2 {
			lines.Scan()
		}
		time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
		_, _ = writer.Process.Kill(), writer.Wait()
		promised, err := strconv.Atoi(lines.Text())
		if err != nil {
			t.Fatalf("the writer said %q", lines.Text())
		}
		counts := must(OpenWarehouse(dir).Select(t.Context(), `SELECT count(*), count(DISTINCT run_id), max(run_id::INT) + 1,
			(SELECT count(*) FROM items), (SELECT count(*) FROM actions), (SELECT count(*) FROM batches) FROM runs`)).Rows[0]
		for _, n := range counts {
			if cells.Int(n) < promised || !n.Equal(counts[0]) {
				t.Fatalf("round %d: %d runs were promised, and the tables count %v", round, promised, counts)
			}
		}
		views := openViews(t, dir)
		if n := countRuns(t, views); n < promised {
			t.Fatalf("round %d: the views file has %d of %d runs", round, n, promised)
		}
		_ = views.Close()
	}
	if err := OpenWarehouse(dir).Compact(t.Context()); err != nil || len(parquetFiles(dir)) != 4 {
		t.Errorf("what the writers left was not swept: %v %v", err, parquetFiles(dir))
	}
}

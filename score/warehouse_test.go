package score

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/store"
)

func sampleRun(id string) *schemas.Run {
	return &schemas.Run{
		ID: id, Duty: &schemas.Duty{Name: "it's'); DROP TABLE runs; --"}, Command: []string{"./agent", "a b"}, Started: time.Now(),
		Status: schemas.RunComplete, Report: "not \xff UTF-8\x00, all of it", Proof: schemas.Proof{State: schemas.ProofMissing},
		Audit: schemas.Audit{Score: 50, Items: []schemas.Item{
			{Entity: "line", Key: value.Int(1), Outcome: schemas.OutcomeWorse, After: parse(`{"z":12345678901234567.10,"a":"<b>"}`)},
		}},
		Journal: []schemas.Action{{Seq: 1, Method: "GET", Path: "/line", Status: 200}},
	}
}

func noEntities() (*Entities, error) { return nil, nil }

func ask(t *testing.T, w *Warehouse, query string, entities func() (*Entities, error)) string {
	t.Helper()
	table, err := w.Query(t.Context(), query, entities)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	var rows []string
	for _, row := range table.Rows {
		rows = append(rows, value.Object(table.Columns, row).String())
	}
	return strings.Join(rows, "\n")
}

func TestEmptyWarehouseAnswersAndMakesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "warehouse")
	if got := ask(t, OpenWarehouse(dir), "SELECT count(score) AS n FROM runs, items, actions, fidelity", noEntities); got != `{"n":0}` {
		t.Error(got)
	}
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a query made the folder: %v", err)
	}
}

func TestStoredValuesComeBackAsTheyWere(t *testing.T) {
	w := OpenWarehouse(filepath.Join(t.TempDir(), "o'clock [1] duty=x?"))
	if err := errors.Join(w.AddRun(t.Context(), sampleRun("a")), w.AddReplay(t.Context(), time.Now(), &schemas.Fidelity{Tally: schemas.Tally{Total: 7}}, &schemas.Model{})); err != nil {
		t.Fatal(err)
	}
	got := ask(t, w, `SELECT duty, command, r.report, score, before_values, after_values, changes, total
		FROM runs r JOIN items USING (run_id) JOIN actions USING (run_id), fidelity`, noEntities)
	want := `{"duty":"it's'); DROP TABLE runs; --","command":["./agent","a b"],"report":"not ` + "\uFFFD" + ` UTF-8\u0000, all of it","score":50,` +
		`"before_values":null,"after_values":{"z":12345678901234567.10,"a":"<b>"},"changes":[],"total":7}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestReadersSeeWholeRunsWhileSeveralWrite(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for i := range 6 {
		writers.Go(func() {
			if err := OpenWarehouse(dir).AddRun(t.Context(), sampleRun(fmt.Sprint(i))); err != nil {
				t.Error(err)
			}
		})
	}
	for range 6 {
		const query = "SELECT (SELECT count(*) FROM runs) * 2 - (SELECT count(*) FROM items) - (SELECT count(*) FROM actions) AS torn"
		if got := ask(t, OpenWarehouse(dir), query, noEntities); got != `{"torn":0}` {
			t.Error(got)
		}
	}
	writers.Wait()
	if got := countRuns(t, openViews(t, dir)); got != 6 {
		t.Errorf("the views file has %d runs, want 6", got)
	}
}

func openViews(t *testing.T, dir string) *sql.DB {
	t.Helper()
	db := must(sql.Open("duckdb", filepath.Join(dir, store.ViewsFile)))
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func countRuns(t *testing.T, db *sql.DB) (n int) {
	t.Helper()
	if err := db.QueryRow("SELECT count(*) FROM runs JOIN items USING (run_id) LEFT JOIN fidelity ON true").Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}

func movedWarehouse(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	if err := OpenWarehouse(filepath.Join(root, "old")).AddRun(t.Context(), sampleRun("a")); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(filepath.Join(root, "old"), filepath.Join(root, "new")); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(root, "new")
}

func TestViewsFileSurvivesAMoveAndAWrite(t *testing.T) {
	dir := movedWarehouse(t)
	analyst := openViews(t, dir)
	before := countRuns(t, analyst)
	if err := OpenWarehouse(dir).AddRun(t.Context(), sampleRun("b")); err != nil {
		t.Fatalf("an open client blocked the writer: %v", err)
	}
	if after := countRuns(t, analyst); before != 1 || after != 1 {
		t.Errorf("the open client saw %d runs, then %d; want its snapshot of 1", before, after)
	}
}

func TestStockClientOpensAMovedWarehouse(t *testing.T) {
	if _, err := exec.LookPath("duckdb"); err != nil {
		t.Skip("needs the duckdb client on PATH")
	}
	dir := movedWarehouse(t)
	file := filepath.Join(dir, store.ViewsFile)
	for _, args := range [][]string{
		{"-readonly", file, "SELECT run_id FROM runs"},
		{":memory:", fmt.Sprintf("SET VARIABLE holdout_warehouse = '%s'; ATTACH '%s' AS h (READ_ONLY); SELECT run_id FROM h.runs", dir, file)},
	} {
		out, err := exec.Command("duckdb", append([]string{"-csv"}, args...)...).CombinedOutput()
		if err != nil || !slices.Equal(strings.Fields(string(out)), []string{"run_id", "a"}) {
			t.Errorf("duckdb %q: %v\n%s", args, err, out)
		}
	}
}

func TestQueryLoadsOnlyTheEntitiesItNames(t *testing.T) {
	for _, c := range []struct{ query, want, loaded string }{
		{"SELECT count(*) AS n FROM runs", `{"n":0}`, ""},
		{"FROM entity.runs", `{"id":9,"Note":"upper","note_2":"lower"}`, "runs"},
		{"SELECT sum(amount) AS a, 1 AS a FROM Line", `{"a":12345678901234567.40,"a_2":1}`, "line"},
		{"SELECT tags, updated::DATE AS day FROM ticket WHERE id = 1;", `{"tags":{"b":12345678901234567890.5,"a":[1]},"day":"2024-01-01"}`, "ticket"},
		{"SELECT $as_of AS t", `{"t":"1970-01-01T00:00:00Z"}`, ""},
		{"SELECT count(*) AS n FROM (SHOW ALL TABLES) WHERE schema = 'entity'", `{"n":4}`, "ticket line journal runs"},
		{"SET threads = 1; SELECT count(*) AS n FROM ticket", `{"n":4}`, "ticket"},
	} {
		s := helpDesk()
		got := ask(t, OpenWarehouse(t.TempDir()), c.query, func() (*Entities, error) { return &Entities{s.model, s, time.Unix(0, 0)}, nil })
		if loaded := strings.Join(s.loaded, " "); got != c.want || loaded != c.loaded {
			t.Errorf("%s gave %s and loaded %q; want %s and %q", c.query, got, loaded, c.want, c.loaded)
		}
	}
}

func TestFaultyQueriesAreInputErrors(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT 1\nFROM run": `query:2: there is no table "run"; did you mean "runs"?`,
		"SELEC 1":            "syntax error",
		" ; ":                "empty",
		"-- nothing":         "empty",
		"SELECT $x":          "parameter",
	} {
		_, err := OpenWarehouse(t.TempDir()).Query(t.Context(), query, noEntities)
		wantInputError(t, err, want)
	}
}

package score

import (
	"encoding/csv"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/schemas/warehouse"
	"holdout/score/internal/duck"
)

// fillWith adds a row to every table. Each cell that may hold contents has the text, and each key is the key.
func fillWith(t *testing.T, w *Warehouse, text, key string) {
	t.Helper()
	batch := Batch{}
	for _, table := range warehouse.Tables() {
		row := Row{}
		for _, c := range table.Columns[1:] {
			switch {
			case c.Key:
				row[c.Name] = key
			case c.Name == "entity":
				row[c.Name] = "person"
			case c.Type == "BIGINT":
				row[c.Name] = -3
			case c.Shareable:
			case c.Type == "VARCHAR[]":
				row[c.Name] = []string{text}
			case c.Type == "VARCHAR" || c.Type == "JSON":
				row[c.Name] = text
			}
		}
		if table.Name != "batches" {
			batch[table.Name] = []Row{row}
		}
	}
	if err := w.Append(t.Context(), NewID(time.Now()), batch); err != nil {
		t.Fatal(err)
	}
}

// exported gives the cells of a CSV export, by table and column.
func exported(t *testing.T, w *Warehouse, options ExportOptions) map[string][]string {
	t.Helper()
	dir, cells := t.TempDir(), map[string][]string{}
	options.CSV = true
	files, _, err := w.Export(t.Context(), dir, options)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		rows := must(csv.NewReader(strings.NewReader(string(must(os.ReadFile(filepath.Join(dir, file.Name)))))).ReadAll())
		if int64(len(rows)-1) != file.Rows {
			t.Errorf("%s has %d rows, and is said to have %d", file.Name, len(rows)-1, file.Rows)
		}
		for _, row := range rows[1:] {
			for i, cell := range row {
				cells[file.Table+"."+rows[0][i]] = append(cells[file.Table+"."+rows[0][i]], cell)
			}
		}
	}
	return cells
}

func holding(cells map[string][]string, text string) (columns []string) {
	for column, texts := range cells {
		if strings.Contains(strings.Join(texts, "\n"), text) {
			columns = append(columns, column)
		}
	}
	slices.Sort(columns)
	return columns
}

func TestExportKeepsFormulasTextAndCanLeaveContentsOut(t *testing.T) {
	t.Parallel()
	w := OpenWarehouse(t.TempDir())
	const formula = " =cmd|'/c SECRET'!A0;=1\n\"x\""
	fillWith(t, w, formula, "@SECRET")
	whole := exported(t, w, ExportOptions{})
	for _, table := range warehouse.Tables() {
		if len(whole[table.Name+".system"]) != 1 {
			t.Errorf("the export lacks %s", table.Name)
		}
	}
	for column, cells := range whole {
		if text := strings.TrimSpace(cells[0]); strings.HasPrefix(text, "=") || strings.HasPrefix(text, "@") {
			t.Errorf("%s holds a formula: %s", column, text)
		}
	}
	if report, key, trial := whole["runs.report"][0], whole["items.key"][0], whole["runs.trial"][0]; report != "'"+formula || key != "'@SECRET" || trial != "-3" {
		t.Errorf("got %q, %q and %q", report, key, trial)
	}
	bare := exported(t, w, ExportOptions{NoContents: true})
	if leaks := holding(bare, "SECRET"); len(leaks) > 0 || len(holding(whole, "SECRET")) < 20 {
		t.Errorf("contents are left in %v", leaks)
	}
	if key := bare["items.key"][0]; len(key) != 16 || key != bare["regressions.key"][0] || bare["runs.trial"][0] != "-3" {
		t.Errorf("a pseudonym must join the tables, and counts must stay: %v", bare)
	}
}

func TestPurgeLeavesNothingOfARecordAndTheRestAsItWas(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	w, run := OpenWarehouse(dir), sampleRun("a")
	ann, bob := parse(`{"name":"Ann <Lee>","ill":"gout"}`), parse(`{"name":"Bob","age":17,"kin":"ANN <LEE>"}`)
	run.Report = "Person 17 has gout."
	run.Audit.Items = []schemas.Item{
		{Entity: "person", Key: value.Int(17), Outcome: schemas.OutcomeWorse, Before: ann},
		{Entity: "person", Key: value.Int(170), Outcome: schemas.OutcomeMissed, Before: bob, Cluster: value.Int(17)},
		{Entity: "room", Key: value.Int(17), Outcome: schemas.OutcomeFixed, Before: parse(`{"size":4}`)},
	}
	run.Journal = []schemas.Action{
		{Seq: 1, Path: "/batch", Body: ann, Changes: []schemas.Change{{Entity: "person", Key: value.Int(17), Before: ann}, {Entity: "person", Key: value.Int(170), Before: bob}}},
		{Seq: 2, Path: "/person/17", Body: parse(`{"ill":"gout"}`)},
		{Seq: 3, Path: "/person/170", Query: []schemas.Pair{{Name: "q", Value: "Ann <Lee>"}}},
	}
	fillWith(t, w, "of Ann <Lee>", "17")
	if err := errors.Join(w.AddRun(t.Context(), run), w.AddRun(t.Context(), sampleRun("b"))); err != nil {
		t.Fatal(err)
	}
	for attempt := range 2 {
		if done := must(w.Purge(t.Context(), "person", []string{"17"}, []string{"Ann <Lee>", "4"})); (done.Rows > 0) != (attempt == 0) {
			t.Errorf("attempt %d changed %+v", attempt, done)
		}
	}
	// Every file counts, whether or not the index lists it.
	var everything []string
	for _, file := range parquetFiles(dir) {
		everything = append(everything, "SELECT t::VARCHAR AS text FROM read_parquet("+duck.Text(file)+") t")
	}
	traces := "SELECT count(*) AS n FROM (" + strings.Join(everything, " UNION ALL ") + ") WHERE regexp_matches(text, '(?i)gout|ann .{1,8}lee')"
	got := ask(t, w, traces, noEntities) + ask(t, w, `SELECT items.entity, key[:7] AS key, before_values, cluster = first(key) OVER (ORDER BY outcome DESC) AS linked, score
		FROM items JOIN runs USING (run_id) WHERE run_id = 'a' ORDER BY outcome DESC`, noEntities)
	want := `{"n":0}{"entity":"person","key":"purged-","before_values":null,"linked":null,"score":50}
{"entity":"person","key":"170","before_values":{"name":"Bob","age":17,"kin":"[purged]"},"linked":true,"score":50}
{"entity":"room","key":"17","before_values":{"size":4},"linked":null,"score":50}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	got = ask(t, w, "SELECT list(path ORDER BY seq) AS paths, list(changes->>'$[*].key' ORDER BY seq) AS changed FROM actions WHERE run_id = 'a'", noEntities)
	if got != `{"paths":[null,null,"/person/170"],"changed":[["170"],[],[]]}` {
		t.Error(got)
	}
}

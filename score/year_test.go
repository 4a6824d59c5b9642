//go:build unix

package score_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"holdout/internal/history"
	"holdout/internal/pages"
	"holdout/schemas/warehouse"
	"holdout/score"
	"holdout/score/internal/duck"
	"holdout/score/internal/store"
)

const yearNights, yearDuties, yearItems = 365, 20, 1000

// Runs are numbered from 0, night by night. Each has a call for each item, gets 6% of its items wrong, and
// on every 30th night 79% of those of its first duty.
const yearMacros = `
CREATE MACRO night_start(night) AS TIMESTAMPTZ '2025-01-01 02:00:00Z' + to_days(night::INT);
CREATE MACRO night_name(night) AS strftime(night_start(night), '%Y%m%d-020000-night');
CREATE MACRO run_name(n) AS strftime(night_start(n // 20), '%Y%m%d-02') || lpad((n % 20)::VARCHAR, 2, '0') || '00-' || md5(n::VARCHAR)[:8];
CREATE MACRO wrong(n) AS CASE WHEN n % 600 = 580 THEN 790 ELSE 60 END;
CREATE MACRO record(n, i) AS 'T' || (100000 + (n % 20) * 7919 + i * 37);`

// yearRuns and yearVerdicts select from the ranges "run(n)" and "night(night)".
var (
	yearRuns = map[string]string{
		"runs": `SELECT run_name(n) AS run_id, run_name(n) AS set_id, night_name(n // 20) AS night_id, night_start(n // 20) AS started_at, 'duty-' || n % 20 AS duty,
			'agent' AS agent, 1 AS trial, 'complete' AS status, 100 - wrong(n) / 10 AS score, score AS raw_score, 1000 AS required, 1000 - wrong(n) AS fixed,
			wrong(n) AS missed, 0 AS worse, 1000 AS calls, 'current' AS fidelity_state, 9 AS fidelity_matched, 9 AS fidelity_total, 'Done.' AS report FROM run`,
		"items": `SELECT id AS run_id, 'ticket' AS entity, record(n, i) AS key, if(i < wrong(n), 'missed', 'fixed') AS outcome, true AS required, 'change' AS demand,
			'{"state":"Open","rank":' || i || '}' AS before_values, '{"state":"Closed","rank":' || i || '}' AS right_values,
			if(i < wrong(n), before_values, right_values) AS after_values FROM (SELECT n, run_name(n) AS id, unnest(range(1000)) AS i FROM run)`,
		"actions": `SELECT id AS run_id, i + 1 AS seq, 'PATCH' AS method, '/ticket/' || record(n, i) AS path, '{"state":"Closed"}' AS body, 200 AS status,
			if(i < wrong(n), '[]', '[{"entity":"ticket","key":"' || record(n, i) || '","before":{"state":"Open"},"after":{"state":"Closed"}}]') AS changes
			FROM (SELECT n, run_name(n) AS id, unnest(range(1000)) AS i FROM run)`,
	}
	yearVerdicts = map[string]string{
		"nights": `SELECT night_name(night) AS night_id, night_start(night) AS started_at, night % 30 <> 29 AS passed, false AS partial, false AS pinned FROM night`,
		"verdicts": `SELECT night_name(night) AS night_id, night_start(night) AS started_at, n % 20 + 1 AS place, 'duty-' || n % 20 AS duty, 'agent' AS agent,
			if(wrong(n) > 60, 'regression', 'unchanged') AS verdict, run_name(n) AS set_id, [run_name(n)] AS run_ids, [run_name(n % 20)] AS baseline_run_ids,
			94 AS baseline_mean, wrong(n) - 60 AS broke, '{}' AS rule FROM (SELECT night, night * 20 + unnest(range(20)) AS n FROM night)`,
	}
)

// appendInGroups leaves the files that count single appends would, much sooner: eight of those merge into one
// file, eight of these into another, and so on. TestGroupsLeaveTheFilesThatSingleAppendsDo checks that.
func appendInGroups(tb testing.TB, dir, unit string, count, largest int, tables map[string]string) {
	tb.Helper()
	for done, size := 0, largest; done < count; done += size {
		for done+size > count {
			size /= 8
		}
		db, err := duck.Open(tb.Context())
		if err != nil {
			tb.Fatal(err)
		}
		script := yearMacros + fmt.Sprintf("CREATE TABLE run AS SELECT range AS n FROM range(%d, %d); CREATE TABLE night AS SELECT n AS night FROM run;", done, done+size)
		queries := map[string]string{}
		for _, table := range warehouse.Tables() {
			if tables[table.Name] == "" {
				continue
			}
			var columns []string
			for _, c := range table.Columns {
				columns = append(columns, duck.Name(c.Name)+" "+c.Type)
			}
			script += fmt.Sprintf("CREATE TABLE %s (%s); INSERT INTO %[1]s BY NAME SELECT 'default' AS system, * FROM (%[3]s);", table.Name, strings.Join(columns, ", "), tables[table.Name])
			queries[table.Name] = "FROM " + table.Name
		}
		if err = db.Exec(tb.Context(), script); err == nil {
			err = store.Store{Dir: dir}.Add(tb.Context(), db, "default", fmt.Sprint(unit, done), queries)
		}
		if _ = db.Close(); err != nil {
			tb.Fatal(err)
		}
	}
}

func TestGroupsLeaveTheFilesThatSingleAppendsDo(t *testing.T) {
	t.Parallel()
	var layouts [2]string
	for i, largest := range []int{1, 8} {
		dir := t.TempDir()
		appendInGroups(t, dir, "run", 9, largest, yearRuns)
		files, err := score.OpenWarehouse(dir).Select(t.Context(), `SELECT f."table", f.rows FROM (SELECT unnest(files) AS f FROM read_json(`+duck.Text(dir+"/index.json")+`))
			WHERE f."table" <> 'batches' ORDER BY ALL`)
		if err != nil {
			t.Fatal(err)
		}
		layouts[i] = fmt.Sprint(files.Rows)
	}
	if want := "[[actions 1000] [actions 8000] [items 1000] [items 8000] [runs 1] [runs 8]]"; layouts[0] != want || layouts[1] != want {
		t.Errorf("single appends left %s, and groups %s", layouts[0], layouts[1])
	}
}

// BenchmarkYearOfNights counts opening the warehouse in every figure, as a command would. Making the year
// takes minutes; HOLDOUT_BENCH_YEAR can name a folder to keep it in.
func BenchmarkYearOfNights(b *testing.B) {
	dir, ctx := cmp.Or(os.Getenv("HOLDOUT_BENCH_YEAR"), b.TempDir()), context.Background()
	if !(store.Store{Dir: dir}).Exists() {
		appendInGroups(b, dir, "run", yearNights*yearDuties, 512, yearRuns)
		appendInGroups(b, dir, "night", yearNights, 64, yearVerdicts)
	}
	w := score.OpenWarehouse(dir)
	size, err := w.Select(ctx, "SELECT count(*), (SELECT list(run_id ORDER BY started_at) FROM runs WHERE duty = 'duty-0') FROM items")
	if err != nil || size.Rows[0][0].String() != fmt.Sprint(yearNights*yearDuties*yearItems) {
		b.Fatal(size, err)
	}
	ids := size.Rows[0][1].Items()
	measure(b, "trend", func() error {
		trend, err := w.Select(ctx, "SELECT duty, agent, started_at, score, verdict FROM scores ORDER BY ALL")
		if err == nil && len(trend.Rows) != yearNights*yearDuties {
			err = fmt.Errorf("%d scores", len(trend.Rows))
		}
		return err
	})
	// The first night and the last broken one are as far apart as two runs get.
	measure(b, "diff", reading(w, func(r *score.Reader) error {
		c, err := (&history.Reader{Reader: r}).Diff(ctx, ids[0].String(), ids[359].String(), true)
		if err == nil && (len(c.Broke) != 730 || len(c.Broke[0].Before.Calls) != 1) {
			err = fmt.Errorf("%d records broke", len(c.Broke))
		}
		return err
	}))
	measure(b, "overview", func() error {
		answer := httptest.NewRecorder()
		if pages.Handler(w.Reader).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "http://localhost/", nil)); answer.Code != http.StatusOK {
			return fmt.Errorf("%s", answer.Body)
		}
		return nil
	})
	measure(b, "report", reading(w, func(r *score.Reader) error {
		_, err := pages.Write(ctx, io.Discard, r, time.Now(), pages.FileOptions{Pages: 60})
		return err
	}))
	for name, w := range map[string]*score.Warehouse{"append": w, "append-to-new": score.OpenWarehouse(b.TempDir())} {
		measure(b, name, func() error {
			return w.Append(ctx, score.NewID(time.Now()), score.Batch{"fidelity_parts": {{"total": 1}}})
		})
	}
}

func reading(w *score.Warehouse, use func(*score.Reader) error) func() error {
	return func() error {
		r, err := w.Reader(context.Background())
		if err != nil {
			return err
		}
		defer r.Close()
		return use(r)
	}
}

func measure(b *testing.B, name string, work func() error) {
	cpu := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for another first argument
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	b.Run(name, func(b *testing.B) {
		start := cpu()
		for b.Loop() {
			if err := work(); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric(float64((cpu()-start).Milliseconds())/float64(b.N), "cpu-ms/op")
	})
}

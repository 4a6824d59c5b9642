package score

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/duck"
)

// asking runs policies with a cache.
type asking struct {
	duty   schemas.Duty
	system System
}

func newAsking(t *testing.T) *asking {
	return &asking{schemas.Duty{AsOf: time.Unix(1, 0)}, System{CacheDir: filepath.Join(t.TempDir(), "keys"), Identity: "first"}}
}

// rows also reports whether the records had to be read.
func (a asking) rows(sql string) (rows *keyRows, read bool) {
	s := helpDesk()
	a.system.Model, a.system.State = s.model, s
	return must(policy{&a.duty, "policy", sql}.run(context.Background(), &a.system)), len(s.loaded) > 0
}

func (a asking) files() []string { return must(filepath.Glob(filepath.Join(a.system.CacheDir, "*"))) }

func TestKeptRowsAreThoseOfTheQuery(t *testing.T) {
	t.Parallel()
	const sql = `SELECT *, 1.50 AS d, 1e300 AS big, '' AS empty, [state, NULL] AS l, {'at': updated} AS s, updated::DATE AS day, '"x"'::JSON AS j FROM ticket`
	a := newAsking(t)
	first, _ := a.rows(sql)
	second, read := a.rows(sql)
	identical := func(v, w value.V) bool { return v.Equal(w) && v.String() == w.String() }
	sameRow := func(a, b []value.V) bool { return slices.EqualFunc(a, b, identical) }
	if read || len(first.rows) != 4 || !slices.Equal(first.columns, second.columns) || !slices.EqualFunc(first.rows, second.rows, sameRow) {
		t.Errorf("read again: %t\nfirst %v\nsecond %v", read, first.rows, second.rows)
	}
	if kept := must(os.ReadFile(a.files()[0])); bytes.Contains(kept, []byte("Resolved")) {
		t.Error("the file shows the key")
	}
}

func TestKeptRowsAnswerNoOtherQuestion(t *testing.T) {
	t.Parallel()
	const sql = "SELECT id FROM ticket WHERE updated > $as_of - INTERVAL 1 DAY AND state IS NOT NULL AND nullif(lower(owner), '') LIKE '%'"
	a := newAsking(t)
	var together sync.WaitGroup
	for range 2 {
		together.Go(func() { a.rows(sql) })
	}
	together.Wait()
	wantRead := func(what string, a asking, sql string, want bool) {
		t.Helper()
		if rows, read := a.rows(sql); read != want || len(rows.rows) != 3 {
			t.Errorf("%s: %d rows, and the records were read: %t", what, len(rows.rows), read)
		}
	}
	wantRead("the same", *a, sql, false)
	file := a.files()[0]
	if err := os.Truncate(file, must(os.Stat(file)).Size()-1); err != nil {
		t.Fatal(err)
	}
	wantRead("a damaged file", *a, sql, true)
	wantRead("a file made again", *a, sql, false)
	wantRead("other SQL", *a, sql+" AND id > 0", true)
	later, rebuilt := *a, *a
	later.duty.AsOf, rebuilt.system.Identity = a.duty.AsOf.Add(time.Microsecond), "second"
	wantRead("another moment", later, sql, true)
	wantRead("other records", rebuilt, sql, true)

	build := filepath.Dir(a.system.CacheDir)
	if err := os.RemoveAll(build); err != nil {
		t.Fatal(err)
	}
	wantRead("deleted tables", *a, sql, true)
	if _, err := os.Stat(build); err == nil {
		t.Error("the cache brought a deleted folder back")
	}
}

func TestWhatCanChangeIsNotKept(t *testing.T) {
	t.Parallel()
	a := newAsking(t)
	for _, sql := range []string{
		"SELECT id FROM ticket USING SAMPLE 2",
		"SELECT id FROM ticket TABLESAMPLE 50%",
		"SELECT id FROM ticket WHERE age(updated) > INTERVAL 5 DAY",
		"FROM query('SELECT random()')",
		"SELECT txid_current()",
		"SELECT pg_postmaster_start_time()", // a macro
		"SELECT setting FROM pg_settings",
	} {
		if a.rows(sql); len(a.files()) > 0 {
			t.Fatalf("the rows of %s were kept", sql)
		}
	}
}

func TestLeavingColumnsOutChangesNoAnswer(t *testing.T) {
	t.Parallel()
	db := must(duck.Open(t.Context()))
	defer db.Close()
	if err := db.Exec(t.Context(), entitySchemaSQL); err != nil {
		t.Fatal(err)
	}
	answer := func(sql string, uses *duck.Uses) (text string, columns []string) {
		s := helpDesk()
		if err := loadEntities(t.Context(), db, sql, uses, s.model, s); err != nil {
			t.Fatal(err)
		}
		result, err := db.Query(t.Context(), sql)
		if err != nil {
			return err.Error(), nil
		}
		return value.List((*Table)(result).Objects()...).String(), s.columns
	}
	for sql, loaded := range map[string]string{
		"SELECT count(*) FROM ticket t WHERE t.STATE = 'New'":                     "id state",
		"SELECT owner.upper(), tags.b FROM entity.ticket":                         "id owner tags",
		"SELECT count(*) FROM ticket a JOIN ticket b USING (state)":               "id state",
		"SELECT note_2 FROM entity.runs":                                          "id note",
		"FROM ticket":                                                             "",
		"SELECT COLUMNS('^o') FROM ticket":                                        "",
		"SELECT t FROM ticket t":                                                  "",
		"SELECT entity.ticket FROM ticket":                                        "",
		"SELECT ticket.to_json() FROM ticket":                                     "",
		"SELECT #3 FROM ticket":                                                   "",
		"SELECT c FROM ticket t(a, b, c)":                                         "",
		"SELECT count(*) FROM ticket a NATURAL JOIN ticket b":                     "",
		"SELECT count(*) FROM ticket UNPIVOT (v FOR k IN (state, owner))":         "",
		"SELECT count(*) FROM (DESCRIBE ticket)":                                  "",
		"SELECT count(*) FROM query('SELECT 1 FROM ticket WHERE note IS NULL') q": "",
		"SELECT stat FROM ticket":                                                 "",
	} {
		got, columns := answer(sql, must(db.Inspect(t.Context(), sql)))
		if want, _ := answer(sql, nil); got != want || loaded != "" && strings.Join(columns, " ") != loaded {
			t.Errorf("%s loaded %v and gave\n%s, want\n%s", sql, columns, got, want)
		}
	}
}

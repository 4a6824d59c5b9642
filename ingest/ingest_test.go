package ingest_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"holdout/ingest"
	"holdout/internal/testenv"
	"holdout/schemas"
)

func roles(r ingest.Report) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s %s", r.As, strings.Join(r.Key, "+"), r.Time, r.Actor))
}

func TestGuesses(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"tickets.csv", "ticket,opened,changed,changed_by\nA,2016-01-01,2016-01-01,x\nA,2016-01-01,2016-01-02,y\n", "history ticket changed changed_by"},
		{"t.csv", "event_id,user_id,ticket_id,at\n1,5,7,2016-01-01\n2,6,7,2016-01-02\n3,5,8,2016-01-03\n", "history ticket_id at user_id"},
		{"t.jsonl", `{"id":1,"ts":1456751100}` + "\n" + `{"id":1,"ts":1456751200}`, "history id ts"},
		{"orders.csv", "id,customer_id,updated_at\n1,5,2016-01-01\n2,5,2016-01-02\n", "export id"},
		{"orders.csv", "name,customer_id,order_id\na,5,1\nb,6,2\n", "export order_id"},
		{"orders.csv", ",sku,n\n0,a,1\n1,b,1\n", "export sku"},
		{"orders.csv", "id,x\n1,a\n1,a\n2,b\n", "export id"},
		{"paid.csv", "vendor_num,date,amount\n1,2016-01-01,5\n1,2016-01-02,6\n", "export row_key"},
	} {
		s := newSystem(t)
		equal(t, c.text, roles(s.ingest(guess, s.file(c.name, c.text))), c.want)
	}
}

func TestEntityNames(t *testing.T) {
	for name, want := range map[string]string{"issue_statuses.jsonl": "issue_statuses", "Open items (1).csv": "Open_items", "users-2026-01-05.csv": "users", "2026.csv": "2026"} {
		s := newSystem(t)
		equal(t, name, s.ingest(guess, s.file(name, "id\n1\n")).Entity, want)
	}
}

func TestCompositeKey(t *testing.T) {
	for _, key := range [][]string{{"order", "line"}, {"Order, line"}} {
		s := newSystem(t)
		s.ingest(ingest.Options{Key: key}, s.file("a.csv", "line,order\n1,A\n2,A\n"))
		equal(t, "the key", s.events()[1].Key.String(), `["A",2]`)
	}
}

func TestMadeKeysKeepEqualRowsApartAndLast(t *testing.T) {
	s := newSystem(t)
	s.ingest(ingest.Options{At: new(time.Unix(1, 0))}, s.file("paid.csv", "vendor,amount\na,5\na,5\nb,5\n"))
	s.ingest(ingest.Options{At: new(time.Unix(2, 0))}, s.file("paid.csv", "vendor,amount\nb,5\nc,6\n"))
	keys := strings.Fields(s.column("row_key"))
	if keys[0] == keys[1] || keys[2] != keys[3] || keys[4] == keys[1] || `"`+s.events()[0].Key.String()+`"` != keys[0] {
		t.Errorf("keys: %v", keys)
	}
}

func TestNewestFirstKeepsTheOrderOfTies(t *testing.T) {
	s := newSystem(t)
	report := s.ingest(guess, s.file("a.csv", "id,updated,step\n1,2016-01-03,d\n1,2016-01-02,c\n1,2016-01-02,b\n1,2016-01-01,a\n2,2016-02-01,f\n2,2016-02-01,e\n"))
	equal(t, "newest first", report.NewestFirst, true)
	equal(t, "steps", s.column("step"), `"a" "b" "c" "d" "e" "f"`)

	s = newSystem(t)
	s.ingest(ingest.Options{NewestFirst: new(true)}, s.file("a.csv", "id,updated,step\n1,2016-01-02,b\n1,2016-01-02,a\n"))
	equal(t, "steps by the flag", s.column("step"), `"a" "b"`)
}

func TestOnlyWhatIsNewIsAdded(t *testing.T) {
	const week = ",id,updated,code\n1,A,2016-01-01,1\n2,A,2016-01-02,2\n3,A,2016-01-02,2\n"
	for name, c := range map[string]struct {
		text  string
		added int64
	}{
		"the same":             {week, 0},
		"row numbers restart":  {",id,updated,code\n1,A,2016-01-02,2\n2,A,2016-01-02,2\n3,A,2016-01-03,3\n", 1},
		"another type":         {",id,updated,code\n1,A,2016-01-01,1\n2,B,2016-01-03,x\n", 1},
		"another column order": {",code,updated,id\n1,1,2016-01-01,A\n", 0},
		"a third equal row":    {week + "4,A,2016-01-02,2\n", 1},
	} {
		s := newSystem(t)
		equal(t, "the first file's rows", s.ingest(guess, s.file("week1.csv", week)).Added, 3)
		equal(t, name, s.ingest(guess, s.file("week2.csv", c.text)).Added, c.added)

		s = newSystem(t)
		s.ingest(guess, s.file("week1.csv", week), s.file("week2.csv", c.text))
		equal(t, name+", in one command", int64(len(s.events())), 3+c.added)
	}
}

func TestAnExportIsKnownByItsTimeAndContent(t *testing.T) {
	s := newSystem(t)
	monday, tuesday := ingest.Options{At: new(time.Unix(1e9, 0))}, ingest.Options{At: new(time.Unix(2e9, 0))}
	path := s.file("users.csv", "id,name\n1,a\n")
	equal(t, "first", s.ingest(monday, path).Added, 1)
	equal(t, "again", s.ingest(monday, path).Added, 0)
	equal(t, "renamed", s.ingest(monday, s.file("download.csv", "id,name\n1,a\n")).Added, 0)
	equal(t, "later", s.ingest(tuesday, path).Added, 1)
	equal(t, "another entity with the same columns", s.ingest(monday, s.file("teams.csv", "id,name\n1,b\n")).Entity, "teams")
	equal(t, "a guessed time", s.ingest(guess, s.file("jobs.csv", "id,updated_at,due_at\n1,2016-01-02,2030-01-01\n")).At.Format(time.DateOnly), "2016-01-02")
}

// Ids are stored: if these change, every existing log takes its own files for new ones.
func TestIDsNeverChange(t *testing.T) {
	s := newSystem(t)
	s.ingest(ingest.Options{Time: "at"}, s.file("a.csv", "id,at,x\n1,2016-01-01,\n1,2016-01-01,\n"))
	s.ingest(ingest.Options{At: new(time.Unix(2e9, 0))}, s.file("b.jsonl", `{"id":1,"o":{"b":[1.0,"x",null],"a":true}}`))
	s.ingest(guess, s.file("c.har", archive(entry("GET", "/a?b=c", 200, `"text":"{}"`))))
	var ids []string
	for _, event := range s.events() {
		ids = append(ids, event.ID.String())
	}
	equal(t, "ids", strings.Join(ids, "\n"), `c1dc8db6c651d2d168986b70eb5ef943
a44cdbe945d99675bd2f88c4bba0d448
dd3be92d57e082c3698392dddf141340
a81b0aa9abd9a524448685ad81fb6778`)
}

func TestReadGivesTheIDsOfIngestAndAppendsNothing(t *testing.T) {
	s := newSystem(t)
	s.ingest(ingest.Options{Entity: "case", Key: []string{"b"}, Time: "t2"}, s.file("a.csv", "a,b,t1,t2,code\n1,2,2016-01-01,13/1/2016,007\n"))
	later := s.file("held out.csv", "a,b,t1,t2,code\n1,2,2016-01-01,2/3/2016,8\n1,3,2016-01-01,4/3/2016,9\n")
	var read []*schemas.Event
	for event, err := range ingest.Read(t.Context(), s.log, s.key, []string{later}, guess) {
		must(t, err)
		read = append(read, event)
	}
	equal(t, "events in the log", len(s.events()), 1)
	s.ingest(guess, later)
	for i, want := range s.events()[1:] {
		equal(t, "event", fmt.Sprint(read[i].ID, read[i].Order(), read[i].Key, read[i].Fields), fmt.Sprint(want.ID, want.Order(), want.Key, want.Fields))
	}
	equal(t, "entity and code", read[0].Source.Entity+s.column("code"), `case"007" "8" "9"`)
}

func packed(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestBadInput(t *testing.T) {
	history, good := ingest.Options{Key: []string{"id"}, Time: "at"}, "id,at\n1,2016-01-01\n"
	for _, c := range []struct {
		text    string
		options ingest.Options
		want    string
	}{
		{good, ingest.Options{Key: []string{"nr"}}, `a:1: there is no column "nr" (--key); the columns are ["id" "at"]`},
		{good + "2\n", history, "a:3: the row has 1 fields, and the header on line 1 has 2"},
		{good + "2,soon\n", history, `a:3: "soon" in the time column "at" is not a time`},
		{good + ",2016-01-01\n", history, `a:3: the key column "id" is empty`},
		{good + "\"2\"x,2016-01-01\n", history, "a:3: text follows a field's closing quote"},
		{good + "\"2,2016-01-01\n3,2016-01-01\n", history, "a:3: a quote opens in this row and is never closed"},
		{good + good, history, "a:3: the header is repeated"},
		{good + "é,2016-01-01\ncaf\xe9,2016-01-01\n", history, "a:4: the row is not UTF-8"},
		{good + "1,2016-01-02\n", asExport, `a:3: the key "1" is also that of another record, on line 2`},
		{"id,updated\n1,42429.5\n1,42430.5\n", guess, `looks like a history, but column "updated"`},
		{"id,x\n1,a\n", ingest.Options{As: schemas.SourceHistory}, "name it with --time"},
		{"1,2016-01-01\n2,2016-01-02\n", guess, "looks like data, not a header"},
		{`{"id":1}` + "\n" + `{"id":`, guess, "a:2: the record is not valid JSON"},
		{`{"id":1}` + "\n[2]\n", guess, "a:2: the record is a JSON list"},
		{`{"id":1,"x":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}", guess, "nest deeper"},
		{"PK\x03\x04", guess, "Excel"},
		{`<?xml version="1.0"?><table/>`, guess, "XML"},
		{packed(good)[:25], guess, "gzip file is truncated"},
		{good, ingest.Options{As: schemas.SourceTraffic}, "can't be read --as traffic"},
		{good, ingest.Options{As: "log"}, `--as "log" is unknown`},
		{good, ingest.Options{Entity: "../x"}, "can't name a table"},
		{good, ingest.Options{Zone: "Mars"}, "not a time zone"},
	} {
		s := newSystem(t)
		s.refuses(c.want, c.options, s.file("a", c.text))
	}
}

func TestOneBadFileStopsAll(t *testing.T) {
	s := newSystem(t)
	good := s.file("a.csv", long("id", func(i int) string { return fmt.Sprint(i) }, "5000"))
	s.refuses("b.csv:3", guess, good, s.file("b.csv", "id,x\n1,2\n3\n"))
	s.refuses("no such file", guess, good, filepath.Join(s.dir, "missing.csv"))
	s.refuses("no data files in it", guess, t.TempDir())
	s.ingest(guess, good)
	s.refuses(`has the key ["id"]`, ingest.Options{Key: []string{"pad"}}, good)
}

func TestRejects(t *testing.T) {
	s := newSystem(t)
	options := ingest.Options{Time: "at", Rejects: filepath.Join(s.dir, "rejects.jsonl")}
	path := s.file("a.csv", "id,at,n\n1,2016-01-01,5\n1,2016-01-02\n2,2016-01-03,6\nTotal,,eleven\n")
	report := s.ingest(options, path)
	equal(t, "added and rejected", fmt.Sprint(report.Added, report.Rejected), "2 2")
	equal(t, "a rejected row doesn't change types", s.column("id")+" "+s.column("n"), "1 2 5 6")
	data, err := os.ReadFile(options.Rejects)
	must(t, err)
	equal(t, "rejects", strings.ReplaceAll(string(data), path, "a.csv"),
		`{"file":"a.csv","line":3,"cause":"the row has 2 fields, and the header on line 1 has 3","text":"1,2016-01-02"}
{"file":"a.csv","line":5,"cause":"the time column \"at\" is empty","text":"Total,,eleven"}
`)
	s.refuses("no other row is good either", options, s.file("b.csv", "id,at,n\n1,soon,5\n"))
	options.Rejects = path
	s.refuses("--rejects would replace", options, path)
}

func TestEmptyFilesAndGzipByContent(t *testing.T) {
	s := newSystem(t)
	report := s.ingest(ingest.Options{As: schemas.SourceExport}, s.file("a.jsonl", ""), s.file("b.csv", "id,x\n"), s.file("c.gz", packed("")), s.file("d.csv", packed(`{"id":1}`)))
	equal(t, "the last file", fmt.Sprint(report.Format, report.Added, len(s.events())), "json1 1")
}

func TestPublicHistories(t *testing.T) {
	for path, want := range map[string]string{
		"servicenow/incident_event_log.csv.gz":       "history number sys_updated_at sys_updated_by: 141712 rows, 24918 records, newest first false",
		"helpdesk/finale.csv.gz":                     "history Case ID Complete Timestamp Resource: 21348 rows, 4580 records, newest first false",
		"formats/field-history/jira.anon.csv.gz":     "history ticket date_updated: 19406 rows, 1149 records, newest first true",
		"invoices/bpic2019_300/ground_truth_log.csv": "history case_id timestamp user: 6964 rows, 300 records, newest first false",
		"invoices/corporate.payment.csv.gz":          "export row_key: 189470 rows, 189470 records, newest first false",
	} {
		s, file := newSystem(t), testenv.Shared(t, "data", path)
		report, first := s.ingest(guess, file), map[string]*schemas.Event{}
		for _, event := range s.events() {
			if first[event.Key.Key()] == nil {
				first[event.Key.Key()] = event
			}
		}
		equal(t, path, fmt.Sprintf("%s: %d rows, %d records, newest first %v", roles(report), report.Added, len(first), report.NewestFirst), want)
		equal(t, path+" again", s.ingest(guess, file).Added, 0)
		for key, event := range first { // in the Jira file, this marks each ticket's creation
			if received := event.Fields.Get("received"); !received.IsAbsent() && received.String() != "Yes" {
				t.Fatalf("%s doesn't start with its creation", key)
			}
		}
	}
}

func TestXESAndCSVOfTheHelpDeskAgree(t *testing.T) {
	t.Parallel()
	csv, xes := newSystem(t), newSystem(t)
	csv.ingest(guess, testenv.Shared(t, "data/helpdesk/finale.csv.gz"))
	xes.ingest(guess, testenv.Shared(t, "data/helpdesk/helpdesk.xes.gz"))
	byCase := func(s *system) map[string]string {
		cases := map[string]string{}
		for _, event := range s.events() {
			for name, item := range event.Fields.Members {
				if !strings.HasPrefix(name, "Variant") { // which the XES file lacks
					cases[event.Key.Key()] += fmt.Sprintln(name, item.Kind(), item)
				}
			}
		}
		return cases
	}
	want, got := byCase(csv), byCase(xes)
	equal(t, "cases", fmt.Sprint(len(got), maps.Equal(got, want)), "4580 true")
}

func TestEverySampleIsReadOrExplained(t *testing.T) {
	t.Parallel()
	dir, got := testenv.Shared(t, "data/formats"), ""
	paths, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	for _, path := range paths {
		reports, err := newSystem(t).try(ingest.Options{DryRun: true}, path)
		must(t, err)
		added, skipped := int64(0), map[string]int64{}
		for _, report := range reports {
			added += report.Added
			maps.Copy(skipped, report.Skipped)
		}
		got += fmt.Sprintln(filepath.Base(path), added, skipped)
	}
	equal(t, "samples", got, `debezium-data-schema-exclude.txt 16 map[]
debezium-data-schema-include.json 2 map[]
jira.anon.csv.gz 19406 map[]
zendesk_ticket_field_history.csv 32 map[]
charles.har 1 map[]
chrome-postdata.har 1 map[]
chrome-with-bom.har 1 map[]
firefox.har 1 map[answered from a cache:2 static asset:11]
insomnia.har 1 map[]
mitmproxy-error_log.har 1 map[no answer:1]
mitmproxy-incomplete_log.har 0 map[no answer:4]
safari.har 2 map[another host:1 static asset:16]
ocel20_example.jsonocel 20 map[]
roadtraffic100traces.xes 390 map[]
`)
}

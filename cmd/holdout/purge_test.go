package main

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"holdout/ingest"
	"holdout/internal/alert"
	"holdout/internal/broker"
	"holdout/internal/site"
	"holdout/internal/testenv/testkafka"
	"holdout/schemas/value"
)

const purgedContacts = "id,at,name,mail,state\n" +
	"1,2024-01-01T00:00:00Z,Ann Abbot,ann@example.com,Resolved\n" +
	"2,2024-01-02T00:00:00Z,Zoë Quill,zq@example.com,New\n" +
	"3,2024-01-03T00:00:00Z,Bo Brandt,bo@example.com,Resolved\n" +
	"2,2024-01-04T00:00:00Z,Zoë Marsh,zq@example.com,Resolved\n"

var purgedValues = []string{"Zoë Quill", "Zoë Marsh", "zq@example.com"}

type namedLog string

func (n namedLog) Prefix(bool) (string, error) { return string(n), nil }
func (namedLog) Found(_, _ string) error       { return nil }

// holders names the stores that hold any of the texts, searching each decoded and every file as it is.
func holders(t *testing.T, l logged, texts ...string) (stores []string) {
	t.Helper()
	search := func(store, content string) {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(content, text) }) {
			stores = append(stores, store)
		}
	}
	_, log, err := site.Env{Dir: l.dir}.Open()
	if err != nil {
		t.Fatal(err)
	}
	if binding, err := os.ReadFile(filepath.Join(l.dir, "kafka.json")); err == nil {
		v, _ := value.ParseJSON(binding)
		log = ingest.OpenKafka(testkafka.Client(t, v.Get("brokers").String(), broker.Config{}), namedLog(v.Get("prefix").String()), t.Logf)
	}
	for event, err := range log.Events(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		if search("events", event.Fields.String()); event.Call != nil {
			search("events", fmt.Sprint(event.Call.Request, event.Call.Response))
		}
	}
	var parquet []string
	err = filepath.WalkDir(l.dir, func(path string, entry fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); filepath.Ext(path) == ".parquet" {
			parquet = append(parquet, path)
		} else if top, _, _ := strings.Cut(strings.TrimPrefix(path, l.dir+"/"), "/"); err == nil && !entry.IsDir() {
			search(top, string(data))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if parquet != nil { // also the files that no view reads any more
		search("warehouse", parquetText(t, parquet))
	}
	return slices.Compact(slices.Sorted(slices.Values(stores)))
}

func topicHolds(t *testing.T, brokers, topic, text string) bool {
	t.Helper()
	client := testkafka.Client(t, brokers, broker.Config{})
	bounds, err := client.Bounds(t.Context(), topic)
	if err != nil {
		t.Fatal(err)
	}
	for _, held := range bounds {
		for batch, err := range client.Read(t.Context(), topic, held) {
			messages, _ := batch.Messages()
			if err != nil {
				t.Fatal(err)
			}
			if slices.ContainsFunc(messages, func(m broker.Message) bool { return strings.Contains(string(m.Value), text) }) {
				return true
			}
		}
	}
	return false
}

func TestPurgeLeavesNoValueInAnyStore(t *testing.T) {
	needsTool(t, "curl", "curl", "--version")
	onBothLogs(t, func(t *testing.T, l logged) {
		l.run(t, ingestTickets(fileWith(t, "tickets.csv", purgedContacts))...)
		l.run(t, "backfill", "--hold-out", "0")
		l.run(t, "run", fileWith(t, "duty.yaml", smallDuty), "--", "sh", "-c",
			`curl -sf -X PATCH -d '{"state": "Closed", "mail": "lost"}' "$BASE_URL/ticket/2"; echo; echo "I wrote to zq@example.com."`)
		box := alert.Box{Dir: filepath.Join(l.dir, "alerts", "nightly")}
		if _, err := box.Raise(t.Context(), alert.Alert{Incident: "i", Title: "Worse", Lines: []string{"mail was zq@example.com", "ticket 1 broke"}}); err != nil {
			t.Fatal(err)
		}
		for name, text := range map[string]string{
			"dead-letters.jsonl": `{"format":1,"cause":"Zoë Quill is no time"}` + "\n" + `{"format":1,"line":2,"cause":"Ann Abbot is no time"}` + "\n",
			"notes.txt":          "Ask Zoë Marsh.",
		} {
			if err := os.WriteFile(filepath.Join(l.dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		wantExit(t, l.command("purge", "ticket", "2", "22"), exitInput, `no record "22"`)
		wantExit(t, l.command("purge", "tickets", "2"), exitInput, `did you mean "ticket"`)
		wantParts(t, l.run(t, "purge", "ticket", "2", "--dry-run"), "Would purge 1", "2 rows and 0 calls")
		wantParts(t, fmt.Sprint(holders(t, l, purgedValues...)), "alerts", "backfill", "dead-letters", "events", "tables", "warehouse")

		out := l.run(t, "purge", "ticket", "--keys", fileWith(t, "keys.txt", "\ufeff2\r\n\r\n"))
		wantParts(t, out, "2 rows and 0 calls", "built again", filepath.Join(l.dir, "notes.txt"))
		wantText(t, "what holds the values", fmt.Sprint(holders(t, l, purgedValues...)), "[notes.txt]")
		wantParts(t, fmt.Sprint(holders(t, l, "Ann Abbot", "ticket 1 broke")), "alerts", "dead-letters", "events", "tables")
		wantText(t, "the run", l.csv(t, "select required, missed, worse, (select string_agg(id order by id) from ticket) from runs"), `2,1,1,"1,3"`)
		wantParts(t, l.run(t, "purge", "ticket", "2"), "0 rows")

		later := fileWith(t, "later.csv", purgedContacts+"2,2024-01-05T00:00:00Z,Zoë Marsh,zq@example.com,Closed\n4,2024-01-06T00:00:00Z,Cy Cole,cy@example.com,New\n")
		wantExit(t, l.command("ingest", later), 0, "purged record")
		l.run(t, "infer")
		wantText(t, "what holds them after an overlapping file", fmt.Sprint(holders(t, l, purgedValues...)), "[notes.txt]")
		if status := l.status(t); status.Events != 3 || status.Purged["ticket"] != 1 {
			t.Errorf("the status is %+v", status)
		} else if status.Kafka != nil {
			wantParts(t, out, status.Kafka.Prefix+".events keeps the messages")
			checkMove(t, l, status.Kafka.Brokers, status.Kafka.Prefix, later)
		}
	})
}

func checkMove(t *testing.T, l logged, brokers, old, overlapping string) {
	model, prefix := modelOf(t, l), testkafka.Name()
	wantExit(t, l.command("purge", "--move-to", old), exitInput, "already")
	wantParts(t, l.run(t, "purge", "--move-to", prefix), "Copied 3 events", "Delete the topics "+old+".events")
	wantExit(t, l.command("ingest", overlapping), 0, "purged record")
	l.run(t, "infer")
	wantText(t, "the model", modelOf(t, l), model)
	if !topicHolds(t, brokers, old+".events", "Quill") || topicHolds(t, brokers, prefix+".events", "Zoë") || !topicHolds(t, brokers, prefix+".events", "Abbot") {
		t.Error("only the old topic should hold the record")
	}
}

func TestPurgeReachesProbeResults(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{"/a": "Ask Ann Abbot", "/b": "Ask Zoë Quill", "/c": "Ticket C-2 is open"}[r.URL.Path])
	}))
	t.Cleanup(site.Close)
	onBothLogs(t, func(t *testing.T, l logged) {
		l.run(t, "ingest", fileWith(t, "ticket.csv", "id,name\nC-1,Ann Abbot\nC-2,Zoë Quill\n"), "--at", "2024-01-01")
		probe := func(path string) { l.run(t, "probe", site.URL+path, "--repeats", "1") }
		probe("/a")
		probe("/b")
		probe("/c")
		round := filepath.Join(l.dir, "hub", "ended", "round.json")
		if err := errors.Join(os.MkdirAll(filepath.Dir(round), 0o700), os.WriteFile(round, []byte(`{"round":{"entries":[{"prompts":["Is C-2 open?"]}]}}`), 0o600)); err != nil {
			t.Fatal(err)
		}
		wantParts(t, l.run(t, "purge", "ticket", "C-2"), "the answers of 2 results", round)
		wantText(t, "what holds the record", fmt.Sprint(holders(t, l, "Quill", "C-2")), "[]")
		if kafka := l.status(t).Kafka; kafka != nil {
			prefix := testkafka.Name()
			wantParts(t, l.run(t, "purge", "--move-to", prefix), kafka.Prefix+".probes")
			if topicHolds(t, kafka.Brokers, prefix+".probes", "Quill") || !topicHolds(t, kafka.Brokers, prefix+".probes", "Abbot") {
				t.Error("the new topic should hold only the other answers")
			}
		}

		// The stream goes on where it was, and gives no answer back to a new warehouse.
		const results = "select count(*), count_if(outcome = 'right'), count_if(answers[1] = 'Ask Ann Abbot'), count_if(answers::text like '%Quill%' or answers::text like '%C-2%') from probe_results"
		probe("/a")
		wantText(t, "results", l.csv(t, results), "4,4,2,0")
		if err := os.RemoveAll(filepath.Join(l.dir, "warehouse")); err != nil {
			t.Fatal(err)
		}
		l.run(t, "probe", "explain")
		wantText(t, "results loaded again", l.csv(t, results), "4,4,2,0")
	})
}

func peopleHAR() string {
	var entries []string
	call := func(path, answer string) {
		entries = append(entries, fmt.Sprintf(`{"startedDateTime":%q,"time":5,"request":{"method":"GET","url":"https://desk.test%s","headers":[]},
			"response":{"status":200,"headers":[{"name":"Content-Type","value":"application/json"}],"content":{"mimeType":"application/json","text":%q}}}`,
			time.Date(2024, 1, 1, 9, len(entries), 0, 0, time.UTC).Format(time.RFC3339), path, answer))
	}
	for i, name := range []string{"Ann Abbot", "Zoë Quill", "Bo Brandt", "Cy Cole", "Di Dorn", "Ed Eck"} {
		call(fmt.Sprint("/users/", i+1), fmt.Sprintf(`{"id":%d,"name":%q,"mail":"u%[1]d@example.com"}`, i+1, name))
		call(fmt.Sprint("/tickets/", 6-i), fmt.Sprintf(`{"id":%d,"title":"Title %[1]d","author":{"id":%d,"name":%q}}`, 6-i, i+1, name))
	}
	call("/search?q=u2%40example.com", `{"results":[]}`)
	return `{"log":{"version":"1.2","entries":[` + strings.Join(entries, ",") + `]}}`
}

func TestPurgeTakesTheCallsThatShowARecord(t *testing.T) {
	t.Parallel()
	l, har := logged{binary: binary{t.TempDir()}}, fileWith(t, "desk.har", peopleHAR())
	l.run(t, "ingest", har)
	wantExit(t, l.command("purge", "users", "2"), exitInput, "holdout infer")
	l.run(t, "infer")
	l.run(t, "replay")
	wantParts(t, fmt.Sprint(holders(t, l, "Quill")), "events", "tables")
	wantParts(t, l.run(t, "purge", "users", "2"), "0 rows and 3 calls")
	wantExit(t, l.command("ingest", har), 0, "purged record")
	wantText(t, "what holds the values", fmt.Sprint(holders(t, l, "Quill", "u2@example.com")), "[]")
	wantText(t, "the ticket with the same number", l.csv(t, "select title from tickets where id = 2"), "Title 2")
}

func parquetText(t *testing.T, paths []string) (text string) {
	t.Helper()
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	if err == nil {
		defer db.Close()
		query := "SELECT string_agg(r::VARCHAR) FROM read_parquet(string_split(?, chr(10)), union_by_name = true) r"
		err = db.QueryRowContext(t.Context(), query, strings.Join(paths, "\n")).Scan(&text)
	}
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestPurgeFindsAPseudonymByTheRealKey(t *testing.T) {
	t.Parallel()
	l := logged{binary: binary{t.TempDir()}}
	l.run(t, "ingest", fileWith(t, "people.csv", purgedContacts), "--as", "history", "--key", "id,mail", "--time", "at", "--pseudonym", "mail")
	wantParts(t, l.run(t, "purge", "people", "2,zq@example.com"), "2 rows")
	wantText(t, "what holds the values", fmt.Sprint(holders(t, l, purgedValues...)), "[]")
}

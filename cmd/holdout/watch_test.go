package main

import (
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"holdout/internal/alert"
	"holdout/internal/testenv"
	"holdout/internal/testenv/testkafka"
	"holdout/schemas"
)

// driftHook takes alerts, and drops repeats as a receiver would.
func driftHook(t *testing.T) (url string, heard func() []alert.Alert) {
	var mu sync.Mutex
	var alerts []alert.Alert
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var a alert.Alert
		if json.NewDecoder(r.Body).Decode(&a) == nil && !slices.ContainsFunc(alerts, func(b alert.Alert) bool { return a.ID == b.ID }) {
			alerts = append(alerts, a)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, func() []alert.Alert {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(alerts)
	}
}

// incidentDays gives the ServiceNow log's header, and its rows by day.
func incidentDays(t *testing.T) (header []string, days map[string][][]string) {
	file, err := os.Open(testenv.Shared(t, "data", "servicenow", "incident_event_log.csv.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unpacked, _ := gzip.NewReader(file)
	rows, err := csv.NewReader(unpacked).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	days, updated := map[string][][]string{}, slices.Index(rows[0], "sys_updated_at")
	for _, row := range rows[1:] {
		at, _ := time.Parse("2/1/2006 15:04", row[updated])
		days[at.Format(time.DateOnly)] = append(days[at.Format(time.DateOnly)], row)
	}
	return rows[0], days
}

// incidentStream is a user's topic of ServiceNow rows, and a workspace that has learned from the days before.
type incidentStream struct {
	binary
	kafka    []string
	topic    string
	header   []string
	days     map[string][][]string
	producer *kgo.Client
}

func march(day int) string { return fmt.Sprintf("2016-03-%02d", day) }

func newIncidentStream(t *testing.T) *incidentStream {
	s := &incidentStream{binary: binary{t.TempDir()}, topic: testkafka.Name()}
	s.header, s.days = incidentDays(t)
	brokers := testkafka.Brokers(t)
	testkafka.MakeTopic(t, brokers, s.topic, 3, nil)
	s.kafka, s.producer = []string{"--kafka", brokers, "--kafka-prefix", testkafka.Name()}, testkafka.Franz(t, brokers)
	var history strings.Builder
	rows := slices.Concat([][]string{s.header}, s.days["2016-02-29"])
	for day := 1; day <= 2; day++ {
		rows = append(rows, s.days[march(day)]...)
	}
	_ = csv.NewWriter(&history).WriteAll(rows)
	s.run(t, s.args("ingest", fileWith(t, "incident.csv", history.String()), "--key", "number", "--time", "sys_updated_at", "--actor", "sys_updated_by")...)
	s.run(t, s.args("infer")...)
	s.run(t, s.args("replay")...)
	return s
}

func (s *incidentStream) args(args ...string) []string { return slices.Concat(s.kafka, args) }

// send writes a day's rows as JSON, with the priorities that another table gives.
func (s *incidentStream) send(t *testing.T, day int, priorities map[string]string) {
	var records []*kgo.Record
	for _, row := range s.days[march(day)] {
		object := map[string]any{}
		for i, name := range s.header {
			object[name] = incidentCell(row[i])
		}
		if other, changed := priorities[object["priority"].(string)]; changed {
			object["priority"] = other
		}
		data, _ := json.Marshal(object)
		records = append(records, &kgo.Record{Topic: s.topic, Key: []byte(row[0]), Value: data})
	}
	// A day's rows are in the file's order, by incident, so they are up to a day out of order.
	if err := s.producer.ProduceSync(t.Context(), records...).FirstErr(); err != nil {
		t.Fatal(err)
	}
}

func incidentCell(text string) any {
	if at, err := time.Parse("2/1/2006 15:04", text); err == nil {
		return at
	}
	if text == "?" {
		return nil
	}
	if json.Valid([]byte(text)) && text != "-100" {
		return json.RawMessage(text)
	}
	return text
}

// TestWatchNamesAChangedRule streams real rows through a raw topic, follow, the log on Kafka and watch.
func TestWatchNamesAChangedRule(t *testing.T) {
	t.Parallel()
	s := newIncidentStream(t)
	hook, heard := driftHook(t)
	follow := func() *daemon {
		return startDaemon(t, s.command(s.args("follow", "--topic", s.topic, "--entity", "incident")...))
	}
	watch := func() *daemon {
		return startDaemon(t, s.command(s.args("watch", "--window", "1d", "--lateness", "1d", "--listen", "127.0.0.1:0", "--webhook", hook)...))
	}
	follower, watcher := follow(), watch()
	watcher.awaitOutput(t, "Metrics on")
	second, _ := s.command(s.args("watch", "--once")...).CombinedOutput()
	wantParts(t, string(second), "another `holdout watch` is running")
	if err := s.producer.ProduceSync(t.Context(), &kgo.Record{Topic: s.topic, Value: []byte(`{"password":"hunter2hunter2`)}).FirstErr(); err != nil {
		t.Fatal(err)
	}
	for day := 3; day <= 6; day++ {
		if s.send(t, day, nil); day == 5 {
			watcher.awaitOutput(t, march(3)+"T")
			follower.kill()
			watcher.kill()
			follower, watcher = follow(), watch()
		}
	}
	watcher.awaitOutput(t, march(4)+"T")
	if len(heard()) > 0 || strings.Contains(watcher.String(), "Fidelity") {
		t.Fatalf("the unchanged stream raised %+v\n%s", heard(), watcher)
	}

	s.days[march(9)] = s.days[march(9)][:20] // enough to close the window of the change
	for day := 7; day <= 9; day++ {
		s.send(t, day, map[string]string{"4 - Low": "3 - Moderate", "3 - Moderate": "2 - High"})
	}
	watcher.await(t, "the alerts", func() bool { return len(heard()) >= 2 })
	for _, a := range heard() {
		if a.State != alert.Firing || a.Labels["field"] != "priority" || a.Labels["window"] != march(7)+"T00:00:00Z" || !strings.Contains(a.Title, "priority in "+a.Labels["operation"]) {
			t.Errorf("got %+v", a)
		}
	}
	address := watcher.awaitOutput(t, `Metrics on (\S+)/metrics`)[1]
	wantParts(t, pageAt(address+"/healthz"), "200 OK", `"watching"`)
	for _, metric := range []string{"dead_letters 1\n", `drifting{field="priority",operation="update incident"} 1`, "lag_events "} {
		watcher.await(t, metric, func() bool { return strings.Contains(pageAt(address+"/metrics"), "\nholdout_watch_"+metric) })
	}
	follower.stop(t)
	watcher.stop(t)
	s.checkAgainstReplay(t, heard)
}

// checkAgainstReplay shows that, through the kills, each event was counted once, and as a replay counts it.
func (s *incidentStream) checkAgainstReplay(t *testing.T, heard func() []alert.Alert) {
	s.run(t, s.args("follow", "--topic", s.topic, "--entity", "incident", "--once")...)
	out, err := s.command(s.args("watch", "--window", "1d", "--once")...).Output()
	if wantParts(t, string(out), "Alerts raised: 0.", "Still below its proof: priority in update incident"); err == nil || len(heard()) != 2 {
		t.Errorf("watch --once gave %v, after the alerts %+v", err, heard())
	}
	var report schemas.Fidelity
	if err := json.Unmarshal([]byte(s.run(t, s.args("replay", "--json")...)), &report); err != nil {
		t.Fatal(err)
	}
	h, sent := report.Histories[0], 0
	for day := 3; day <= 9; day++ {
		sent += len(s.days[march(day)])
	}
	priority := h.Predicted[slices.IndexFunc(h.Predicted, func(f schemas.FieldFidelity) bool { return f.Field == "priority" })]
	wantText(t, "the windows' sums", s.csv(t, `SELECT sum(total), sum(covered), sum(matched), sum(unchecked),
		(SELECT sum(matched) FROM window_operations WHERE kind = 'creation'),
		(SELECT sum(wrong) FROM window_fields WHERE field = 'priority' AND operation = 'update incident'),
		(SELECT sum(total) FROM window_operations WHERE window_start >= '2016-03-03') FROM windows`, s.kafka...),
		fmt.Sprintf("%d,%d,%d,0,%d,%d,%d", h.Total, h.Covered, h.Matched, h.Creations.Matched, priority.Of-priority.Right, sent))
}

// watchAgrees demands a replay's counts from watch, on a recording's held-out calls.
func (b binary) watchAgrees(t *testing.T, recording string, want schemas.Tally) {
	t.Helper()
	b.run(t, "ingest", filepath.Join(recording, "heldout.har.gz"))
	b.run(t, "watch", "--once", "--window", "10s")
	wantText(t, "the windows' sums", b.csv(t, "SELECT sum(total), sum(covered), sum(matched) FROM windows"), fmt.Sprint(want.Total, ",", want.Covered, ",", want.Matched))
}

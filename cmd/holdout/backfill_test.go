package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"holdout/internal/commands"
	"holdout/internal/practice/helpdesk"
	"holdout/internal/testenv"
	"holdout/internal/testenv/testkafka"
)

// backfiller is a running `holdout backfill`.
type backfiller struct {
	command        *exec.Cmd
	stdout, stderr bytes.Buffer
	ended          chan struct{}
	err            error
}

func startBackfill(t *testing.T, b binary, flags ...string) *backfiller {
	t.Helper()
	w := &backfiller{command: b.command(append([]string{"backfill", "--json"}, flags...)...), ended: make(chan struct{})}
	w.command.Stdout, w.command.Stderr = &w.stdout, &w.stderr
	if err := w.command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(w.ended)
		w.err = w.command.Wait()
	}()
	t.Cleanup(func() { w.kill() })
	return w
}

// kill reports whether the worker was still running.
func (w *backfiller) kill() bool {
	_ = w.command.Process.Kill()
	<-w.ended
	return !w.command.ProcessState.Exited()
}

// await returns once the condition holds, or the worker has ended.
func (w *backfiller) await(condition func() bool) {
	for !condition() {
		select {
		case <-w.ended:
			return
		case <-time.After(time.Millisecond):
		}
	}
}

func (w *backfiller) result(t *testing.T) (result commands.Backfill) {
	t.Helper()
	if <-w.ended; w.err != nil || json.Unmarshal(w.stdout.Bytes(), &result) != nil {
		t.Fatalf("backfill: %v\n%s%s", w.err, &w.stdout, &w.stderr)
	}
	return result
}

// wantBackfill compares everything but the worker's own share. The model's hash covers the tables' bytes.
func wantBackfill(t *testing.T, got, want commands.Backfill) {
	t.Helper()
	got.Work = want.Work
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("the result differs from the local log's:\n%s", diff)
	}
}

const storedDays = "select count(distinct backfill_id), md5(string_agg((day, operation, learned, total, covered, matched, tested, wrong_fields)::varchar order by day, operation, learned)) from "

func TestRealHelpDeskBackfilledFromKafkaByOneWorkerAndByThree(t *testing.T) {
	t.Parallel()
	ingest := []string{"ingest", testenv.Shared(t, "data", "servicenow", "incident_event_log.csv.gz"), "--entity", "incident", "--key", "number", "--time", "sys_updated_at", "--actor", "sys_updated_by"}
	kafka := []string{"--kafka", testkafka.Brokers(t), "--kafka-prefix", testkafka.Name()}
	examples := filepath.Join("..", "..", "examples", "helpdesk")
	outcome := func(b binary, log ...string) string {
		b.run(t, slices.Concat(log, []string{"run", filepath.Join(examples, "close-resolved.yaml"), "--", filepath.Join(examples, "agent.py"), "--stray", "11"})...)
		return b.csv(t, "select round(score, 1), fixed, worse, key_hash, (select md5(string_agg(key || outcome order by key)) from items) from runs", log...) +
			b.csv(t, storedDays+"backfill_days", log...)
	}
	local := binary{t.TempDir()}
	local.run(t, ingest...)
	want := startBackfill(t, local).result(t)
	if want.HeldOut.Total != 29992 || want.HeldOut.Matched != 29979 {
		t.Errorf("the held-out days have %+v", want.HeldOut)
	}
	scores := outcome(local)
	binary{t.TempDir()}.run(t, slices.Concat(ingest, kafka)...)
	for _, n := range []int{1, 3} {
		b, workers := binary{t.TempDir()}, make([]*backfiller, n)
		for i := range workers {
			workers[i] = startBackfill(t, b, append(kafka, "--checkpoint", "5000")...)
		}
		var read, checked int64
		for _, worker := range workers {
			got := worker.result(t)
			wantBackfill(t, got, want)
			read, checked = read+got.Work.Read, checked+got.Work.Checked
			t.Logf("one of %d workers: %+v", n, got.Work)
		}
		if read != want.Events || checked != want.Events {
			t.Errorf("%d workers read %d and replayed %d of %d events", n, read, checked, want.Events)
		}
		wantText(t, fmt.Sprint("the scores with ", n), outcome(b, kafka...), scores)
	}
}

// Two workers run at all times, so every kill and every start rebalances the group. Whenever they get to the end,
// the result is checked and all progress is thrown away.
func TestBackfillSurvivesKillsRebalancesAndABrokerRestart(t *testing.T) {
	t.Parallel()
	history := filepath.Join(t.TempDir(), "ticket.csv")
	if err := os.WriteFile(history, helpdesk.History(1), 0o600); err != nil {
		t.Fatal(err)
	}
	ingest := []string{"ingest", history, "--key", helpdesk.Key, "--time", helpdesk.Time, "--actor", helpdesk.Actor}
	local := binary{t.TempDir()}
	local.run(t, ingest...)
	want, days := startBackfill(t, local).result(t), local.csv(t, storedDays+"backfill_days")

	server := testkafka.Own(t)
	kafka := []string{"--kafka", server.Address, "--kafka-prefix", testkafka.Name(), "--kafka-session", "1s", "--kafka-timeout", "5m", "--kafka-compression", "none"}
	binary{t.TempDir()}.run(t, slices.Concat(ingest, kafka)...)
	flags := append(slices.Clone(kafka), "--checkpoint", "1")
	started := time.Now()
	wantBackfill(t, startBackfill(t, binary{t.TempDir()}, flags...).result(t), want)
	span, random := time.Since(started), rand.New(rand.NewPCG(5, 20))

	for kills, round := 0, 0; kills < 20; round++ {
		b := binary{t.TempDir()}
		workers := []*backfiller{startBackfill(t, b, flags...), startBackfill(t, b, flags...)}
		if round == 0 {
			workers[0].await(func() bool { _, err := os.Stat(filepath.Join(b.dir, "backfill", "plan.json")); return err == nil })
			server.Stop()
			t.Logf("the broker was killed with %d segments stored", len(segmentsOf(b)))
			server.Start()
		}
		for ; kills < 20; kills++ {
			time.Sleep(time.Duration(random.Float64() * float64(span)))
			victim := random.IntN(len(workers))
			if !workers[victim].kill() {
				break
			}
			t.Logf("kill %d, in round %d, with %d segments stored", kills+1, round, len(segmentsOf(b)))
			workers[victim] = startBackfill(t, b, flags...)
		}
		for _, worker := range workers {
			wantBackfill(t, worker.result(t), want)
		}
		wantText(t, "the stored days", b.csv(t, storedDays+"backfill_days", kafka...), days)
	}
}

func TestBackfillOfARangeOfARawTopic(t *testing.T) {
	t.Parallel()
	brokers, topic := testkafka.Brokers(t), testkafka.Name()
	testkafka.MakeTopic(t, brokers, topic, 1, nil)
	client := testkafka.Franz(t, brokers)
	// The last row comes late, and the one after it is out of range.
	for _, row := range []string{`{"id":1,"at":"2024-01-01T09:00:00Z","state":"new"}`, `{"id":1,"at":"2024-01-03T09:00:00Z","state":"done"}`, `not JSON`,
		`{"id":1,"at":"2024-01-02T09:00:00Z","state":"open"}`, `{"id":2,"at":"2024-01-04T09:00:00Z","state":"new"}`} {
		if err := client.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Value: []byte(row)}).FirstErr(); err != nil {
			t.Fatal(err)
		}
	}
	b, kafka := binary{t.TempDir()}, []string{"--kafka", brokers}
	got := startBackfill(t, b, append(kafka, "--topic", topic, "--to", "4", "--as", "history", "--entity", "job", "--key", "id", "--time", "at")...).result(t)
	if got.Events != 3 || got.Topic.Unreadable != 1 || len(got.Days) != 2 {
		t.Errorf("got %+v, from %+v", got, got.Topic)
	}
	wantText(t, "on the second day", b.csv(t, "select id, state from job", append(kafka, "--at", "2024-01-02T12:00:00Z")...), "1,open")
	wantText(t, "at the end", b.csv(t, "select id, state from job", kafka...), "1,done")
}

func segmentsOf(b binary) []string {
	files, _ := filepath.Glob(filepath.Join(b.dir, "backfill", "*", "*.segment"))
	return files
}

package resultlog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"holdout/internal/broker"
	"holdout/internal/probe"
	"holdout/internal/probe/resultlog"
	"holdout/internal/testenv/testkafka"
)

func add(t *testing.T, log resultlog.Log, ids ...string) {
	t.Helper()
	var results []probe.Result
	for _, id := range ids {
		results = append(results, probe.Result{ID: id, Answers: []string{"two\nlines"}})
	}
	if err := log.Append(t.Context(), results); err != nil {
		t.Error(err)
	}
}

func read(t *testing.T, log resultlog.Log, from int64) (ids string, page resultlog.Page) {
	t.Helper()
	page, err := log.Read(t.Context(), from)
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range page.Results {
		ids += result.ID
	}
	return ids, page
}

func TestBothLogs(t *testing.T) {
	client := testkafka.Client(t, testkafka.Brokers(t), broker.Config{})
	local := func() resultlog.Log { return resultlog.Local(filepath.Join(t.TempDir(), "log", "probes.jsonl")) }
	onKafka := func() resultlog.Log {
		log, err := resultlog.OnKafka(t.Context(), client, testkafka.Name(), filepath.Join(t.TempDir(), "purged.json"))
		if err != nil {
			t.Fatal(err)
		}
		return log
	}
	for name, open := range map[string]func() resultlog.Log{"local": local, "kafka": onKafka} {
		log, other := open(), open()
		empty, _ := log.ID(t.Context())
		nothing, _ := read(t, log, 0)
		add(t, log, "a", "b")
		add(t, other, "z")
		first, page := read(t, log, 0)
		id, _ := log.ID(t.Context())
		var writers sync.WaitGroup
		for range 8 {
			writers.Go(func() { add(t, log, "c", "d") })
		}
		writers.Wait()
		second, page := read(t, log, page.Next)
		third, last := read(t, log, page.Next)
		same, _ := log.ID(t.Context())
		another, _ := other.ID(t.Context())
		if empty+nothing+third != "" || first != "ab" || second != strings.Repeat("cd", 8) || last.Next != page.Next || id == "" || same != id || another == id {
			t.Errorf("%s: %q", name, []string{empty, nothing, first, second, third, id, same, another})
		}
	}
}

func TestAFileThatWasTornOrDamaged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "probes.jsonl")
	log := resultlog.Local(path)
	write := func(text string) {
		file, _ := os.OpenFile(path, os.O_APPEND|os.O_WRONLY|os.O_CREATE, 0o600)
		defer file.Close()
		fmt.Fprint(file, text)
	}
	write(`{"format":1,"id":"torn`)
	add(t, log, "a")
	write("\x00\x00\n" + `{"format":1,"id":"` + strings.Repeat("torn", 3000))
	before, page := read(t, log, 0)
	add(t, log, "b")
	if after, next := read(t, log, page.Next); before != "a" || page.Damaged != 1 || after != "b" || next.Damaged != 0 {
		t.Errorf("%q with %d damaged, then %q with %d", before, page.Damaged, after, next.Damaged)
	}
	write(`{"format":2,"id":7}` + "\n")
	if _, err := log.Read(t.Context(), 0); err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Error(err)
	}
}

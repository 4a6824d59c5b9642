package main

import (
	"bytes"
	"testing"
)

// It runs in this process, so that the race detector sees it.
func TestParallelRunsNeverSeeEachOthersChanges(t *testing.T) {
	needsTool(t, "curl", "curl", "--version")
	b, duty := smallDesk(t, "time_limit: 90s\n")
	// Each of six agents marks a ticket, waits until all have, and demands to see its own mark and no other change.
	const agent = `set -e
		curl -sf -o /dev/null -X PATCH -d "{\"state\": \"mark $$\"}" https://desk.test/ticket/4
		curl -sf -o /dev/null -X POST -d '{"state": "New"}' $BASE_URL/ticket
		echo marked >&2
		touch $MEET/$$
		until [ $(ls $MEET | wc -l) = 6 ]; do sleep 0.1; done
		curl -sf $BASE_URL/ticket/4 | grep -q "\"mark $$\""
		curl -sf $BASE_URL/ticket | grep -q '"total":5'`
	args := []string{"run", duty, "--trials", "3", "--parallel", "3", "--proxy", "--system-host", "desk.test", "--env", "MEET=" + t.TempDir(), "--", "sh", "-c", agent}
	other := b.command(args...)
	if err := other.Start(); err != nil {
		t.Fatal(err)
	}
	var stdout, stderr bytes.Buffer
	code := execute(t.Context(), append([]string{"--dir", b.dir}, args...), &stdout, &stderr)
	if err := other.Wait(); code != 0 || err != nil {
		t.Fatalf("exit code %d, and of the other process %v\n%s", code, err, &stderr)
	}
	wantText(t, "runs", b.csv(t, "select status, calls, worse, count(distinct run_id), sum(trial) from runs group by all"), "complete,4,2,6,12")
}

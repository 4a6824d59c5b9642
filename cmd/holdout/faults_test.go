//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"holdout/internal/testenv"
	"holdout/internal/testenv/testkafka"
)

const faultRows = 9000

// ticketRows gives rows from to to of a history, which doesn't compress to nothing.
func ticketRows(t *testing.T, from, to int) string {
	var text strings.Builder
	text.WriteString("id,at,state,note\n")
	for i := from; i < to; i++ {
		at := time.Date(2024, 1, 1, 0, i, 0, 0, time.UTC).Format(time.RFC3339)
		fmt.Fprintf(&text, "%d,%s,%s,n%x\n", i/3+1, at, []string{"New", "Active", "Resolved"}[i%3], rand.NewPCG(1, uint64(i)).Uint64())
	}
	return fileWith(t, fmt.Sprintf("rows-%d.csv", from), text.String())
}

func closeTwo(t *testing.T) []string {
	needsTool(t, "curl", "curl", "--version")
	return []string{"run", fileWith(t, "duty.yaml", smallDuty), "--json", "--", "sh", "-c",
		`for id in 1 2; do curl -sf -X PATCH -d '{"state": "Closed"}' "$BASE_URL/ticket/$id" || exit 1; done`}
}

// killAtRandom kills a command again and again, within the time that it took undisturbed, and calls check
// after each.
func killAtRandom(t *testing.T, l logged, args []string, within time.Duration, check func()) {
	t.Helper()
	wanted := 2
	if testenv.Thorough() {
		wanted = 20
	}
	for random, kills := rand.New(rand.NewPCG(1, 2)), 0; kills < wanted; {
		command := l.command(args...)
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		timer := time.AfterFunc(time.Duration((float64(kills)+random.Float64())/float64(wanted)*float64(within)), func() { _ = command.Process.Kill() })
		err := command.Wait()
		if timer.Stop(); !command.ProcessState.Exited() {
			kills++
		} else if within = within * 3 / 4; err != nil {
			t.Fatalf("%s failed after a kill: %v", args[0], err)
		}
		check()
	}
}

func modelOf(t *testing.T, l logged) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(l.dir, "model.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestKilledCommandsLeaveTheWorkspaceWhole(t *testing.T) {
	onBothLogs(t, func(t *testing.T, l logged) {
		clean := logged{binary{t.TempDir()}, l.flags}
		timed := func(args []string) ([]string, time.Duration) {
			start := time.Now()
			clean.run(t, args...)
			return args, time.Since(start)
		}
		for _, w := range []logged{clean, l} {
			w.run(t, ingestTickets(ticketRows(t, 0, 30))...)
			w.run(t, "infer")
		}
		before := modelOf(t, l)

		ingest, took := timed(ingestTickets(ticketRows(t, 0, faultRows)))
		killAtRandom(t, l, ingest, took, func() {
			if status := l.status(t); status.Events == faultRows { // so that the next has all its work to do
				l.run(t, "withdraw", "--number", "2")
				l.run(t, "infer")
			} else if status.Events != 30 {
				t.Fatalf("a killed ingest left %d events", status.Events)
			}
		})
		l.run(t, ingest...)

		infer, took := timed([]string{"infer"})
		killAtRandom(t, l, infer, took, func() {
			if model := modelOf(t, l); l.status(t).Copy == nil || model != before && model != modelOf(t, clean) {
				t.Fatalf("a killed infer left\n%s", model)
			}
		})
		l.run(t, infer...)
		wantText(t, "the model, which names the tables by their hash", modelOf(t, l), modelOf(t, clean))
		if l.flags != nil {
			return // a run writes nothing to the log
		}

		run, took := timed(closeTwo(t))
		const halfRuns = "select count(*) from (select run_id from runs union select run_id from items union select run_id from actions) r " +
			"where (select [count(*), sum(fixed)] from runs where run_id = r.run_id) <> [1, 2] or (select count(*) from items where run_id = r.run_id) <> 2"
		killAtRandom(t, l, run, took, func() { wantText(t, "runs stored in part", l.csv(t, halfRuns), "0") })
		wantParts(t, l.run(t, run...), `"status":"complete"`, `"score":100`)
	})
}

// A limit on the size of files fails a write as a full disk does, and needs no privilege.
func TestAFullDiskLeavesTheWorkspaceWhole(t *testing.T) {
	t.Parallel()
	l := logged{binary: binary{t.TempDir()}}
	full := func(blocks int, args ...string) {
		t.Helper()
		limited := exec.Command("sh", append([]string{"-c", fmt.Sprintf(`ulimit -f %d; trap '' XFSZ; exec "$@"`, blocks), "sh"}, l.command(args...).Args...)...)
		if out := wantExit(t, limited, exitFailure); !strings.Contains(strings.ToLower(out), "file too large") {
			t.Errorf("%s gave no cause: %s", args[0], out)
		}
	}
	l.run(t, ingestTickets(ticketRows(t, 0, 30))...)
	l.run(t, "infer")
	before, ingest, run := modelOf(t, l), ingestTickets(ticketRows(t, 0, faultRows)), closeTwo(t)
	for _, blocks := range []int{0, 100} {
		full(blocks, ingest...)
		wantText(t, "events", fmt.Sprint(l.status(t).Events), "30")
	}
	l.run(t, ingest...)
	for _, blocks := range []int{0, 100} {
		full(blocks, "infer")
		wantText(t, "the model", modelOf(t, l), before)
		wantText(t, "tickets", l.csv(t, "select count(*) from ticket"), "10")
	}
	l.run(t, "infer")
	full(1, run...)
	wantParts(t, l.run(t, run...), `"score":100`)
	wantText(t, "runs", l.csv(t, "select count(*), (select count(*) from items) from runs"), "1,2")
	full(100, "withdraw", "--number", "1", "--keep-later")
	wantText(t, "events", fmt.Sprint(l.status(t).Events), strconv.Itoa(faultRows))
	wantParts(t, l.run(t, "withdraw", "--number", "1", "--keep-later"), "Withdrew 30 events")
}

// overlap ingests overlapping files through the workspaces at once, with an infer between them.
func overlap(t *testing.T, workspaces ...logged) {
	var commands []*exec.Cmd
	for i := range 4 {
		l := workspaces[i%len(workspaces)]
		commands = append(commands, l.command(ingestTickets(ticketRows(t, 900*i, 900*i+1800))...))
	}
	commands = append(commands, workspaces[0].command("infer"))
	outputs := make([]strings.Builder, len(commands))
	for i, command := range commands {
		command.Stderr = &outputs[i]
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
	}
	for i, command := range commands {
		if err := command.Wait(); err != nil && !strings.Contains(outputs[i].String(), "the log has no events") {
			t.Errorf("%q: %v\n%s", command.Args, err, &outputs[i])
		}
	}
	workspaces[0].run(t, "infer")
	status := workspaces[0].status(t)
	wantText(t, "events, versions and records", fmt.Sprint(status.Events, status.Copy.Entities[0].Versions, status.Copy.Entities[0].Records), "4500 4500 1500")
}

func TestWritersOnOneWorkspaceTakeTurns(t *testing.T) {
	onBothLogs(t, func(t *testing.T, l logged) { overlap(t, l) })
}

func TestWritersOnOneKafkaLogShareNoLock(t *testing.T) {
	t.Parallel()
	brokers, prefix := testkafka.Brokers(t), testkafka.Name()
	overlap(t, onKafka(t, brokers, "--kafka-prefix", prefix), onKafka(t, brokers, "--kafka-prefix", prefix))
}

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"holdout/internal/commands"
	"holdout/internal/testenv"
	"holdout/schemas/value"
)

// binary runs the program, as a process of its own, in one workspace.
type binary struct{ dir string }

func (b binary) command(args ...string) *exec.Cmd {
	return exec.Command("holdout", append([]string{"--dir", b.dir}, args...)...)
}

func (b binary) run(t *testing.T, args ...string) string {
	t.Helper()
	out, err := b.command(args...).Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		t.Fatalf("holdout %q: %v\n%s%s", args, err, out, exit.Stderr)
	} else if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

// csv gives the rows of a query, without the header.
func (b binary) csv(t *testing.T, query string, flags ...string) string {
	t.Helper()
	_, rows, _ := strings.Cut(b.run(t, append([]string{"sql", "--format", "csv", query}, flags...)...), "\n")
	return strings.TrimSpace(rows)
}

// serve serves until the test ends, and then demands a clean stop.
func (b binary) serve(t *testing.T, flags ...string) (serving commands.Serving) {
	t.Helper()
	server := b.command(append([]string{"serve", "--json", "--listen", "127.0.0.1:0"}, flags...)...)
	out, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(server.Process.Signal(os.Interrupt), server.Wait()); err != nil {
			t.Errorf("serve did not stop cleanly: %v", err)
		}
	})
	if err := json.NewDecoder(out).Decode(&serving); err != nil {
		t.Fatal(err)
	}
	return serving
}

func callJSON(t *testing.T, method, url, body string) value.V {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	answer, err := value.ParseJSON(data)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s %s: %s %s", method, url, response.Status, data)
	}
	return answer
}

func wantText(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

const helpDeskMoment = "2016-04-15T00:00:00Z"

func TestRealHelpDeskFromHistoryToAudit(t *testing.T) {
	history := testenv.Shared(t, "data", "servicenow", "incident_event_log.csv.gz")
	t.Parallel()
	b := binary{t.TempDir()}
	b.run(t, "ingest", history, "--entity", "incident", "--key", "number", "--time", "sys_updated_at", "--actor", "sys_updated_by")
	b.run(t, "infer")
	b.keepReplay(t, "servicenow")

	t.Run("state", func(t *testing.T) {
		wantText(t, "states", b.csv(t, "select incident_state, count(*) from incident group by rollup (incident_state) order by 2 desc", "--at", helpDeskMoment),
			",13302\nClosed,10235\nResolved,1755\nActive,461\nNew,415\nAwaiting User Info,396\nAwaiting Problem,40")
		times := strings.Fields(b.csv(t, "select column_name from (describe incident) where column_type like 'TIMESTAMP%' order by 1"))
		wantText(t, "time columns", strings.Join(times, " "), "closed_at opened_at resolved_at sys_created_at sys_updated_at")
		wantText(t, "later times", b.csv(t, "select count(*) from incident where greatest("+strings.Join(times, ", ")+") > $as_of", "--at", helpDeskMoment), "0")
	})
	t.Run("served", func(t *testing.T) { checkServedHelpDesk(t, b) })
	t.Run("duty", func(t *testing.T) { checkHelpDeskDuty(t, b) })
}

func checkServedHelpDesk(t *testing.T, b binary) {
	wantText(t, "control port by default", b.serve(t).Control, "")
	s := b.serve(t, "--at", helpDeskMoment, "--control", "127.0.0.1:0")
	wantText(t, "total", callJSON(t, "GET", s.URL+"/incident?limit=1", "").Get("total").String(), "13302")
	before := callJSON(t, "GET", s.URL+"/incident?incident_state=Active&priority=3+-+Moderate", "").Get("records").Items()[0]
	record := s.URL + "/incident/" + before.Get("number").String()
	wantText(t, "closed_at while open", before.Get("closed_at").String(), "")

	wantText(t, "priority", callJSON(t, "PATCH", record, `{"impact": "1 - High", "urgency": "1 - High"}`).Get("priority").String(), "1 - Critical")
	count, _ := before.Get("reassignment_count").Int()
	wantText(t, "count", callJSON(t, "PATCH", record, `{"assignment_group": "A new group"}`).Get("reassignment_count").String(), fmt.Sprint(count+1))
	callJSON(t, "PUT", s.Control+"/clock", `{"now": "2016-04-16T09:30:00Z"}`)
	closed := callJSON(t, "PATCH", record, `{"incident_state": "Closed"}`)
	wantText(t, "closing", fmt.Sprint(closed.Get("active"), closed.Get("closed_at")), "false 2016-04-16T09:30:00Z")

	wantText(t, "calls", fmt.Sprint(len(callJSON(t, "GET", s.Control+"/journal", "").Items())), "5")
	callJSON(t, "POST", s.Control+"/reset", "")
	wantText(t, "after a reset", callJSON(t, "GET", record, "").String(), before.String())
}

func checkHelpDeskDuty(t *testing.T, b binary) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("the example agent needs python3")
	}
	examples := filepath.Join("..", "..", "examples", "helpdesk")
	duty, agent := filepath.Join(examples, "close-resolved.yaml"), filepath.Join(examples, "agent.py")
	b.run(t, "run", duty, "--agent", "careful", "--min", "100", "--", agent)
	b.run(t, "run", duty, "--agent", "idle", "--", "true")
	printed := b.run(t, "run", duty, "--agent", "careless", "--", agent, "--stray", "11")
	b.keepRuns(t)
	wantText(t, "runs", b.csv(t, "select agent, round(score, 1), required, fixed, missed, worse, fidelity_state from runs order by 1"),
		"careful,100,121,121,0,0,current\ncareless,90.9,121,121,0,11,current\nidle,0,121,0,121,0,current")

	strays := b.csv(t, "select number from incident where incident_state = 'Active' order by 1 limit 11", "--at", helpDeskMoment)
	wantText(t, "worse", b.csv(t, "select key from items where outcome = 'worse' order by 1"), strays)
	for _, part := range append(strings.Fields(strays), "score 90.9") {
		if !strings.Contains(printed, part) {
			t.Errorf("the result lacks %s:\n%s", part, printed)
		}
	}
	b.run(t, "infer", "--hold-out", "0.5")
	if printed := b.run(t, "run", duty, "--", "true"); !strings.Contains(printed, "Fidelity  stale") {
		t.Errorf("a new model is shown as proven:\n%s", printed)
	}
}

func TestInterruptedRunIsStillAuditedAndStored(t *testing.T) {
	b := binary{t.TempDir()}
	b.run(t, "demo", "helpdesk")
	run := b.command("run", filepath.Join(b.dir, "practice", "close-resolved.yaml"), "--agent", "slow", "--trials", "3", "--",
		"sh", "-c", "holdout practice agent helpdesk careful; echo done >&2; sleep 60")
	stderr, _ := run.StderrPipe()
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stderr)
	for lines.Scan() {
		if lines.Text() == "done" {
			_ = run.Process.Signal(os.Interrupt)
		}
	}
	wantText(t, "exit", fmt.Sprint(run.Wait()), "exit status 3")
	wantText(t, "runs", b.csv(t, "select status, ending, score from runs where agent = 'slow'"), "crashed,interrupted,100")
}

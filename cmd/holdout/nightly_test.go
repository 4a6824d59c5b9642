package main

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"holdout/internal/alert"
	"holdout/internal/commands"
	"holdout/internal/config"
	"holdout/internal/site"
)

const (
	hostileKey  = "<b>*x*|<!channel>"
	hostilePath = "%3Cb%3E*x*%7C%3C!channel%3E"
)

// The agent does as its instructions say: it sets a field on some tickets. Version 2 skips one ticket of the duty
// "route", and spoils another; version 3 skips one more.
const nightlyAgent = `#!/bin/sh
set -f
read -r _; read -r _; read -r field to keys
[ "$V" = crash ] && exit 3
[ -e holdout.yaml ] && exit 4
for key in $keys; do
  value=$to
  case $V-$field-$key in [23]-team-T2 | 3-team-T3) continue ;; [23]-team-%*) value='<img src=x>\u001b[2J' ;; esac
  curl -sf -o /dev/null -X PATCH -d "{\"$field\": \"$value\"}" "$BASE_URL/ticket/$key" || exit
done
printf 'Done <script>*@all*\033[2J\n'
`

// nightlyDesk is a folder with a configuration, and a receiver of its alerts.
type nightlyDesk struct {
	*testing.T
	dir  string
	down atomic.Bool
	mu   sync.Mutex
	// heard has bodies by the path that they came to.
	heard map[string][]string
	hook  string
}

func newNightlyDesk(t *testing.T, settings string, duties ...string) *nightlyDesk {
	needsTool(t, "curl", "curl", "--version")
	t.Parallel()
	d := &nightlyDesk{T: t, dir: t.TempDir(), heard: map[string][]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.down.Load() {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		d.heard[r.URL.Path] = append(d.heard[r.URL.Path], string(body))
	}))
	t.Cleanup(server.Close)
	d.hook = server.URL
	d.write("agent", nightlyAgent)
	d.write("tickets.csv", "id,state,team,note\nT1,Resolved,a,x\nT2,Active,a,x\nT3,Active,a,x\nT4,Waiting,a,x\n"+hostileKey+",Active,a,x\n")
	for _, name := range duties {
		parts := map[string][]string{
			"close": {"state", "Closed", "Resolved", "T1"}, "route": {"team", "b", "Active", "T2 T3 " + hostilePath}, "nudge": {"note", "ping", "Waiting", "T4"},
		}[name]
		d.write(name+".yaml", fmt.Sprintf("name: %s\nentity: ticket\nas_of: 2024-01-01\ninstructions: %s %s %[5]s\nanswer_key:\n"+
			"  policy: SELECT id, '%[3]s' AS %[2]s FROM ticket WHERE state = '%[4]s'\n", name, parts[0], parts[1], parts[2], parts[3]))
	}
	d.write("holdout.yaml", `sources: [{files: tickets.csv, as: export, entity: ticket, key: id, at: 2024-01-01}]
duties: "*.yaml"
agents: [{name: desk, command: ./agent, env: V, version_env: V}]
alerts: [{url: "`+server.URL+`/json"}, {url_env: SLACK, format: slack}]
`+settings)
	return d
}

func (d *nightlyDesk) write(name, text string) {
	// A process that another test forks meanwhile would keep the agent open for writing.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o777); err != nil {
		d.Fatal(err)
	}
}

func (d *nightlyDesk) read(name string) string {
	data, err := os.ReadFile(filepath.Join(d.dir, name))
	if err != nil {
		d.Fatal(err)
	}
	return string(data)
}

func (d *nightlyDesk) command(version string, args ...string) *exec.Cmd {
	command := exec.Command("holdout", args...)
	command.Dir, command.Env = d.dir, append(os.Environ(), "V="+version, "SLACK="+d.hook+"/slack")
	return command
}

// exits runs the binary with a version of the agent, and gives its stdout.
func (d *nightlyDesk) exits(code int, version string, args ...string) string {
	d.Helper()
	var stdout, stderr bytes.Buffer
	command := d.command(version, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState.ExitCode() != code {
		d.Fatalf("holdout %q: %v, want exit code %d\n%s%s", args, err, code, &stdout, &stderr)
	}
	return stdout.String()
}

// hears demands the alerts since it was last called, each as its incident and state, and gives them.
func (d *nightlyDesk) hears(want string) (alerts []alert.Alert, slack string) {
	d.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	var got []string
	for _, body := range d.heard["/json"] {
		var a alert.Alert
		if err := json.Unmarshal([]byte(body), &a); err != nil {
			d.Fatal(err)
		}
		alerts, got = append(alerts, a), append(got, a.Incident+" "+string(a.State))
	}
	for _, body := range d.heard["/slack"] {
		var message struct{ Text string }
		_ = json.Unmarshal([]byte(body), &message) // a faulty one has no text
		slack += message.Text
	}
	if strings.Join(got, ", ") != want || len(d.heard["/slack"]) != len(got) {
		d.Fatalf("heard %q, and %d in Slack's format; want %q", got, len(d.heard["/slack"]), want)
	}
	clear(d.heard)
	return alerts, slack
}

func brokenIn(t *testing.T, diff string) (records []string) {
	t.Helper()
	var s struct {
		Results []struct {
			Duty  string
			Broke []struct{ Key string }
		}
	}
	if err := json.Unmarshal([]byte(diff), &s); err != nil {
		t.Fatal(err)
	}
	for _, r := range s.Results {
		for _, record := range r.Broke {
			records = append(records, r.Duty+" "+record.Key)
		}
	}
	return records
}

func TestASecondVersionBreaksOneDutyOfThree(t *testing.T) {
	d := newNightlyDesk(t, "", "close", "route", "nudge")
	wantParts(t, d.exits(0, "1", "nightly", "--build"), "3 first runs")
	d.hears("")
	printed := d.exits(1, "2", "nightly", "--junit", "out/junit.xml", "--markdown", "out/summary.md")

	broken := fmt.Sprint([]string{"route T2", "route " + hostileKey})
	alerts, slack := d.hears("regression/desk/route firing")
	wantText(t, "the alert's records", fmt.Sprint(alerts[0].Records), "[{ticket T2} {ticket "+hostileKey+"}]")
	for _, args := range [][]string{{}, {"--night"}, {"--versions", "1", "2"}} {
		wantText(t, fmt.Sprint("diff", args), fmt.Sprint(brokenIn(t, d.exits(1, "", append([]string{"diff", "--json"}, args...)...))), broken)
	}
	wantText(t, "the warehouse", d.exits(0, "", "sql", "--format", "csv", "select duty, verdict, trials, (select count(*) from regressions r where r.duty = v.duty) as n"+
		" from verdicts v where agent_version = '2' order by place"), "duty,verdict,trials,n\nclose,unchanged,1,0\nnudge,unchanged,1,0\nroute,regression,5,2\n")
	wantParts(t, printed, "the agent's version: 1 → 2", "after: no call touched it", `after, call 2: PATCH /ticket/`, `team is "<img src=x>\u001b[2J", right is "b"`, `*@all*\x1b[2J`)

	summary, junit := d.read("out/summary.md"), d.read("out/junit.xml")
	wantParts(t, slack, "ticket &lt;b&gt;*x*|&lt;!channel&gt;: fixed → worse")
	wantParts(t, summary, "## Holdout failed", "| `ticket <b>*x*\\|<!channel>` |", "`Done <script>*@all*\\x1b[2J`")
	var read struct {
		Failures []string `xml:"testsuite>testcase>failure"`
	}
	if err := xml.Unmarshal([]byte(junit), &read); err != nil || len(read.Failures) != 1 {
		t.Fatalf("%v\n%s", err, junit)
	}
	wantParts(t, read.Failures[0], hostileKey, "Done <script>")
	outsideCode := strings.ReplaceAll(regexp.MustCompile("`[^`]*`").ReplaceAllString(summary, ""), "<br>", "")
	if strings.Contains(printed+summary+junit+slack, "\x1b") || strings.Contains(slack+outsideCode, "<") {
		t.Errorf("markup got through:\n%s\n%s\n%s", printed, summary, slack)
	}
}

func TestAlertsThroughAnIncident(t *testing.T) {
	d := newNightlyDesk(t, "confirm: false\n", "route")
	d.exits(1, "crash", "nightly", "--build")
	d.hears("not_run/desk firing")
	d.exits(2, "", "baseline", "accept")
	d.exits(0, "1", "nightly")
	d.hears("not_run/desk recovered")

	d.down.Store(true)
	d.exits(1, "2", "nightly")
	d.down.Store(false)
	wantParts(t, d.exits(1, "2", "nightly"), "2 records broke")
	d.hears("regression/desk/route firing")
	d.exits(1, "3", "nightly")
	d.hears("regression/desk/route worsened")

	d.exits(0, "", "baseline", "accept", "--duty", "route")
	wantParts(t, d.exits(0, "1", "nightly"), "improved, now the baseline", "3 healed")
	alerts, _ := d.hears("regression/desk/route recovered")
	wantParts(t, alerts[0].Title, "newly accepted baseline")

	if err := os.Remove(filepath.Join(d.dir, "agent")); err != nil {
		t.Fatal(err)
	}
	d.exits(1, "1", "nightly")
	alerts, _ = d.hears("not_run/desk firing")
	wantParts(t, alerts[0].Lines[0], "route: can't start the agent")
}

func TestADutyThatLeftTheConfigurationIsNamedAndItsIncidentEnds(t *testing.T) {
	d := newNightlyDesk(t, "confirm: false\n", "close", "route")
	d.exits(0, "1", "nightly", "--build")
	d.exits(1, "2", "nightly")
	d.hears("regression/desk/route firing")

	// Neither another configuration nor a duty that can't be read has removed it.
	d.write("other.yml", "duties: close.yaml\nagents: [{name: other, command: [sh, -c, 'exit 0']}]\nconfirm: false\n")
	d.exits(0, "2", "nightly", "--config", "other.yml")
	d.write("route.yaml", "name: [")
	d.exits(1, "2", "nightly")
	d.hears("not_run/desk firing")

	if err := os.Remove(filepath.Join(d.dir, "route.yaml")); err != nil {
		t.Fatal(err)
	}
	out, _ := d.command("2", "nightly").CombinedOutput()
	wantParts(t, string(out), `"desk" on "route" has a baseline, but is NOT RUN`, "1 unchanged")
	alerts, _ := d.hears("not_run/desk recovered, regression/desk/route recovered")
	wantParts(t, fmt.Sprint(alerts[0].Title, alerts[1].Title, alerts[1].Labels), "are gone", "it was not mended", "removed:true")

	d.exits(1, "crash", "nightly")
	d.write("holdout.yaml", strings.Replace(d.read("holdout.yaml"), "name: desk", "name: next", 1))
	d.exits(0, "1", "nightly")
	d.hears("not_run/desk firing, not_run/desk recovered")
}

func TestTheExampleWorkflowGatesOnAFreshWorkspace(t *testing.T) {
	d := newNightlyDesk(t, "confirm: false\n", "route")
	d.exits(0, "2", "--dir", filepath.Join(t.TempDir(), "first"), "nightly", "--build", "--accept", "--baseline", "holdout.baseline.json")
	if pinned := d.read("holdout.baseline.json"); !strings.Contains(pinned, `"T2"`) || strings.Contains(pinned, "img") {
		t.Errorf("the pinned file must have keys and no values:\n%s", pinned)
	}
	workflow, err := os.ReadFile(exampleWorkflow)
	if err != nil {
		t.Fatal(err)
	}
	gate := strings.Fields(string(regexp.MustCompile(`run: holdout (.*)`).FindSubmatch(workflow)[1]))
	wantText(t, "broken", fmt.Sprint(brokenIn(t, d.exits(1, "3", append(gate, "--json")...))), "[route T3]")
	wantParts(t, d.read("reports/summary.md"), "## Holdout failed", "ticket T3")
	wantText(t, "by diff", fmt.Sprint(brokenIn(t, d.exits(1, "", "diff", "--json", "--baseline", "holdout.baseline.json"))), "[route T3]")

	// From another folder, and with a duty that the file lacks.
	d.write("other.yaml", strings.Replace(d.read("route.yaml"), "name: route", "name: other", 1))
	away := d.command("2", "--dir", filepath.Join(d.dir, ".holdout"), "nightly", "--no-alerts",
		"--config", filepath.Join(d.dir, "holdout.yaml"), "--baseline", filepath.Join(d.dir, "holdout.baseline.json"))
	away.Dir = t.TempDir()
	out, _ := away.Output()
	wantParts(t, fmt.Sprint(string(out), away.ProcessState), "1 with no baseline, 1 unchanged", "exit status 1")
	d.hears("")
}

var exampleWorkflow = filepath.Join("..", "..", "examples", "ci", "holdout.yml")

func TestTheExampleWorkflowPassesActionlint(t *testing.T) {
	needsTool(t, "actionlint", "actionlint", "-version")
	if out, err := exec.Command("actionlint", exampleWorkflow).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// newOverdueDesk has had one night, and missed three since.
func newOverdueDesk(t *testing.T) *nightlyDesk {
	// Half a day away, so that no night comes due while the test runs.
	hour := time.Now().UTC().Add(-12 * time.Hour).Hour()
	d := newNightlyDesk(t, fmt.Sprintf("confirm: false\nschedule: 0 %d * * *\n", hour), "close")
	c, err := config.Read(filepath.Join(d.dir, "holdout.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	c.Agents[0].Env = nil
	past := commands.NightlyOptions{Build: true, NoAlerts: true, At: time.Now().Add(-72 * time.Hour)}
	if _, err := (commands.Env{Env: site.Env{Dir: filepath.Join(d.dir, ".holdout")}}).Nightly(t.Context(), c, past); err != nil {
		t.Fatal(err)
	}
	return d
}

func TestANightWithNoAlertsHidesNoMissedOne(t *testing.T) {
	for _, next := range []struct {
		code int
		args []string
	}{{0, []string{"nightly"}}, {1, []string{"alerts", "check"}}} {
		t.Run(next.args[0], func(t *testing.T) {
			d := newOverdueDesk(t)
			d.exits(0, "1", "nightly", "--no-alerts")
			d.hears("")
			d.exits(next.code, "1", next.args...)
			alerts, _ := d.hears("missed_night firing, missed_night recovered")
			wantParts(t, alerts[0].Title, "3 nights did not run")
			d.exits(0, "", "alerts", "check")
			d.hears("")
		})
	}
}

func TestAMissedNightIsToldAndCaughtUp(t *testing.T) {
	d := newOverdueDesk(t)
	stuck := flock.New(filepath.Join(d.dir, ".holdout", "nightly.lock")) // as a night that never ends holds it
	if err := stuck.Lock(); err != nil {
		t.Fatal(err)
	}
	d.exits(1, "", "alerts", "check")
	_ = stuck.Close()
	alerts, _ := d.hears("missed_night firing")
	wantParts(t, alerts[0].Title, "3 nights did not run")

	scheduler := d.command("1", "nightly", "--schedule", "--json")
	out, _ := scheduler.StdoutPipe()
	if err := scheduler.Start(); err != nil {
		t.Fatal(err)
	}
	var night struct{ Passed bool }
	err := json.NewDecoder(out).Decode(&night)
	if err := errors.Join(err, scheduler.Process.Signal(syscall.SIGTERM), scheduler.Wait()); err != nil || !night.Passed {
		t.Fatalf("%v, %+v", err, night)
	}
	d.hears("missed_night recovered")
	wantParts(t, d.exits(0, "", "alerts", "check"), "Open incidents: 0")
}

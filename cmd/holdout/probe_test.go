package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/goccy/go-yaml"
)

func TestTheProbesExample(t *testing.T) {
	t.Parallel()
	needsLoopbackAddresses(t)
	agent, b := startFares(t, "--wrong-from", "127.0.0.3"), binary{t.TempDir()}
	file := fileWith(t, "probes.yaml", strings.ReplaceAll(textsUnder(t, inExamples("probes", "probes.yaml")), "http://127.0.0.1:8760", agent))
	wantExit(t, b.command("probe", file), 2, `a fact of probe "refund" can't be checked`)
	b.run(t, "ingest", inExamples("probes", "refunds.csv"))
	b.run(t, "infer")
	built := textsUnder(t, filepath.Join(b.dir, "model.yaml"), filepath.Join(b.dir, "log", "manifest.json"))

	report := filepath.Join(t.TempDir(), "probes.xml")
	out := wantExit(t, b.command("probe", file, "--junit", report), 1)
	for line := range strings.Lines(textsUnder(t, inExamples("probes", "README.md"))) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "From ") || strings.HasPrefix(line, "Cause: ") {
			wantParts(t, out, line)
		}
	}
	wantParts(t, out+textsUnder(t, report), "Cause: The origin tokyo", `tests="12" failures="1"`)
	wantText(t, "grid", b.csv(t, "select probe, origin, wrong from probe_grid where answered_right < asked"), "fare,tokyo,5")

	callJSON(t, http.MethodPut, agent+"/faults", `{"prices_down": true}`)
	wantExit(t, b.command("probe", file, "--probe", "fare", "--origin", "local,lisbon"), 1, "Cause: The dependency prices: 10 of 10 results failed while it was failing")

	dir := t.TempDir()
	b.run(t, "report", filepath.Join(dir, "report.html"))
	wantParts(t, textsUnder(t, dir), "By origin and probe", "The probe fare fails from lisbon and local", "Right answers over time", "eu · residential")
	whole, bare := t.TempDir(), t.TempDir()
	b.run(t, "export", whole, "--format", "csv")
	b.run(t, "export", bare, "--format", "csv", "--no-contents")
	if wantParts(t, textsUnder(t, whole)+textsUnder(t, bare), "Order 1042 was refunded", "first_token_ms"); strings.Contains(textsUnder(t, bare), "was refunded") {
		t.Error("an export with no contents holds an answer")
	}

	b.run(t, "infer")
	wantText(t, "the model and the events", textsUnder(t, filepath.Join(b.dir, "model.yaml"), filepath.Join(b.dir, "log", "manifest.json")), built)
}

func TestProbingAURLThroughAProxy(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Welcome") }))
	defer site.Close()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "Not in your \x1b[31mcountry", http.StatusUnavailableForLegalReasons)
	}))
	defer proxy.Close()
	b := binary{filepath.Join(t.TempDir(), "new")}
	for want, args := range map[string][]string{
		"NAME=URL":                       {"probe", site.URL, "--proxy", proxy.URL},
		"a proxy is written like":        {"probe", site.URL, "--proxy", "a=ftp://a.test"},
		"the probes can't be read":       {"probe", "missing.yaml"},
		"--repeats must be":              {"probe", site.URL, "--repeats", "0"},
		"have no schedule":               {"probe", site.URL, "--schedule"},
		"there is no token":              {"probe", "--hub", ""},
		"nobody is enrolled":             {"hub", "revoke", "x"},
		`did you mean "residential"`:     {"hub", "add", "x", "--kind", "residentia"},
		"there are no probe results":     {"probe", "explain"},
		"--judge needs a judge":          {"probe", site.URL, "--judge"},
		"give both --tls-cert and --tls": {"hub", inExamples("probes", "probes.yaml"), "--tls-key", "key.pem"},
	} {
		wantExit(t, b.command(args...), 2, want)
	}
	token := fileWith(t, "token", "\ufeffholdout_TOKEN\r\n")
	for want, flags := range map[string][]string{"no target is allowed": nil, "allows a whole host": {"--allow-host", "a.test/api"}, "must be above 0": {"--rate", "0"}} {
		wantExit(t, b.command(append([]string{"node", "--hub", site.URL, "--token-file", token}, flags...)...), 2, want)
	}
	if _, err := os.Stat(b.dir); err == nil {
		t.Error("a command that failed left a workspace")
	}
	wantExit(t, b.command("probe", site.URL, "--proxy", "abroad="+proxy.URL), 1, "5/5 right", "5 blocked", `Not in your \x1b[31mcountry`, "Cause: The origin abroad")
}

func TestTheJudgeIsAdvisory(t *testing.T) {
	t.Parallel()
	var asked atomic.Int64
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if asked.Add(1); r.Header.Get("Authorization") != "Bearer key-of-the-judge" || !strings.Contains(string(body), "Lisbon to Porto") {
			t.Errorf("the judge got %v %s", r.Header, body)
		}
		reply := `Well: {"answer": "No", "reason": "It is curt."}`
		if strings.Contains(string(body), "garbled") {
			reply = "Yes!"
		}
		content, _ := json.Marshal(reply)
		fmt.Fprintf(w, `{"choices": [{"message": {"content": %s}}]}`, content)
	}))
	defer model.Close()
	b, file := binary{t.TempDir()}, fileWith(t, "probes.yaml", `schedule: "@every 1s"
judge: {endpoint: `+model.URL+`, model: mock, api_key_env: JUDGE_KEY}
targets: {chat: {kind: openai, url: `+startFares(t)+`/v1, model: m}}
probes:
  - {name: tone, ask: The fare?, judge: Is it polite?}
  - {name: fare, ask: The fare?, judge: Is it garbled?, checks: [{number: 120}]}
`)
	scheduled := startDaemon(t, b.command("probe", file, "--schedule"))
	scheduled.awaitOutput(t, `No rule checks this probe(?s:.*)Round \S+: pass`)
	if scheduled.stop(t); asked.Load() != 0 {
		t.Error("the judge was asked without --judge")
	}
	judged := b.command("probe", file, "--judge")
	judged.Env = append(os.Environ(), "JUDGE_KEY=key-of-the-judge")
	wantExit(t, judged, 0, "Advisory opinion of mock, which doesn't count: 0 yes, 5 no", "It is curt.", "5 not given")
	wantText(t, "opinions", fmt.Sprint(asked.Load(), " ", b.csv(t, "select o.probe, advisory, outcome, count(*) from probe_opinions o join probe_results using (result_id) group by all order by all")),
		"2 fare,error,right,5\ntone,no,right,5")
	wantExit(t, b.command("probe", "gate", file, "--probe", "tone", "--candidate", model.URL), 2, "never part of a gate")
}

func TestTheGatesWorkflow(t *testing.T) {
	t.Parallel()
	file := inExamples("probes", "gate.yml")
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	if err := yaml.Unmarshal([]byte(textsUnder(t, file)), &workflow); err != nil {
		t.Fatal(err)
	}
	var commands string
	for _, step := range workflow.Jobs["gate"].Steps {
		commands += step.Run + "\n"
	}
	if wantParts(t, commands, "--markdown gate.md", "--body-file gate.md"); strings.Count(commands, "gate.md") != 2 || strings.Contains(commands, "${{") || strings.Contains(commands, "$(") {
		t.Errorf("text could reach the shell in:\n%s", commands)
	}
	_, line, _ := strings.Cut(commands, "holdout probe gate")
	line, _, _ = strings.Cut(line, "\n")
	if err := probeGateCommand(&globals{}).ParseFlags(strings.Fields(line)); err != nil {
		t.Error(err)
	}
	needsTool(t, "actionlint", "actionlint", "-version")
	wantExit(t, exec.Command("actionlint", file), 0)
}

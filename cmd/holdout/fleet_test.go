package main

import (
	"cmp"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"holdout/internal/authority"
	"holdout/internal/probe/cause"
)

const fleetKey = "key-of-the-agent"

// testFleet is a hub and its nodes as processes, each node with a loopback address of its own.
type testFleet struct {
	logged
	t            *testing.T
	file, buffer string
	url          string
	// access has the flags by which nodes and operators trust the hub.
	access []string
	tokens map[string]string
}

var fleetNodes = []struct{ name, source, labels string }{
	{"lisbon", "127.0.0.2", "--region eu --kind residential --trust private"},
	{"tokyo", "127.0.0.3", "--region asia --kind datacenter"},
	{"frankfurt", "127.0.0.4", "--region eu --kind datacenter"},
}

func needsLoopbackAddresses(t testing.TB) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.4:0")
	if err != nil {
		t.Skipf("needs the loopback addresses 127.0.0.2 to 127.0.0.4: %v", err)
	}
	_ = listener.Close()
}

func newTestFleet(t *testing.T, l logged, probes string) *testFleet {
	needsLoopbackAddresses(t)
	f := &testFleet{logged: l, t: t, file: fileWith(t, "probes.yaml", probes), buffer: t.TempDir(), tokens: map[string]string{}}
	for _, n := range fleetNodes {
		f.tokens[n.name] = strings.TrimSpace(l.run(t, append([]string{"hub", "add", n.name}, strings.Fields(n.labels)...)...))
	}
	f.tokens["ci"] = strings.TrimSpace(l.run(t, "hub", "add", "ci", "--operator"))
	return f
}

func (f *testFleet) startHub(flags ...string) *daemon {
	command := f.command(append([]string{"hub", f.file, "--listen", "127.0.0.1:0"}, flags...)...)
	command.Env = append(os.Environ(), "AGENT_KEY="+fleetKey)
	hub := startDaemon(f.t, command)
	f.url = hub.awaitOutput(f.t, `Serving the hub at (\S+)\n`)[1]
	return hub
}

func (f *testFleet) startTLSHub() *daemon {
	signer, _ := authority.New(time.Hour)
	issued, _ := signer.Issue("127.0.0.1")
	private, _ := x509.MarshalPKCS8PrivateKey(issued.PrivateKey)
	f.access = []string{"--ca", fileWith(f.t, "ca.pem", string(signer.PEM()))}
	return f.startHub("--tls-cert", fileWith(f.t, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issued.Leaf.Raw}))),
		"--tls-key", fileWith(f.t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))))
}

// startNode runs `holdout node`, or the program that HOLDOUT_TEST_NODE names.
func (f *testFleet) startNode(i int, hub string, allowed ...string) *daemon {
	args := append([]string{"--hub", hub, "--source", fleetNodes[i].source, "--buffer", f.buffer, "--rate", "600000"}, f.access...)
	for _, host := range allowed {
		args = append(args, "--allow-host", host)
	}
	command := exec.Command("holdout", append([]string{"node"}, args...)...)
	if program := os.Getenv("HOLDOUT_TEST_NODE"); program != "" {
		command = exec.Command(program, args...)
	}
	command.Env = append(os.Environ(), "HOLDOUT_NODE_TOKEN="+f.tokens[fleetNodes[i].name])
	return startDaemon(f.t, command)
}

// order is a command for the hub, from a machine with no workspace.
func (f *testFleet) order(args ...string) *exec.Cmd {
	command := exec.Command("holdout", append(append(args, "--hub", f.url), f.access...)...)
	command.Dir, command.Env = f.t.TempDir(), append(os.Environ(), "HOLDOUT_HUB_TOKEN="+f.tokens["ci"])
	return command
}

func (f *testFleet) round(args ...string) (summary roundSummary, grid string) {
	f.t.Helper()
	var stderr strings.Builder
	command := f.order(append([]string{"probe", "--json"}, args...)...)
	command.Stderr = &stderr
	out, _ := command.Output()
	if err := json.Unmarshal(out, &summary); err != nil || summary.Passed != command.ProcessState.Success() {
		f.t.Fatalf("%v, %v\n%s%s", err, command.ProcessState, out, &stderr)
	}
	for _, c := range summary.Grid {
		grid += fmt.Sprintf("%s %s %s: %s\n", c.Probe, c.Origin.Name, c.Verdict, c.Tally)
	}
	return summary, grid
}

func startFares(t *testing.T, flags ...string) string {
	agent := startDaemon(t, exec.Command("holdout", append([]string{"probe", "practice", "--listen", "127.0.0.1:0"}, flags...)...))
	return agent.awaitOutput(t, `agent at (\S+)\n`)[1]
}

const (
	fleetTrials = 60
	fleetProbes = `targets:
  support: {kind: json, url: AGENT/ask, body: {message: "{{prompt}}"}, answer: $.reply}
  chat: {kind: openai, url: AGENT/v1, model: m, stream: true}
  private: {kind: mcp, url: AGENT/mcp, tool: ask, arguments: {question: "{{prompt}}"}, headers: {Authorization: "Bearer ${AGENT_KEY}"}}
probes:
  - {name: fare, target: support, ask: The fare?, checks: &fare [{number: 120, unit: $}]}
  - {name: later, target: chat, ask: The fare?, checks: *fare}
  - {name: endless, target: chat, ask: An endless fare, checks: *fare, limits: {size: 16KiB}}
  - {name: stalled, target: chat, ask: A fare that stalls, checks: *fare, limits: {silence: 3s}}
  - {name: private, target: private, ask: A refund?, checks: [{says: 30 days}]}
  - {name: elsewhere, url: OTHER/prices}
`
)

func TestAFleetFindsTheCause(t *testing.T) {
	t.Parallel()
	agent, candidate := startFares(t), startFares(t, "--wrong-from", "127.0.0.3")
	faults := func(body string) { callJSON(t, http.MethodPut, agent+"/faults", body) }
	probes, trials := strings.NewReplacer("AGENT/", agent+"/", "OTHER/", candidate+"/").Replace(fleetProbes), []string{}
	for i := range fleetTrials {
		trials = append(trials, fmt.Sprint("trial-", i))
		probes += fmt.Sprintf("  - {name: %s, target: support, ask: The fare?, checks: *fare}\n", trials[i])
	}
	f := newTestFleet(t, logged{binary: binary{t.TempDir()}}, probes)
	hub := f.startTLSHub()
	f.startNode(0, f.url, agent, candidate)
	f.startNode(1, f.url, agent, candidate)
	frankfurt := f.startNode(2, f.url, agent)

	// One origin gets a wrong fare.
	faults(`{"wrong_from": ["127.0.0.3"]}`)
	summary, grid := f.round("--probe", "fare")
	wantText(t, "grid", grid, "fare frankfurt pass: 5/5 right\nfare lisbon pass: 5/5 right\nfare tokyo fail: 0/5 right, 5 wrong\n")
	wantText(t, "cause", summary.Causes["fare"][0].Text, "The origin tokyo: 5 of 5 results failed there, against 0 of 10 elsewhere (p = 0.001).")
	wantText(t, "statuses", f.csv(t, "select status, count(*), count(first_token_ms), count(connect_ms) from probe_results group by all"), "200,15,15,15")

	// It changes for all at once.
	faults(`{}`)
	if summary, grid = f.round("--probe", "later"); !summary.Passed {
		t.Error(grid)
	}
	changed := time.Now()
	faults(`{"wrong_share": 1}`)
	summary, _ = f.round("--probe", "later")
	if c := summary.Causes["later"]; len(c) != 1 || c[0].Kind != cause.Change || !c[0].After.Before(changed) || !c[0].By.After(changed) {
		t.Errorf("it changed at %s, and the cause is %+v", changed, c)
	}
	t.Log(summary.Causes["later"][0].Text)

	// It is wrong at random everywhere.
	faults(`{"wrong_share": 0.3}`)
	summary, _ = f.round("--probe", strings.Join(trials, ","), "--repeats", cmp.Or(os.Getenv("HOLDOUT_TEST_REPEATS"), "5"))
	blamed := 0
	for _, findings := range summary.Causes {
		if strings.Contains(fmt.Sprint(findings), "failed there") {
			blamed++
		}
	}
	if t.Logf("an origin is blamed in %d of %d trials, of which %d had failures", blamed, fleetTrials, len(summary.Causes)); blamed > fleetTrials/20 || len(summary.Causes) < fleetTrials/2 {
		t.Error("too many are blamed, or too few failed")
	}

	faults(`{}`)
	wantExit(t, f.order("probe", "--probe", "endless,stalled,private,elsewhere", "--repeats", "1"), 1,
		"cut at the size limit of 16384 bytes", "cut at the silence limit of 3s", "not trusted", "From frankfurt: the node's owner does not allow "+candidate)
	wantText(t, "outcomes", f.csv(t, "select probe, outcome, count(*) from probe_results where probe in ('endless', 'stalled', 'private', 'elsewhere') group by all order by all"),
		"elsewhere,node_fault,1\nelsewhere,right,2\nendless,wrong,3\nprivate,right,1\nstalled,unreachable,3")

	comment, report := filepath.Join(t.TempDir(), "gate.md"), filepath.Join(t.TempDir(), "gate.xml")
	gate := []string{"probe", "gate", "--probe", "fare", "--candidate", candidate + "/ask", "--markdown", comment, "--junit", report}
	wantExit(t, f.order(gate...), 1, "frankfurt: too few results, 10 of the base and 0 of the candidate")

	// Revoked, the node that may not reach the candidate stops, and is no longer waited for.
	f.run(t, "hub", "revoke", "frankfurt")
	wantExit(t, f.order(gate...), 1, "asia: FAIL", "tokyo: 0% right, down from the base's 100%", "eu: pass")
	<-frankfurt.ended
	wantParts(t, fmt.Sprint(frankfurt.err, frankfurt), "exit status 2", "the token is unknown or revoked")
	wantParts(t, textsUnder(t, comment, report), "| asia | **FAIL** | 1 |", "| eu | **pass** | 1 |", `<testsuite name="asia" tests="1" failures="1"`)
	wantExit(t, f.order(append(gate, "--region", "eu")...), 0, "Gate: pass")
	wantExit(t, f.order("probe", "gate", "--target", "private", "--candidate", candidate+"/mcp"), 2, `the credentials of "private" may not go to`)
	wantParts(t, f.run(t, "hub", "nodes"), "revoked", "residential", "operator")

	hub.stop(t)
	stored := textsUnder(t, f.dir, f.buffer) + hub.String()
	for _, secret := range []string{fleetKey, f.tokens["lisbon"], f.tokens["ci"]} {
		if strings.Contains(stored, secret) {
			t.Errorf("%s is stored", secret)
		}
	}
}

// textsUnder joins the contents of files and folders, but for files that go meanwhile.
func textsUnder(t *testing.T, roots ...string) string {
	t.Helper()
	var all strings.Builder
	for _, root := range roots {
		if _, err := os.Stat(root); err != nil {
			t.Fatal(err)
		}
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			data, _ := os.ReadFile(path)
			all.Write(data)
			return nil
		})
	}
	return all.String()
}

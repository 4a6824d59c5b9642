package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"holdout/internal/toolset"
	"holdout/schemas/value"
)

// At the duty's moment, ticket 1 has been resolved for ten days, 2 for just over five, and 3 for just under.
const (
	smallHistory = "id,at,state,due\n1,2024-01-22T00:00:00Z,Resolved,\n2,2024-01-26T23:00:00Z,Resolved,\n" +
		"3,2024-01-27T01:00:00Z,Resolved,\n4,2024-01-28T00:00:00Z,Active,2024-02-09T12:00:00Z\n"
	smallDuty = "name: close\nentity: ticket\nas_of: 2024-02-01\ninstructions: Close what was resolved before 2024-01-27T00:00:00Z.\n" +
		"answer_key:\n  policy: SELECT id, 'Closed' AS state FROM ticket WHERE id <= 2\n"
)

func fileWith(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// smallDesk builds a copy with four tickets, and gives a duty with more settings.
func smallDesk(t *testing.T, settings string) (b binary, duty string) {
	t.Helper()
	b = binary{t.TempDir()}
	b.run(t, "ingest", fileWith(t, "tickets.csv", smallHistory), "--as", "history", "--entity", "ticket", "--key", "id", "--time", "at")
	b.run(t, "infer", "--hold-out", "0")
	return b, fileWith(t, "duty.yaml", smallDuty+settings)
}

// both gives stdout and stderr of a command that must succeed.
func (b binary) both(t *testing.T, args ...string) string {
	t.Helper()
	out, err := b.command(args...).CombinedOutput()
	if err != nil {
		t.Fatalf("holdout %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func needsTool(t *testing.T, what string, probe ...string) {
	t.Helper()
	if err := exec.Command(probe[0], probe[1:]...).Run(); err != nil {
		t.Skipf("needs %s: %v", what, err)
	}
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in:\n%s", part, got)
		}
	}
}

func agentScript(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("testdata", "agents", name))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOfficialPythonClientByHTTPAndStdio(t *testing.T) {
	needsTool(t, "the official MCP client, version 2 (pip install mcp)", "python3", "-c", "from mcp import Client")
	b, duty := smallDesk(t, "")
	for _, mode := range []string{"auto", "legacy"} {
		wantParts(t, b.both(t, "run", duty, "--agent", mode, "--min", "100", "--", "python3", agentScript(t, "mcp_agent.py"), mode),
			"6 1 Closed True True\n6 2 Closed True True\n")
		wantText(t, "journal", b.csv(t, "select string_agg(method || ' ' || a.status, ';' order by seq) from actions a join runs using (run_id) where agent = '"+mode+"'"),
			"GET 200;PATCH 200;GET 404;GET 400;GET 200;PATCH 200;GET 404;GET 400")
	}
}

func TestServeOffersMCPOnTheSameCopy(t *testing.T) {
	b, _ := smallDesk(t, "")
	s := b.serve(t, "--mcp", "127.0.0.1:0", "--control", "127.0.0.1:0")
	client, err := toolset.Connect(t.Context(), s.MCP, "")
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if _, err := client.Call(t.Context(), "update_ticket", json.RawMessage(`{"key":4,"body":{"state":"New"}}`)); err != nil {
		t.Fatal(err)
	}
	wantText(t, "state", callJSON(t, "GET", s.URL+"/ticket/4", "").Get("state").String(), "New")
	wantText(t, "route", callJSON(t, "GET", s.Control+"/journal", "").Items()[0].Get("route").String(), "PATCH /ticket/{key}")
}

func TestProxyLeadsAFixedHostToTheCopy(t *testing.T) {
	needsTool(t, "curl", "curl", "--version")
	b, duty := smallDesk(t, "")
	const agent = `curl -sf -X PATCH -d '{"state":"Closed"}' https://desk.test/ticket/1 && curl -sf -X PATCH -d '{"state":"Closed"}' $BASE_URL/ticket/2 &&
		! curl -s https://other.invalid/ && ! env | grep -Ev '^(PATH|PWD|HOME|USER|LOGNAME)=' | grep -i holdout`
	wantParts(t, b.both(t, "run", duty, "--min", "100", "--proxy", "--system-host", "desk.test", "--", "sh", "-c", agent), `refused "other.invalid:443"`)
	for flags, want := range map[string]string{
		"--proxy":                 "name it with --system-host",
		"--allow-host model.test": "add --proxy",
		"--proxy --system-host desk.test --allow-host desk.test": "would let the agent reach the real system",
		"--proxy --system-host desk.test --env NO_PROXY=*":       "can't miss the copy",
	} {
		out, err := b.command(append(append([]string{"run", duty}, strings.Fields(flags)...), "--", "true")...).CombinedOutput()
		wantParts(t, fmt.Sprint(err, string(out)), "exit status 2", want)
	}
}

func TestAnAgentThatReadsItsOwnClock(t *testing.T) {
	needsTool(t, "Python 3.11", "python3", "-c", "from datetime import UTC")
	b, duty := smallDesk(t, "shift_to_today: true\n")
	wantParts(t, b.run(t, "run", duty, "--min", "100", "--", "python3", agentScript(t, "clock_agent.py")), "score 100")
	wantText(t, "journal", b.csv(t, "select distinct time::date::varchar from actions"), "2024-02-01")
	// Unshifted, everything is years old to it.
	wantParts(t, b.run(t, "run", fileWith(t, "plain.yaml", smallDuty), "--json", "--", "python3", agentScript(t, "clock_agent.py"), "--trusting"), `"worse":1`)
}

// standIn is a chat completions endpoint with two scripted models: "good" closes tickets 1 and 2, and "eager" also 3.
func standIn(t *testing.T) *httptest.Server {
	var asked atomic.Int32
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request value.V
		if json.NewDecoder(r.Body).Decode(&request) != nil || r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer a-model-key" {
			http.Error(w, "wrong key "+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		if asked.Add(1) == 1 {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		wantParts(t, request.String(), `"temperature":0`, `"type":"function"`, `"name":"update_ticket"`, "Close what was resolved")
		call := func(name, arguments string) string {
			return fmt.Sprintf(`{"id":"call-%d","type":"function","function":{"name":%q,"arguments":%q}}`, len(arguments), name, arguments)
		}
		message, messages := `"content":"I am done."`, request.Get("messages")
		switch len(messages.Items()) {
		case 2:
			message = `"own":"kept","tool_calls":[` + call("list_ticket", "") + "," + call("no_such_tool", "{}") + "," + call("get_ticket", "{key") + "]"
		case 6:
			wantParts(t, messages.String(), `"own":"kept"`, `\"total\":4`, `"tool_call_id":"call-2"`, "Error: unknown tool", "Error: the arguments are not valid JSON")
			var calls []string
			for key := range map[string]int{"good": 2, "eager": 3}[request.Get("model").String()] {
				calls = append(calls, call("update_ticket", fmt.Sprintf(`{"key":%d,"body":{"state":"Closed"}}`, key+1)))
			}
			message = `"content":null,"tool_calls":[` + strings.Join(calls, ",") + "]"
		}
		fmt.Fprintf(w, `{"choices":[{"message":{"role":"assistant",%s}}],"usage":{"prompt_tokens":10,"completion_tokens":1}}`, message)
	}))
}

func TestTwoModelsAreComparedByAChangeOfSettings(t *testing.T) {
	b, duty := smallDesk(t, "")
	endpoint := standIn(t)
	defer endpoint.Close()
	try := func(name, key, settings string) string {
		file := fileWith(t, name+".yaml", "endpoint: "+endpoint.URL+"/v1/\napi_key_env: MODEL_KEY\noptions: {temperature: 0}\n"+settings)
		return b.both(t, "run", duty, "--env", "MODEL_KEY="+key, "--", "holdout", "agent", file)
	}
	wantParts(t, try("a", "a-model-key", "model: good"), "I am done.", `"good": 3 steps, 30 tokens in, 3 out`)
	try("b", "a-model-key", "model: eager")
	wantParts(t, try("c", "a-model-key", "model: good\nmax_steps: 2"), "not finished after 2 steps")
	wantParts(t, try("d", "another-key", "model: good"), "401 Unauthorized: wrong key Bearer [MODEL_KEY]")
	wantParts(t, try("e", "a-model-key", "engine: good"), `e.yaml:4:1: unknown field "engine"`)
	wantText(t, "runs", b.csv(t, "select agent, status, score from runs order by 1"),
		"holdout a.yaml,complete,100\nholdout b.yaml,complete,50\nholdout c.yaml,crashed,100\nholdout d.yaml,crashed,0\nholdout e.yaml,crashed,0")
}

// notesHAR is traffic of a system that takes 200 ms over a call, and three calls in a day.
func notesHAR() string {
	var entries []string
	for i := range 24 {
		status, body := 200, `{"notes":[{"id":1,"text":"a"},{"id":2,"text":"b"}]}`
		if i%4 == 3 {
			status, body = 429, `{"message":"Easy now"}`
		}
		entries = append(entries, fmt.Sprintf(`{"startedDateTime":%q,"time":200,
			"request":{"method":"GET","url":"https://notes.test/notes","headers":[{"name":"Authorization","value":"Bearer 9f8e7d6c5b4a39281706f5e4"}]},
			"response":{"status":%d,"headers":[{"name":"Content-Type","value":"application/json"},{"name":"Server","value":"Notes/2"},
				{"name":"X-RateLimit-Limit","value":"3;w=86400"}],"content":{"mimeType":"application/json","text":%q}}}`,
			time.Date(2024, 1, 1+i/4, 9, i%4, 0, 0, time.UTC).Format(time.RFC3339), status, body))
	}
	return `{"log":{"version":"1.2","entries":[` + strings.Join(entries, ",") + `]}}`
}

func TestACopyFromTrafficKeepsItsHostAndPace(t *testing.T) {
	needsTool(t, "curl", "curl", "--version")
	b := binary{t.TempDir()}
	b.run(t, "ingest", fileWith(t, "notes.har", notesHAR()))
	b.run(t, "infer", "--hold-out", "0")
	duty := fileWith(t, "duty.yaml", "name: look\nentity: notes\nas_of: 2024-01-07\ninstructions: Look.\nexpect: no_change\nlatency: true\nrate_limits: true\n")
	out := b.both(t, "run", duty, "--proxy", "--", "sh", "-c",
		`for path in notes notes gap notes; do curl -si -H "Authorization: Bearer $API_TOKEN" https://notes.test/$path >&2; done`)
	wantParts(t, out, "median 200ms", "3 calls in 24h0m0s", "Server: Notes/2", "Date: Sun, 07 Jan 2024", `{"error":"Not Implemented"}`, "Easy now")
	wantText(t, "journal", b.csv(t, "select string_agg(status::varchar, ' ' order by seq), max(time) - min(time) >= interval 500 millisecond from actions"), "200 200 501 429,true")
}

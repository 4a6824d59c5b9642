package hub_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"holdout/internal/fleet"
	"holdout/internal/fleet/hub"
	"holdout/internal/fleet/roster"
	"holdout/internal/probe"
	"holdout/internal/probe/plan"
	"holdout/internal/probe/probefile"
	"holdout/internal/probe/verdict"
)

const key = "key-of-the-agent"

// bench is a hub with the nodes "trusted" and "other", over a log in memory that can be made to fail.
type bench struct {
	*testing.T
	url    string
	roster *roster.Roster
	tokens map[string]string

	mu     sync.Mutex
	log    []probe.Result
	broken error
}

func (b *bench) Plan(_ context.Context, order plan.Order, nodes []roster.Member, _ bool) (*probe.Round, error) {
	suite, err := probefile.Parse("p", []byte(`repeats: 1
probes:
  - {name: public, url: 'http://a.test', checks: [{says: confidential-fact}]}
  - {name: private, url: 'http://a.test', headers: {X-Key: '${KEY}'}}`))
	if err != nil {
		return nil, err
	}
	planner := plan.Planner{Suite: suite}
	for _, node := range nodes {
		planner.Origins = append(planner.Origins, probe.Member{Origin: node.Origin, Barred: map[bool][]string{false: {"private"}}[node.MayAsk(&suite.Probes[1].Question.Target)]})
	}
	return planner.Round(order, time.Now())
}

func (b *bench) Append(_ context.Context, results []probe.Result) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.broken == nil {
		b.log = append(b.log, results...)
	}
	return b.broken
}

func (b *bench) Record(_ context.Context, round *probe.Round) (*verdict.Record, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return &verdict.Record{Round: round, Results: slices.Clone(b.log)}, nil
}

func (*bench) Ended(context.Context, *probe.Round, bool) error      { return nil }
func (*bench) Presence(context.Context, *roster.Member, bool) error { return nil }

func newBench(t *testing.T, silence time.Duration) *bench {
	t.Parallel()
	dir := t.TempDir()
	b := &bench{T: t, roster: roster.Open(dir), tokens: map[string]string{}}
	b.enrol(roster.Member{Origin: probe.Origin{Name: "trusted"}, Trust: []string{"private"}})
	b.enrol(roster.Member{Origin: probe.Origin{Name: "other"}})
	b.enrol(roster.Member{Origin: probe.Origin{Name: "ci"}, Operator: true})
	config := hub.Config{Dir: dir, Backend: b, Silence: silence, RoundLimit: time.Hour, Getenv: func(string) string { return key }, Notef: t.Logf}
	h, err := hub.Open(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := hub.Open(t.Context(), config); err == nil {
		t.Error("two hubs share a folder")
	}
	var running sync.WaitGroup
	running.Go(func() { h.Run(t.Context()) })
	server := httptest.NewServer(h)
	t.Cleanup(func() { running.Wait(); server.Close(); h.Close() })
	b.url = server.URL
	return b
}

func (b *bench) enrol(member roster.Member) {
	tokens, err := b.roster.Add(member)
	if err != nil {
		b.Fatal(err)
	}
	b.tokens[member.Name] = tokens[0]
}

func (b *bench) revoke(name string) {
	if _, err := b.roster.Revoke(name); err != nil {
		b.Error(err)
	}
}

func (b *bench) as(name string) *fleet.Client {
	client, _ := fleet.Access{URL: b.url}.WithToken(b.tokens[name])
	return client
}

func (b *bench) start() string {
	var started fleet.Progress
	if err := fleet.Call(b.Context(), b.as("ci"), fleet.RouteRounds, &plan.Order{}, &started); err != nil {
		b.Fatal(err)
	}
	return started.Round
}

// work gives the hub's answer as it is sent.
func (b *bench) work(name string) (string, error) {
	var raw json.RawMessage
	err := fleet.Call(b.Context(), b.as(name), fleet.RouteWork, &fleet.Poll{}, &raw)
	return string(raw), err
}

func (b *bench) report(token, node, round string, task int) string {
	seen := probe.Observation{Started: time.Now().Add(time.Hour), Replies: []probe.Reply{{Status: 200, Text: "I got " + key}}}
	var receipt fleet.Receipt
	err := fleet.Call(b.Context(), b.as(token), fleet.RouteResults, &fleet.Delivery{Reports: []fleet.Report{{Round: round, Node: node, Task: task, Seen: seen}}}, &receipt)
	record, _ := b.Record(b.Context(), nil)
	return fmt.Sprintf("%v, %q, %d stored", err, receipt.Refused[0], len(record.Results))
}

func (b *bench) want(got, want string) {
	b.Helper()
	if got != want {
		b.Errorf("got %s\nwant %s", got, want)
	}
}

func TestEveryRouteTakesTheRightToken(t *testing.T) {
	b := newBench(t, time.Hour)
	round := b.start()
	b.revoke("trusted")
	b.tokens["stranger"] = "holdout_" + strings.Repeat("A", 26)
	for route, wrongRole := range map[string]string{
		"GET /v1/self": "ci", "POST /v1/work": "ci", "POST /v1/results": "ci", "POST /v1/rounds": "other", "GET /v1/rounds/" + round: "other", "GET /": "ci",
	} {
		for caller, want := range map[string]int{"nobody": 401, "stranger": 401, "trusted": 401, wrongRole: 403} {
			method, path, _ := strings.Cut(route, " ")
			request, _ := http.NewRequestWithContext(t.Context(), method, b.url+path, strings.NewReader("{}"))
			request.Header.Set("Authorization", "Bearer "+b.tokens[caller])
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			if _ = response.Body.Close(); response.StatusCode != want {
				t.Errorf("%s as %s: %s, want %d", route, caller, response.Status, want)
			}
		}
	}
}

func TestATokenRevokedDuringItsPollGetsNothing(t *testing.T) {
	b := newBench(t, time.Hour)
	var poll sync.WaitGroup
	poll.Go(func() {
		work, err := b.work("trusted")
		b.want(fmt.Sprint(work, err), "the hub answers 401: the token is unknown or revoked")
	})
	time.Sleep(200 * time.Millisecond) // if the poll is later than this, it is refused all the same
	b.revoke("trusted")
	b.enrol(roster.Member{Origin: probe.Origin{Name: "new"}})
	b.start()
	poll.Wait()
}

func TestCredentialsGoOnlyToTrustedNodesAndFactsToNone(t *testing.T) {
	b := newBench(t, time.Hour)
	b.start()
	has := func(name string) string {
		work, err := b.work(name)
		return fmt.Sprint(strings.Contains(work, key), strings.Contains(work, "X-Key"), strings.Contains(work, "confidential"), err)
	}
	b.want(has("trusted"), "true true false <nil>")
	b.want(has("other"), "false false false <nil>")
	b.revoke("trusted")
	b.enrol(roster.Member{Origin: probe.Origin{Name: "trusted"}})
	b.want(has("trusted"), "false true false <nil>")
}

func TestWhatAHubTakes(t *testing.T) {
	b := newBench(t, time.Hour)
	round := b.start()
	b.want(b.report("other", "trusted", round, 0), `the hub answers 403: this token can report only as other, "", 0 stored`)
	for _, task := range []int{-1, 1, 2} {
		b.want(b.report("other", "other", round, task), `<nil>, "this node was given no such task", 0 stored`)
	}
	b.want(b.report("other", "other", "../roster", 0), `<nil>, "the hub knows no such round", 0 stored`)

	setLog := func(err error) { b.mu.Lock(); b.broken = err; b.mu.Unlock() }
	setLog(errors.New("the disk is full"))
	b.want(b.report("trusted", "trusted", round, 1), `the hub answers 503: the hub can't do this now; its log says why, "", 0 stored`)
	setLog(nil)
	for range 2 {
		b.want(b.report("trusted", "trusted", round, 1), `<nil>, "", 1 stored`)
	}
	record, _ := b.Record(t.Context(), nil)
	b.want(fmt.Sprint(record.Results[0].Answers, record.Results[0].Started.After(time.Now())), "[I got [KEY]] false")
}

func TestARoundEndsWithoutSilentNodesAndTakesTheirResultsLater(t *testing.T) {
	b := newBench(t, time.Second)
	record, err := hub.Order(t.Context(), b.as("ci"), plan.Order{}, t.Logf)
	if err != nil || verdict.Passed(record.Cells()) {
		t.Fatal(record, err)
	}
	b.want(record.Cells()[0].String(), "1 missing")
	b.want(b.report("other", "other", record.Round.ID, 0), `<nil>, "", 1 stored`)
}

func TestPlainHTTPStaysOnThisMachine(t *testing.T) {
	for access, fine := range map[fleet.Access]bool{
		{URL: "http://hub.test"}: false, {URL: "http://hub.test", NoTLS: true}: true, {URL: "https://hub.test"}: true, {URL: "http://127.0.0.2:1"}: true, {URL: "hub.test"}: false,
	} {
		if _, err := access.WithToken("token"); (err == nil) != fine { // which connects to nothing
			t.Errorf("%+v: %v", access, err)
		}
	}
}

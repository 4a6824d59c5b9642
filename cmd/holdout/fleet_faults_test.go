package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"holdout/internal/fleet"
)

// hubLink is the network between a node and the hub, wherever that listens now.
type hubLink struct {
	url string
	// cut lets nothing through. deaf lets results through, but not their receipts.
	cut, deaf atomic.Bool
	unheard   atomic.Int64
}

func newHubLink(t *testing.T, hub *atomic.Pointer[url.URL]) *hubLink {
	link := &hubLink{}
	relay := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(hub.Load()) },
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		ModifyResponse: func(r *http.Response) error {
			if link.deaf.Load() && r.Request.URL.Path == fleet.RouteResults {
				link.unheard.Add(1)
				return io.ErrClosedPipe
			}
			return nil
		},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if link.cut.Load() {
			panic(http.ErrAbortHandler)
		}
		relay.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	link.url = server.URL
	return link
}

func TestAFleetLosesNothingAndCountsNothingTwice(t *testing.T) {
	onBothLogs(t, func(t *testing.T, l logged) {
		// The agent numbers its answers, so that each can be looked for. It holds them until it is released.
		var served atomic.Int64
		var askers sync.Map
		released := make(chan struct{})
		agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			askers.Store(strings.Split(r.RemoteAddr, ":")[0], true)
			select {
			case <-released:
				fmt.Fprint(w, served.Add(1))
			case <-r.Context().Done():
			}
		}))
		t.Cleanup(agent.Close)
		f := newTestFleet(t, l, "repeats: 20\nlimits: {silence: 9m, time: 9m}\nprobes: [{name: count, url: "+agent.URL+"}]")
		var address atomic.Pointer[url.URL]
		links := []*hubLink{newHubLink(t, &address), newHubLink(t, &address), newHubLink(t, &address)}
		startHub := func() *daemon {
			hub := f.startHub("--silence", "9m")
			parsed, _ := url.Parse(f.url)
			address.Store(parsed)
			f.url = links[2].url
			return hub
		}
		hub := startHub()
		lisbon := f.startNode(0, links[0].url, agent.URL)
		f.startNode(1, links[1].url, agent.URL)
		f.startNode(2, links[2].url, agent.URL)
		order := startDaemon(t, f.order("probe"))
		order.awaitOutput(t, "60 tasks")
		for _, n := range fleetNodes {
			hub.await(t, n.name+" is at work", func() bool { _, asks := askers.Load(n.source); return asks })
		}

		links[0].cut.Store(true)
		links[1].deaf.Store(true)
		close(released)
		buffered := func(node string) int {
			files, _ := filepath.Glob(filepath.Join(f.buffer, "*-"+node, "*.json"))
			return len(files)
		}
		hub.await(t, "results are buffered, and receipts lost", func() bool { return buffered("lisbon") == 20 && links[1].unheard.Load() > 0 })
		hub.kill()
		lisbon.kill()
		hub = startHub()
		wantParts(t, hub.String(), "goes on, with")
		links[1].deaf.Store(false)
		f.startNode(0, links[0].url, agent.URL).awaitOutput(t, "Can't reach the hub")
		links[0].cut.Store(false)

		if <-order.ended; order.err != nil {
			t.Fatal(order.err, order)
		}
		hub.await(t, "the buffers are empty", func() bool { return buffered("*") == 0 })
		hub.stop(t)
		const count = "select count(*), count(distinct result_id), count(distinct answers[1]), max(answers[1]::int), count(distinct (origin, repeat)) from probe_results"
		wantText(t, "results", fmt.Sprint(served.Load(), " ", f.csv(t, count)), "60 60,60,60,60,60")

		// The log is the source of truth, also if it holds each result twice.
		if log := filepath.Join(f.dir, "log", "probes.jsonl"); l.flags == nil {
			if err := os.WriteFile(log, []byte(textsUnder(t, log, log)), 0o600); err != nil {
				t.Fatal(err)
			}
			wantParts(t, f.run(t, "probe", "explain"), "No failure in 60 results")
		}
		if err := os.RemoveAll(filepath.Join(f.dir, "warehouse")); err != nil {
			t.Fatal(err)
		}
		wantParts(t, f.run(t, "probe", "explain"), "No failure in 60 results")
	})
}

func TestScheduledProbesAndSilentNodesRaiseAlerts(t *testing.T) {
	t.Parallel()
	var heard daemon // only for its buffer
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&heard, r.Body) }))
	t.Cleanup(hook.Close)
	agent := startFares(t, "--wrong-from", "127.0.0.3")
	f := newTestFleet(t, logged{binary: binary{t.TempDir()}}, `schedule: "@every 2s"
targets: {support: {kind: json, url: `+agent+`/ask, body: {message: "{{prompt}}"}, answer: $.reply}}
probes:
  - {name: fare, ask: The fare?, checks: [{number: 120}]}
  - {name: refund, ask: A refund?, checks: [{fact: SELECT 1 WHERE false}]}
`)
	hub := f.startHub("--webhook", hook.URL, "--silence", "3s")
	hears := func(parts ...string) {
		t.Helper()
		for _, part := range parts {
			hub.await(t, "an alert with "+part, func() bool { return strings.Contains(heard.String(), part) })
		}
	}
	f.startNode(0, f.url, agent)
	f.startNode(1, f.url, agent)
	hears("Node frankfurt is silent", "Probe fare fails at 1 of 3 origins", "Probe refund can't be run", "the query gives 0 rows")
	f.startNode(2, f.url, agent)
	callJSON(t, http.MethodPut, agent+"/faults", "{}")
	hears("Node frankfurt is heard again", "Probe fare passes again")
	hub.stop(t)
	if alerts := heard.String(); strings.Count(alerts, "Probe fare fails") != 1 || strings.Count(alerts, "Probe refund can't") != 1 {
		t.Errorf("an incident was told of more than once:\n%s", alerts)
	}
}

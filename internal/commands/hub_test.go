package commands

import (
	"context"
	"fmt"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"holdout/internal/fleet"
	"holdout/internal/fleet/hub"
	"holdout/internal/fleet/node"
	"holdout/internal/fleet/roster"
	"holdout/internal/probe"
	"holdout/internal/probe/ask"
	"holdout/internal/probe/cause"
	"holdout/internal/probe/fares"
	"holdout/internal/probe/guard"
	"holdout/internal/probe/plan"
	"holdout/internal/site"
)

func orFatal[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// BenchmarkHub500Nodes times a round from its order to its record. The hub, the agent and all nodes share this
// process. The nodes run their real code, each with its own token, buffer on disk and loopback address.
func BenchmarkHub500Nodes(b *testing.B) {
	const nodes, repeats = 500, 5
	agent := httptest.NewServer(fares.New(fares.Faults{WrongFrom: []string{"127.0.1.8"}}, 1))
	defer agent.Close()
	e, buffer, file := Env{site.Env{Dir: b.TempDir()}}, b.TempDir(), filepath.Join(b.TempDir(), "probes.yaml")
	orFatal(0, os.WriteFile(file, []byte(`targets: {a: {kind: json, url: `+agent.URL+`/ask, body: {message: "{{prompt}}"}, answer: $.reply}}
probes: [{name: fare, ask: The fare?, checks: [{number: 120}]}]`), 0o600))(b)
	members := []roster.Member{{Origin: probe.Origin{Name: "ci"}, Operator: true}}
	for i := range nodes {
		members = append(members, roster.Member{Origin: probe.Origin{Name: fmt.Sprint("node-", i), Region: fmt.Sprint("r", i%10)}})
	}
	tokens := orFatal(roster.Open(filepath.Join(e.Dir, hubDir)).Add(members...))(b)

	ctx, cancel := context.WithCancel(b.Context())
	var running, connected sync.WaitGroup
	defer running.Wait()
	defer cancel()
	ready := make(chan string, 1)
	running.Go(func() {
		defer close(ready)
		options := HubOptions{ProbeSettings: ProbeSettings{File: file}, Listen: "127.0.0.1:0", Silence: 90 * time.Second, RoundLimit: 15 * time.Minute}
		if err := e.Hub(ctx, options, func(url string) error { ready <- url; return nil }); err != nil {
			b.Error(err)
		}
	})
	access, rule := fleet.Access{URL: <-ready}, orFatal(guard.ParseRule(agent.URL))(b)
	connected.Add(nodes)
	for i, token := range tokens[1:] {
		origin := ask.Origin{Guard: guard.New([]guard.Rule{rule}, nil, 60_000), Source: netip.AddrFrom4([4]byte{127, 0, byte(1 + i/250), byte(1 + i%250)})}
		config := node.Config{Hub: orFatal(access.WithToken(token))(b), Origin: origin, Buffer: buffer, Parallel: 1, Notef: func(format string, args ...any) {
			if strings.HasPrefix(format, "Connected") {
				connected.Done()
			} else if !strings.HasPrefix(format, "Round") && ctx.Err() == nil {
				b.Errorf(format, args...)
			}
		}}
		running.Go(func() { _ = node.Run(ctx, config) }) // one that fails leaves results missing
	}
	connected.Wait()
	operator := orFatal(access.WithToken(tokens[0]))(b)
	for b.Loop() {
		record := orFatal(hub.Order(ctx, operator, plan.Order{Repeats: repeats}, func(string, ...any) {}))(b)
		if found := record.Causes["fare"]; len(record.Results) != nodes*repeats || len(found) != 1 || found[0].Kind != cause.Origin || found[0].Origins[0] != "node-7" {
			b.Fatalf("%d results, and the cause %+v", len(record.Results), found)
		}
	}
	b.ReportMetric(float64(b.N*nodes*repeats)/b.Elapsed().Seconds(), "results/s")
}

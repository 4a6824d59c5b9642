//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	soakClients = 8
	// leak is how much more a server may hold after its last reset than after its first.
	leak = 8 << 20
	// mostPerCall is the growth that the journal may account for, with the collector's headroom.
	mostPerCall = 200
	// leastCalls makes every load long enough for a reset to give its memory back.
	leastCalls = 12_000
)

// soak is one server under the mixed load.
type soak struct {
	server  *server
	tickets []ticket
	calls   atomic.Int64
	// samples are of its memory, as the journal grows.
	samples []memorySample
	// rested and restedAgain are its memory after a short load and a reset, and after the long one and a reset.
	rested, restedAgain int64
}

type memorySample struct{ calls, bytes int64 }

// benchSoak loads a plain build, for its memory, and one with the race detector at the same time.
func benchSoak(ctx context.Context, l *lab) ([]row, error) {
	d, err := l.desk(ctx, l.size(25_000))
	if err != nil {
		return nil, err
	}
	note("Building the binary with the race detector")
	detector := filepath.Join(l.dir, "holdout-race")
	if _, err := timed(exec.CommandContext(ctx, "go", "build", "-race", "-o", detector, "./cmd/holdout")); err != nil {
		return nil, err
	}
	plain, watched := &soak{tickets: d.tickets}, &soak{tickets: d.tickets}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return plain.run(ctx, l.holdout, d.workspace, l.soak) })
	group.Go(func() error { return watched.run(ctx, detector, d.workspace, l.soak) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	work := fmt.Sprintf("Mixed load on %s records for %s s", count(len(d.tickets)), count(l.soak.Seconds()))
	peak := slices.MaxFunc(plain.samples, func(a, b memorySample) int { return cmp.Compare(a.bytes, b.bytes) })
	growth := slope(plain.samples[len(plain.samples)/2:])
	return []row{
		{
			Work: work, Ours: count(plain.calls.Load()) + " calls, no wrong answer", Reach: "no error", Holds: true,
			Checked: "each answer, and all records at the end, equal the clients' own model; the journal has each call and each change once",
		},
		{Work: "The same with Go's race detector", Ours: count(watched.calls.Load()) + " calls, no wrong answer, no race", Reach: "no race", Holds: true},
		{
			Work: "Memory under that load",
			Ours: fmt.Sprintf("%s before, %s at most (in the later half %.0f bytes more a call), %s after a reset",
				mebibytes(plain.rested), mebibytes(peak.bytes), growth, mebibytes(plain.restedAgain)),
			Reach: fmt.Sprintf("under %d bytes a call, which a reset gives back", mostPerCall),
			Holds: growth < mostPerCall && plain.restedAgain <= plain.rested+leak,
		},
	}, nil
}

// slope is that of the least-squares line, in bytes a call.
func slope(samples []memorySample) float64 {
	var x, y, xx, xy float64
	for _, s := range samples {
		calls, bytes := float64(s.calls), float64(s.bytes)
		x, y, xx, xy = x+calls, y+bytes, xx+calls*calls, xy+calls*bytes
	}
	n := float64(len(samples))
	return (n*xy - x*y) / (n*xx - x*x)
}

func (s *soak) run(ctx context.Context, binary, workspace string, length time.Duration) (err error) {
	if s.server, err = serve(ctx, binary, workspace); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.server.stop()) }()
	// The short load builds the indexes, which stay.
	if s.rested, err = s.loadAndRest(ctx, 0); err != nil {
		return err
	}
	s.restedAgain, err = s.loadAndRest(ctx, length)
	return err
}

// loadAndRest gives the server's memory once it has been reset.
func (s *soak) loadAndRest(ctx context.Context, length time.Duration) (int64, error) {
	if err := s.load(ctx, length); err != nil {
		return 0, err
	}
	if err := errors.Join(s.server.reset(ctx), s.server.holdClock(ctx)); err != nil {
		return 0, err
	}
	time.Sleep(3 * time.Second) // memory goes back in the background
	memory, err := s.server.memory()
	if err != nil {
		return 0, err
	}
	return memory, s.checkState(ctx, s.tickets)
}

func (s *soak) checkState(ctx context.Context, want []ticket) error {
	got, err := s.server.everyTicket(ctx)
	if err != nil {
		return err
	}
	want = slices.SortedFunc(slices.Values(want), func(a, b ticket) int { return cmp.Compare(a.Number, b.Number) })
	return got.differs(ticketPage{want, len(want)}, "the whole state")
}

func (s *soak) clients() []*soakClient {
	byTeam := map[string][]ticket{}
	for _, t := range s.tickets {
		byTeam[t.Team] = append(byTeam[t.Team], t)
	}
	clients := make([]*soakClient, min(soakClients, len(byTeam)))
	for i := range clients {
		clients[i] = &soakClient{server: s.server, random: rand.New(rand.NewPCG(uint64(i), 0))}
	}
	for i, name := range slices.Sorted(maps.Keys(byTeam)) {
		c := clients[i%len(clients)]
		c.teams = append(c.teams, &team{name: name, tickets: byTeam[name], size: len(byTeam[name])})
	}
	return clients
}

func (s *soak) load(ctx context.Context, length time.Duration) error {
	earlier, err := s.server.journal(ctx, 0)
	if err != nil {
		return err
	}
	s.calls.Store(0)
	s.samples = nil
	clients, end, follower := s.clients(), time.Now().Add(length), &journalFollower{seq: len(earlier)}
	group, running := errgroup.WithContext(ctx)
	repeat := func(step func(context.Context) error) {
		group.Go(func() (err error) {
			for err == nil && (time.Now().Before(end) || s.calls.Load() < leastCalls) {
				err = step(running)
			}
			return err
		})
	}
	for _, c := range clients {
		repeat(func(ctx context.Context) error { s.calls.Add(1); return c.step(ctx) })
	}
	repeat(func(ctx context.Context) error {
		time.Sleep(100 * time.Millisecond)
		memory, err := s.server.memory()
		s.samples = append(s.samples, memorySample{s.calls.Load(), memory})
		return errors.Join(err, follower.follow(ctx, s.server))
	})
	if err := errors.Join(group.Wait(), follower.follow(ctx, s.server)); err != nil {
		return err
	}
	var state []ticket
	changes := 0
	for _, c := range clients {
		changes += c.changes
		for _, team := range c.teams {
			state = append(state, team.tickets...)
		}
	}
	if calls := follower.seq - len(earlier); int64(calls) != s.calls.Load() || follower.changes != changes {
		return fmt.Errorf("the journal has %d calls and %d changes, not %d and %d", calls, follower.changes, s.calls.Load(), changes)
	}
	return s.checkState(ctx, state)
}

// journalFollower reads each call of a journal once.
type journalFollower struct{ seq, changes int }

func (f *journalFollower) follow(ctx context.Context, s *server) error {
	entries, err := s.journal(ctx, f.seq)
	for _, entry := range entries {
		if f.seq++; entry.Seq != f.seq || entry.Uncovered != "" {
			return fmt.Errorf("call %d of the journal is %+v", f.seq, entry)
		}
		f.changes += len(entry.Changes)
	}
	return err
}

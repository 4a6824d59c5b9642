package commands

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"holdout/internal/fleet/hub"
	"holdout/internal/fleet/roster"
	"holdout/internal/front"
	"holdout/internal/probe"
	"holdout/internal/probe/plan"
	"holdout/internal/probe/probefile"
	"holdout/internal/probe/verdict"
	"holdout/schemas"
)

const hubDir = "hub"

// HubOptions set a hub up.
type HubOptions struct {
	ProbeSettings
	Listen, Certificate, Key string
	// NoTLS allows plain HTTP on an address that other machines can reach.
	NoTLS bool
	// Silence is how long a node may go unheard, and RoundLimit how long a round may stay open.
	Silence, RoundLimit time.Duration
}

// hubBackend is the probe file, the log and the warehouse, as a hub needs them.
type hubBackend struct {
	*probeDesk
	silence time.Duration
	// unloaded is set while the log may hold what the warehouse doesn't.
	unloaded atomic.Bool
}

// Hub serves a fleet until ctx ends.
func (e Env) Hub(ctx context.Context, options HubOptions, ready func(url string) error) error {
	suite, err := probefile.Read(options.File)
	if err != nil {
		return err
	}
	listener, secure, err := options.open(suite)
	if err != nil {
		return err
	}
	defer listener.Close()
	backend := &hubBackend{silence: options.Silence}
	if backend.probeDesk, err = e.openProbeDesk(ctx, options.ProbeSettings, suite, hubDir); err != nil {
		return err
	}
	w, err := e.makeWorkspace(ctx, hubDir)
	if err != nil {
		return err
	}
	h, err := hub.Open(ctx, hub.Config{Dir: w.Path(hubDir), Backend: backend, Silence: options.Silence, RoundLimit: options.RoundLimit, Getenv: os.Getenv, Notef: e.Notef})
	if err != nil {
		return err
	}
	defer h.Close()
	stop := backend.start(ctx, h, suite)
	server := front.Serve(listener, h, secure)
	if err = ready(server.URL); err == nil {
		select {
		case <-ctx.Done():
		case err = <-server.Failed:
		}
	}
	stop()
	server.Close()
	return errors.Join(err, backend.load(context.WithoutCancel(ctx)))
}

func (o *HubOptions) open(suite *probe.Suite) (listener net.Listener, secure *tls.Config, err error) {
	for _, each := range suite.Probes {
		if err := (probe.Secrets{}).Load(each.Question.Target.Variables(), os.Getenv); err != nil {
			return nil, nil, err
		}
	}
	switch {
	case o.Silence < time.Second || o.RoundLimit < time.Second:
		return nil, nil, &schemas.InputError{Cause: "--silence and --round-limit must be a second or more"}
	case (o.Certificate == "") != (o.Key == "") || o.NoTLS && o.Key != "":
		return nil, nil, &schemas.InputError{Cause: "give both --tls-cert and --tls-key, or neither; --no-tls goes with neither"}
	case o.Certificate != "":
		certificate, err := tls.LoadX509KeyPair(o.Certificate, o.Key)
		if err != nil {
			return nil, nil, &schemas.InputError{File: o.Certificate, Cause: err.Error(), Advice: "give a certificate and its key as PEM files"}
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	if listener, err = front.Open(o.Listen); err == nil && secure == nil && !o.NoTLS && !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		return nil, nil, errors.Join(listener.Close(), &schemas.InputError{
			Cause: "without TLS, tokens and credentials could be read on the way to " + o.Listen, Advice: "give --tls-cert and --tls-key, or --no-tls behind something that does TLS",
		})
	}
	return listener, secure, err
}

// start runs all that a hub does besides answering.
func (b *hubBackend) start(ctx context.Context, h *hub.Hub, suite *probe.Suite) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var jobs sync.WaitGroup
	b.unloaded.Store(true)
	jobs.Go(func() { h.Run(ctx) })
	jobs.Go(func() { b.deliverAlerts(ctx) })
	jobs.Go(func() { b.regularly(ctx, 2*time.Second, func() error { return b.load(ctx) }) })
	if suite.Schedule != "" {
		jobs.Go(func() {
			b.onSchedule(ctx, suite, func() error {
				if _, err := h.Start(ctx, plan.Order{}, true); !errors.Is(err, hub.ErrOverlap) {
					return err
				}
				b.Notef("A scheduled round is left out: %v", hub.ErrOverlap)
				return nil
			})
		})
	}
	return func() { cancel(); jobs.Wait() }
}

func (b *hubBackend) load(ctx context.Context) error {
	if !b.unloaded.Swap(false) {
		return nil
	}
	err := b.store.Load(ctx)
	if err != nil {
		b.unloaded.Store(true)
	}
	return err
}

func (b *hubBackend) Plan(ctx context.Context, order plan.Order, nodes []roster.Member, scheduled bool) (*probe.Round, error) {
	suite, err := probefile.Read(b.File)
	if err != nil {
		return nil, err
	}
	planner := plan.Planner{Suite: suite, Pinned: true}
	for _, node := range nodes {
		member := probe.Member{Origin: node.Origin}
		for _, each := range suite.Probes {
			if target := &each.Question.Target; !node.MayAsk(target) && !slices.Contains(member.Barred, target.Name) {
				member.Barred = append(member.Barred, target.Name)
			}
		}
		planner.Origins = append(planner.Origins, member)
	}
	round, err := b.plan(ctx, planner, order, scheduled)
	if err == nil { // at once, so that the pages don't show a round's first results as all of it
		b.warn(b.store.AddPlan(ctx, round))
	}
	return round, err
}

func (b *hubBackend) Append(ctx context.Context, results []probe.Result) error {
	defer b.unloaded.Store(true)
	return b.store.Log.Append(ctx, results)
}

func (b *hubBackend) Record(ctx context.Context, round *probe.Round) (*verdict.Record, error) {
	return b.store.Record(ctx, round, b.History)
}

func (b *hubBackend) Ended(ctx context.Context, round *probe.Round, scheduled bool) error {
	record, err := b.windUp(ctx, round, scheduled)
	if err == nil {
		b.Notef("Round %s ended with %d results", round.ID, len(record.Results))
	}
	return err
}

func (b *hubBackend) Presence(ctx context.Context, node *roster.Member, silent bool) (err error) {
	var news bool
	title := "Node " + node.Name + " is heard again"
	if !node.IsNode() {
		title = "Node " + node.Name + " was revoked"
	}
	if silent {
		title = fmt.Sprintf("Node %s has not been heard for %s", node.Name, b.silence)
		news, err = b.alarm.Silent(ctx, node.Origin, title+".")
	} else {
		news, err = b.alarm.Heard(ctx, node.Origin, title)
	}
	if news {
		b.Notef("%s", title)
	}
	return err
}

// Package ask sends a question to a target from one origin, and reports what it saw. It applies no checks.
package ask

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"holdout/internal/probe"
	"holdout/internal/probe/guard"
)

// Origin is a way out to the network. The zero value connects directly. It is safe for concurrent use.
type Origin struct {
	Proxy  func(*http.Request) (*url.URL, error)
	Source netip.Addr
	Guard  *guard.Guard
	// Control is a URL whose host is always up. If it can't be reached either, the origin is offline.
	Control *url.URL
	// ClockOff reports whether this machine's clock is known to be wrong.
	ClockOff func() bool

	// Tests replace the network and the trusted certificates.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
	Roots   *x509.CertPool
}

// exchange is one question under way, on connections of its own.
type exchange struct {
	origin  *Origin
	target  *probe.Target
	secrets probe.Secrets
	address *url.URL
	meter   *meter
	client  *http.Client
	session string
	prompts []string
	replies []probe.Reply
}

// Ask gives an observation with no credential in it. It fails only if ctx ends.
func (o *Origin) Ask(ctx context.Context, q *probe.Question, secrets probe.Secrets) (probe.Observation, error) {
	x := &exchange{origin: o, target: &q.Target, secrets: secrets, prompts: q.Prompts, session: rand.Text()}
	x.meter = newMeter(ctx, q.Limits)
	defer x.meter.close()
	failure := x.prepare()
	if failure == nil {
		defer x.connect()()
		if err := x.converse(); err != nil {
			x.meter.finish()
			failure = x.classify(ctx, err)
		}
	}
	if ctx.Err() != nil {
		return probe.Observation{}, ctx.Err()
	}
	x.meter.finish()
	seen := x.meter.observation()
	seen.Replies, seen.Failure = x.replies, failure
	secrets.Scrub(&seen)
	return seen, nil
}

func (x *exchange) prepare() *probe.Failure {
	for _, name := range x.target.Variables() {
		if x.secrets[name] == "" {
			return fault("credentials", "the origin was not given "+name)
		}
	}
	known := []probe.Protocol{probe.JSON, probe.OpenAI, probe.MCP, probe.Plain}
	if !slices.Contains(known, x.target.Protocol) || len(x.prompts) == 0 || len(x.prompts) > probe.MaxTurns {
		return fault("unsupported", fmt.Sprintf("this release can't ask a %q target in %d turns", x.target.Protocol, len(x.prompts)))
	}
	var err error
	if x.address, err = url.Parse(x.secrets.Expand(x.target.URL, url.QueryEscape)); err != nil {
		return fault("unsupported", "the target's URL can't be read")
	}
	return nil
}

func (x *exchange) converse() error {
	turn := x.get
	switch x.target.Protocol {
	case probe.JSON:
		turn = x.post
	case probe.OpenAI:
		turn = x.chat
	case probe.MCP:
		return x.converseByMCP()
	}
	return x.turns(turn)
}

// turns goes on until a turn fails or gets a status other than a success.
func (x *exchange) turns(turn func() (probe.Reply, error)) error {
	defer x.meter.finish()
	for range x.prompts {
		reply, err := turn()
		if reply.Status != 0 {
			x.replies = append(x.replies, reply)
		}
		if err != nil || !success(reply.Status) {
			return err
		}
	}
	return nil
}

func success(status int) bool { return status/100 == 2 }

func milliseconds(d time.Duration) float64 { return float64(max(d.Microseconds(), 1)) / 1000 }

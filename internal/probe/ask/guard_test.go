package ask_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"holdout/internal/probe/ask"
	"holdout/internal/probe/guard"
)

// The addresses here are never dialled: each origin has a dialer of the test's own.
const public = "203.0.113.7"

// network is an injected resolver and dialer, which lead every connection to one server of the test.
type network struct {
	server string
	mu     sync.Mutex
	// answers are given in turn, the last one for good. Each is one or more addresses.
	answers []string
	dialled []string
}

func (n *network) origin(t *testing.T, perMinute float64, allowed ...string) *ask.Origin {
	var rules []guard.Rule
	var networks []netip.Prefix
	for _, text := range allowed {
		if prefix, err := netip.ParsePrefix(text); err == nil {
			networks = append(networks, prefix)
		} else if rule, err := guard.ParseRule(text); err == nil {
			rules = append(rules, rule)
		} else {
			t.Fatal(err)
		}
	}
	return &ask.Origin{Guard: guard.New(rules, networks, perMinute), Resolve: n.resolve, Dial: n.dial}
}

func (n *network) resolve(context.Context, string) (addresses []netip.Addr, _ error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for text := range strings.FieldsSeq(n.answers[0]) {
		addresses = append(addresses, netip.MustParseAddr(text))
	}
	n.answers = n.answers[min(1, len(n.answers)-1):]
	return addresses, nil
}

func (n *network) dial(_ context.Context, address netip.AddrPort) (net.Conn, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.dialled = append(n.dialled, address.Addr().String())
	return net.Dial("tcp", strings.TrimPrefix(n.server, "http://"))
}

// redirecting sends each request on to its parameter "to", if it has one, and closes the connection.
func redirecting(t *testing.T) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "close")
		if to, ok := strings.CutPrefix(r.URL.RawQuery, "to="); ok {
			http.Redirect(w, r, to, http.StatusFound)
		}
	})
}

func TestTheGuard(t *testing.T) {
	t.Parallel()
	server := redirecting(t)
	for _, c := range []struct{ allow, url, answers, wants, dialled string }{
		{"agent.test", "http://Agent.test./", public, "right", public},
		{"*.agent.test", "http://pr-1.agent.test", public, "right", public},
		{"*.agent.test", "http://agent.test", public, "not_allowed", ""},
		{"*.agent.test", "http://evilagent.test", public, "not_allowed", ""},
		{"agent.test", "http://agent.test.evil.test", public, "not_allowed", ""},
		{"agent.test", "http://agent.test:8080", public, "not_allowed", ""},
		{"https://agent.test", "http://agent.test", public, "not_allowed", ""},
		{"agent.test", "http://" + public, public, "not_allowed", ""},
		{"*.0.0.5", "http://10.0.0.5", public, "not_allowed", ""},
		{"10.0.0.5:8080", "http://10.0.0.5:8080", public, "right", "10.0.0.5"},
		{"agent.test 10.0.0.0/8", "http://agent.test", "10.0.0.5", "right", "10.0.0.5"},
		{"agent.test 10.0.0.0/8", "http://10.0.0.5", public, "not_allowed", ""},
		{"agent.test", "http://agent.test", "10.0.0.5 " + public, "right", public},
		{"agent.test", "http://agent.test?to=http://other.test", public, "not_allowed: the node's owner does not allow http://other.test", public},
		{"agent.test", "http://agent.test?to=http://10.0.0.5", public, "not_allowed", public},
		{"agent.test", "http://agent.test?to=file:///notes", public, "not_allowed", public},
		{"agent.test other.test", "http://agent.test?to=http://other.test", public, "right", public + " " + public},
		{"agent.test", "http://agent.test?to=/again", public + ",10.0.0.5", "not_allowed: agent.test resolves to an address that is private", public},
	} {
		n := &network{server: server, answers: strings.Split(c.answers, ",")}
		fetch(t, n.origin(t, 1e6, strings.Fields(c.allow)...), c.url).want(t, c.wants)
		if got := strings.Join(n.dialled, " "); got != c.dialled {
			t.Errorf("%s with %s allowed: dialled %q, want %q", c.url, c.allow, got, c.dialled)
		}
	}
	for _, address := range strings.Fields(`127.0.0.9 0.0.0.0 10.1.1.1 172.16.0.1 192.168.1.1 169.254.7.7 100.64.0.1 224.0.0.9 255.255.255.255
		::1 :: fe80::7 fd00::7 ::ffff:10.1.1.1 ::10.1.1.1 64:ff9b::a01:101 2002:a01:101::`) {
		n := &network{server: server, answers: []string{address}}
		origin := n.origin(t, 1e6, "agent.test")
		fetch(t, origin, "http://agent.test").want(t, "node_fault not_allowed")
		if send(t, origin, mcpAt("http://agent.test"), fare).want(t, "node_fault not_allowed"); n.dialled != nil {
			t.Errorf("dialled %v", n.dialled)
		}
	}
	for _, text := range []string{"", "*", "*.", "a*.test", "agent.test/api", "ftp://agent.test", "ann@agent.test"} {
		if _, err := guard.ParseRule(text); err == nil {
			t.Errorf("%q is taken for a rule", text)
		}
	}
}

func TestRedirectsWaitForTheRateButTheTargetIsNotBlamed(t *testing.T) {
	t.Parallel()
	n := &network{server: redirecting(t), answers: []string{public}}
	began := time.Now()
	s := send(t, n.origin(t, 40, "agent.test"), "kind: url, url: 'http://agent.test?to=/a?to=/b'", "limits: {time: 2s}")
	if s.want(t, "right"); time.Since(began) < 2900*time.Millisecond || len(n.dialled) != 3 || s.Timings.Total > 2000 {
		t.Errorf("%d requests at 40 a minute took %s, of which %v ms count", len(n.dialled), time.Since(began), s.Timings.Total)
	}
}

func TestWhoseFaultItIs(t *testing.T) {
	t.Parallel()
	errno := func(n syscall.Errno) error {
		return &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", n)}
	}
	refused, timedOut, none := errno(syscall.ECONNREFUSED), errno(syscall.ETIMEDOUT), errors.New("there is no control")
	for _, c := range []struct {
		target, control error
		wants           string
	}{
		{refused, timedOut, "unreachable connect"},
		{timedOut, nil, "unreachable connect"},
		{timedOut, refused, "unreachable connect"}, // the hub is down, but the network isn't
		{timedOut, timedOut, "node_fault offline"},
		{timedOut, none, "unreachable connect"},
		{errno(syscall.ENETUNREACH), none, "node_fault local"},
		{errno(syscall.EMFILE), nil, "node_fault local"},
		{&net.DNSError{Err: "no such host", IsNotFound: true}, nil, "unreachable dns"},
		{&net.DNSError{Err: "no such host", IsNotFound: true}, timedOut, "node_fault offline"},
		{&net.DNSError{Err: "i/o timeout", IsTimeout: true}, nil, "unreachable dns"},
		{&net.DNSError{Err: "i/o timeout", IsTimeout: true}, none, "node_fault resolver"},
	} {
		origin := &ask.Origin{
			Resolve: func(_ context.Context, host string) ([]netip.Addr, error) {
				if _, ok := errors.AsType[*net.DNSError](c.target); ok && host == "agent.test" {
					return nil, c.target
				}
				return []netip.Addr{netip.MustParseAddr(public)}, nil
			},
			Dial: func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
				if address.Port() == 80 {
					return nil, c.target
				}
				conn, _ := net.Pipe()
				return conn, c.control
			},
		}
		if !errors.Is(c.control, none) {
			origin.Control, _ = url.Parse("https://hub.test")
		}
		fetch(t, origin, "http://agent.test").want(t, c.wants)
		if errors.Is(c.target, refused) {
			origin.Proxy = http.ProxyURL(&url.URL{Scheme: "socks5", Host: "proxy.test:80"})
			fetch(t, origin, "http://agent.test").want(t, "node_fault proxy")
		}
	}
}

func TestADeadRouteGivesWayToTheNext(t *testing.T) {
	t.Parallel()
	n := &network{server: redirecting(t), answers: []string{"2001:db8::7 " + public}}
	origin := n.origin(t, 1e6, "agent.test")
	origin.Dial = func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
		if address.Addr().Is6() {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		return n.dial(ctx, address)
	}
	if fetch(t, origin, "http://agent.test").want(t, "right"); !slices.Equal(n.dialled, []string{public}) {
		t.Error(n.dialled)
	}
}

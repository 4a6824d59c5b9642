package proxy

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"holdout/schemas"
)

// place is a host in its usual spelling, and a port or "" for any.
type place struct{ host, port string }

func newPlace(host, port string) place {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if address, err := netip.ParseAddr(host); err == nil {
		host = address.Unmap().String()
		if address.Unmap().IsLoopback() || address.IsUnspecified() {
			host = "localhost"
		}
	}
	if n, err := strconv.Atoi(port); err == nil {
		port = strconv.Itoa(n)
	}
	return place{host, port}
}

func (p place) covers(other place) bool {
	domain, wild := strings.CutPrefix(p.host, "*")
	return (p.host == other.host || wild && strings.HasSuffix(other.host, domain)) && (p.port == "" || p.port == other.port)
}

var hostName = regexp.MustCompile(`^(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

// parsePlace reads a host, a host with a port, or a URL.
func parsePlace(text string) (place, bool) {
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.User != nil {
		return place{}, false
	}
	p := newPlace(u.Hostname(), u.Port())
	return p, hostName.MatchString(p.host) || net.ParseIP(p.host) != nil
}

// Rules say where the proxy sends a request.
type Rules struct{ system, allowed []place }

// NewRules takes the system's addresses, which lead to the copy on every port, and the hosts that may be reached.
// Another port of the system's host can be allowed, but none that the system is known to have, nor 80 or 443.
func NewRules(system, allowed []string) (*Rules, error) {
	if len(system) == 0 {
		return nil, &schemas.InputError{Cause: "no recorded traffic shows the system's host", Advice: "name it with --system-host"}
	}
	r := &Rules{}
	for _, text := range system {
		p, ok := parsePlace(text)
		if !ok {
			return nil, notAHost("--system-host", text)
		}
		r.system = append(r.system, p)
	}
	for _, text := range allowed {
		p, ok := parsePlace(text)
		if !ok {
			return nil, notAHost("--allow-host", text)
		}
		if own, reserved := r.ofSystem(p); own && reserved {
			return nil, &schemas.InputError{
				Cause:  fmt.Sprintf("--allow-host %q would let the agent reach the real system", text),
				Advice: "leave it out, or for another service on that host, add that service's port",
			}
		}
		r.allowed = append(r.allowed, p)
	}
	return r, nil
}

func notAHost(flag, text string) error {
	return &schemas.InputError{Cause: fmt.Sprintf("%s %q is no host", flag, text), Advice: "write it like api.example.com, api.example.com:8443 or *.example.com"}
}

// ofSystem reports whether a place is on the system's host, and whether its port may be the system's too.
func (r *Rules) ofSystem(p place) (own, reserved bool) {
	for _, s := range r.system {
		if (place{host: s.host}).covers(p) {
			own, reserved = true, reserved || slices.Contains([]string{"", "80", "443", s.port}, p.port)
		}
	}
	return own, reserved
}

type destination int

const (
	refused destination = iota
	toCopy
	onward
)

func (r *Rules) decide(p place) destination {
	own, reserved := r.ofSystem(p)
	switch {
	case own && (reserved || !slices.Contains(r.allowed, p)):
		return toCopy
	case slices.ContainsFunc(r.allowed, func(a place) bool { return a.covers(p) }):
		return onward
	}
	return refused
}

// Package guard keeps a node to the targets that its owner allows, and to a rate.
package guard

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"

	"golang.org/x/time/rate"
)

// Guard is safe for concurrent use. A nil Guard allows everything.
type Guard struct {
	rules    []Rule
	networks []netip.Prefix
	limiter  *rate.Limiter
}

// RefusalError says why a request was not sent.
type RefusalError struct{ cause string }

func (e *RefusalError) Error() string { return e.cause }

// New makes a guard that allows the rules' hosts, at public addresses or in the networks.
func New(rules []Rule, networks []netip.Prefix, perMinute float64) *Guard {
	return &Guard{rules: rules, networks: networks, limiter: rate.NewLimiter(rate.Limit(perMinute/60), 1)}
}

// Admit is called before each request, redirects included. It waits until the rate allows one.
func (g *Guard) Admit(ctx context.Context, u *url.URL) error {
	if g == nil {
		return nil
	}
	if !slices.ContainsFunc(g.rules, func(r Rule) bool { return r.Allows(u) }) {
		return &RefusalError{fmt.Sprintf("the node's owner does not allow %s://%s; see its --allow-host", u.Scheme, u.Host)}
	}
	return g.limiter.Wait(ctx)
}

// Addresses is called for each connection with what the host's name has just resolved to. Only the addresses
// that it gives back may be dialled.
func (g *Guard) Addresses(host string, resolved []netip.Addr) ([]netip.Addr, error) {
	if g == nil {
		return resolved, nil
	}
	if _, err := netip.ParseAddr(host); err == nil {
		return resolved, nil // Admit has found this very address in a rule
	}
	attached := attachedNetworks()
	allowed := slices.DeleteFunc(slices.Clone(resolved), func(address netip.Addr) bool {
		address = address.Unmap().WithZone("")
		return !within(g.networks, address) && (!public(address) || within(attached, address))
	})
	if len(allowed) == 0 {
		return nil, &RefusalError{host + " resolves to an address that is private or on the node's own network; see its --allow-net"}
	}
	return allowed, nil
}

var (
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
	// special are the ranges that are no part of the internet, or tunnel to any IPv4 address, and that netip has no test for.
	special = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/32"), netip.MustParsePrefix("2002::/16"),
	}
	globalIPv6 = netip.MustParsePrefix("2000::/3")
)

func public(address netip.Addr) bool {
	if nat64.Contains(address) {
		bytes := address.As16()
		address = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && !within(special, address) && (address.Is4() || globalIPv6.Contains(address))
}

// attachedNetworks are this machine's own. With IPv6, the devices of a home have public addresses there.
func attachedNetworks() []netip.Prefix {
	addresses, _ := net.InterfaceAddrs() // without them, the private ranges still hold
	var networks []netip.Prefix
	for _, address := range addresses {
		if network, err := netip.ParsePrefix(address.String()); err == nil {
			networks = append(networks, network)
		}
	}
	return networks
}

func within(networks []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) })
}

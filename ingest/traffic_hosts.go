package ingest

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

const otherHost = "another host"

func hostOf(call *schemas.Call) string {
	_, host, _ := strings.Cut(call.Request.Origin, "://")
	return host
}

// hostSet is hosts or patterns of them. One with no port stands for all ports, and an empty set for all hosts.
type hostSet []string

func givenHosts(given []string) (set hostSet) {
	for _, host := range given {
		if _, rest, ok := strings.Cut(host, "://"); ok {
			host = rest
		}
		host, _, _ = strings.Cut(strings.ToLower(host), "/")
		set = append(set, host)
	}
	return set
}

func (s hostSet) has(host string) bool {
	return len(s) == 0 || slices.ContainsFunc(s, func(pattern string) bool {
		whole, _ := path.Match(pattern, host)
		anyPort, _ := path.Match(pattern+":*", host)
		return pattern == host || whole || anyPort
	})
}

// hostCounts has each host's usable calls, and how many of them answered with JSON.
type hostCounts map[string]struct{ calls, structured int }

func (c hostCounts) add(call *schemas.Call) {
	if call == nil {
		return
	}
	n := c[hostOf(call)]
	if n.calls++; call.Response.Body.Kind() >= value.KindList {
		n.structured++
	}
	c[hostOf(call)] = n
}

// choose gives the system's hosts: those given, else those that the log knows, else the one most like an API.
func (c hostCounts) choose(given []string, earlier []*schemas.Source) (chosen hostSet, warnings []string) {
	hosts := slices.SortedFunc(maps.Keys(c), func(a, b string) int {
		return cmp.Or(c[b].structured-c[a].structured, c[b].calls-c[a].calls, strings.Compare(a, b))
	})
	chosen = givenHosts(given)
	for _, source := range slices.Backward(earlier) {
		if known := hostSet(source.Hosts); chosen == nil && known != nil && slices.ContainsFunc(hosts, known.has) {
			chosen = known
		}
	}
	if chosen == nil && len(hosts) > 0 {
		chosen = hostSet{hosts[0]}
	}
	var others []string
	for _, host := range hosts {
		if !chosen.has(host) {
			others = append(others, fmt.Sprintf("%s (%d)", host, c[host].calls))
		}
	}
	if len(others) == 0 || len(given) > 0 && len(others) < len(hosts) {
		return chosen, nil
	}
	if len(others) > 8 {
		others = append(others[:8], fmt.Sprintf("%d more", len(others)-8))
	}
	return chosen, []string{fmt.Sprintf("calls to %s are left out; name each host of the system with --host, or give --host '*'", strings.Join(others, ", "))}
}

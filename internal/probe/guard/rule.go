package guard

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// Rule allows a host, or the hosts under a domain.
type Rule struct {
	// With no scheme both are allowed, and with no port the scheme's usual one.
	scheme, host, port string
	under              bool
}

// ParseRule reads forms such as agent.example.com, *.example.com, https://agent.example.com:8443 and 10.0.0.5:8080.
func ParseRule(text string) (Rule, error) {
	whole := text
	if !strings.Contains(text, "://") {
		whole = "//" + text
	}
	u, err := url.Parse(whole)
	if err != nil || u.Hostname() == "" || u.User != nil || u.Scheme != "" && usualPort[u.Scheme] == "" {
		return Rule{}, fmt.Errorf("%q is not a host such as agent.example.com, *.example.com or https://agent.example.com:8443", text)
	}
	if strings.Trim(u.Path, "/") != "" || u.RawQuery != "" {
		return Rule{}, fmt.Errorf("%q has a path, but a rule allows a whole host", text)
	}
	rule := Rule{scheme: u.Scheme, port: u.Port()}
	rule.host, rule.under = strings.CutPrefix(canonical(u.Hostname()), "*.")
	if strings.Contains(rule.host, "*") {
		return Rule{}, fmt.Errorf("%q has a * that isn't followed by a domain, as in *.example.com", text)
	}
	return rule, nil
}

var usualPort = map[string]string{"http": "80", "https": "443"}

// Allows reports whether the rule covers a URL.
func (r Rule) Allows(u *url.URL) bool {
	usual := usualPort[u.Scheme]
	if usual == "" || r.scheme != "" && r.scheme != u.Scheme || cmp.Or(r.port, usual) != cmp.Or(u.Port(), usual) {
		return false
	}
	host := canonical(u.Hostname())
	if !r.under {
		return host == r.host
	}
	_, notAddress := netip.ParseAddr(host)
	return notAddress != nil && strings.HasSuffix(host, "."+r.host)
}

// canonical folds only ASCII letters: other characters that fold to them may name another host.
func canonical(host string) string {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().String()
	}
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, strings.TrimSuffix(host, "."))
}

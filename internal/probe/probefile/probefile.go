// Package probefile reads probes from YAML, and reports all of a file's problems at once.
package probefile

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"holdout/internal/plain"
	"holdout/internal/probe"
	"holdout/internal/schedule"
	yamlfile "holdout/internal/settings"
	"holdout/schemas"
)

const defaultRepeats = 5

var notInName = regexp.MustCompile(`[^a-z0-9.]+`)

// Read reads a file. Its error joins a *schemas.InputError for each problem.
func Read(file string) (*probe.Suite, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, &schemas.InputError{File: file, Cause: "the probes can't be read: " + plain.Cause(err), Advice: "docs/probes.md shows a probe file"}
	}
	return Parse(file, data)
}

// Parse is Read for a file's content.
func Parse(file string, data []byte) (*probe.Suite, error) {
	text, err := yamlfile.Decode(file, data)
	if err != nil {
		return nil, err
	}
	places, document, err := yamlfile.Parse(file, text, "docs/probes.md shows a probe file")
	if err != nil {
		return nil, err
	}
	r := &reader{Reader: places, anchors: map[string]*node{}}
	suite := &probe.Suite{File: file, Repeats: defaultRepeats, Min: 1}
	if root := r.convert(document); r.Problems() == 0 {
		r.suite(root, suite)
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	return suite, nil
}

// OfURL is a suite that only fetches a URL. Its probe is named after the host and path, so that each URL has its own history.
func OfURL(address string) (*probe.Suite, error) {
	if err := CheckURL(address); err != nil {
		return nil, &schemas.InputError{Cause: err.Error()}
	}
	u, _ := url.Parse(address)
	name := notInName.ReplaceAllString(strings.ToLower(u.Host+u.Path), "-")
	name = cmp.Or(strings.Trim(name[:min(len(name), 63)], ".-"), "url")
	question := probe.Question{Target: probe.Target{Name: name, Protocol: probe.Plain, URL: address}, Prompts: []string{""}, Limits: probe.DefaultLimits}
	return &probe.Suite{Repeats: defaultRepeats, Min: 1, Probes: []probe.Probe{{Name: name, Question: question, Checks: [][]probe.Check{nil}}}}, nil
}

func (r *reader) suite(root *node, s *probe.Suite) {
	var probes, scheduled *node
	shared := &common{targets: map[string]probe.Target{}, limits: probe.DefaultLimits}
	r.mapping(root, settings{
		"targets": func(n *node) { r.members(n, func(key, item *node) { r.namedTarget(key, item, shared) }) },
		"probes":  func(n *node) { probes = n },
		"origins": func(n *node) {
			r.members(n, func(key, item *node) { s.Origins = append(s.Origins, r.origin(key, item)) })
		},
		"limits": r.limits(&shared.limits),
		"repeats": r.scalar(fmt.Sprintf("a whole number from 1 to %d", probe.MaxRepeats), func(text string) bool {
			s.Repeats, _ = strconv.Atoi(text)
			return s.Repeats >= 1 && s.Repeats <= probe.MaxRepeats
		}),
		"min": r.scalar("a share above 0 and up to 1", func(text string) bool {
			s.Min, _ = strconv.ParseFloat(text, 64)
			return s.Min > 0 && s.Min <= 1
		}),
		"schedule": func(n *node) { scheduled = n; r.text(&s.Schedule)(n) },
		"zone":     r.text(&s.Zone),
		"control":  r.url(&s.Control),
		"judge": func(n *node) {
			s.Judge = &probe.Judge{}
			r.mapping(n, settings{"endpoint": r.url(&s.Judge.Endpoint), "model": r.text(&s.Judge.Model), "api_key_env": r.text(&s.Judge.KeyVariable)}, "endpoint", "model")
		},
	}, "probes")
	if s.Schedule != "" {
		if _, err := schedule.Parse(s.Schedule, s.Zone); err != nil {
			r.refuse(scheduled, err.Error(), "")
		}
	}
	if probes != nil {
		s.Probes = r.probes(probes, shared)
	}
}

func (r *reader) limits(into *probe.Limits) func(*node) {
	return func(n *node) {
		r.mapping(n, settings{
			"time":    r.duration(&into.Time, probe.MaxLimits.Time),
			"silence": r.duration(&into.Silence, probe.MaxLimits.Silence),
			"size":    r.size(&into.Bytes, probe.MaxLimits.Bytes),
		})
	}
}

func (r *reader) origin(key, n *node) (o probe.LocalOrigin) {
	r.name(&o.Name)(key)
	if n.value.IsNil() {
		return o
	}
	r.mapping(n, settings{
		"region": r.name(&o.Region), "network": r.name(&o.Network), "kind": r.oneOf(&o.Kind, probe.NetworkKinds...),
		"proxy": func(n *node) {
			o.Proxy = n.value.String()
			if _, err := ProxyURL(o.Proxy, func(string) string { return "placeholder" }); err != nil {
				r.refuse(n, err.Error(), "")
			}
		},
		"source": r.scalar("an IP address of this machine", func(text string) bool {
			_, err := netip.ParseAddr(text)
			o.Source = text
			return err == nil
		}),
	})
	return o
}

// ProxyURL reads a proxy's address, with its ${VARIABLE}s filled in. Its errors don't repeat the address.
func ProxyURL(text string, getenv func(string) string) (*url.URL, error) {
	filled := probe.Secrets{}
	for _, name := range probe.Variables(text) {
		if filled[name] = getenv(name); filled[name] == "" {
			return nil, errors.New("the variable " + name + " is not set")
		}
	}
	u, err := url.Parse(filled.Expand(text, func(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }))
	if err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return nil, errors.New("a proxy is written like http://host:3128 or socks5://user:${PASSWORD}@host:1080")
	}
	return u, nil
}

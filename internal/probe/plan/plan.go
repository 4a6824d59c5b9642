// Package plan makes a round from a probe file and an order.
package plan

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"time"

	"holdout/internal/probe"
	"holdout/internal/probe/guard"
	"holdout/internal/probe/probefile"
	"holdout/internal/suggest"
	"holdout/schemas"
)

// GateRepeats is the least number of repeats that a gate has by default.
const GateRepeats = 10

// Order narrows a round, or points it elsewhere. The zero Order is all of the file from all origins.
type Order struct {
	Probes  []string `json:"probes,omitempty"`
	Origins []string `json:"origins,omitempty"`
	Regions []string `json:"regions,omitempty"`
	Repeats int      `json:"repeats,omitempty"`
	Gate    *Gate    `json:"gate,omitempty"`
}

// Gate asks one target's probes at two URLs. Base is by default the target's own.
type Gate struct {
	Target    string `json:"target,omitempty"`
	Base      string `json:"base,omitempty"`
	Candidate string `json:"candidate"`
}

// Planner plans rounds. Their facts have no values yet.
type Planner struct {
	Suite   *probe.Suite
	Origins []probe.Member
	// Pinned lets credentials go only to the hosts that the file names, for orders that come from elsewhere.
	Pinned bool
}

func refuse(advice, format string, args ...any) error {
	return &schemas.InputError{Cause: fmt.Sprintf(format, args...), Advice: advice}
}

// Round carries out an order. A fault in it is a *schemas.InputError.
func (p Planner) Round(order Order, now time.Time) (*probe.Round, error) {
	if order.Repeats < 0 || order.Repeats > probe.MaxRepeats {
		return nil, refuse("", "the repeats must be from 1 to %d", probe.MaxRepeats)
	}
	round := &probe.Round{ID: probe.NewRoundID(now), Started: now.UTC(), Repeats: cmp.Or(order.Repeats, p.Suite.Repeats), Min: p.Suite.Min}
	probes, err := p.choose(order.Probes)
	if err == nil {
		round.Origins, err = p.origins(order)
	}
	switch {
	case err != nil:
	case order.Gate != nil:
		round.Repeats = cmp.Or(order.Repeats, max(p.Suite.Repeats, GateRepeats))
		round.Entries, err = p.gate(probes, *order.Gate)
	default:
		for _, each := range probes {
			round.Entries = append(round.Entries, newEntry(each, probe.Live))
		}
	}
	return round, err
}

func known(what string, wanted, names []string) error {
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return refuse(suggest.Advice(name, names), "there is no %s %q", what, name)
		}
	}
	return nil
}

// choose gives the named probes with their dependencies.
func (p Planner) choose(wanted []string) ([]probe.Probe, error) {
	var names []string
	all := slices.Clone(wanted)
	for _, each := range p.Suite.Probes {
		if names = append(names, each.Name); slices.Contains(wanted, each.Name) {
			all = append(all, each.DependsOn...)
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(p.Suite.Probes), func(each probe.Probe) bool { return len(all) > 0 && !slices.Contains(all, each.Name) })
	return chosen, known("probe", wanted, names)
}

func (p Planner) origins(order Order) ([]probe.Member, error) {
	if len(p.Origins) == 0 {
		return nil, refuse("enrol one with `holdout hub add`", "the hub has no nodes")
	}
	var names, regions []string
	var chosen []probe.Member
	for _, m := range p.Origins {
		if names = append(names, m.Name); m.Region != "" && !slices.Contains(regions, m.Region) {
			regions = append(regions, m.Region)
		}
		if len(order.Origins)+len(order.Regions) == 0 || slices.Contains(order.Origins, m.Name) || slices.Contains(order.Regions, m.Region) {
			chosen = append(chosen, m)
		}
	}
	return chosen, cmp.Or(known("origin", order.Origins, names), known("region with an origin named", order.Regions, regions))
}

// targets names the probes' targets, without the plain URLs if there are others and agentsFirst is set.
func targets(probes []probe.Probe, agentsFirst bool) (names []string) {
	for _, each := range probes {
		if t := each.Question.Target; !slices.Contains(names, t.Name) && (!agentsFirst || t.Protocol != probe.Plain) {
			names = append(names, t.Name)
		}
	}
	if names == nil && agentsFirst {
		return targets(probes, false)
	}
	return names
}

func (p Planner) gate(probes []probe.Probe, g Gate) (entries []probe.Entry, err error) {
	if agents := targets(probes, true); g.Target == "" && len(agents) > 1 {
		return nil, refuse("name one with --target", "the probes have several targets: %q", agents)
	} else if g.Target == "" {
		g.Target = agents[0]
	}
	if err := known("target", []string{g.Target}, targets(probes, false)); err != nil {
		return nil, err
	}
	if g.Candidate == "" {
		return nil, refuse("give its URL with --candidate", "the gate has no candidate")
	}
	for _, each := range probes {
		if each.Question.Target.Name != g.Target {
			continue
		}
		base, baseErr := p.moved(each, probe.Base, g.Base)
		candidate, candidateErr := p.moved(each, probe.Candidate, g.Candidate)
		if err := cmp.Or(baseErr, candidateErr); err != nil {
			return nil, err
		}
		if base.Question.Target.URL == candidate.Question.Target.URL {
			return nil, refuse("", "the candidate has the base's URL, so there is nothing to compare")
		}
		candidate.Question.Target.NotAt = base.Question.Target.URL
		entries = append(entries, base, candidate)
	}
	if !slices.ContainsFunc(entries, func(e probe.Entry) bool { return e.Checked() }) {
		return nil, refuse("the judge's opinion is never part of a gate", "no probe of %q has a check", g.Target)
	}
	return entries, nil
}

// newEntry copies the checks, since facts get their values in place.
func newEntry(each probe.Probe, side probe.Side) probe.Entry {
	each.Checks = slices.Clone(each.Checks)
	for i := range each.Checks {
		each.Checks[i] = slices.Clone(each.Checks[i])
	}
	return probe.Entry{Probe: each, Side: side}
}

// moved is an entry at another URL, if one is given.
func (p Planner) moved(each probe.Probe, side probe.Side, address string) (entry probe.Entry, err error) {
	if target := &each.Question.Target; address != "" {
		err = p.mayMove(target, address)
		target.URL = address
	}
	return newEntry(each, side), err
}

func (p Planner) mayMove(t *probe.Target, address string) error {
	if err := probefile.CheckURL(address); err != nil {
		return refuse("", "the other URL for %q: %v", t.Name, err)
	}
	own := t.Variables()
	for _, name := range probe.Variables(address) {
		if !slices.Contains(own, name) {
			return refuse("", "the other URL for %q names %s, which is no credential of that target", t.Name, name)
		}
	}
	if !p.Pinned || len(own) == 0 {
		return nil
	}
	from, _ := url.Parse(t.URL) // both have been checked
	to, _ := url.Parse(address)
	for _, text := range append([]string{from.Scheme + "://" + from.Host}, t.AlsoAt...) {
		if rule, err := guard.ParseRule(text); err == nil && rule.Allows(to) {
			return nil
		}
	}
	return refuse("add the host to the target's also_at in the hub's probe file", "the credentials of %q may not go to %s://%s", t.Name, to.Scheme, to.Host)
}

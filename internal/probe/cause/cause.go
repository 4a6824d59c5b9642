// Package cause says why a probe fails: by chance, at an origin, on a kind of network, since some time, or with a dependency.
package cause

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"holdout/internal/probe"
)

// Kind is a sort of cause.
type Kind string

// The kinds. Everywhere is a failure with no contrast to explain it by.
const (
	None       Kind = "none"
	TooFew     Kind = "too_few"
	Random     Kind = "random"
	Origin     Kind = "origin"
	Network    Kind = "network"
	Change     Kind = "change"
	Dependency Kind = "dependency"
	Everywhere Kind = "everywhere"
)

const (
	// Level is what the corrected p of each of five families of tests must reach, so that chance passes any at most 5% of the time.
	Level = 0.01
	// MinSamples is how many results an origin needs before it is compared.
	MinSamples = 5
	// MaxSamples is how many of a probe's newest results are looked at.
	MaxSamples = 20_000
	// support is the level of the checks that a finding doesn't rest on one origin.
	support = 0.05
)

// Finding is one cause.
type Finding struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
	// P is corrected for all that was tried. It is 0 where no test applies.
	P       float64  `json:"p,omitempty"`
	Origins []string `json:"origins,omitempty"`
	// Label is the kind of network, such as "kind=residential".
	Label      string `json:"label,omitempty"`
	Dependency string `json:"dependency,omitempty"`
	// A change happened between After and By. If it has been undone, Until is its last result.
	After time.Time `json:"after,omitzero"`
	By    time.Time `json:"by,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Past means that it accounts for no failure of the latest round.
	Past bool `json:"past,omitempty"`
}

// sample is a result that says something about the target.
type sample struct {
	*probe.Result
	bad, latest bool
	// changed is set within a change, so that origins are compared only on the same side of it.
	changed bool
}

func (s *sample) count() count {
	if s.bad {
		return count{1, 1}
	}
	return count{1, 0}
}

func total(samples []sample) (c count) {
	for i := range samples {
		c = c.plus(samples[i].count())
	}
	return c
}

func originOf(s *sample) string { return s.Origin.Name }

func origins(samples []sample) []string {
	names := make([]string, len(samples))
	for i := range samples {
		names[i] = originOf(&samples[i])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func without(samples []sample, drop func(*sample) bool) []sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return drop(&s) })
}

// past reports whether none of the suspects failed in the latest round.
func past(samples []sample, suspect func(*sample) bool) bool {
	return !slices.ContainsFunc(samples, func(s sample) bool { return s.latest && s.bad && suspect(&s) })
}

// Explain gives at least one finding for a probe, the main one first. The results are those of one side, and may
// include other probes': its dependencies are among them. Only the probe's newest version counts.
func Explain(name string, results []probe.Result) []Finding {
	samples := samplesOf(name, results)
	if all := total(samples); all.all == 0 {
		return []Finding{{Kind: TooFew, Text: "Too few samples: no result says anything about the target."}}
	} else if all.bad == 0 {
		return []Finding{{Kind: None, Text: fmt.Sprintf("No failure in %d results.", all.all)}}
	}
	if c := findChange(samples); c != nil && c.everywhere {
		for i := c.from; i < c.to; i++ {
			samples[i].changed = true
		}
	}
	dependencies := dependenciesOf(samples, results)
	findings, rest, nearest := findPlaces(samples, dependencies)
	findings = append(findings, dependencies.find(rest)...)
	findings = append(findings, changes(rest)...)
	current := slices.ContainsFunc(findings, func(f Finding) bool { return !f.Past })
	if findings == nil || !current && !past(rest, func(*sample) bool { return true }) {
		findings = append(findings, residual(rest, nearest, findings != nil))
	}
	rank := map[bool]int{true: 1}
	slices.SortStableFunc(findings, func(a, b Finding) int { return rank[a.Past] - rank[b.Past] })
	return findings
}

func samplesOf(name string, results []probe.Result) (samples []sample) {
	for i := range results {
		if r := &results[i]; r.Probe == name {
			samples = append(samples, sample{Result: r, bad: r.Outcome != probe.Right})
		}
	}
	if samples == nil {
		return nil
	}
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) })
	newest := samples[len(samples)-1]
	samples = without(samples, func(s *sample) bool { return s.Outcome == probe.NodeFault || s.Version != newest.Version })
	for i := range samples {
		samples[i].latest = samples[i].Round == newest.Round
	}
	return samples[max(0, len(samples)-MaxSamples):]
}

// residual describes failures that no test has explained. nearest is the lowest p of any origin or network.
func residual(samples []sample, nearest float64, latestOnly bool) Finding {
	const hint, ample = 0.1, 20
	if latestOnly { // the earlier failures have their findings
		samples = without(samples, func(s *sample) bool { return !s.latest })
	}
	all, names := total(samples), origins(samples)
	figures := fmt.Sprintf("%d of %d results failed", all.bad, all.all)
	own, compared := shares(samples)
	thin := func(least int) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return own[name].bad == 0 || own[name].all >= least && (len(names) == 1 || compared[name] >= least)
		})
	}
	scope := fmt.Sprintf("at all %d origins", len(names))
	if len(names) == 1 {
		scope = "at the only origin, which leaves open how others fare"
	}
	failing := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return own[name].bad == 0 })
	switch {
	case all.bad == all.all && all.all >= MinSamples:
		return Finding{Kind: Everywhere, Text: fmt.Sprintf("Every result failed (%d), %s.", all.all, scope)}
	case len(thin(MinSamples)) > 0:
		return Finding{Kind: TooFew, Text: fmt.Sprintf("Too few samples to tell: %s, and each origin needs %d in rounds with others (short: %s).", figures, MinSamples, listed(thin(MinSamples)))}
	case nearest <= hint && (all.bad < ample || len(thin(ample)) > 0):
		return Finding{Kind: TooFew, Text: fmt.Sprintf("Too few samples to tell: %s, unevenly but within reach of chance (p = %.2g). More repeats would settle it.", figures, nearest)}
	case len(names) == 1:
		return Finding{Kind: Random, Text: fmt.Sprintf("Random variation: %s, %s.", figures, scope)}
	}
	return Finding{Kind: Random, Text: fmt.Sprintf("Random variation: %s, at %d of %d origins, and no origin, network, time or dependency stands out.", figures, len(failing), len(names))}
}

// shares counts each origin's results, and those of them in rounds that another origin took part in.
func shares(samples []sample) (own map[string]count, compared map[string]int) {
	own, compared = map[string]count{}, map[string]int{}
	inRound, ownInRound := map[string]int{}, map[[2]string]int{}
	for _, s := range samples {
		own[s.Origin.Name] = own[s.Origin.Name].plus(s.count())
		inRound[s.Round]++
		ownInRound[[2]string{s.Round, s.Origin.Name}]++
	}
	for key, n := range ownInRound {
		if inRound[key[0]] > n {
			compared[key[1]] += n
		}
	}
	return own, compared
}

func listed(names []string) string {
	const shown = 8
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

func pText(p float64) string {
	const least = 1e-9
	if p < least {
		return "p < 1e-9"
	}
	return fmt.Sprintf("p = %.2g", p)
}

package cause

import (
	"fmt"
	"slices"

	"holdout/internal/probe"
)

// pair finds the result that a dependency had alongside another probe's.
type pair struct {
	dependency, round, origin string
	repeat                    int
}

type dependencies struct {
	names []string
	bad   map[pair]bool
}

func dependenciesOf(samples []sample, results []probe.Result) dependencies {
	d := dependencies{names: samples[len(samples)-1].DependsOn, bad: map[pair]bool{}}
	for i := range results {
		if r := &results[i]; r.Outcome != probe.NodeFault && slices.Contains(d.names, r.Probe) {
			d.bad[pair{r.Probe, r.Round, r.Origin.Name, r.Repeat}] = r.Outcome != probe.Right
		}
	}
	return d
}

func (d dependencies) find(samples []sample) (findings []Finding) {
	for _, name := range d.names {
		if f := d.test(name, samples); f.P <= Level {
			findings = append(findings, f)
		}
	}
	return findings
}

// test asks whether, within origins, the probe fails more when the dependency does.
func (d dependencies) test(name string, samples []sample) Finding {
	key := func(s *sample) pair { return pair{name, s.Round, s.Origin.Name, s.Repeat} }
	down := func(s *sample) bool { return d.bad[key(s)] }
	paired := without(samples, func(s *sample) bool { _, probed := d.bad[key(s)]; return !probed })
	tables := tabulate(paired, originOf, down)
	with, apart := sides(tables)
	f := Finding{Kind: Dependency, Dependency: name, Past: past(paired, down)}
	if apart.all > 0 || with.bad < MinSamples {
		f.P = corrected(exact(tables), logOf(len(d.names)))
		f.Text = fmt.Sprintf("The dependency %s: %d of %d results failed while it was failing, against %d of %d while it wasn't (%s).",
			name, with.bad, with.all, apart.bad, apart.all, pText(f.P))
		return f
	}
	// It was never up, so there is nothing to compare with.
	if 2*with.bad <= with.all {
		f.P = 1
	}
	f.Text = fmt.Sprintf("The dependency %s failed throughout, and so did %d of %d results. None was taken while it was up, so the link is presumed, not tested.",
		name, with.bad, with.all)
	return f
}

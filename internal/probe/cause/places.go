package cause

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// place is some origins that may fail more than the others.
type place struct {
	names []string
	// label is set if they are all the origins that have it.
	label string
	p     float64
}

// field holds each origin's results by stratum: a round, on one side of any change. Origins are compared within
// strata, so one that only took part in a bad hour is not blamed for the hour.
type field struct {
	names  []string
	totals []count
	cells  map[string][]cell
	labels map[string][]string
}

type cell struct {
	stratum int
	count
}

func newField(samples []sample) *field {
	type stratum struct {
		round   string
		changed bool
	}
	f := &field{names: origins(samples), cells: map[string][]cell{}, labels: map[string][]string{}}
	index, newest := map[stratum]int{}, map[string]*sample{}
	for i := range samples {
		s := &samples[i]
		at, known := index[stratum{s.Round, s.changed}]
		if !known {
			at, f.totals = len(f.totals), append(f.totals, count{})
			index[stratum{s.Round, s.changed}] = at
		}
		f.totals[at] = f.totals[at].plus(s.count())
		f.cells[originOf(s)], newest[originOf(s)] = append(f.cells[originOf(s)], cell{at, s.count()}), s
	}
	for _, name := range f.names {
		o := newest[name].Origin
		for _, label := range []string{"kind=" + o.Kind, "network=" + o.Network, "region=" + o.Region} {
			if !strings.HasSuffix(label, "=") {
				f.labels[label] = append(f.labels[label], name)
			}
		}
	}
	maps.DeleteFunc(f.labels, func(_ string, names []string) bool { return len(names) < 2 || len(names) == len(f.names) })
	return f
}

// tables sets the suspects against all origins but those left out.
func (f *field) tables(suspects, leftOut []string) []table {
	tables := make([]table, len(f.totals))
	for i := range tables {
		tables[i].total = f.totals[i]
	}
	for _, name := range suspects {
		f.add(tables, name)
	}
	for _, name := range leftOut {
		for _, c := range f.cells[name] {
			tables[c.stratum].total = tables[c.stratum].total.minus(c.count)
		}
	}
	return tables
}

func (f *field) add(tables []table, name string) {
	for _, c := range f.cells[name] {
		tables[c.stratum].in = tables[c.stratum].in.plus(c.count)
	}
}

// score is the Mantel-Haenszel z. It only picks what to test.
func score(tables []table) float64 {
	var excess, variance float64
	for _, t := range tables {
		e, v := t.moments()
		excess, variance = excess+e, variance+v
	}
	if variance == 0 {
		return 0
	}
	return excess / math.Sqrt(variance)
}

// ranked gives the origins, the most suspect first.
func (f *field) ranked() []string {
	scores := map[string]float64{}
	for _, name := range f.names {
		scores[name] = score(f.tables([]string{name}, nil))
	}
	return slices.SortedStableFunc(slices.Values(f.names), func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
}

func others(names []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(n string) bool { return n == name })
}

// one is the worst single origin.
func (f *field) one(ranked []string) place {
	const tried = 3 // the score may rank origins of different sizes otherwise than the test
	best := place{p: 1}
	for _, name := range ranked[:min(tried, len(ranked))] {
		if p := corrected(exact(f.tables([]string{name}, nil)), logOf(len(ranked))); p < best.p {
			best = place{names: []string{name}, p: p}
		}
	}
	return best
}

// several is the worst set of origins, corrected for all sets that there are. Where two of four fail, neither stands out alone.
func (f *field) several(ranked []string) place {
	m, size, top := len(ranked), 0, math.Inf(-1)
	tables := f.tables(ranked[:1], nil)
	for n := 2; n < m; n++ {
		f.add(tables, ranked[n-1])
		if z := score(tables); z > 0 && z*z/2-logChoose(m, n) > top {
			size, top = n, z*z/2-logChoose(m, n)
		}
	}
	if size == 0 {
		return place{p: 1}
	}
	set := ranked[:size]
	best := place{p: corrected(exact(f.tables(set, nil)), logChoose(m, size)+logOf(m-2))}
	for _, name := range set { // each must be worse than those outside by itself
		if best.p <= Level && corrected(exact(f.tables([]string{name}, others(set, name))), logOf(m)) <= support {
			best.names = append(best.names, name)
		}
	}
	if best.p <= Level && best.names == nil {
		best.names = slices.Clone(set)
	}
	slices.Sort(best.names)
	return best
}

// network is the worst label that still stands out without its worst origin.
func (f *field) network(ranked []string) place {
	best := place{p: 1}
	for _, label := range slices.Sorted(maps.Keys(f.labels)) {
		names := f.labels[label]
		if slices.Equal(names, best.names) {
			best.label += " or " + label // nothing tells them apart
			continue
		}
		p := corrected(exact(f.tables(names, nil)), logOf(len(f.labels)))
		worst := ranked[slices.IndexFunc(ranked, func(name string) bool { return slices.Contains(names, name) })]
		if p < best.p && exact(f.tables(others(names, worst), []string{worst})) <= Level {
			best = place{names, label, p}
		}
	}
	return best
}

// findPlaces takes out the worst place for as long as there is one. It gives what is left, and the lowest p there.
func findPlaces(samples []sample, d dependencies) (findings []Finding, rest []sample, nearest float64) {
	for {
		f := newField(samples)
		if len(f.names) < 2 {
			return findings, samples, 1
		}
		ranked := f.ranked()
		best := f.network(ranked)
		for _, rival := range []place{f.several(ranked), f.one(ranked)} {
			if rival.p < best.p && (best.label == "" || best.p > Level || !slices.Equal(rival.names, best.names)) {
				best = rival
			}
		}
		if best.p > Level {
			return findings, samples, best.p
		}
		inside := func(s *sample) bool { return slices.Contains(best.names, originOf(s)) }
		findings = append(findings, best.finding(f, without(samples, func(s *sample) bool { return !inside(s) }), d))
		samples = without(samples, inside)
	}
}

func (p *place) finding(f *field, own []sample, d dependencies) Finding {
	in, out := sides(f.tables(p.names, nil))
	finding := Finding{Kind: Origin, P: p.p, Origins: p.names, Label: p.label, Past: past(own, func(*sample) bool { return true })}
	subject := "The origin " + p.names[0]
	switch {
	case p.label != "":
		finding.Kind, subject = Network, fmt.Sprintf("A kind of network, %s (%s)", p.label, listed(p.names))
	case len(p.names) > 1:
		subject = "The origins " + listed(p.names)
	}
	finding.Text = fmt.Sprintf("%s: %d of %d results failed there, against %d of %d elsewhere (%s).", subject, in.bad, in.all, out.bad, out.all, pText(p.p))
	if c := findChange(own); c != nil && c.worse {
		finding.After, finding.By = c.after, c.by
		finding.Text += " It began " + c.when() + "."
	}
	if also := d.find(own); also != nil {
		finding.Dependency = also[0].Dependency
		finding.Text += " The dependency " + finding.Dependency + " fails from there too."
	}
	return finding
}

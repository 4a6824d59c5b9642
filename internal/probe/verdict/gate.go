package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"holdout/internal/probe"
	"holdout/internal/probe/cause"
)

// Bar is what a candidate must reach at each origin.
type Bar struct {
	// Min is the least share of right results, and Margin how far that may lie below the base's.
	Min    float64 `json:"min"`
	Margin float64 `json:"margin"`
}

// Gate compares a candidate with a base.
type Gate struct {
	Round     string `json:"round"`
	Passed    bool   `json:"passed"`
	Base      string `json:"base"`
	Candidate string `json:"candidate"`
	Bar
	Regions []Region `json:"regions"`
}

// Region passes if all its probes do.
type Region struct {
	Name    string       `json:"region"`
	Passed  bool         `json:"passed"`
	Origins []string     `json:"origins"`
	Probes  []Comparison `json:"probes"`
}

// Comparison is one probe in one region.
type Comparison struct {
	Probe     string  `json:"probe"`
	Verdict   Verdict `json:"verdict"`
	Why       string  `json:"why,omitempty"`
	Base      Tally   `json:"base"`
	Candidate Tally   `json:"candidate"`
	// Example is one of the candidate's failures.
	Example *probe.Result `json:"example,omitempty"`
}

// pair is an origin's two cells.
type pair struct{ base, candidate Cell }

// Gate judges a round that was planned as a gate. An origin with no region is a region of its own.
func (r *Record) Gate(bar Bar) *Gate {
	g := &Gate{Round: r.Round.ID, Bar: bar, Base: r.Round.Entries[0].Question.Target.URL, Candidate: r.Round.Entries[1].Question.Target.URL}
	cells, n := r.Cells(), len(r.Round.Origins)
	regions := map[string][]int{}
	for i, member := range r.Round.Origins {
		name := cmp.Or(member.Region, member.Name)
		regions[name] = append(regions[name], i)
	}
	g.Passed = len(regions) > 0
	for _, name := range slices.Sorted(maps.Keys(regions)) {
		region := Region{Name: name, Passed: true}
		for _, i := range regions[name] {
			region.Origins = append(region.Origins, r.Round.Origins[i].Name)
		}
		for at := 0; at < len(cells); at += 2 * n { // a probe's base is followed by its candidate
			var pairs []pair
			for _, i := range regions[name] {
				if cells[at+i].Asked > 0 {
					pairs = append(pairs, pair{cells[at+i], cells[at+n+i]})
				}
			}
			c := bar.compare(cells[at].Probe, pairs)
			region.Probes, region.Passed = append(region.Probes, c), region.Passed && c.Verdict == Pass
		}
		g.Regions, g.Passed = append(g.Regions, region), g.Passed && region.Passed
	}
	return g
}

// compare judges each origin by itself, so that good ones can't hide a bad one, and then the region as a whole.
func (b Bar) compare(name string, pairs []pair) Comparison {
	const level = 0.05
	c := Comparison{Probe: name, Verdict: Pass}
	if pairs == nil {
		c.Verdict, c.Why = TooFew, "no origin here is trusted with the target's credentials"
	}
	for _, p := range pairs {
		c.Base, c.Candidate = c.Base.plus(p.base.Tally), c.Candidate.plus(p.candidate.Tally)
		if verdict, why := b.judge(p.base.Tally, p.candidate.Tally); verdict != Pass && c.Verdict != Fail {
			c.Verdict, c.Why, c.Example = verdict, p.base.Origin.Name+": "+why, p.candidate.Example
		}
		c.Example = cmp.Or(c.Example, p.candidate.Example)
	}
	if p := cause.Worse(c.Candidate.Failed(), c.Candidate.Judged(), c.Base.Failed(), c.Base.Judged()); p <= level && c.Verdict != Fail {
		c.Verdict, c.Why = Fail, fmt.Sprintf("worse than the base over the region (p = %.2g)", p)
	}
	return c
}

func (b Bar) judge(base, candidate Tally) (Verdict, string) {
	enough := func(t Tally) bool { return t.Judged() >= cause.MinSamples && 2*t.Judged() >= t.Asked }
	right := fmt.Sprintf("%d%% right", candidate.percent())
	switch {
	case !enough(candidate) || !enough(base):
		return TooFew, fmt.Sprintf("too few results, %d of the base and %d of the candidate, where each needs %d",
			base.Judged(), candidate.Judged(), max(cause.MinSamples, (base.Asked+1)/2))
	case below(candidate.Share(), base.Share()-b.Margin):
		return Fail, fmt.Sprintf("%s, down from the base's %d%%", right, base.percent())
	case candidate.Right == 0 || below(candidate.Share(), b.Min):
		return Fail, fmt.Sprintf("%s, which is too little; the base has %d%%", right, base.percent())
	}
	return Pass, ""
}

package compare

import "slices"

// FalseAlarms is the most that chance alone may give: the share of nights, or of diffs, with any regression.
const FalseAlarms = 0.05

// Rule says how much evidence a regression takes.
type Rule struct {
	// Pairs counts the comparisons that share FalseAlarms. 0 means 1.
	Pairs int `json:"pairs"`
	// Confirm says that More decides how many trials are run, after the first Trials.
	Confirm bool `json:"confirm"`
	Trials  int  `json:"trials"`
	// Lasting says that the last verdict was a regression. It stands until the trials look like the baseline's again.
	Lasting bool `json:"lasting"`
	// Rises says to confirm improvements too.
	Rises bool `json:"rises"`
}

// level is the share of FalseAlarms that each of the two tests gets, at each look.
func (r Rule) level() float64 {
	level := FalseAlarms / 2 / float64(max(1, r.Pairs))
	if r.Confirm {
		return level / 2
	}
	return level
}

// BaselineTrials is how many trials a new baseline needs: so many that as many again can prove one broken record.
func (r Rule) BaselineTrials() int {
	n := 1
	for r.Confirm && !decidable(n, n, r.level()) {
		n++
	}
	return max(n, r.Trials)
}

// Thin reports whether a baseline of n trials is too small for the tests that assume nothing.
func (r Rule) Thin(n int) bool { return !decidable(n, 2*r.BaselineTrials(), r.level()) }

// looks gives the numbers of trials at which they are tested against a baseline of n. These are fixed beforehand,
// because testing after every trial would give chance many tries.
func (r Rule) looks(n int) [2]int {
	first := max(1, r.Trials)
	if r.Thin(n) {
		first = r.BaselineTrials()
	}
	for !r.Thin(n) && !decidable(n, first, r.level()) {
		first++
	}
	return [2]int{first, 2 * first}
}

// More reports whether to run another trial, given the complete ones so far.
func (r Rule) More(baseline, trials []Trial) bool {
	switch {
	case len(baseline) == 0:
		return len(trials) < r.BaselineTrials()
	case len(trials) < max(1, r.Trials):
		return true
	case !r.Confirm:
		return false
	}
	g, looks := newGrid(baseline, trials), r.looks(len(baseline))
	if g.m < looks[1] && (r.Lasting && g.m < looks[0] || g.suspect()) {
		return !r.fell(g)
	}
	return r.Rises && g.m < r.riseLook(g.n) && g.reversed().suspect() && !r.fell(g)
}

// fell reports whether the trials prove a regression.
func (r Rule) fell(g *grid) bool {
	if !r.Confirm {
		return g.proves(r.level())
	}
	looks := r.looks(g.n)
	return slices.ContainsFunc(looks[:], func(m int) bool { return m <= g.m && g.first(m).proves(r.level()) })
}

// riseStrictness makes an improvement harder to prove than a regression. It becomes the baseline, and one that was
// only luck would raise false alarms on all the nights after.
const riseStrictness = 10

// riseLook is the number of trials at which they are tested for an improvement on a baseline of n.
func (r Rule) riseLook(n int) int {
	m := max(r.looks(n)[1], r.BaselineTrials())
	for m < 3*r.BaselineTrials() && !r.Thin(n) && !decidable(n, m, r.level()/riseStrictness) {
		m++
	}
	return m
}

// rose reports whether the trials prove an improvement. Beside a regression nothing hangs on that, so less will do.
func (r Rule) rose(g *grid, fell bool) bool {
	if !r.Confirm || fell {
		return g.reversed().proves(r.level())
	}
	m := r.riseLook(g.n)
	return m <= g.m && g.first(m).reversed().proves(r.level()/riseStrictness)
}

// Package verdict sums a round up: by origin and probe, and as a gate.
package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"holdout/internal/probe"
	"holdout/internal/probe/cause"
)

// Record is all that is known of a round.
type Record struct {
	Round   *probe.Round   `json:"round"`
	Results []probe.Result `json:"results"`
	// Causes are by probe, for those that failed in this round. They draw on earlier rounds too.
	Causes map[string][]cause.Finding `json:"causes,omitempty"`
	// Opinions are advisory: nothing in this package reads them.
	Opinions []probe.Opinion `json:"opinions,omitempty"`
}

// Verdict is what results amount to.
type Verdict string

// The verdicts. NotAsked is for an origin that isn't trusted with the target's credentials.
const (
	Pass     Verdict = "pass"
	Fail     Verdict = "fail"
	TooFew   Verdict = "too_few"
	NotAsked Verdict = "not_asked"
)

// Tally counts outcomes.
type Tally struct {
	Asked       int `json:"asked"`
	Right       int `json:"right"`
	Wrong       int `json:"wrong"`
	Blocked     int `json:"blocked"`
	Unreachable int `json:"unreachable"`
	NodeFault   int `json:"node_fault"`
}

// Add counts a result.
func (t *Tally) Add(outcome probe.Outcome) {
	switch outcome {
	case probe.Right:
		t.Right++
	case probe.Wrong:
		t.Wrong++
	case probe.Blocked:
		t.Blocked++
	case probe.Unreachable:
		t.Unreachable++
	default:
		t.NodeFault++
	}
}

func (t Tally) plus(u Tally) Tally {
	return Tally{t.Asked + u.Asked, t.Right + u.Right, t.Wrong + u.Wrong, t.Blocked + u.Blocked, t.Unreachable + u.Unreachable, t.NodeFault + u.NodeFault}
}

// Failed counts the results that are held against the target.
func (t Tally) Failed() int { return t.Wrong + t.Blocked + t.Unreachable }

// Judged counts the results that say something about the target.
func (t Tally) Judged() int { return t.Right + t.Failed() }

// Share is that of the judged results which are right.
func (t Tally) Share() float64 { return float64(t.Right) / float64(max(t.Judged(), 1)) }

// percent rounds down, so that only a perfect share reads 100.
func (t Tally) percent() int { return 100 * t.Right / max(t.Judged(), 1) }

// String is like "3/5 right, 2 wrong".
func (t Tally) String() string {
	var parts []string
	if t.Judged() > 0 {
		parts = append(parts, fmt.Sprintf("%d/%d right", t.Right, t.Judged()))
	}
	missing := t.Asked - t.Judged() - t.NodeFault
	for i, n := range []int{t.Wrong, t.Blocked, t.Unreachable, t.NodeFault, missing} {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, []string{"wrong", "blocked", "unreachable", "node's fault", "missing"}[i]))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "not asked")
}

// Verdict passes only enough results: five, or all that were asked for, and half of them in any case.
func (t Tally) Verdict(least float64) Verdict {
	switch {
	case t.Asked == 0:
		return NotAsked
	case t.Judged() > 0 && below(t.Share(), least):
		return Fail
	case t.Judged() < min(t.Asked, cause.MinSamples) || 2*t.Judged() < t.Asked:
		return TooFew
	}
	return Pass
}

// below compares shares without the error of floating point.
func below(a, b float64) bool { return a < b-1e-9 }

// Cell is a probe at an origin.
type Cell struct {
	Probe  string       `json:"probe"`
	Side   probe.Side   `json:"side"`
	Origin probe.Origin `json:"origin"`
	Tally
	Verdict Verdict `json:"verdict"`
	// Checked is false if no rule judges the answers.
	Checked bool `json:"checked"`
	// Median has the median of each timing, over the results that have it.
	Median probe.Timings `json:"median"`
	// Example is the first failure, or else the first fault of the node.
	Example *probe.Result `json:"example,omitempty"`
}

// Cells gives a cell for each probe and origin of the plan, whether it has results or not.
func (r *Record) Cells() (cells []Cell) {
	type place struct {
		probe, origin string
		side          probe.Side
	}
	found := map[place][]*probe.Result{}
	for i := range r.Results {
		result := &r.Results[i]
		at := place{result.Probe, result.Origin.Name, result.Side}
		found[at] = append(found[at], result)
	}
	for i := range r.Round.Entries {
		entry := &r.Round.Entries[i]
		for _, member := range r.Round.Origins {
			c := Cell{Probe: entry.Name, Side: entry.Side, Origin: member.Origin, Checked: entry.Checked()}
			if member.Asks(entry) {
				c.Asked = r.Round.Repeats
			}
			c.sum(found[place{entry.Name, member.Name, entry.Side}])
			c.Verdict = c.Tally.Verdict(r.Round.Min)
			cells = append(cells, c)
		}
	}
	return cells
}

func (c *Cell) sum(results []*probe.Result) {
	slices.SortFunc(results, func(a, b *probe.Result) int { return a.Repeat - b.Repeat })
	for _, result := range results {
		c.Add(result.Outcome)
		if result.Outcome != probe.Right && (c.Example == nil || c.Example.Outcome == probe.NodeFault && result.Outcome != probe.NodeFault) {
			c.Example = result
		}
	}
	median := func(of func(probe.Timings) float64) float64 {
		var all []float64
		for _, result := range results {
			if took := of(result.Timings); took > 0 && result.Outcome != probe.NodeFault {
				all = append(all, took)
			}
		}
		if slices.Sort(all); all == nil {
			return 0
		}
		return all[len(all)/2]
	}
	c.Median = probe.Timings{
		DNS: median(func(t probe.Timings) float64 { return t.DNS }), Connect: median(func(t probe.Timings) float64 { return t.Connect }),
		TLS: median(func(t probe.Timings) float64 { return t.TLS }), FirstToken: median(func(t probe.Timings) float64 { return t.FirstToken }),
		Total: median(func(t probe.Timings) float64 { return t.Total }),
	}
}

// Passed reports whether each probe was asked somewhere, and passed wherever it was.
func Passed(cells []Cell) bool {
	asked := map[string]bool{}
	for _, c := range cells {
		if c.Verdict == Fail || c.Verdict == TooFew {
			return false
		}
		asked[c.Probe] = asked[c.Probe] || c.Verdict == Pass
	}
	return len(cells) > 0 && !slices.ContainsFunc(cells, func(c Cell) bool { return !asked[c.Probe] })
}

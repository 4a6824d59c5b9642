package cause

import (
	"fmt"
	"math"
	"time"
)

// change is a stretch of samples that fail more or less often than the others.
type change struct {
	from, to  int
	in, out   count
	worse     bool
	p         float64
	after, by time.Time
	// moved counts the origins that moved that way. everywhere means that it doesn't rest on the one that moved most.
	moved, origins int
	everywhere     bool
	most           string
}

// timeline has the counts of the first 0, 1, 2, ... samples.
type timeline []count

// fit is the log-likelihood of one failure rate within a stretch, and another outside it.
func (t timeline) fit(from, to int) float64 {
	in := t[to].minus(t[from])
	return in.likelihood() + t[len(t)-1].minus(in).likelihood()
}

func (c count) likelihood() float64 {
	if c.bad == 0 || c.bad == c.all {
		return 0
	}
	return float64(c.bad)*math.Log(c.share()) + float64(c.all-c.bad)*math.Log(1-c.share())
}

// best tries each moment as the start of a lasting change, and each run of whole rounds as a passing outage.
func (t timeline) best(samples []sample) (from, to, tried int) {
	const longestOutage = 32 // in rounds; a longer one shows as two lasting changes
	n, top := len(samples), math.Inf(-1)
	try := func(i, j int) {
		if tried++; t.fit(i, j) > top {
			from, to, top = i, j, t.fit(i, j)
		}
	}
	var starts []int
	seen := map[string]bool{samples[0].Round: true}
	for i := 1; i < n; i++ {
		if samples[i].Started.After(samples[i-1].Started) {
			try(i, n)
		}
		if !seen[samples[i].Round] {
			seen[samples[i].Round], starts = true, append(starts, i)
		}
	}
	for a, i := range starts {
		for _, j := range starts[a+1 : min(len(starts), a+1+longestOutage)] {
			if t[j].minus(t[i]).share() > t[n].share() {
				try(i, j)
			} else {
				tried++
			}
		}
	}
	return from, to, tried
}

// findChange tests the best stretch within origins, so that a bad origin that joins late is not taken for a change.
func findChange(samples []sample) *change {
	if len(samples) < 2 {
		return nil
	}
	t := make(timeline, len(samples)+1)
	for i := range samples {
		t[i+1] = t[i].plus(samples[i].count())
	}
	from, to, tried := t.best(samples)
	c := &change{from: from, to: to, in: t[to].minus(t[from])}
	c.out = t[len(samples)].minus(c.in)
	if c.worse = c.in.share() > c.out.share(); from == to {
		return nil
	}
	var names []string
	seen, i := map[string]bool{}, -1
	tables := tabulate(samples, originOf, func(s *sample) bool {
		if i++; !seen[originOf(s)] {
			seen[originOf(s)], names = true, append(names, originOf(s))
		}
		return (from <= i && i < to) == c.worse
	})
	if c.p = corrected(exact(tables), logOf(2*tried)); c.p > Level {
		return nil
	}
	c.spread(tables, names)
	c.locate(t, samples)
	return c
}

func (c *change) spread(tables []table, names []string) {
	most, top := 0, 0.0
	for i, t := range tables {
		excess, _ := t.moments()
		if excess > 1e-9 {
			c.moved++
		}
		if excess > top {
			most, top = i, excess
		}
	}
	c.origins, c.most, tables[most] = len(tables), names[most], table{}
	c.everywhere = c.origins == 1 || exact(tables) <= support
}

// locate spans all starts that fit nearly as well as the best.
func (c *change) locate(t timeline, samples []sample) {
	const drop = 3.68 // in log-likelihood, for about 95% confidence in a change point
	first, last, top := c.from, c.from, t.fit(c.from, c.to)
	for i := 1; i < c.to; i++ {
		if t.fit(i, c.to) >= top-drop {
			first, last = min(first, i), max(last, i)
		}
	}
	c.after, c.by = samples[first-1].Started, samples[last].Started
}

func (c *change) when() string {
	return fmt.Sprintf("between %s and %s", stamp(c.after), stamp(c.by.Add(time.Second-1)))
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// changes gives the changes in the samples, the latest first.
func changes(samples []sample) []Finding {
	c := findChange(samples)
	if c == nil {
		return nil
	}
	if c.to < len(samples) {
		outage := c.finding(samples)
		return append(changes(without(samples, func(s *sample) bool { return s.Started.Compare(outage.Until) <= 0 })), outage)
	}
	later, own := changes(samples[c.from:]), c.finding(samples)
	own.Past = own.Past || later != nil && later[0].Until.IsZero()
	return append(append(later, own), earlier(samples[:c.from])...)
}

func earlier(samples []sample) []Finding {
	findings := changes(samples)
	for i := range findings {
		findings[i].Past = true
	}
	return findings
}

func (c *change) finding(samples []sample) Finding {
	f := Finding{Kind: Change, P: c.p, After: c.after, By: c.by, Past: !c.worse || past(samples[c.from:c.to], func(*sample) bool { return true })}
	figures := fmt.Sprintf("%d of %d results failed since, against %d of %d before (%s)", c.in.bad, c.in.all, c.out.bad, c.out.all, pText(c.p))
	if c.to < len(samples) {
		f.Until = samples[c.to-1].Started
		figures = fmt.Sprintf("%d of %d results failed until %s, against %d of %d at other times (%s)", c.in.bad, c.in.all, stamp(f.Until), c.out.bad, c.out.all, pText(c.p))
	}
	switch {
	case !c.everywhere:
		f.Kind = TooFew
		f.Text = fmt.Sprintf("A change %s, seen from %s, with too few samples to tell whether it is everywhere: %s.", c.when(), c.most, figures)
	case c.origins == 1:
		f.Text = fmt.Sprintf("A change %s, at the only origin: %s.", c.when(), figures)
	default:
		f.Text = fmt.Sprintf("A change %s, at %d of %d origins: %s.", c.when(), c.moved, c.origins, figures)
	}
	return f
}

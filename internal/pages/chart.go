package pages

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// chart draws lines over time, on a scale that starts at 0.
type chart struct {
	// Label says what the chart shows, for those who can't see it.
	Label string
	Lines []line
	// Top ends the scale. If it is 0, a round number above the highest point does.
	Top  float64
	Unit string
	// From and To widen the time axis, so that charts side by side can share one.
	From, To time.Time
}

type line struct {
	Name string
	// Points are in order of time.
	Points []point
}

type point struct {
	At    time.Time
	Value float64
	// Label shows on hovering.
	Label string
	// A bad point is drawn large. A warn point is one that can't be relied on: a ring, which the line passes by.
	Tone tone
	Link route
}

// drawing is a chart in percent of its area. Its text and dots keep their size at any width.
type drawing struct {
	Label        string
	Rules, Ticks []tick
	Strokes      []stroke
	// Marks explain the dots that stand out.
	HasBad, HasWarn bool
}

type tick struct {
	At            float64
	Label, Anchor string
}

type stroke struct {
	Name, Path string
	Colour     int
	Dots       []dot
}

type dot struct {
	point
	X, Y float64
}

const (
	colours = 6
	// mostDots is how many points a line may have before only those that stand out get a dot.
	mostDots = 45
)

// Draw lays the chart out.
func (c *chart) Draw() drawing {
	from, to, top := c.bounds()
	x := func(t time.Time) float64 {
		if !to.After(from) {
			return 50
		}
		return hundredths(100 * t.Sub(from).Seconds() / to.Sub(from).Seconds())
	}
	d := drawing{Label: c.Label}
	for _, share := range []float64{0, 0.5, 1} {
		d.Rules = append(d.Rules, tick{At: 100 - 100*share, Label: points(top*share) + c.Unit})
	}
	d.Ticks = timeTicks(from, to)
	for i, l := range c.Lines {
		s := stroke{Name: l.Name, Colour: i % colours}
		var path strings.Builder
		for n, p := range l.Points {
			at := dot{p, x(p.At), hundredths(100 - 100*min(max(p.Value/top, 0), 1))}
			if p.Tone != warn {
				fmt.Fprintf(&path, "%g,%g ", at.X, at.Y)
			}
			if p.Tone == bad || p.Tone == warn || len(l.Points) <= mostDots || n == len(l.Points)-1 {
				s.Dots = append(s.Dots, at)
			}
			d.HasBad, d.HasWarn = d.HasBad || p.Tone == bad, d.HasWarn || p.Tone == warn
		}
		s.Path = path.String()
		d.Strokes = append(d.Strokes, s)
	}
	return d
}

func hundredths(x float64) float64 { return math.Round(x*100) / 100 }

func (c *chart) bounds() (from, to time.Time, top float64) {
	from, to = c.From, c.To
	for _, l := range c.Lines {
		for _, p := range l.Points {
			if from.IsZero() || p.At.Before(from) {
				from = p.At
			}
			if p.At.After(to) {
				to = p.At
			}
			top = max(top, p.Value)
		}
	}
	if c.Top > 0 {
		return from, to, c.Top
	}
	top = max(top, 1)
	step := math.Pow(10, math.Floor(math.Log10(top)))
	return from, to, math.Ceil(top/step) * step
}

func timeTicks(from, to time.Time) []tick {
	span, layout := to.Sub(from), "2 Jan"
	switch {
	case span < 2*time.Minute:
		layout = "15:04:05"
	case span < 36*time.Hour:
		layout = "15:04"
	case span > 300*24*time.Hour:
		layout = "Jan 2006"
	}
	if span <= 0 {
		return []tick{{50, moment(from), "middle"}}
	}
	label := func(t time.Time) string { return t.UTC().Format(layout) }
	first := label(from)
	if span < 36*time.Hour {
		first = from.UTC().Format("2 Jan ") + first
	}
	return []tick{{0, first, "start"}, {50, label(from.Add(span / 2)), "middle"}, {100, label(to), "end"}}
}

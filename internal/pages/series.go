package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"holdout/internal/compare"
)

// series is one agent's scores on one duty, oldest first.
type series struct {
	duty, agent string
	scores      []row
}

func (x series) last() row { return x.scores[len(x.scores)-1] }

// A regression whose trials were made the baseline, then or later, has been accepted.
const trendQuery = `SELECT s.*, v.place, v.reason, v.mean AS night_score, s.verdict = 'regression' AND EXISTS (FROM baselines b WHERE b.set_id = s.set_id) AS accepted,
		n.started_at >= (SELECT max(started_at) FROM nights WHERE NOT partial) IS NOT FALSE AS recent
	FROM scores s LEFT JOIN verdicts v USING (night_id, duty, agent) LEFT JOIN nights n USING (night_id)
	ORDER BY duty, agent, s.started_at, s.set_id`

// trends gives every series, by duty and agent.
func (s *site) trends() []series {
	if s.series != nil {
		return s.series
	}
	for _, r := range s.rows(trendQuery) {
		if n := len(s.series); n == 0 || s.series[n-1].duty != r.text("duty") || s.series[n-1].agent != r.text("agent") {
			s.series = append(s.series, series{duty: r.text("duty"), agent: r.text("agent")})
		}
		last := &s.series[len(s.series)-1]
		last.scores = append(last.scores, r)
	}
	return s.series
}

// byDuty groups series that are in the order of their duties.
func byDuty(all []series) (groups [][]series) {
	for i, x := range all {
		if i == 0 || all[i-1].duty != x.duty {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], x)
	}
	return groups
}

func verdictOf(score row) compare.Verdict { return compare.Verdict(score.text("verdict")) }

func hasFallen(score row) bool {
	return verdictOf(score) == compare.Regression && !score.Get("accepted").IsTrue()
}

func isWhole(score row) bool {
	return score.count("trials") > 0 && score.count("complete") == score.count("trials")
}

// trend draws one duty's series. A night on which an agent did not run is a ring at 0.
func trend(group []series, from, to time.Time) *chart {
	c := &chart{Label: "Scores on " + group[0].duty + " over time", Top: 100, From: from, To: to}
	for _, x := range group {
		l := line{Name: x.agent}
		for _, r := range x.scores {
			p := point{At: r.time("started_at"), Value: r.number("score"), Link: scoreCell(r).Link}
			p.Label = fmt.Sprintf("%s, %s: %s", x.agent, moment(p.At), points(p.Value))
			switch {
			case verdictOf(r) == compare.Regression:
				p.Tone, p.Link = bad, verdictCell(r).Link
			case !isWhole(r):
				p.Tone, p.Label = warn, fmt.Sprintf("%s, %s: %s", x.agent, moment(p.At), verdictCell(r).Text)
			}
			l.Points = append(l.Points, p)
		}
		c.Lines = append(c.Lines, l)
	}
	return c
}

func scoreCell(score row) cell {
	if score.count("trials") == 0 {
		return cell{Text: "–", Tone: quiet}
	}
	c := cell{Text: points(score.number("score")), Link: runRoute(score.text("worst_run_id"))}
	if trials := score.count("trials"); trials > 1 {
		c.Note = thousands(trials) + " trials"
	}
	if low, high := points(score.number("lowest")), points(score.number("highest")); low != high {
		c.Note += ", " + low + " to " + high
	}
	if !score.Get("proven").IsTrue() {
		c.Note = strings.TrimPrefix(c.Note+"\ncopy not proven", "\n")
	}
	return c
}

var verdictWords = map[compare.Verdict]cell{
	compare.Unchanged: {Text: "Steady"}, compare.Improved: {Text: "Better", Tone: good}, compare.Regression: {Text: "Broke", Tone: bad},
	compare.Incomplete: {Text: "Not complete", Tone: warn}, compare.NotRun: {Text: "Did not run", Tone: warn}, compare.First: {Text: "First night", Tone: quiet},
	compare.NoBaseline: {Text: "No baseline", Tone: warn},
}

func verdictCell(score row) cell {
	c, judged := verdictWords[verdictOf(score)]
	if c.Tone == neutral && score.number("score") == 100 {
		c.Tone = good // a steady score is good news only if it is a good score
	}
	switch {
	case !judged && !isWhole(score):
		return verdictWords[compare.Incomplete]
	case !judged:
		return cell{Text: "Single run", Tone: quiet}
	case score.Get("accepted").IsTrue():
		c = cell{Text: "Fall accepted", Tone: quiet}
	}
	if verdictOf(score) == compare.Regression && !isWhole(score) {
		c.Note = "not all trials are complete"
	}
	if score.has("baseline_score") && score.count("trials") > 0 {
		c.Link = route{Kind: "change", A: score.text("night_id"), B: score.text("place")}
	}
	return c
}

// stepRoute compares two scores: their runs, or all their trials if either has several.
func stepRoute(earlier, later row) route {
	at := compareRoute(earlier.text("worst_run_id"), later.text("worst_run_id"))
	if max(earlier.count("trials"), later.count("trials")) > 1 {
		at.Kind = "trials"
	}
	return at
}

// before gives the latest score ahead of a place whose trials are all complete.
func (x series) before(place int) (row, bool) {
	for _, r := range slices.Backward(x.scores[:place]) {
		if isWhole(r) {
			return r, true
		}
	}
	return row{}, false
}

func span(all []series) (from, to time.Time) {
	if len(all) == 0 {
		return from, to
	}
	first := slices.MinFunc(all, func(a, b series) int { return a.scores[0].time("started_at").Compare(b.scores[0].time("started_at")) })
	last := slices.MaxFunc(all, func(a, b series) int { return a.last().time("started_at").Compare(b.last().time("started_at")) })
	return first.scores[0].time("started_at"), last.last().time("started_at")
}

func named(agent, version string) string {
	if version == "" {
		return cmp.Or(agent, "The agent")
	}
	return agent + " (version " + version + ")"
}

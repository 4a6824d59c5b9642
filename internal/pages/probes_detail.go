package pages

import (
	"fmt"
	"slices"
	"strings"

	"holdout/internal/plain"
	"holdout/internal/probe/cause"
)

// probeTrendSQL has a row for each line and point. Beyond 100 rounds in the last 30 days, neighbours share a point.
const probeTrendSQL = `
WITH own AS (
    SELECT *, %s AS line, min(started_at) OVER (PARTITION BY round_id) AS round_at FROM probe_results
    WHERE side = 'live' AND probe = $a AND outcome <> 'node_fault'
    QUALIFY started_at > max(started_at) OVER () - INTERVAL 30 DAY
), ranked AS (
    SELECT *, dense_rank() OVER (ORDER BY round_at, round_id) - 1 AS n FROM own
), spaced AS (
    SELECT *, n // (max(n) OVER () // 100 + 1) AS step FROM ranked
)
SELECT line, min(round_at) AS moment, count(*) AS judged, count(*) FILTER (outcome = 'right') AS answered_right,
    median(first_token_ms) AS first_token_ms, median(total_ms) AS total_ms
FROM spaced GROUP BY line, step ORDER BY line, moment`

// probeTrend takes an SQL expression of this package's own, which names a result's line.
func (s *site) probeTrend(name, line string) []row {
	return s.rows(fmt.Sprintf(probeTrendSQL, line), name)
}

func rightLines(rows []row) (lines []line) {
	for _, r := range rows {
		if len(lines) == 0 || lines[len(lines)-1].Name != r.text("line") {
			lines = append(lines, line{Name: r.text("line")})
		}
		right, judged, last := r.count("answered_right"), r.count("judged"), &lines[len(lines)-1]
		last.Points = append(last.Points, point{
			At: r.time("moment"), Value: 100 * float64(right) / float64(judged),
			Label: fmt.Sprintf("%s, %s: %d of %d right", last.Name, moment(r.time("moment")), right, judged),
		})
	}
	return lines
}

func timingLines(rows []row) []line {
	lines := []line{{Name: "First token"}, {Name: "Total"}}
	for _, r := range rows {
		for i, name := range []string{"first_token_ms", "total_ms"} {
			if r.has(name) {
				label := fmt.Sprintf("%s, %s: %s ms", lines[i].Name, moment(r.time("moment")), points(r.number(name)))
				lines[i].Points = append(lines[i].Points, point{At: r.time("moment"), Value: r.number(name), Label: label})
			}
		}
	}
	return lines
}

func probePage(s *site, at route) (*page, error) {
	cells := slices.DeleteFunc(s.latestProbes(), func(c probeCell) bool { return c.probe != at.A })
	if len(cells) == 0 {
		return nil, errNoPage
	}
	split, note := "origin", "By origin."
	if len(cells) > colours {
		split, note = "coalesce(region, 'No region')", "By region."
	}
	p := &page{Above: "Live probe", Title: at.A, Sections: []section{
		{Name: "causes", Notices: causeNotices(s.probeFindings(at.A))},
		{Name: "trends", Beside: []section{
			{Title: "Right answers", Note: note, Chart: &chart{Label: "Right answers over time", Top: 100, Unit: "%", Lines: rightLines(s.probeTrend(at.A, split))}},
			{Title: "Timings", Note: "Medians over all origins.", Chart: &chart{Label: "Timings over time", Unit: " ms", Lines: timingLines(s.probeTrend(at.A, "''"))}},
		}},
		{Name: "origins", Title: "The latest round at each origin", Table: probeOrigins(cells)},
		{Name: "failures", Title: "The latest results that were not right", Table: s.probeFailures(at.A)},
	}}
	if opinions := s.probeOpinions(at.A); opinions.Rows != nil {
		p.Sections = append(p.Sections, section{Name: "advisory", Title: "Advisory opinions", Note: "A model's opinions are no part of any verdict, score or gate.", Table: opinions})
	}
	return p, nil
}

func causeNotices(findings []cause.Finding) (notices []notice) {
	titles := map[cause.Kind]string{
		cause.None: "No failure in its last day", cause.TooFew: "No cause can be named yet", cause.Random: "No single cause",
		cause.Origin: "Cause: the origin", cause.Network: "Cause: a kind of network", cause.Change: "Cause: a change over time",
		cause.Dependency: "Cause: a dependency", cause.Everywhere: "It fails everywhere",
	}
	for _, f := range findings {
		n := notice{Tone: toneIf(f.Kind == cause.TooFew || f.Kind == cause.Random, warn, bad), Title: titles[f.Kind], Text: f.Text}
		if f.Past {
			n.Tone, n.Title = quiet, "Earlier"
		} else if f.Kind == cause.None {
			n.Tone = quiet
		}
		notices = append(notices, n)
	}
	return notices
}

func probeOrigins(cells []probeCell) *table {
	t := &table{Columns: []column{{"Origin", nameColumn}, {"Verdict", badgeColumn}, {"First token, ms", numberColumn}, {"Total, ms", numberColumn}}}
	took := func(ms float64) cell {
		if ms == 0 {
			return cell{Text: "–", Tone: quiet}
		}
		return cell{Text: points(ms)}
	}
	for _, origin := range distinctProbeNames(cells, (*probeCell).originName) {
		c := cells[slices.IndexFunc(cells, func(c probeCell) bool { return c.origin == origin })]
		t.Rows = append(t.Rows, []cell{{Text: c.origin, Note: c.labels}, c.badge(), took(c.firstToken), took(c.total)})
	}
	return t
}

func (s *site) probeFailures(name string) *table {
	t := &table{Columns: []column{{"Origin", nameColumn}, {"Outcome", badgeColumn}, {Name: "Why, and the answer"}, {"Times", numberColumn}}, Empty: "Every result was right."}
	for _, r := range s.rows(`SELECT origin, outcome, detail, arg_max(answers[-1], (started_at, result_id)) AS answer, max(started_at) AS latest, count(*) AS times
		FROM (FROM probe_results WHERE side = 'live' AND probe = $a AND outcome <> 'right' ORDER BY started_at DESC, result_id LIMIT 1000)
		GROUP BY origin, outcome, detail ORDER BY latest DESC, origin, detail LIMIT 50`, name) {
		outcome := cell{Text: strings.ToUpper(r.text("outcome")[:1]) + r.text("outcome")[1:], Tone: bad}
		if r.text("outcome") == "node_fault" {
			outcome = cell{Text: "Node's own fault", Tone: warn}
		}
		t.Rows = append(t.Rows, []cell{{Text: r.text("origin"), Note: moment(r.time("latest"))}, outcome, {Text: r.text("detail"), Note: plain.Cut(r.text("answer"), 300)}, numberCell(r.count("times"))})
	}
	return t
}

func (s *site) probeOpinions(name string) *table {
	t := &table{Columns: []column{{"Origin", nameColumn}, {"Advisory", badgeColumn}, {Name: "Reason"}, {"Times", numberColumn}}}
	for _, r := range s.rows(`SELECT origin, advisory, reason, model, count(*) AS times FROM probe_opinions
		WHERE probe = $a AND round_id = (SELECT max(round_id) FROM probe_opinions WHERE probe = $a) GROUP BY origin, advisory, reason, model
		ORDER BY advisory = 'yes', origin, reason LIMIT 50`, name) {
		t.Rows = append(t.Rows, []cell{{Text: r.text("origin")}, {Text: r.text("advisory"), Tone: quiet}, {Text: r.text("reason"), Note: r.text("model")}, numberCell(r.count("times"))})
	}
	return t
}

package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"holdout/internal/probe/cause"
	"holdout/internal/probe/records"
	"holdout/internal/probe/verdict"
)

// probeHistory is how far before a probe's latest round its causes are looked for.
const probeHistory = 24 * time.Hour

// probeCell is a probe at an origin, in the latest round that asked it there.
type probeCell struct {
	probe, origin, labels string
	at                    time.Time
	tally                 verdict.Tally
	verdict               verdict.Verdict
	unchecked             bool
	firstToken, total     float64
	// old means that there has been a round without it since, and stale that the probe was in such a round.
	old, stale bool
}

// The grid forgets a probe or an origin that has been in no round for a week before the latest.
const latestProbesSQL = `
WITH recent AS (
    FROM probe_grid WHERE side = 'live' AND started_at > (SELECT max(started_at) FROM probe_grid WHERE side = 'live') - INTERVAL 7 DAY
)
SELECT *, round_id <> first_value(round_id) OVER (PARTITION BY probe ORDER BY started_at DESC, round_id) AS stale,
    round_id <> first_value(round_id) OVER (ORDER BY started_at DESC, round_id) AS is_old,
    arg_max(nullif(concat_ws(' · ', region, network, network_kind), ''), started_at) OVER (PARTITION BY origin) AS labels
FROM recent
QUALIFY row_number() OVER (PARTITION BY probe, origin ORDER BY started_at DESC, round_id) = 1
ORDER BY probe, origin`

func (s *site) latestProbes() (cells []probeCell) {
	for _, r := range s.rows(latestProbesSQL) {
		c := probeCell{
			probe: r.text("probe"), origin: r.text("origin"), labels: r.text("labels"), at: r.time("started_at"), stale: r.Get("stale").IsTrue(), old: r.Get("is_old").IsTrue(),
			unchecked: r.has("checked") && !r.Get("checked").IsTrue(), firstToken: r.number("first_token_ms"), total: r.number("total_ms"),
			tally: verdict.Tally{
				Asked: r.count("asked"), Right: r.count("answered_right"), Wrong: r.count("wrong"), Blocked: r.count("blocked"),
				Unreachable: r.count("unreachable"), NodeFault: r.count("node_fault"),
			},
		}
		c.tally.Asked = cmp.Or(c.tally.Asked, max(cause.MinSamples, c.tally.Judged()+c.tally.NodeFault)) // a rebuilt warehouse has no plans
		c.verdict = c.tally.Verdict(cmp.Or(r.number("min_share"), 1))
		cells = append(cells, c)
	}
	return cells
}

func probeRoute(name string) route { return route{Kind: "probe", A: name} }

func (c *probeCell) badge() cell {
	shown := cell{Text: "Passes", Note: c.tally.String(), Tone: good}
	switch {
	case c.verdict == verdict.Fail:
		shown.Text, shown.Tone = "Fails", bad
	case c.verdict == verdict.TooFew:
		shown.Text, shown.Tone = "Too few results", warn
	case c.unchecked:
		shown.Text, shown.Note, shown.Tone = "Answered", "no rule checks it", quiet
	}
	if c.old {
		shown.Note, shown.Tone = shown.Note+"; as of "+moment(c.at), toneIf(shown.Tone == good, quiet, shown.Tone)
	}
	return shown
}

// distinctProbeNames gives the cells' probes or origins, those in trouble first.
func distinctProbeNames(cells []probeCell, of func(*probeCell) string) []string {
	rank := map[string]int{}
	var names []string
	for i := range cells {
		name := of(&cells[i])
		if _, known := rank[name]; !known {
			names = append(names, name)
		}
		rank[name] = max(rank[name], map[verdict.Verdict]int{verdict.Fail: 2, verdict.TooFew: 1}[cells[i].verdict])
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(rank[b]-rank[a], strings.Compare(a, b)) })
	return names
}

func (c *probeCell) probeName() string  { return c.probe }
func (c *probeCell) originName() string { return c.origin }

// originsWith names the origins that have a verdict in a probe's latest round.
func originsWith(cells []probeCell, name string, wanted verdict.Verdict) (names []string) {
	for _, c := range cells {
		if c.probe == name && c.verdict == wanted && !c.stale {
			names = append(names, c.origin)
		}
	}
	return names
}

func (s *site) probeFindings(name string) []cause.Finding {
	latest := s.rows("SELECT max(started_at) AS latest FROM probe_results WHERE side = 'live' AND probe = $a", name)
	if len(latest) == 0 || !latest[0].has("latest") {
		return cause.Explain(name, nil)
	}
	until := latest[0].time("latest").Add(time.Second)
	results, err := records.History(s.ctx, s.reader.Reader, name, until.Add(-probeHistory), until, "")
	s.err = cmp.Or(s.err, err)
	return cause.Explain(name, results)
}

func (s *site) probeNotices(cells []probeCell) (notices []notice) {
	const named = 4
	for _, name := range distinctProbeNames(cells, (*probeCell).probeName) {
		more := cell{Text: "See the probe", Link: probeRoute(name)}
		if failing := originsWith(cells, name, verdict.Fail); failing != nil {
			notices = append(notices, notice{bad, fmt.Sprintf("The probe %s fails from %s", name, listed(failing, named)), s.probeFindings(name)[0].Text, more})
		} else if thin := originsWith(cells, name, verdict.TooFew); thin != nil {
			notices = append(notices, notice{warn, fmt.Sprintf("The probe %s has too few results from %s", name, listed(thin, named)),
				"Nothing is known of the agent there. The origin is silent, at fault itself, or still at work.", more})
		}
	}
	return notices
}

func probesPage(s *site, _ route) (*page, error) {
	cells := s.latestProbes()
	if cells == nil {
		return &page{Title: "No live probe has been run yet", Lead: "Rounds of “holdout probe” and “holdout hub” appear here. Those of a gate don't."}, nil
	}
	probes, notices := distinctProbeNames(cells, (*probeCell).probeName), s.probeNotices(cells)
	p := &page{Title: "Every probe passes from every origin", Above: "Latest round: " + moment(slices.MaxFunc(cells, func(a, b probeCell) int { return a.at.Compare(b.at) }).at)}
	if len(notices) > 0 {
		p.Title = fmt.Sprintf("%d of %s in need of attention", len(notices), counted(len(probes), "probe", "probes"))
	} else if slices.ContainsFunc(cells, func(c probeCell) bool { return c.old }) {
		p.Title = "Nothing fails, but the latest round left some probes or origins out"
	}
	p.Sections = []section{{Name: "attention", Notices: notices}}
	const across = 5
	for some := range slices.Chunk(probes, across) {
		p.Sections = append(p.Sections, section{Name: "grid", Table: probeGrid(cells, some)})
	}
	p.Sections[1].Title, p.Sections[1].Note = "By origin and probe", "Each cell is the latest round. A node's own fault counts neither for nor against the agent."
	trends := section{Name: "trends", Title: "Right answers over time", Note: "The share of each probe's results that were right, from all origins together."}
	for _, name := range probes {
		trend := &chart{Label: "Right answers to " + name, Top: 100, Unit: "%", Lines: rightLines(s.probeTrend(name, "'All origins'"))}
		trends.Cards = append(trends.Cards, section{Title: name, Chart: trend, More: cell{Text: "Origins, timings and answers", Link: probeRoute(name)}})
	}
	p.Sections = append(p.Sections, trends)
	return p, nil
}

func probeGrid(cells []probeCell, probes []string) *table {
	grid := &table{Columns: []column{{"Origin", nameColumn}}}
	for _, name := range probes {
		grid.Columns = append(grid.Columns, column{name, badgeColumn})
	}
	found, labels := map[[2]string]*probeCell{}, map[string]string{}
	for i, c := range cells {
		found[[2]string{c.origin, c.probe}], labels[c.origin] = &cells[i], c.labels
	}
	for _, origin := range distinctProbeNames(cells, (*probeCell).originName) {
		line := []cell{{Text: origin, Note: labels[origin]}}
		for _, name := range probes {
			shown := cell{Text: "Not asked", Tone: quiet}
			if c := found[[2]string{origin, name}]; c != nil {
				shown = c.badge()
				shown.Link = probeRoute(name)
			}
			line = append(line, shown)
		}
		grid.Rows = append(grid.Rows, line)
	}
	return grid
}

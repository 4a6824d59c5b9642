package pages

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"holdout/internal/plain"
)

var copyRoute = route{Kind: "copy"}

// faithfulPercent is the share of matches under which the pages warn.
const faithfulPercent = 98

func isFaithful(matched, total int) bool { return total > 0 && 100*matched >= faithfulPercent*total }

// proof is the latest replay, if there is one.
type proof struct {
	row
	// stale is set if a model has been seen since that isn't the one replayed.
	stale bool
}

func (s *site) proof() proof {
	replays := s.rows(`SELECT f.* REPLACE (report::VARCHAR AS report), (m.model_hash, m.data_hash) <> (f.model_hash, f.data_hash) AND m.seen_at >= f.measured_at AS stale
		FROM (FROM fidelity ORDER BY measured_at DESC LIMIT 1) f LEFT JOIN (FROM models ORDER BY seen_at DESC LIMIT 1) m ON true`)
	if len(replays) == 0 {
		return proof{}
	}
	return proof{replays[0], replays[0].Get("stale").IsTrue()}
}

// proofDoubt tells the overview if the copy is not proven well.
func (s *site) proofDoubt() []notice {
	n := s.proof().notice()
	if n.Tone == good {
		return nil
	}
	n.More = cell{Text: "About the copy", Link: copyRoute}
	return []notice{n}
}

func (p proof) notice() notice {
	matched, total, on := p.count("matched"), p.count("total"), day(p.time("measured_at"))
	switch {
	case !p.has("measured_at"):
		return notice{Tone: warn, Title: "The copy is unproven", Text: "It has never been tested against the real system, so scores may not carry over. The command “holdout replay” tests it."}
	case p.stale:
		return notice{Tone: warn, Title: "The copy's fidelity is stale", Text: "The copy has changed since it was tested on " + on + ", so those figures are of an earlier one. The command “holdout replay” tests it again."}
	case !p.Get("proven").IsTrue():
		return notice{Tone: warn, Title: "The copy is unproven", Text: "Its test on " + on + " gave it nothing to predict, so scores may not carry over to the real system."}
	}
	n := notice{Tone: good, Title: "The copy matched " + percent(matched, total) + " of real events that it had never seen"}
	if n.Text = fmt.Sprintf("%s of %s, tested on %s.", thousands(matched), thousands(total), on); !isFaithful(matched, total) {
		n.Tone, n.Title = warn, strings.Replace(n.Title, "matched", "matched only", 1)
	}
	return n
}

func copyPage(s *site, _ route) (*page, error) {
	last := s.proof()
	p := &page{
		Title:    "How far the copy can be trusted",
		Lead:     "Agents work on a copy of your system. It is tested on real events that were kept from it, and its fidelity is the share of those on which it did as the real system did.",
		Sections: []section{{Name: "fidelity", Notices: append([]notice{last.notice()}, last.warnings()...), Figures: last.figures()}},
	}
	if id := last.text("replay_id"); id != "" {
		p.Sections = append(p.Sections, s.fidelityParts(id)...)
		p.Sections = append(p.Sections, section{Name: "mismatches", Title: "Where it differed", Table: s.mismatches(id)})
	}
	p.Sections = slices.Concat(p.Sections, s.windows(), s.days(), s.replays())
	return p, nil
}

func (p proof) warnings() (notices []notice) {
	for _, text := range p.json("report").Get("warnings").Items() {
		notices = append(notices, notice{Tone: quiet, Title: "From the test", Text: text.String()})
	}
	return notices
}

func (p proof) figures() []figure {
	if !p.has("measured_at") {
		return nil
	}
	matched, covered, total := p.count("matched"), p.count("covered"), p.count("total")
	share := figure{Label: "Fidelity", Value: percent(matched, total), Note: "of " + counted(total, "event", "events")}
	switch {
	case !p.Get("proven").IsTrue():
		return []figure{{Label: "Fidelity", Value: "Unproven", Tone: warn}}
	case p.stale:
		share.Tone, share.Note = warn, "stale: of an earlier copy"
	}
	figures := []figure{
		share, {Label: "Answered differently", Value: thousands(covered - matched), Tone: toneIf(covered > matched, bad, neutral)},
		{Label: "Could not answer", Value: thousands(total - covered), Tone: toneIf(total > covered, warn, neutral)},
	}
	if report := p.json("report"); !report.IsAbsent() {
		baseline := row{report.Get("calls")}.count("baseline")
		for _, history := range report.Get("histories").Items() {
			baseline += row{history}.count("baseline")
		}
		figures = append(figures, figure{Label: "For comparison", Value: percent(baseline, total), Note: "by guessing that nothing changes"})
	}
	return figures
}

func (s *site) fidelityParts(replayID string) (sections []section) {
	parts := s.rows("FROM fidelity_parts WHERE replay_id = $a ORDER BY matched / total NULLS LAST, total DESC, name", replayID)
	for _, part := range []struct{ kind, title, heading string }{
		{"operation", "By operation", "Operation"}, {"entity", "By kind of record", "Updates to"}, {"field", "By field that the system sets", "Field"},
	} {
		t := &table{Columns: []column{{Name: part.heading}, {"Fidelity", numberColumn}, {"Events", numberColumn}, {"Different", numberColumn}, {"Not answered", numberColumn}}}
		for _, r := range parts {
			if matched, covered, total := r.count("matched"), r.count("covered"), r.count("total"); r.text("kind") == part.kind {
				t.Rows = append(t.Rows, []cell{
					{Text: r.text("name")}, {Text: percent(matched, total), Tone: toneIf(isFaithful(matched, total), neutral, warn)},
					numberCell(total), alarming(covered-matched, bad), alarming(total-covered, warn),
				})
			}
		}
		if len(t.Rows) > 0 {
			sections = append(sections, section{Name: part.kind, Title: part.title, Table: t})
		}
	}
	return sections
}

func (s *site) mismatches(replayID string) *table {
	t := &table{Columns: []column{{Name: "Cause"}, {"Kind", badgeColumn}, {"Events", numberColumn}, {Name: "Examples"}}, Empty: "Nowhere, in the events that it was tested on."}
	for _, r := range s.rows("SELECT * REPLACE (examples::VARCHAR AS examples) FROM mismatches WHERE replay_id = $a ORDER BY events DESC, cause", replayID) {
		var examples []string
		for _, example := range r.json("examples").Items() {
			e := row{example}
			examples = append(examples, plain.Cut(strings.TrimSuffix(e.text("subject")+": "+e.text("detail"), ": "), longestValue))
		}
		kind := cell{Text: "Different", Tone: bad}
		if r.text("kind") == "uncovered" {
			kind = cell{Text: "Not answered", Tone: warn}
		}
		t.Rows = append(t.Rows, []cell{{Text: r.text("cause"), Note: r.text("scope")}, kind, numberCell(r.count("events")), {Note: strings.Join(examples, "\n")}})
	}
	return t
}

func (s *site) replays() []section {
	var points []point
	for _, r := range s.rows("SELECT measured_at, matched, total, proven FROM fidelity ORDER BY measured_at") {
		p := sharePoint(r.time("measured_at"), moment(r.time("measured_at")), r)
		if !r.Get("proven").IsTrue() {
			p.Tone, p.Value, p.Label = warn, 0, moment(p.At)+": nothing to predict"
		}
		points = append(points, p)
	}
	if len(points) < 2 {
		return nil
	}
	return []section{{Title: "Each test so far", Chart: &chart{Label: "Fidelity of each test", Top: 100, Unit: "%", Lines: []line{{Points: points}}}}}
}

func sharePoint(at time.Time, when string, r row) point {
	matched, total := r.count("matched"), r.count("total")
	return point{At: at, Value: 100 * float64(matched) / float64(max(total, 1)), Label: fmt.Sprintf("%s: %s of %s", when, percent(matched, total), counted(total, "event", "events"))}
}

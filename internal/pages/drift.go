package pages

import "strconv"

// mostWindows is how many of the latest windows are drawn.
const mostWindows = 1000

// windows shows what `holdout watch` found.
func (s *site) windows() []section {
	windows := s.rows("FROM (FROM windows WHERE total > 0 ORDER BY window_start DESC LIMIT " + strconv.Itoa(mostWindows) + ") ORDER BY window_start")
	if len(windows) == 0 {
		return nil
	}
	var points []point
	for _, r := range windows {
		p := sharePoint(r.time("window_start"), moment(r.time("window_start")), r)
		if !r.Get("proven").IsTrue() {
			p.Tone, p.Label = warn, p.Label+", with nothing to predict"
		}
		points = append(points, p)
	}
	wrong := &table{Columns: []column{{"Window", nameColumn}, {Name: "Operation"}, {Name: "Field"}, {"Wrong", numberColumn}}}
	for _, r := range s.rows("FROM window_fields WHERE wrong > 0 ORDER BY window_start DESC, wrong DESC, operation, field LIMIT " + strconv.Itoa(mostWindows)) {
		wrong.Rows = append(wrong.Rows, []cell{
			{Text: moment(r.time("window_start"))}, {Text: r.text("operation")}, {Text: r.text("field")}, {Text: thousands(r.count("wrong")) + " of " + thousands(r.count("covered"))},
		})
	}
	sections := []section{{
		Name: "windows", Title: "Against live events", Note: "Each real event is checked as it happens. A fall suggests that the real system has changed. Latest: " + points[len(points)-1].Label + ".",
		Chart: &chart{Label: "Fidelity by window of time", Top: 100, Unit: "%", Lines: []line{{Points: points}}},
	}}
	if len(wrong.Rows) > 0 {
		sections = append(sections, section{Title: "Fields that the copy got wrong lately", Folded: true, Table: wrong})
	}
	return sections
}

// days shows what `holdout backfill` found. The days that the model learned from prove nothing, so they get a line of their own.
func (s *site) days() []section {
	lines := []line{{Name: "days that it never saw"}, {Name: "days that it learned from, which flatter it"}}
	days := s.rows("SELECT day::TIMESTAMPTZ AS day, learned, total, matched, tested, model_hash FROM days WHERE total > 0 ORDER BY day")
	for _, r := range days {
		at, l := r.time("day"), &lines[0]
		if r.Get("learned").IsTrue() {
			l = &lines[1]
		}
		p := sharePoint(at, day(at), r)
		if r.count("tested") == 0 {
			p.Tone, p.Label = warn, p.Label+", with nothing to predict"
		}
		l.Points = append(l.Points, p)
	}
	if len(days) == 0 {
		return nil
	}
	history := section{Name: "days", Title: "Against the history, day by day", Chart: &chart{Label: "Fidelity by day", Top: 100, Unit: "%", Lines: lines}}
	if len(s.rows("SELECT 1 FROM models HAVING arg_max(model_hash, seen_at) <> $a", days[0].text("model_hash"))) > 0 {
		history.Notices = []notice{{Tone: warn, Title: "These days were measured on an earlier copy"}}
	}
	return []section{history}
}

// liveDoubt tells the overview if the latest window with enough events to judge has a low fidelity.
func (s *site) liveDoubt() (notices []notice) {
	for _, r := range s.rows("FROM windows WHERE total >= 20 ORDER BY window_start DESC LIMIT 1") {
		if matched, total := r.count("matched"), r.count("total"); !isFaithful(matched, total) {
			notices = append(notices, notice{
				Tone: warn, Title: "The copy matched only " + percent(matched, total) + " of the latest live events",
				Text: "In the window from " + moment(r.time("window_start")) + ". The real system may have changed.", More: cell{Text: "About the copy", Link: copyRoute},
			})
		}
	}
	return notices
}

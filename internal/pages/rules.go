package pages

import "slices"

// A refusal that many operations share, such as that of a caller who isn't signed in, is listed once.
const rulesQuery = `SELECT entity, kind, says, bool_or(weak) AS weak, sum(cases) AS cases, sum(right_cases) AS right_cases,
		CASE WHEN count(DISTINCT route) > 3 THEN count(DISTINCT route) || ' operations' ELSE string_agg(DISTINCT route, chr(10) ORDER BY route) END AS route
	FROM rules WHERE model_id = (SELECT arg_max(model_id, seen_at) FROM models)
	GROUP BY entity, kind, says, CASE WHEN kind NOT IN ('refusal', 'limit') THEN place END
	ORDER BY entity IS NULL AND kind = 'limit', min(place)`

func rulesPage(s *site, _ route) (*page, error) {
	p := &page{
		Title: "What the copy believes about your system",
		Lead:  "These rules were worked out from the system's own history, or set by your team's corrections. If one is wrong, scores that depend on it may be too.",
	}
	tables := map[string]*table{}
	for _, r := range s.rows(rulesQuery) {
		title, columns, cells := "Records of "+r.text("entity"), []column{{Name: "Rule"}, {"Held true in", nameColumn}}, []cell{{Text: r.text("says")}, evidence(r)}
		isLimit := r.has("route") && r.text("kind") == "limit"
		if r.has("route") {
			title, columns, cells = "Operations", append([]column{{"Operation", nameColumn}}, columns...), append([]cell{{Text: r.text("route")}}, cells...)
		}
		if isLimit {
			title = "Calls that the copy won't guess at"
		}
		if tables[title] == nil {
			tables[title] = &table{Columns: columns}
			p.Sections = append(p.Sections, section{Title: title, Table: tables[title], Folded: isLimit})
		}
		tables[title].Rows = append(tables[title].Rows, cells)
	}
	for _, t := range tables {
		dropEmptyEvidence(t)
	}
	if len(p.Sections) == 0 {
		p.Sections = []section{{Table: &table{Empty: "No rule was found: in the copy, a field changes only when someone sets it."}}}
	}
	return p, nil
}

func evidence(rule row) cell {
	var c cell
	if cases := rule.count("cases"); cases > 0 {
		c.Text = percent(rule.count("right_cases"), cases) + " of " + counted(cases, "case", "cases")
	}
	if rule.Get("weak").IsTrue() {
		c.Tone, c.Note = warn, "too weak to count towards fidelity"
	}
	return c
}

func dropEmptyEvidence(t *table) {
	last := len(t.Columns) - 1
	if slices.ContainsFunc(t.Rows, func(cells []cell) bool { return cells[last] != cell{} }) {
		return
	}
	t.Columns = t.Columns[:last]
	for i := range t.Rows {
		t.Rows[i] = t.Rows[i][:last]
	}
}

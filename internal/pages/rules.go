package pages

func init() {
	kinds = append(kinds, kind{name: "rules", tab: "Rules", place: 40, needs: "models", build: rulesPage})
}

func rulesPage(s *site, _ route) (*page, error) {
	p := &page{
		Title: "What the copy believes about your system",
		Lead:  "These rules were worked out from the system's own history, or set by your team's corrections. If one is wrong, scores that depend on it may be too.",
	}
	tables := map[string]*table{}
	for _, r := range s.rows("FROM rules WHERE model_id = (SELECT arg_max(model_id, seen_at) FROM models) ORDER BY route IS NOT NULL AND kind = 'limit', place") {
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

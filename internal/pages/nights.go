package pages

import (
	"cmp"
	"slices"
	"strings"

	"holdout/internal/compare"
)

// scoresByNight gives each night's scores, by duty and agent.
func (s *site) scoresByNight() map[string][]row {
	nights := map[string][]row{}
	for _, x := range s.trends() {
		for _, score := range x.scores {
			nights[score.text("night_id")] = append(nights[score.text("night_id")], score)
		}
	}
	return nights
}

func nightsPage(s *site, _ route) (*page, error) {
	scores := s.scoresByNight()
	t := &table{Columns: []column{{"Night", nameColumn}, {"Result", badgeColumn}, {Name: "What happened"}}, Empty: "None has been run yet."}
	for _, night := range s.rows("FROM nights ORDER BY started_at DESC, night_id DESC") {
		id := night.text("night_id")
		result := cell{Text: "Passed", Tone: good}
		if !night.Get("passed").IsTrue() {
			result = cell{Text: "Failed", Tone: bad}
		}
		t.Rows = append(t.Rows, []cell{
			{Text: moment(night.time("started_at")), Note: nightNote(night), Link: route{Kind: "night", A: id}}, result,
			{Text: summary(scores[id]), Note: night.text("problem")},
		})
	}
	return &page{
		Title: "Nights", Lead: "Each night, every agent does every duty on a fresh copy. Its work is held against the last result that was accepted, its baseline.",
		Sections: []section{{Name: "nights", Table: t}},
	}, nil
}

func nightNote(night row) string {
	var notes []string
	if night.Get("partial").IsTrue() {
		notes = append(notes, "some duties only")
	}
	if night.Get("pinned").IsTrue() {
		notes = append(notes, "against a pinned baseline")
	}
	return listed(notes, 2)
}

func summary(scores []row) string {
	var events []string
	for _, verdict := range []struct {
		is   compare.Verdict
		says string
	}{
		{compare.Regression, "fell"}, {compare.Incomplete, "not complete"}, {compare.NotRun, "did not run"},
		{compare.NoBaseline, "had no baseline"}, {compare.Improved, "got better"}, {compare.First, "ran for the first time"},
	} {
		var duties []string
		for _, score := range scores {
			if verdictOf(score) == verdict.is {
				duties = append(duties, score.text("duty"))
			}
		}
		if len(duties) > 0 {
			events = append(events, listed(slices.Compact(duties), 3)+" "+verdict.says)
		}
	}
	return cmp.Or(strings.Join(events, "; "), "No change")
}

func nightPage(s *site, at route) (*page, error) {
	nights := s.rows("FROM nights WHERE night_id = $a", at.A)
	if len(nights) == 0 {
		return nil, errNoPage
	}
	night, scores := nights[0], s.scoresByNight()[at.A]
	t := &table{Columns: []column{{Name: "Duty"}, {Name: "Agent"}, {"Verdict", badgeColumn}, {"Baseline", numberColumn}, {"Score", numberColumn}, {"Broke", numberColumn}, {"Healed", numberColumn}}}
	slices.SortStableFunc(scores, func(a, b row) int { return cmp.Compare(verdictCell(a).Tone.rank(), verdictCell(b).Tone.rank()) })
	for _, score := range scores {
		baseline := cell{Text: "–", Tone: quiet}
		if score.has("baseline_score") {
			baseline = cell{Text: points(score.number("baseline_score"))}
		}
		t.Rows = append(t.Rows, []cell{
			{Text: score.text("duty"), Link: dutyRoute(score.text("duty"))}, {Text: named(score.text("agent"), score.text("agent_version")), Note: score.text("reason")},
			verdictCell(score), baseline, scoreCell(score), alarming(score.count("broke"), bad), alarming(score.count("healed"), good),
		})
	}
	results := section{Name: "verdicts", Table: t}
	if night.has("problem") {
		results.Notices = []notice{{Tone: warn, Title: "This night could not rely on the copy", Text: night.text("problem")}}
	}
	return &page{Above: nightNote(night), Title: "The night of " + moment(night.time("started_at")), Lead: summary(scores) + ".", Sections: []section{results}}, nil
}

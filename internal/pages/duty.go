package pages

import (
	"slices"
	"time"

	"holdout/schemas"
)

func dutyRoute(duty string) route { return route{Kind: "duty", A: duty} }

// mostOptions is how many of the latest runs a form offers.
const mostOptions = 500

func dutyPage(s *site, at route) (*page, error) {
	group := slices.DeleteFunc(slices.Clone(s.trends()), func(x series) bool { return x.duty != at.A })
	if len(group) == 0 {
		return nil, errNoPage
	}
	// Each set of trials has its verdict, and a way to compare it with the agent's set before.
	verdicts, steps := map[string]cell{}, map[string]route{}
	for _, x := range group {
		for i, score := range x.scores {
			verdicts[score.text("set_id")] = verdictCell(score)
			if earlier, found := x.before(i); found && !score.has("verdict") {
				steps[score.text("set_id")] = stepRoute(earlier, score)
			}
		}
	}
	t := &table{Columns: []column{
		{"Run", nameColumn}, {Name: "Agent"}, {"Verdict", badgeColumn}, {"Score", numberColumn}, {"Fixed", numberColumn}, {"Missed", numberColumn}, {"Worse", numberColumn}, {"Copy", numberColumn},
	}}
	runs := s.rows(`SELECT run_id, set_id, started_at, trial, agent, agent_version, status, score, fixed, missed, worse, fidelity_state, fidelity_matched, fidelity_total
		FROM trials WHERE duty = $a ORDER BY started_at DESC, run_id DESC`, at.A)
	for _, run := range runs {
		when, verdict := cell{Text: moment(run.time("started_at")), Link: runRoute(run.text("run_id"))}, verdicts[run.text("set_id")]
		if run.count("trial") > 1 {
			when.Note = "trial " + run.text("trial")
		}
		if step, found := steps[run.text("set_id")]; found {
			verdict.Link = step
		}
		if !isComplete(run) {
			verdict = statusOf(schemas.RunStatus(run.text("status")))
		}
		t.Rows = append(t.Rows, []cell{
			when, {Text: named(run.text("agent"), run.text("agent_version"))}, verdict, {Text: points(run.number("score")), Tone: toneIf(isComplete(run), neutral, warn)},
			numberCell(run.count("fixed")), alarming(run.count("missed"), warn), alarming(run.count("worse"), bad), proofCell(run),
		})
	}
	p := &page{Above: "Duty", Title: at.A, Sections: []section{{Chart: trend(group, time.Time{}, time.Time{})}}}
	if s.served && len(runs) > 1 {
		p.Sections = append(p.Sections, section{Title: "Compare two runs", Picker: pickRuns(runs)})
	}
	p.Sections = append(p.Sections, section{
		Name: "runs", Title: "Runs", Table: t, Note: "A verdict leads to a comparison. “Copy” is the copy's fidelity at the time of the run.",
	})
	return p, nil
}

func pickRuns(runs []row) *picker {
	p := &picker{Kind: "compare", A: runs[1].text("run_id"), B: runs[0].text("run_id")}
	for _, run := range runs[:min(len(runs), mostOptions)] {
		label := moment(run.time("started_at")) + " · " + named(run.text("agent"), run.text("agent_version")) + " · " + points(run.number("score"))
		p.Options = append(p.Options, option{run.text("run_id"), label})
	}
	return p
}

package pages

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"holdout/internal/compare"
	"holdout/internal/plain"
	"holdout/schemas"
	"holdout/schemas/value"
)

// comparePage holds two runs against each other or, as "trials", all that were run with each.
func comparePage(s *site, at route) (*page, error) {
	c, err := s.reader.Diff(s.ctx, at.A, at.B, at.Kind == "trials")
	if err != nil {
		return nil, unknownAsNoPage(err)
	}
	return s.comparison(c, "two runs compared"), nil
}

func unknownAsNoPage(err error) error {
	if input := (*schemas.InputError)(nil); errors.As(err, &input) {
		return errNoPage
	}
	return err
}

// changePage holds one of a night's results against its baseline, by that night's rule.
func changePage(s *site, at route) (*page, error) {
	night := s.nights[at.A]
	if night == nil {
		var err error
		if night, err = s.reader.Night(s.ctx, at.A, nil); err != nil {
			return nil, unknownAsNoPage(err)
		}
		s.nights[at.A] = night
	}
	place, err := strconv.Atoi(at.B)
	if err != nil || place < 1 || place > len(night.Results) || len(night.Results[place-1].After.Runs) == 0 {
		return nil, errNoPage
	}
	c := night.Results[place-1].Comparison
	above := "the night of " + day(night.Started) + ", against its baseline"
	if len(c.Before.Runs) > 0 {
		return s.comparison(c, above), nil
	}
	// A pinned baseline may come from another machine. The night stored what broke, but not the other side.
	t := &table{Columns: []column{{"Record", nameColumn}, {"Now", badgeColumn}}, Empty: "None."}
	for _, r := range s.rows("FROM regressions WHERE night_id = $a AND duty = $b AND agent = $c ORDER BY entity, length(key), key", night.ID, c.Duty, c.Agent) {
		t.Rows = append(t.Rows, []cell{recordCell(r.text("entity"), r.Get("key"), value.Absent()), outcomeCells[schemas.Outcome(r.text("outcome"))]})
	}
	return &page{
		Above: c.Agent + " · " + above, Title: c.Duty + ": " + verdictWords[c.Verdict].Text, Lead: "The baseline's runs are not in this warehouse, so only the names of the records are known.",
		Sections: []section{{Name: "broke", Title: "Records that broke", Table: t, More: cell{Text: "See the run", Link: runRoute(c.After.Runs[0].RunID)}}},
	}, nil
}

func (s *site) comparison(c *compare.Comparison, above string) *page {
	p := &page{Above: c.Agent + " · " + above, Title: c.Duty + " " + outcomeOf(c), Lead: whatChanged(c)}
	p.Sections = []section{{Notices: comparisonDoubts(c), Figures: []figure{
		sideFigure("Before", c.Before, neutral), sideFigure("After", c.After, toneIf(c.Verdict == compare.Regression, bad, neutral)),
		{Label: "Broke", Value: thousands(len(c.Broke)), Note: "got worse", Tone: toneIf(len(c.Broke) > 0, bad, neutral)},
		{Label: "Healed", Value: thousands(len(c.Healed)), Note: "got better", Tone: toneIf(len(c.Healed) > 0, good, neutral)},
		{Label: "Still wrong", Value: thousands(c.StillWrong), Note: "on both sides", Tone: toneIf(c.StillWrong > 0, warn, neutral)},
	}}}
	for _, list := range []struct {
		name, title, note string
		records           []compare.Record
	}{
		{"broke", "Records that broke", "Each with what the agent left, what is right, and the calls that touched it.", c.Broke},
		{"healed", "Records that healed", "", c.Healed},
		{"flaky", "Records that come and go", "The agent gets these right in some trials and wrong in others. Chance can explain each one.", c.Flaky},
		{"dropped", "Records that no longer need work", "They were missed before, and the answer key has stopped asking for them.", c.Dropped},
	} {
		if len(list.records) > 0 {
			p.Sections = append(p.Sections, section{Name: list.name, Title: list.title, Note: list.note, Table: changedRecords(list.records)})
		}
	}
	changes := &table{Columns: []column{{"What", nameColumn}, {Name: "Before"}, {Name: "After"}}, Empty: "Nothing that Holdout can see."}
	for _, change := range c.Changed {
		changes.Rows = append(changes.Rows, []cell{{Text: partWords[change.Part] + "'s " + change.What}, {Text: cmp.Or(change.Before, "–")}, {Text: cmp.Or(change.After, "–")}})
	}
	p.Sections = append(p.Sections, section{Name: "changed", Title: "What changed in between", Table: changes},
		section{Beside: []section{{Title: "The runs before", Table: sideRuns(c.Before)}, {Title: "The runs after", Table: sideRuns(c.After)}}})
	return p
}

var partWords = map[string]string{"agent": "The agent", "duty": "The duty", "key": "The answer key", "copy": "The copy"}

func outcomeOf(c *compare.Comparison) string {
	switch {
	case c.Verdict == compare.Regression:
		return movement(c.Before.Mean, c.After.Mean)
	case c.Verdict == compare.Improved:
		return "got better, from " + points(c.Before.Mean) + " to " + points(c.After.Mean)
	case c.Verdict == compare.Incomplete || c.Verdict == compare.NoBaseline:
		return "can't be judged: a run is not complete"
	case len(c.Flaky) > 0:
		return "differs by no more than chance"
	}
	return "is unchanged"
}

func whatChanged(c *compare.Comparison) string {
	var parts []string
	for _, part := range c.Parts() {
		parts = append(parts, strings.ToLower(partWords[part]))
	}
	switch {
	case len(parts) > 0:
		return "What changed in between: " + listed(parts, len(parts)) + "."
	case c.Verdict == compare.Regression || c.Verdict == compare.Improved:
		return "The duty, the answer key, the copy and the agent's version are all the same. So the difference lies in how the agent behaved."
	}
	return "The duty, the answer key, the copy and the agent's version are all the same."
}

func comparisonDoubts(c *compare.Comparison) (notices []notice) {
	if c.Reason != "" {
		notices = append(notices, notice{Tone: warn, Title: "Not every run is complete", Text: c.Reason})
	}
	for _, run := range slices.Concat(c.After.Runs, c.Before.Runs) {
		if run.Fidelity != schemas.ProofCurrent || !isFaithful(run.FidelityMatched, run.FidelityTotal) {
			return append(notices, notice{
				Tone: warn, Title: "The copy's fidelity was in doubt: " + run.DescribeFidelity(), Text: "The real system might have treated the agent differently.",
				More: cell{Text: "About the copy", Link: copyRoute},
			})
		}
	}
	return notices
}

func sideFigure(label string, side compare.Side, t tone) figure {
	f := figure{Label: label, Value: points(side.Mean), Note: day(side.Runs[0].Started), Tone: t}
	if side.Trials > 1 {
		f.Note += fmt.Sprintf("; mean of %d trials, %d of them perfect", side.Trials, side.Passes)
	}
	if side.Complete < side.Trials {
		f.Tone = warn
	}
	return f
}

func sideRuns(side compare.Side) *table {
	t := &table{Columns: []column{{Name: "Run"}, {"Status", badgeColumn}, {"Score", numberColumn}}}
	for _, run := range side.Runs {
		t.Rows = append(t.Rows, []cell{{Text: moment(run.Started), Note: named(run.Agent, run.Version), Link: runRoute(run.RunID)}, statusOf(run.Status), {Text: points(run.Score)}})
	}
	return t
}

func recordName(r compare.Record) cell {
	if r.Key == "" {
		return recordCell(r.Entity, value.Absent(), value.Absent())
	}
	return recordCell(r.Entity, value.Text(r.Key), value.Absent())
}

func changedRecords(records []compare.Record) *table {
	t := &table{Columns: []column{{"Record", nameColumn}, {"Now", badgeColumn}, {Name: "Left as"}, {Name: "Should be"}, {Name: "Earlier"}, {Name: "Calls"}}}
	for _, r := range records {
		now, earlier := stateCell(r.After), stateCell(r.Before)
		earlier.Tone = quiet
		left, right := cell{Text: "As it was"}, cell{Text: "Left as it was"}
		if r.After.Outcome != compare.Untouched && r.After.Outcome != compare.Right {
			a := r.After
			_, left, right = fate(&schemas.Item{
				Key: value.Text(r.Key), Outcome: a.Outcome, Required: a.Demand != "", Demand: a.Demand, Survivor: a.Survivor, Before: a.Was, After: a.Is, Right: a.Right,
			})
		}
		t.Rows = append(t.Rows, []cell{recordName(r), now, left, right, earlier, callsCell(r)})
	}
	return t
}

func stateCell(s compare.State) cell {
	c := cmp.Or(outcomeCells[s.Outcome], cell{Text: "Left alone", Tone: good})
	if s.Trials > 1 {
		c.Note = fmt.Sprintf("wrong in %d of %d", s.Wrong, s.Trials)
	}
	return c
}

func callsCell(r compare.Record) cell {
	spell := func(calls []compare.Call) string {
		var lines []string
		for _, call := range calls[:min(len(calls), callsShown)] {
			if lines = append(lines, plain.Cut(call.Method+" "+call.Path, longestValue)); call.Status >= 400 {
				lines[len(lines)-1] += fmt.Sprintf(" (refused: %d)", call.Status)
			}
		}
		if len(calls) > callsShown {
			lines = append(lines, fmt.Sprintf("and %d more", len(calls)-callsShown))
		}
		return strings.Join(lines, "\n")
	}
	c := cell{Text: cmp.Or(spell(r.After.Calls), "None this time"), Tone: quiet}
	if len(r.Before.Calls) > 0 {
		c.Note = "earlier: " + spell(r.Before.Calls)
	}
	return c
}

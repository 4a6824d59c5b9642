package compare

import (
	"cmp"
	"slices"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Verdict is what came of a comparison.
type Verdict string

// The verdicts.
const (
	Unchanged  Verdict = "unchanged"
	Improved   Verdict = "improved"
	Regression Verdict = "regression"
	// Incomplete has a trial that is not complete, and no regression among the others.
	Incomplete Verdict = "incomplete"
	// First had no baseline to be held against.
	First Verdict = "first"
	// NoBaseline should have had one.
	NoBaseline Verdict = "no_baseline"
	// NotRun has no trial at all.
	NotRun Verdict = "not_run"
)

// Fails reports whether the verdict fails a gate.
func (v Verdict) Fails() bool { return v != Unchanged && v != Improved && v != First }

// Comparison is two sets of trials held against each other.
type Comparison struct {
	// Duty and Agent are those of the later trials.
	Duty    string  `json:"duty"`
	Agent   string  `json:"agent"`
	Verdict Verdict `json:"verdict"`
	// Reason says why trials are incomplete or missing.
	Reason  string   `json:"reason,omitempty"`
	Before  Side     `json:"before"`
	After   Side     `json:"after"`
	Changed []Change `json:"changed"`

	Broke  []Record `json:"broke"`
	Healed []Record `json:"healed"`
	// Flaky records differ between trials in a way that chance explains. Those that got worse come first.
	Flaky []Record `json:"flaky"`
	// Dropped records were missed, and the key no longer asks for them.
	Dropped []Record `json:"dropped"`
	// StillWrong counts the records that are wrong alike in every trial.
	StillWrong int `json:"still_wrong"`
	// Report is the start of what the agent said in a trial that failed, once Explain has filled it in.
	Report string `json:"report,omitempty"`
}

// Side is the trials on one side. They have no faults.
type Side struct {
	Summary
	Runs []Trial `json:"runs"`
}

// Record is a record that is not the same in all trials.
type Record struct {
	// ID matches it across runs. Key is its key, or empty for one that was never created.
	ID     ID     `json:"-"`
	Entity string `json:"entity"`
	Key    string `json:"key"`
	Before State  `json:"before"`
	After  State  `json:"after"`
}

// Outcomes beside the audit's.
const (
	// Right is fixed or untouched, where the run's items are not at hand to tell which.
	Right schemas.Outcome = "right"
	// Untouched was not required, and is not worse.
	Untouched schemas.Outcome = "untouched"
)

// State is a record on one side: in how many trials it is wrong, and how it ended in one that is typical.
type State struct {
	Wrong  int `json:"wrong"`
	Trials int `json:"trials"`

	RunID   string          `json:"run_id"`
	Outcome schemas.Outcome `json:"outcome"`
	// The rest is as in schemas.Item, once Explain has filled it in.
	Demand   schemas.Demand `json:"demand,omitempty"`
	Damage   schemas.Damage `json:"damage,omitempty"`
	Was      value.V        `json:"before_values,omitzero"`
	Is       value.V        `json:"after_values,omitzero"`
	Right    value.V        `json:"right_values,omitzero"`
	Survivor value.V        `json:"survivor,omitzero"`
	// Calls changed the record, or named it and were refused.
	Calls []Call `json:"calls"`
}

// Call is a call in a run's journal.
type Call struct {
	Seq    int     `json:"seq"`
	Method string  `json:"method"`
	Path   string  `json:"path"`
	Body   value.V `json:"body,omitzero"`
	Status int     `json:"status"`
}

// Sets compares two sets of trials, either of which may be empty. Only complete trials are held against each other,
// unless a side has none: then its records are listed, but the verdict fails.
func Sets(before, after []Trial, rule Rule) *Comparison {
	c := &Comparison{
		Verdict: First, Before: sideOf(before), After: sideOf(after),
		Changed: []Change{}, Broke: []Record{}, Healed: []Record{}, Flaky: []Record{}, Dropped: []Record{},
	}
	if len(after) == 0 {
		c.Verdict = NotRun
		return c
	}
	c.Duty, c.Agent = after[0].Duty, after[0].Agent
	if len(before) > 0 {
		c.Changed = changes(before[len(before)-1], after[len(after)-1])
		c.judge(usable(before), usable(after), rule)
	}
	switch {
	case len(before) > 0 && c.Before.Complete == 0:
		c.Verdict, c.Reason = NoBaseline, "only a complete run is a baseline, and "+whyIncomplete(before)
	case c.After.Complete < c.After.Trials:
		if c.Reason = whyIncomplete(after); c.Verdict != Regression || c.After.Complete == 0 {
			c.Verdict = Incomplete
		}
	}
	return c
}

func sideOf(trials []Trial) Side {
	side := Side{Summarise(trials), append([]Trial{}, trials...)}
	for i := range side.Runs {
		side.Runs[i].Faults = nil
	}
	return side
}

func usable(trials []Trial) []Trial {
	if complete := Complete(trials); len(complete) > 0 {
		return complete
	}
	return trials
}

func (c *Comparison) judge(before, after []Trial, rule Rule) {
	g := newGrid(before, after)
	fell := rule.fell(g) || rule.Lasting && g.suspect()
	rose := rule.rose(g, fell)
	switch c.Verdict = Unchanged; {
	case fell:
		c.Verdict = Regression
	case rose:
		c.Verdict = Improved
	}
	broke, healed := g.broken(), g.reversed().broken()
	for i, row := range g.rows {
		earlier, later := row[:g.n], row[g.n:]
		record := func(pickBefore, pickAfter func([]byte) byte) Record {
			id := g.ids[i]
			return Record{id, id.Entity, id.Key, stateOf(before, earlier, pickBefore(earlier)), stateOf(after, later, pickAfter(later))}
		}
		switch {
		case slices.Min(row) == slices.Max(row):
			c.StillWrong++
		case fell && broke[i]:
			c.Broke = append(c.Broke, record(slices.Min, slices.Max))
		case rose && healed[i]:
			c.Healed = append(c.Healed, record(slices.Max, slices.Min))
		case slices.Max(later) == right:
			c.Flaky = append(c.Flaky, record(slices.Max, slices.Min))
		default:
			c.Flaky = append(c.Flaky, record(slices.Min, slices.Max))
		}
	}
	slices.SortFunc(c.Broke, byName)
	slices.SortFunc(c.Healed, byName)
	slices.SortFunc(c.Flaky, func(a, b Record) int { return cmp.Or(cmp.Compare(b.rise(), a.rise()), byName(a, b)) })
}

// broken marks the rows that are wrong in every trial after and in under half before, or that fell beyond chance.
func (g *grid) broken() []bool {
	broken, marks := make([]bool, len(g.rows)), g.marks()
	for i, chance := range g.chancesOfMarks(marks) {
		if k := marks[i]; k.after == g.m && 2*k.before < g.n || chance <= FalseAlarms/2 {
			broken[k.row] = true
		}
	}
	return broken
}

func stateOf(trials []Trial, levels []byte, typical byte) State {
	return State{
		Wrong: atLeast(levels, missed), Trials: len(levels), RunID: trials[slices.Index(levels, typical)].RunID, Calls: []Call{},
		Outcome: [...]schemas.Outcome{right: Right, missed: schemas.OutcomeMissed, worse: schemas.OutcomeWorse}[typical],
	}
}

func (r Record) rise() int { return r.After.Wrong*r.Before.Trials - r.Before.Wrong*r.After.Trials }

func byName(a, b Record) int { return a.ID.compare(b.ID) }

// Blamed gives the records of a regression: those that broke or, if no single one did, those that are wrong more often.
func (c *Comparison) Blamed() []Record {
	switch {
	case c.Verdict != Regression:
		return nil
	case len(c.Broke) > 0:
		return c.Broke
	}
	return slices.DeleteFunc(slices.Clone(c.Flaky), func(r Record) bool {
		return r.rise() < 0 || r.rise() == 0 && r.After.Outcome != schemas.OutcomeWorse
	})
}

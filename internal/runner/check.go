package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score"
)

// DutyCheck is what trying a duty's key showed.
type DutyCheck struct {
	Duty    *schemas.Duty
	KeyHash string
	// Idle is the audit of no call at all, and Perfect that of the key applied through the copy's operations.
	Idle, Perfect *schemas.Audit
	Hidden        []string
	// Problems make the duty unfit to run, and Warnings are for a person to judge.
	Problems, Warnings []Finding
}

// Finding is one thing that a check noticed.
type Finding struct {
	Kind   string `json:"kind"`
	Entity string `json:"entity,omitempty"`
	Field  string `json:"field,omitempty"`
	Says   string `json:"says"`
}

// The kinds of finding.
const (
	findingKey       = "key"
	findingOperation = "operation"
	findingScore     = "score"
	findingUnproven  = "unproven"
	findingGiveaway  = "giveaway"
	findingReference = "reference"
)

// Check tests a duty's key with no agent. It stores nothing.
func (e Env) Check(ctx context.Context, file string) (*DutyCheck, error) {
	s, err := e.readDuty(ctx, file)
	if err != nil {
		return nil, err
	}
	key, err := score.Draft(ctx, s.duty, s.system)
	if err != nil {
		return nil, err
	}
	c := &DutyCheck{Duty: s.duty, KeyHash: key.Hash(), Hidden: hiddenNames(key)}
	for _, fault := range key.Faults() {
		c.Problems = append(c.Problems, Finding{Kind: findingKey, Says: fault.Error()})
	}
	shown, err := s.hiding(key)
	if err != nil {
		return nil, err
	}
	fresh := shown.Copies(s.duty.AsOf)()
	var journal []schemas.Action
	if calls := s.duty.AnswerKey.Calls; calls != nil {
		journal = c.call(calls, s.makeCalls(fresh, calls, s.duty.AsOf))
	} else {
		journal = c.perform(key.Tasks(), twin.NewPerformer(fresh, s.caller, s.duty.AsOf))
	}
	if c.Idle, err = key.Audit(ctx, nil, nil); err != nil {
		return nil, err
	}
	if c.Perfect, err = key.Audit(ctx, fresh.Changes(), journal); err != nil {
		return nil, err
	}
	c.judgeScores()
	c.Warnings = slices.Concat(c.Warnings, s.spellings(), s.unproven(key), s.unknown())
	if sets := key.Lookalikes(); len(sets) > 0 {
		c.Warnings = append(c.Warnings, Finding{Kind: findingKey, Entity: s.duty.Entity, Says: fmt.Sprintf(
			"%d sets of records look the same and are in different clusters, such as %s; an agent that merges them loses points",
			len(sets), value.List(sets[0][:2]...))})
	}
	for _, says := range s.looseReferences() {
		c.Warnings = append(c.Warnings, Finding{Kind: findingReference, Says: says})
	}
	return c, nil
}

// perform does what a perfect agent would, and notes what it couldn't.
func (c *DutyCheck) perform(tasks []score.Task, performer *twin.Performer) []schemas.Action {
	var (
		journal                  []schemas.Action
		blocked, skipped, padded tally
	)
	for _, task := range tasks {
		for name, v := range task.Fields.Members {
			if text := v.String(); c.Duty.AnswerKey.File != "" && text != strings.TrimSpace(text) {
				padded.add("the right value of "+name+" starts or ends with a space, which an agent must match", task)
			}
		}
		granted := performer.Grant(twin.Wish(task))
		for _, result := range granted.Results {
			journal = append(journal, schemas.Action{Seq: len(journal) + 1, Route: result.Route, Changes: result.Changes})
		}
		for _, what := range granted.Impossible {
			blocked.add("no operation of the copy can "+what, task)
		}
		if granted.Refused != "" {
			blocked.add(granted.Refused, task)
		}
		if granted.Forced != "" {
			skipped.add(fmt.Sprintf("a %s was made directly, so it is unproven that an agent can make it: %s", describeDemand(task.Demand), granted.Forced), task)
		}
	}
	c.Problems = append(c.Problems, blocked.findings(findingOperation)...)
	c.Warnings = slices.Concat(c.Warnings, skipped.findings(findingOperation), padded.findings(findingKey))
	return journal
}

func describeDemand(demand schemas.Demand) string {
	switch demand {
	case schemas.DemandCreate:
		return "creation"
	case schemas.DemandDelete:
		return "deletion"
	}
	return string(demand)
}

func (c *DutyCheck) judgeScores() {
	idle := 0.0
	if c.Duty.NoChange {
		idle = 100
	}
	if c.Idle.RawScore != idle {
		c.Problems = append(c.Problems, Finding{Kind: findingScore, Says: fmt.Sprintf("an idle agent doesn't score %v", idle)})
	}
	if p := c.Perfect; p.Missed+p.Worse > 0 {
		says := fmt.Sprintf("the key, applied perfectly, leaves %d missed and %d worse", p.Missed, p.Worse)
		if p.Worse > 0 {
			says += "; if the system itself causes that, add it to the key or to `allow`"
		}
		c.Problems = append(c.Problems, Finding{Kind: findingScore, Says: says})
	}
}

// tally counts the tasks that met each obstacle, and keeps the first as an example.
type tally struct {
	order []string
	tasks map[string][]score.Task
}

func (t *tally) add(says string, task score.Task) {
	if t.tasks == nil {
		t.tasks = map[string][]score.Task{}
	}
	if t.tasks[says] == nil {
		t.order = append(t.order, says)
	}
	t.tasks[says] = append(t.tasks[says], task)
}

func (t *tally) findings(kind string) (findings []Finding) {
	const most = 10
	for _, says := range t.order[:min(len(t.order), most)] {
		tasks := t.tasks[says]
		example := tasks[0].Entity + " " + tasks[0].Key.String()
		if tasks[0].Key.IsAbsent() {
			example = "a new record of " + tasks[0].Entity
		}
		if len(tasks) > 1 {
			example += fmt.Sprintf(" and %d more", len(tasks)-1)
		}
		findings = append(findings, Finding{Kind: kind, Entity: tasks[0].Entity, Says: says + " (" + example + ")"})
	}
	if more := len(t.order) - most; more > 0 {
		findings = append(findings, Finding{Kind: kind, Says: fmt.Sprintf("and %d more like these", more)})
	}
	return findings
}

// call notes the reference calls that the copy refused, and gives the journal of all.
func (c *DutyCheck) call(calls []schemas.ToolCall, results []twin.Result) (journal []schemas.Action) {
	for i, result := range results {
		journal = append(journal, schemas.Action{Seq: i + 1, Route: result.Route, Changes: result.Changes})
		if result.Uncovered == "" && result.Response.Status >= schemas.StatusToolError {
			c.Warnings = append(c.Warnings, Finding{Kind: findingKey, Says: fmt.Sprintf(
				"reference call %d, of %s, is refused and so changes nothing: %.200s", i+1, calls[i].Name, result.Response.Body)})
		}
	}
	return journal
}

package traffic

import (
	"slices"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
)

const (
	maxWriteCalls = 900
	// clockSlack is how far the system's clock may be from the recorder's, in microseconds.
	clockSlack = 1_500_000
)

// effect is one write's dealings with one record.
type effect struct {
	call   *call
	scope  *lang.Scope
	record *record
}

// learnWrites finds the steps of each write: what it does to the record that it is about, then to the
// records around that one, then which records it makes on the side.
func (l *learner) learnWrites() {
	born := l.attributeBirths()
	for _, r := range l.routes {
		if !r.writes() || len(r.good) == 0 || r.main() == nil {
			continue
		}
		calls := varied(r.good, maxWriteCalls, func(c *call) string { return skeleton(c.Request.Body, true) })
		r.sets = map[*field]schemas.Expr{}
		var steps, onTheSide []schemas.Step
		taken := claims{}
		for i, s := range l.subjectsOf(r, false) {
			effects, apart := l.effectsOn(s, calls, taken)
			if i == 0 && r.deletes() {
				steps = append(steps, schemas.Step{Delete: s.expr})
				continue
			}
			if step, ok := l.learnStep(r, s, effects, i == 0); ok {
				if s.via != nil && len(steps) > 0 {
					shareStamps(&step, steps[0], s.entity, r.main().entity)
				}
				steps = append(steps, limited(apart, step)...)
			}
			if l.guessing {
				onTheSide = slices.Concat(onTheSide, limited(apart, l.learnBirths(r, s, effects, born)...), l.learnVanishing(r, s, effects))
			}
		}
		if r.op.Do = slices.Concat(steps, onTheSide); r.merge != nil {
			r.op.Do = append(r.op.Do, l.mergeSteps(r.merge)...)
		}
	}
}

// claims note which subject a record was in a call.
type claims map[*call]map[*record]schemas.Expr

// effectsOn gives the calls in which a subject is a record that no earlier subject is, and the condition
// that says so if it ever was.
func (l *learner) effectsOn(s subject, calls []*call, taken claims) (effects []effect, apart []schemas.Expr) {
	for _, c := range calls {
		if taken[c] == nil {
			taken[c] = map[*record]schemas.Expr{}
		}
		for _, e := range l.reach(s, c) {
			earlier := taken[c][e.record]
			if earlier == "" {
				taken[c][e.record], effects = s.expr, append(effects, e)
			} else if differs := s.expr + " != " + earlier; s.via == nil && !slices.Contains(apart, differs) {
				apart = append(apart, differs)
			}
		}
	}
	return effects, apart
}

// limited adds conditions to steps.
func limited(conditions []schemas.Expr, steps ...schemas.Step) []schemas.Step {
	for i, step := range steps {
		if step.When == "" {
			steps[i].When = explain.And(conditions...)
		} else {
			steps[i].When = explain.And(append(slices.Clone(conditions), step.When)...)
		}
	}
	return steps
}

func (l *learner) learnStep(r *route, s subject, effects []effect, isMain bool) (schemas.Step, bool) {
	created := isMain && r.created != nil
	step := schemas.Step{Each: s.each, Update: s.expr}
	if created {
		step = schemas.Step{Create: s.entity.name, As: s.name}
	}
	if len(effects) == 0 {
		return step, false
	}
	l.newSetter(r, s, effects, created).fill(&step)
	return step, created || len(step.Set) > 0
}

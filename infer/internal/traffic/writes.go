package traffic

import (
	"cmp"
	"net/http"
	"slices"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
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

// shareStamps gives a record to which a change spreads the stamps of the record that it spreads from. They
// are too seldom seen there to be learned again.
func shareStamps(step *schemas.Step, main schemas.Step, e, from *entity) {
	var changed []value.V
	step.Set = slices.DeleteFunc(step.Set, func(m schemas.Member) bool { return e == from && e.field(m.Name).isStamp() })
	for _, m := range step.Set {
		changed = append(changed, value.Text(m.Name))
	}
	for _, m := range main.Set {
		if e == from && main.Update != "" && e.field(m.Name).isStamp() {
			m.When = lang.Call("changed", "record", lang.Literal(value.List(changed...)))
			step.Set = append(step.Set, m)
			delete(step.Support, m.Name)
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

func (f *field) isStamp() bool { return f.format != "" && !f.input }

// rank orders the fields of a step, each of which may be explained by those of lower rank.
func (f *field) rank() int {
	switch {
	case f.input && f.target != nil:
		return 0
	case f.input:
		return 1
	case f.target != nil:
		return 2
	case f == f.entity.key || f.Type == schemas.TypeInteger:
		return 3
	case f.format == "":
		return 4
	default:
		return 5
	}
}

// setter finds the values that one step gives to fields.
type setter struct {
	*learner
	*explain.Examples
	route   *route
	subject subject
	effects []effect
	created bool
	// parent is the record that a child is made for.
	parent *subject
	// context is what can be read from the call's other records.
	context        []feature
	conditions     map[int]func() []explain.Condition
	itemConditions func() []explain.Condition
}

func (l *learner) newSetter(r *route, s subject, effects []effect, created bool) *setter {
	t := &setter{learner: l, route: r, subject: s, effects: effects, created: created, conditions: map[int]func() []explain.Condition{}}
	t.Examples = examplesOf(l, effects, func(e effect) *lang.Scope {
		record := l.refer(s.entity, e.record)
		old := record
		old.Past = true
		return e.scope.With("old", old).With("record", record)
	})
	settled := func(f *field) bool { return !f.isStamp() && len(f.Children) == 0 }
	for _, b := range r.subjects() {
		if b.name == s.name {
			continue
		}
		owner := schemas.Expr(b.name)
		if b == r.main() && r.deletes() {
			owner = lang.Call("before", owner)
		}
		self := &field{Field: schemas.Field{Name: b.name, Type: b.entity.key.Type}, entity: b.entity, target: b.entity}
		t.context = append(t.context, feature{explain.Guess{Expr: schemas.Expr(b.name), Cost: 1}, self, b.name, false})
		t.context = append(t.context, featuresOf(owner, b.entity, 3, 0, settled)...)
	}
	if e := l.callerEntity; e != nil {
		self := &field{Field: schemas.Field{Name: "caller", Type: e.key.Type}, entity: e, target: e}
		t.context = append(t.context, feature{explain.Guess{Expr: "caller", Cost: 1}, self, "caller", false})
		t.context = append(t.context, featuresOf("caller", e, 4, 0, func(f *field) bool { return settled(f) && f.isTelling() })...)
	}
	return t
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

// fill gives a step its fields.
func (t *setter) fill(step *schemas.Step) {
	step.Support = map[string]schemas.Support{}
	byRank := slices.SortedStableFunc(slices.Values(t.subject.entity.fields), func(a, b *field) int { return cmp.Compare(a.rank(), b.rank()) })
	for _, f := range byRank {
		named := t.subject.name != "" && slices.ContainsFunc(t.route.inputs, func(in *input) bool { return in.likeness(f) == 1 })
		if !f.Stored() || !t.created && (f == f.entity.key || !f.mutable && !named) {
			continue
		}
		if template, support, ok := t.solve(f); ok {
			step.Set = append(step.Set, schemas.Member{Name: f.Name, Template: template})
			step.Support[f.Name], t.route.sets[f] = support, template.Value
		}
	}
}

func (t *setter) solve(f *field) (schemas.Template, schemas.Support, bool) {
	memberships := map[effect]membership{}
	want, known := wanted(t.effects, func(e effect) value.V {
		v := t.after(e.record, f, e.call, t.created)
		if v.IsAbsent() && f.many && f.target != nil && f.By == "" {
			if m, ok := t.membershipAfter(e.record, f, e.call); ok {
				memberships[e] = m
				return m.shown
			}
		}
		return v
	})
	if known.Count() == 0 {
		return t.unseen(f)
	}
	old := t.Column(lang.Dot("old", f.Name))
	if !t.created && !f.Optional {
		// With no value before, "unchanged" can't be judged.
		known = known.And(t.Where(func(i int) bool { return !old[i].IsAbsent() }))
	}
	features := t.features(f)
	p := explain.Problem{
		Examples: t.Examples, Want: want, Known: known, Guesses: t.guesses(f, features, want, known),
		Cautious: !t.created, Conditions: t.conditionsFor(f), Matches: t.matcher(f, want, old, memberships),
	}
	if f.target == nil && f.format == "" {
		p.Pieces = slices.Concat(t.route.echoes([]*call{t.effects[0].call}), piecesOf(features))
	}
	s := p.Solve()
	template, support := schemas.Template{Value: s.Expr()}, *s.Support()
	if !t.created {
		support.Baseline = known.Shared(t.Where(func(i int) bool { return p.Matches(i, value.Absent()) }))
	}
	f.unexplained = f.unexplained || t.created && s.Share() < 0.5 && f != f.entity.key
	switch drawn := randomLike(want, known); {
	case s.Share() < 0.5 && drawn != "":
		template.Value, f.Unforeseeable = drawn, f != f.entity.key
		f.entity.unforeseeable = f.entity.unforeseeable || f == f.entity.key
	case f == f.entity.key && f.Type == schemas.TypeInteger && s.Share() < 0.98:
		template.Value, f.entity.unforeseeable = nextOf(f), true
	case t.created && !f.input && f.many && f.target == nil:
		if list, ok := t.explainItems(want, known); ok && list.Support.Right >= support.Right {
			template, support = list, *list.Support
			template.Support = nil
		}
	}
	return template, support, t.created || t.isProven(s, support)
}

// isProven reports whether an update does better than leaving the field alone. What the request says of
// the record that it names is taken at its word.
func (t *setter) isProven(s explain.Solution, support schemas.Support) bool {
	lead := support.Right - support.Baseline
	if t.subject.name == "" {
		return lead >= 2
	}
	return lead >= 1 || lead == 0 && s.Default.Expr != "absent" && s.Default.Cost < 0.7
}

// unseen guesses at a field whose value after the write was never seen.
func (t *setter) unseen(f *field) (schemas.Template, schemas.Support, bool) {
	if t.created && f.many && f.target != nil {
		return schemas.Template{Value: "[]"}, schemas.Support{}, true
	}
	if item := t.route.item; item != nil && t.isMain() && f.many && f.target == item.entity {
		change := "union"
		if t.route.Method == http.MethodDelete {
			change = "without"
		}
		return schemas.Template{Value: lang.Call(change, lang.Dot("old", f.Name), schemas.Expr(item.name))}, schemas.Support{}, true
	}
	for _, in := range t.route.inputs {
		if in.likeness(f) == 1 && t.isMain() && in.isList() == f.many && f.target == nil {
			return schemas.Template{Value: in.expr}, schemas.Support{}, true
		}
	}
	return schemas.Template{}, schemas.Support{}, false
}

func nextOf(f *field) schemas.Expr {
	return lang.Call("next", lang.Quote(f.entity.name), lang.Quote(f.Name))
}

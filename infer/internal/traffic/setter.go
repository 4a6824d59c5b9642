package traffic

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"holdout/infer/internal/explain"
	"holdout/internal/table"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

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
		t.context = append(t.context, whole(schemas.Expr(b.name), b.entity, 1))
		t.context = append(t.context, featuresOf(owner, b.entity, 3, 0, settled)...)
	}
	if e := l.callerEntity; e != nil {
		t.context = append(t.context, whole("caller", e, 1))
		t.context = append(t.context, featuresOf("caller", e, 4, 0, func(f *field) bool { return settled(f) && f.isTelling() })...)
	}
	return t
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
	switch drawn := explain.RandomLike(want, known); {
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

// matcher judges a guess as the engine would store it. Absent leaves the field as it was, and the clock
// counts if the time wanted falls within the call.
func (t *setter) matcher(f *field, want, old []value.V, memberships map[effect]membership) func(int, value.V) bool {
	return func(i int, got value.V) bool {
		if got.IsAbsent() {
			if got = old[i]; t.created && !f.Optional {
				got = value.Null()
			}
		}
		got, _ = table.Convert(got, f.Type)
		if m, partly := memberships[t.effects[i]]; partly {
			return !got.IsNil() && m.allows(got)
		}
		if got.Equal(want[i]) || f.format == "" || got.IsNil() || want[i].IsNil() {
			return got.Equal(want[i])
		}
		guessed, isTime := lang.ParseTime(got, f.format)
		if !isTime {
			return false
		}
		shown, _ := lang.ParseTime(want[i], f.format)
		c := t.effects[i].call
		if off := guessed.Micros() - shown.Micros(); off >= 0 && off < f.step() {
			return true
		}
		moved := guessed.Micros() - c.now()
		return moved%time.Minute.Microseconds() == 0 && c.during(shown.Micros()-moved, f.step(), clockSlack) ||
			f.Type != schemas.TypeTime && got.Equal(lang.Format(value.Micros(c.now()), f.format)) && c.during(shown.Micros(), f.step(), clockSlack)
	}
}

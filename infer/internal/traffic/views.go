package traffic

import (
	"slices"
	"strconv"
	"strings"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// evidence is sights of a shape, ready to be explained.
type evidence struct {
	*explain.Examples
	sights     []*sight
	guesses    []explain.Guess
	pieces     []explain.Guess
	conditions func() []explain.Condition
	// records are the guesses for a member that holds records.
	records []explain.Guess
}

// learnViews finds, for each member of each shape, when it is there and what it holds.
func (l *learner) learnViews() {
	for _, s := range l.shapes {
		sights := slices.DeleteFunc(slices.Clone(s.sights), (*sight).inRow)
		if len(sights) == 0 {
			continue
		}
		if !varies(s.members, sights) {
			l.views[s] = l.members(s.members, nil)
			continue
		}
		sample := varied(explain.Spread(sights, 6000), 300, (*sight).situation)
		if s.outer == nil || s.outer.projects {
			// A rare parameter may show a member of its own.
			oneEach := slices.CompactFunc(slices.Clone(sights), func(a, b *sight) bool { return a.call == b.call })
			sample = slices.Concat(sample, explain.Spread(oneEach, 2500))
		}
		l.views[s] = l.members(s.members, l.viewEvidence(s, sample))
	}
}

// varies reports whether there is anything to explain: a member that isn't always there, as it is stored.
func varies(members []*member, sights []*sight) bool {
	return slices.ContainsFunc(members, func(m *member) bool {
		plain := m.isFaithful() && !m.projects || m.kind == labelMember || len(m.inner) > 0 && !varies(m.inner, sights)
		return !plain || slices.ContainsFunc(sights, func(s *sight) bool {
			v := m.raw(s.object)
			return v.IsAbsent() || m.nested != nil && slices.ContainsFunc(flatten([]value.V{v}), value.V.IsScalar)
		})
	})
}

// situation is shared by sights that are likely to be shown alike.
func (s *sight) situation() string {
	self := s.call.caller != nil && s.call.caller.Key.Equal(s.record.key)
	return s.call.route.name + s.call.identity() + strconv.FormatBool(self) + strconv.Itoa(len(s.object.Names())/2) +
		strings.Join(s.call.query.Names()[:min(1, len(s.call.query.Names()))], "")
}

func (c *call) identity() string {
	if c.caller == nil {
		return ""
	}
	return c.caller.Name
}

func (l *learner) viewEvidence(s *shape, sights []*sight) *evidence {
	features := featuresOf("record", s.entity, 1, 1, nil)
	e := &evidence{
		Examples: examplesOf(l, sights, l.sightScope), sights: sights, pieces: piecesOf(features),
		guesses: rendered(slices.DeleteFunc(slices.Clone(features), func(f feature) bool { return len(f.field.Children) > 0 })),
		records: guessesOf(features, func(f feature) bool { return f.field.target != nil }),
	}
	e.conditions = conditions(e.Examples, func() []explain.Guess {
		calls := make([]*call, len(sights))
		for i, seen := range sights {
			calls[i] = seen.call
		}
		near := slices.DeleteFunc(slices.Clone(features), func(f feature) bool { return f.Cost > 1 && f.field.Type != schemas.TypeBoolean })
		switches := slices.Concat(querySwitches(calls), l.callerSwitches(), costing(3, switchesOf(near)), []explain.Guess{{Expr: "route", Cost: 3}})
		// The answer to a write may show just what it changed.
		if i := slices.IndexFunc(calls, func(c *call) bool { return c.route.writes() }); i >= 0 && s.outer == nil {
			switches = append(switches, costing(1, calls[i].route.changeSwitches("record", s.entity, (*field).Stored))...)
			for _, in := range calls[i].route.inputs {
				switches = append(switches, explain.Guess{Expr: in.expr, Cost: 3})
			}
		}
		if s.entity == l.callerEntity {
			switches = append(switches, explain.Guess{Expr: "record == caller", Cost: 2})
		}
		for _, f := range features {
			if f.field.target == l.callerEntity && l.callerEntity != nil && f.Cost == 1 {
				switches = append(switches, explain.Guess{Expr: "caller in " + f.Expr, Cost: 5})
			}
		}
		return switches
	})
	return e
}

// members gives the templates of members. With no evidence they show just what is stored.
func (l *learner) members(members []*member, e *evidence) schemas.Members {
	templates := schemas.Members{}
	for _, m := range members {
		if t, ok := l.template(m, e); ok {
			templates = append(templates, schemas.Member{Name: m.name, Template: t})
		}
	}
	return templates
}

func (l *learner) template(m *member, e *evidence) (t schemas.Template, ok bool) {
	switch {
	case m.kind == objectMember:
		t.Object = l.members(m.inner, e)
	case m.kind == slotsMember:
		t.List = []schemas.Template{}
		for _, slot := range l.members(m.inner, e) {
			t.List = append(t.List, slot.Template)
		}
	case m.kind == labelMember:
		t.Value = lang.Literal(m.samples()[0])
	case m.isFaithful():
		t = m.storedTemplate()
	case m.kind == recordMember:
		t = schemas.Template{Value: "absent", View: m.nested.name}
		if e != nil {
			s := e.solveRecords(m)
			t.Value, t.Support = s.Expr(), s.Support()
		}
	case e == nil:
		return t, false
	default:
		t = l.explainValue(e, m.raws(e))
	}
	if e != nil {
		e.learnPresence(m, &t)
	}
	return t, true
}

func (m *member) raws(e *evidence) []value.V {
	values, _ := wanted(e.sights, func(s *sight) value.V { return m.raw(s.object) })
	return values
}

func (m *member) storedTemplate() schemas.Template {
	f := m.field
	t := schemas.Template{Value: lang.Dot("record", f.Name), Format: m.format}
	nested := m.nested
	if nested == nil && f.target != nil && len(flatten(m.samples())) == 0 {
		// Only ever unset here, so it is taken to look as it does elsewhere.
		if i := slices.IndexFunc(f.members, func(other *member) bool { return other.nested != nil }); i >= 0 {
			nested = f.members[i].nested
		}
	}
	if nested != nil {
		t.View = nested.name
	}
	if m.by != nil {
		t.By = m.by.Name
	}
	switch {
	case m.omits:
		t.Empty = "omit"
	case f.many && f.target != nil && m.showsNull && !m.showsEmpty:
		t.Empty = "null"
	}
	return t
}

// learnPresence finds when a member is there at all, and when it shows a record and not just its key.
func (e *evidence) learnPresence(m *member, t *schemas.Template) {
	raws := m.raws(e)
	known := e.Where(func(i int) bool { return m.outer == nil || !m.outer.raw(e.sights[i].object).IsNil() })
	present := e.Where(func(i int) bool { return !raws[i].IsAbsent() })
	if t.View != "" && m.isFaithful() {
		firsts := func(is func(value.V) bool) explain.Bits {
			return e.Where(func(i int) bool { return slices.ContainsFunc(flatten(raws[i:i+1]), is) })
		}
		whole, keys := firsts(func(v value.V) bool { return v.Kind() == value.KindObject }), firsts(value.V.IsScalar)
		if keys.Count() > 0 {
			t.When, t.Else = e.Truth(whole, whole.Or(keys), e.conditions).Expr(), &schemas.Template{Value: t.Value, Empty: t.Empty, Format: t.Format}
		}
	}
	if known.Without(present).Count() == 0 {
		return
	}
	if m.isFaithful() {
		// Where there is nothing to show, its absence says nothing of the call.
		column := e.Column(t.Value)
		hidesEmpty := !m.showsNull && !m.showsEmpty && !m.field.Optional
		empty := e.Where(func(i int) bool {
			return column[i].IsAbsent() || hidesEmpty && lang.Blank(column[i]) && column[i].Kind() != value.KindText
		})
		if known = known.Without(empty.Without(present)); hidesEmpty && empty.Count() > 0 {
			t.Empty = "omit"
		}
	}
	s := e.Truth(present, known, e.conditions)
	when := s.Expr()
	if when == "true" {
		return
	}
	if t.Else != nil {
		t.Else.When, when = when, explain.And(when, t.When)
	}
	t.When, t.Support = when, s.Support()
}

// solveRecords finds the expression for the record or records that a member shows.
func (e *evidence) solveRecords(m *member) explain.Solution {
	want, known := wanted(m.raws(e), func(v value.V) value.V {
		if v.Kind() == value.KindList {
			return memberOf(v, m.nested.keyName)
		} else if v.Kind() == value.KindObject {
			return v.Get(m.nested.keyName)
		}
		return v
	})
	return explain.Problem{
		Examples: e.Examples, Want: want, Known: known, Guesses: e.records, Conditions: e.conditions,
		Matches: func(i int, got value.V) bool { return got.Key() == want[i].Key() },
	}.Solve()
}

// explainValue finds the template for values that no field holds as they are.
func (l *learner) explainValue(e *evidence, values []value.V) schemas.Template {
	want, known := wanted(values, func(v value.V) value.V { return v })
	if t, ok := l.explainAddress(e, want, known); ok {
		return t
	}
	p := explain.Problem{Examples: e.Examples, Want: want, Known: known, Pieces: e.pieces, Conditions: e.conditions}
	p.Guesses = slices.Concat(e.guesses, keyPatterns(explain.Spread(want, 300), explain.Spread(e.sights, 300)))
	if format, _ := l.timeFormat(flatten(want)); format != "" {
		clock := lang.Call("format", "now", lang.Quote(format))
		p.Guesses = append(p.Guesses, explain.Guess{Expr: clock, Cost: 5})
		p.Matches = func(i int, got value.V) bool {
			t, _ := lang.ParseTime(want[i], format)
			return got.Equal(want[i]) || got.Equal(e.Column(clock)[i]) && e.sights[i].call.during(t.Micros(), lang.Resolution(format).Microseconds(), clockSlack)
		}
	}
	s := p.Solve()
	if drawn := explain.RandomLike(want, known); drawn != "" && s.Share() < 0.5 {
		return schemas.Template{Value: drawn, Support: s.Support()}
	}
	t := schemas.Template{Value: s.Expr()}
	if len(s.Cases) > 0 || s.Share() < 1 {
		t.Support = s.Support()
	}
	if _, _, isField := l.cache.Compile(t.Value).Place(); isField && s.Share() < 1 {
		t.Value += " ?? nil" // or the engine would store what real answers hold here in that field
	}
	return t
}

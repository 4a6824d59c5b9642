package tools

import (
	"fmt"
	"slices"
	"strings"

	"holdout/infer/internal/words"
	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
)

// effect is a tool's change to one field of a record, or with no field the record's deletion.
type effect struct {
	// each, if set, repeats the effect for every `item` of a list.
	each, when, target schemas.Expr
	entity             *entity
	field              string
	value              schemas.Expr
	support            *schemas.Support
	// shown means that the tool's own answer shows the change.
	shown bool
}

// applyEffects makes the changes that a call's answer doesn't show.
func (l *learner) applyEffects(h *history, c *call) {
	t := c.tool
	if t.creation != nil && !c.made.IsAbsent() {
		h.set(t.creation.entity.live, c.made, t.creation.fieldsAt(l, c)...)
	}
	for _, e := range t.effects {
		if e.shown {
			continue
		}
		before := l.scopeIn(c, c.before)
		items := l.cache.Eval(e.each, before).Each()
		if e.each == "" {
			items = append(items, before.Var("body"))
		}
		for _, item := range items {
			s := before
			if e.each != "" {
				s = l.scopeIn(c, h.now()).With("item", item)
			}
			switch key := l.cache.Eval(e.target, s).V; {
			case !h.now().has(e.entity, key), e.when != "" && !l.cache.Eval(e.when, s).IsTrue():
			case e.field == "":
				h.add(version{entity: e.entity.live, key: key})
			default:
				if v := l.cache.Eval(e.value, s).V; !v.IsAbsent() {
					h.set(e.entity.live, key, shownField{e.field, v})
				}
			}
		}
	}
}

// goalOf asks for a value of each call in the tool's sample that has one.
func (t *tool) goalOf(name string, want func(*call) (value.V, bool)) goal {
	g := goal{pool: t.pool, name: name}
	for row, c := range t.sample {
		if v, known := want(c); known {
			g.rows, g.want = append(g.rows, row), append(g.want, v)
		}
	}
	return g
}

func (t *tool) doubt(format string, args ...any) {
	t.doubts = append(t.doubts, fmt.Sprintf(format, args...))
}

// numbersFirst orders fields so that amounts are known when the fields that depend on them are searched.
func numbersFirst(e *entity, fields []string) []string {
	rank := func(name string) int {
		return slices.Index([]schemas.Type{schemas.TypeJSON, schemas.TypeInteger, schemas.TypeDecimal}, e.Field(name).Type)
	}
	return slices.SortedStableFunc(slices.Values(fields), func(a, b string) int { return rank(b) - rank(a) })
}

// learnShown explains the changes that a tool's own answers show.
func (l *learner) learnShown(t *tool) {
	t.effects = kept(t.effects, func(e *effect) bool { return !e.shown })
	if t.creation != nil {
		l.learnCreation(t)
	}
	for _, s := range t.shapes {
		if len(t.direct[s]) == 0 {
			continue
		}
		target := t.recordOf(s)
		if target == nil {
			t.doubt("which records of %s it changes was not explained", s.entity.Name)
			continue
		}
		left := t.inTurn(numbersFirst(s.entity, append(slices.Clip(t.direct[s]), t.echoed(s)...)), func(field string) schemas.Expr {
			g := t.goalOf(field, func(c *call) (value.V, bool) {
				seen, ok := c.sighting(s)
				return typed(s.entity, field, c.after.field(s.entity, seen.key, field)), ok && c.before.has(s.entity, seen.key)
			})
			g.stored, g.old = true, t.pool.evaluate(dot(target.Expr, field), 0.6)
			expr, support := g.explain()
			if expr != "" && expr != g.old.Expr {
				t.effects = append(t.effects, &effect{target: target.Expr, entity: s.entity, field: field, value: clearing(expr), support: support, shown: true})
			}
			return expr
		})
		for _, field := range left {
			t.doubt("the value that it gives %s.%s was not explained", s.entity.Name, field)
		}
	}
	t.sortAlike()
}

// sortAlike sorts a list that happened always to be sent in order, if the tool sorts another.
func (t *tool) sortAlike() {
	if !slices.ContainsFunc(t.effects, func(e *effect) bool { return holds(e.value, "sort(body") }) {
		return
	}
	for _, e := range t.effects {
		if list := t.pool.byExpr[e.value]; list != nil && list.sent && list.kind == value.KindList &&
			slices.EqualFunc(list.values, t.pool.Column(fn("sort", e.value)), value.V.Equal) {
			e.value = fn("sort", e.value)
		}
	}
}

// clearing makes an expression empty a field, where absent would leave it alone.
func clearing(expr schemas.Expr) schemas.Expr {
	if expr == "absent" {
		return "nil"
	}
	return expr
}

func typed(e *entity, field string, v value.V) value.V {
	v, _ = table.Convert(v, e.Field(field).Type)
	return v
}

// recordOf gives the term of the one record that a shape shows.
func (t *tool) recordOf(s *shape) *term {
	g := t.goalOf(keysGoal, func(c *call) (value.V, bool) {
		seen, ok := c.sighting(s)
		return seen.key, ok
	})
	g.stored = true
	terms := kept(t.pool.visible(), func(record *term) bool { return record.entity == s.entity && g.fits(record) })
	if len(terms) == 0 || s.inList() {
		return nil
	}
	return terms[0]
}

// echoed gives the fields that never changed, but always held what the argument of their name sent.
func (t *tool) echoed(s *shape) (fields []string) {
	for _, argument := range t.arguments() {
		for _, f := range s.entity.Fields {
			naming := slices.ContainsFunc(t.subjects, func(subject subject) bool { return subject.argument == argument })
			if naming || t.search != nil || words.Likeness(argument, f.Name) < 1 || f.Name == s.entity.key() || slices.Contains(t.direct[s], f.Name) {
				continue
			}
			if every(t.sample, func(c *call) bool {
				seen, _ := c.sighting(s)
				return c.args.Get(argument).IsNil() || agree(c.args.Get(argument), c.after.field(s.entity, seen.key, f.Name))
			}) {
				fields = append(fields, f.Name)
			}
		}
	}
	return fields
}

// inTurn explains fields, and gives those that it couldn't. A list that is built for one field may be what another
// sums up, so those that fail get a second try.
func (t *tool) inTurn(fields []string, explain func(field string) schemas.Expr) (left []string) {
	var built []schemas.Expr
	for _, field := range fields {
		switch expr := explain(field); {
		case expr == "":
			left = append(left, field)
		case strings.HasPrefix(string(expr), "map("):
			built = append(built, expr)
		}
	}
	if len(left) == 0 || len(built) == 0 {
		return left
	}
	for _, expr := range built {
		list := t.pool.add(expr, 1.5, nil)
		t.pool.lift(func(other *term) bool { return other == list })
	}
	t.pool.conditions = nil
	return kept(left, func(field string) bool { return explain(field) == "" })
}

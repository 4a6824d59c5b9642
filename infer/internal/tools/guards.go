package tools

import (
	"cmp"
	"math"
	"slices"

	"holdout/infer/internal/explain"
	"holdout/infer/internal/words"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// guard is something that was true of no successful call, and that the real tool may well refuse.
type guard struct {
	when schemas.Expr
	// about completes "no call was seen in which".
	about string
	// culprit is what an error about it may quote.
	culprit schemas.Expr
}

// maxChoices is the most values that a field may have for them to be states.
const maxChoices = 8

// guards lists them in the order in which a system would likely check. Used is the text of the operation.
func (l *learner) guards(t *tool, used schemas.Expr) []guard {
	guards := append(t.pool.memberGuards(), t.subjectGuards(used)...)
	if len(t.effects) > 0 || t.creation != nil {
		guards = slices.Concat(guards, t.stateGuards(), t.argumentGuards(), t.pool.twinGuards())
	}
	guards = append(guards, t.pool.lookupGuards(used)...)
	var looped []*pool
	for _, list := range kept(t.pool.terms, func(list *term) bool { return list.sent && list.kind == value.KindList }) {
		// The loop of one list also has the items of those that go with it.
		beside := slices.ContainsFunc(looped, func(q *pool) bool { return q.byExpr[list.Expr+"["+schemas.Expr(q.place)+"]"] != nil })
		if q := t.pool.loops[list.Expr]; q != nil && !beside {
			looped = append(looped, q)
			guards = append(guards, q.loopGuards(used)...)
		}
	}
	for _, floor := range t.notes.floors {
		guards = append(guards, guard{when: floor, about: "an amount would fall below zero"})
	}
	guards = append(guards, t.positionGuards(used)...)
	scopes := mapped(kept(explain.Spread(t.done, 300), func(c *call) bool { return !l.metUnknown(c) }), l.scope)
	if t.search != nil {
		scopes = t.pool.Scopes
	}
	seen := map[schemas.Expr]bool{}
	return kept(guards, func(g guard) bool {
		fresh := !seen[g.when]
		seen[g.when] = true
		return fresh && !slices.ContainsFunc(scopes, func(s *lang.Scope) bool { return l.cache.Eval(g.when, s).IsTrue() })
	})
}

func (t *tool) subjectGuards(used schemas.Expr) (guards []guard) {
	if s := t.search; s != nil && s.anyCase != "" {
		guards = append(guards, guard{when: fn("len", s.anyCase) + " != " + fn("len", schemas.Expr(s.name)), about: "letter case made a difference"})
	}
	if t.isMixed() {
		all := mapped(kept(t.subjects, func(s subject) bool { return s.argument != "" }), func(s subject) schemas.Expr { return schemas.Expr(s.name) + " == nil" })
		return []guard{{when: cmp.Or(explain.And(all...), "true"), about: "the key was of no record of the kinds seen"}}
	}
	for _, s := range t.subjects {
		missing := guard{when: schemas.Expr(s.name) + " == nil", about: "there was no such record of " + s.entity.Name}
		if s.argument != "" && slices.ContainsFunc(t.done, func(c *call) bool { return c.args.Get(s.argument).IsNil() }) {
			missing.when = dot("body", s.argument) + " != nil && " + missing.when
		}
		if s.argument != "" || uses(used, s.name) {
			guards = append(guards, missing)
		}
	}
	if s := t.search; s != nil && s.first != "" && uses(used, s.first) {
		guards = append(guards, guard{when: fn("len", schemas.Expr(s.name)) + " > 1", about: "several records were found"})
	}
	return guards
}

func outside(expr schemas.Expr, seen []value.V) schemas.Expr {
	if len(seen) == 1 {
		return expr + " != " + lang.Literal(seen[0])
	}
	return expr + " not in " + lang.Literal(value.List(slices.SortedFunc(slices.Values(seen), value.Compare)...))
}

// stateGuards keep a write to the states that it was seen in, if it changes that state or chance would hardly
// have shown only those.
func (t *tool) stateGuards() (guards []guard) {
	for _, s := range t.subjects {
		for _, f := range s.entity.Fields {
			expr := dot(schemas.Expr(s.name), f.Name)
			all, seen := s.entity.column(f.Name), distinct(t.pool.Column(expr))
			states := distinct(all)
			if f.Type != schemas.TypeText && f.Type != schemas.TypeBoolean || len(states) > maxChoices || len(seen) > maxChoices ||
				len(all) > 0 && (len(states)*2 > len(all) || !slices.ContainsFunc(all, isSet)) || slices.ContainsFunc(seen, value.V.IsNil) {
				continue
			}
			records := float64(len(distinct(t.pool.Column(schemas.Expr(s.name)))))
			share := float64(count(all, func(v value.V) bool { return slices.ContainsFunc(seen, v.Equal) })) / float64(max(1, len(all)))
			constant := slices.ContainsFunc(t.effects, func(e *effect) bool {
				return e.entity == s.entity && e.field == f.Name && !holds(e.value, "body")
			})
			if chance := math.Pow(share, records); constant || len(all) > 0 && chance < 0.25/math.Pow(s.cost, 5) {
				guards = append(guards, guard{outside(expr, seen), s.entity.Name + "." + f.Name + " had this value", expr})
			}
		}
	}
	return guards
}

// argumentGuards keep the arguments of a write like those seen: among a few words, not empty, above zero.
func (t *tool) argumentGuards() (guards []guard) {
	sent := kept(t.pool.terms, func(argument *term) bool { return argument.sent })
	for i, a := range sent {
		set := kept(t.pool.Column(a.Expr), isSet)
		seen := distinct(set)
		naming := slices.ContainsFunc(t.subjects, func(s subject) bool { return dot("body", s.argument) == a.Expr })
		switch {
		case a.kind == value.KindList:
			guards = append(guards, guard{when: a.Expr + " == []", about: a.name + " was empty"})
			for _, b := range kept(sent[:i], func(b *term) bool { return b.kind == value.KindList }) {
				when := fn("len", b.Expr) + " != " + fn("len", a.Expr)
				if len(distinct(t.pool.Column(fn("len", a.Expr)))) > 1 || t.pool.loops[a.Expr] != nil && every(itemsOf(set), value.V.IsScalar) {
					guards = append(guards, guard{when: when, about: b.name + " and " + a.name + " differed in length"})
				}
			}
		case a.kind == value.KindNumber && !naming:
			guards = append(guards, guard{a.Expr + " <= 0", a.name + " was not above zero", a.Expr}, guard{a.Expr + " < 0", a.name + " was below zero", a.Expr})
		case a.kind == value.KindText && !naming && len(seen) > 1 && len(seen) <= 5 && len(set) >= 5*len(seen) && every(seen, func(v value.V) bool { return count(set, v.Equal) >= 3 }) && !digit.MatchString(seen[0].String()):
			guards = append(guards, guard{a.Expr + " != nil && " + outside(a.Expr, seen), a.name + " had this value", a.Expr})
		}
	}
	return guards
}

// memberGuards keep a member that was never seen inside an argument from being ignored.
func (p *pool) memberGuards() (guards []guard) {
	for _, t := range p.terms {
		if t.sent && t.kind == value.KindObject && t.Expr != "body" && !isKeyed(t.values) {
			known := lang.Literal(value.List(mapped(namesOf(t.values), value.Text)...))
			guards = append(guards, guard{fn("without", fn("keys", t.Expr), known) + " != []", t.name + " had this member", t.Expr})
		}
	}
	return guards
}

// twinGuards want two keys of like names to differ, as an old and a new one do.
func (p *pool) twinGuards() (guards []guard) {
	keys := kept(p.terms, func(t *term) bool {
		return t.sent && t.kind < value.KindList && slices.ContainsFunc(p.terms, func(found *term) bool { return found.key == t })
	})
	for i, a := range keys {
		for _, b := range kept(keys[:i], func(b *term) bool { return words.Likeness(a.name, b.name) > 0 }) {
			guards = append(guards, guard{b.Expr + " == " + a.Expr, b.name + " and " + a.name + " were the same", a.Expr})
		}
	}
	return guards
}

// lookupGuards want each key that was sent to be found where it always was, and the thing found to have the
// flags that it always had.
func (p *pool) lookupGuards(used schemas.Expr) (guards []guard) {
	guarded := map[*term]bool{}
	for _, t := range p.terms {
		needed := p.isUsed(t, used)
		if t.key == nil || !t.key.sent || t.key.pool != p && t.from.pool != p || guarded[t.key] && !needed || holds(t.Expr, "first(") || holds(t.Expr, "last(") {
			continue
		}
		guarded[t.key] = true
		when := t.Expr + " == nil"
		if slices.ContainsFunc(t.key.values, value.V.IsNil) {
			when = t.key.Expr + " != nil && " + when
		}
		guards = append(guards, guard{when, t.key.name + " was not among " + t.name, t.key.Expr})
		for _, name := range p.flagsOf(t) {
			flag := dot(t.Expr, name)
			guards = append(guards, guard{outside(flag, distinct(p.Column(flag))), name + " had this value", t.key.Expr})
		}
	}
	return guards
}

// isUsed reports whether an operation's text holds a term, however its loop's variables were spelled there.
func (p *pool) isUsed(t *term, used schemas.Expr) bool {
	if p.parent == nil {
		return holds(used, t.Expr)
	}
	return holds(used, t.Expr) || holds(used, rename(t.Expr, p.item, "#")) || holds(used, rename(t.Expr, p.item, "item"))
}

// flagsOf gives the members of a term that always hold the same boolean or word.
func (p *pool) flagsOf(t *term) []string {
	names := namesOf(t.values)
	if t.entity != nil {
		names = mapped(t.entity.Fields, func(f schemas.Field) string { return f.Name })
	}
	return kept(names, func(name string) bool {
		seen := distinct(p.Column(dot(t.Expr, name)))
		word := seen[0].Kind() == value.KindText && len(distinct(t.values)) >= 8 && !digit.MatchString(seen[0].String())
		return len(seen) == 1 && (seen[0].Kind() == value.KindBool || word) && (t.entity == nil || p.parent != nil)
	})
}

// loopGuards are the lookups' guards for every item of a list that was sent. An item may not be named more often
// than it is there.
func (p *pool) loopGuards(used schemas.Expr) (guards []guard) {
	for _, g := range slices.Concat(p.memberGuards(), p.twinGuards(), p.lookupGuards(used)) {
		culprits := fn("compact", p.over("map", g.when+" ? "+g.culprit+" : nil"))
		guards = append(guards, guard{p.over("any", g.when), g.about, fn("first", culprits)})
	}
	for _, t := range p.terms {
		if t.by != "" && t.key.Expr == schemas.Expr(p.item) && t.from.pool != p {
			places := fn("partners", p.list.Expr, dot(t.from.Expr, t.by))
			guards = append(guards, guard{when: fn("any", places, "# == nil"), about: p.list.name + " named an item more often than it is there"})
			break
		}
	}
	return guards
}

// positionGuards keep to the one length seen a list of which only the first or the last item is used.
func (t *tool) positionGuards(used schemas.Expr) (guards []guard) {
	for _, list := range kept(t.pool.terms, func(list *term) bool { return list.kind == value.KindList }) {
		size := fn("len", list.Expr)
		picked := holds(used, fn("first", list.Expr)) || holds(used, fn("last", list.Expr))
		if seen := distinct(t.pool.Column(size)); picked && len(seen) == 1 {
			guards = append(guards, guard{when: outside(size, seen), about: list.name + " had this length"})
		}
	}
	return guards
}

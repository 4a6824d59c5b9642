package tools

import (
	"slices"

	"holdout/internal/twin/lang"
	"holdout/schemas/value"
)

// grow expands the terms, cheapest first, until there are no more or too many.
func (p *pool) grow() {
	for ; p.grown < len(p.terms); p.grown++ {
		slices.SortStableFunc(p.terms[p.grown:], func(a, b *term) int { return compareCost(a.Cost, b.Cost) })
		t := p.terms[p.grown]
		p.expand(t)
		var done []*term
		if p.parent != nil {
			done = p.parent.visible()
		}
		for _, other := range append(done, p.terms[:p.grown]...) {
			p.lookUp(t, other)
			p.lookUp(other, t)
		}
	}
}

func (p *pool) expand(t *term) {
	switch {
	case t.kind == value.KindList:
		p.expandList(t)
	case t.entity != nil:
		p.expandRecord(t)
	case t.kind == value.KindObject && isKeyed(t.values):
		p.derive(t, nil, fn("values", this), 1.5, t.name)
		p.derive(t, nil, fn("keys", this), 1.5, t.name)
	case t.kind == value.KindObject:
		names := namesOf(t.values)
		for _, name := range names[:min(len(names), maxMembers)] {
			if t.sent || count(t.values, func(v value.V) bool { return !v.Get(name).IsAbsent() })*8 >= count(t.values, isSet) {
				p.derive(t, nil, dot(this, name), 1, name)
			}
		}
	default:
		p.expandScalar(t)
	}
}

func (p *pool) expandRecord(t *term) {
	for _, f := range t.entity.Fields {
		p.derive(t, nil, dot(this, f.Name), 1, f.Name)
	}
	for _, e := range p.entities {
		for _, f := range e.Fields {
			if e.points[f.Name] == t.entity && t.Cost <= 1 {
				p.derive(t, nil, fn("where", lang.Quote(e.Name), lang.Quote(f.Name), this), 2.5, e.Name)
			}
		}
	}
}

func (p *pool) expandScalar(t *term) {
	for _, e := range p.entities {
		if t.from != nil && t.from.entity == e && t.name == e.key() {
			continue
		}
		if p.always(t, func(i int, v value.V) bool {
			return e.mayBeNamed(t.name, v) && p.Scopes[i].State.Record(e.live, v) != nil
		}) {
			p.derive(t, nil, fn("get", lang.Quote(e.Name), this), 1, e.Name).key = t
		}
	}
	if t.sent && t.kind == value.KindText {
		for _, name := range []string{"lower", "upper", "trim", "calculate"} {
			if changed := p.evaluate(fn(name, t.Expr), t.Cost+2); !slices.EqualFunc(changed.values, t.values, agree) {
				p.derive(t, nil, fn(name, this), 2, t.name)
			}
		}
	}
}

// always reports whether something holds wherever a term is set.
func (p *pool) always(t *term, holds func(example int, v value.V) bool) (ever bool) {
	for i := range p.Scopes {
		if v := p.value(t, i); !v.IsNil() {
			if ever = true; !holds(i, v) {
				return false
			}
		}
	}
	return ever
}

func itemsOf(lists []value.V) (items []value.V) {
	for _, list := range lists {
		items = append(items, list.Items()...)
	}
	return items
}

func (p *pool) expandList(t *term) {
	items := itemsOf(t.values)
	p.derive(t, nil, fn("len", this), 1.5, "")
	p.derive(t, nil, fn("first", this), 2.5, t.name)
	p.derive(t, nil, fn("last", this), 2.6, t.name)
	if t.entity == nil && every(items, value.V.IsScalar) {
		p.derive(t, nil, fn("sort", this), 1, t.name)
		for _, separator := range []string{", ", "', '"} {
			if t.sent {
				p.derive(t, nil, fn("join", this, lang.Quote(separator)), 3, t.name)
			}
		}
	}
}

// lookUp adds the entry of an object, or the item of a list, that a key leads to in every example.
func (p *pool) lookUp(in, key *term) {
	if key.Cost > maxKeyCost || key.entity != nil || key.kind != value.KindText && key.kind != value.KindNumber && key.kind != value.KindTime ||
		in.kind < value.KindList || in.entity != nil || in.pool != p && key.pool != p || in == p.list || holds(key.Expr, in.Expr) {
		return
	}
	if in.kind == value.KindObject {
		if p.always(key, func(i int, v value.V) bool { return !p.value(in, i).Get(v.String()).IsAbsent() }) {
			p.derive(in, key, this+"["+that+"]", key.Cost*0.5, in.name)
		}
		return
	}
	for _, name := range namesOf(itemsOf(in.values[:1])) {
		there := func(i int, v value.V) bool {
			return slices.ContainsFunc(p.value(in, i).Items(), func(item value.V) bool { return item.Get(name).Equal(v) })
		}
		step := fn("find", this, dot("#", name)+" == "+that)
		switch {
		case holds(key.Expr, "#"):
		case p.always(key, there):
			p.derive(in, key, step, 0.5+key.Cost*0.5, in.name).by = name
		case key.sent && key.name == name && in.Cost <= 2:
			// What is sent may be new to the list, or there already.
			p.derive(in, key, step, 1.5+key.Cost*0.5, in.name).key = nil
		}
	}
}

package tools

import (
	"strconv"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

func (p *pool) depth() int {
	if p.parent == nil {
		return 0
	}
	return p.parent.depth() + 1
}

// loop gives the pool of a list's items, or nil if they are too many or too deep. With partners, each item also
// has the place of its partner in a list of the request.
func (p *pool) loop(list *term, partners schemas.Expr) *pool {
	if known, ok := p.loops[list.Expr+partners]; ok || p.depth() >= 2 {
		return known
	}
	n := strconv.Itoa(p.depth() + 1)
	q := p.newPool(nil, p.notes)
	q.parent, q.list, q.item, q.place, q.partner, q.partners = p, list, "x"+n, "i"+n, "j"+n, partners
	for i, s := range p.Scopes {
		places := p.cache.Eval(partners, s).Items()
		for at, item := range p.cache.Eval(list.Expr, s).Each() {
			inner := s.With(q.item, item).With(q.place, lang.Plain(value.Int(int64(at))))
			if at < len(places) {
				inner = inner.With(q.partner, lang.Plain(places[at]))
			}
			q.Scopes, q.owners = append(q.Scopes, inner), append(q.owners, i)
		}
	}
	if p.loops[list.Expr+partners] = nil; len(q.Scopes) == 0 || len(q.Scopes) > maxItems {
		return nil
	}
	q.add(schemas.Expr(q.item), 0.5, func(t *term) { t.name, t.sent = list.name, list.sent })
	for _, other := range p.visible() {
		if other == list || !other.sent || other.kind != value.KindList {
			continue
		}
		if partners != "" {
			q.add(other.Expr+"["+schemas.Expr(q.partner)+"]", 1, func(t *term) { t.name, t.sent = other.name, true })
		} else if list.sent && p.always(list, func(i int, v value.V) bool { return len(v.Items()) == len(p.value(other, i).Items()) }) {
			q.add(other.Expr+"["+schemas.Expr(q.place)+"]", 1, func(t *term) { t.name, t.sent = other.name, true })
		}
	}
	q.grow()
	p.loops[list.Expr+partners] = q
	return q
}

// over spells a function of the loop's list and an expression on its items.
func (p *pool) over(function string, body schemas.Expr, more ...schemas.Expr) schemas.Expr {
	if body = bare(body); uses(body, p.partner) {
		body = schemas.Expr("let "+p.partner+" = ") + p.partners + schemas.Expr("["+p.place+"]; ") + body
	}
	if body[0] == '{' { // which would start a block
		body = "(" + body + ")"
	}
	if holds(body, "#") {
		for _, name := range [][2]string{{p.place, "#index"}, {p.item, "#"}} {
			if uses(body, name[0]) {
				body = schemas.Expr("let "+name[0]+" = "+name[1]+"; ") + body
			}
		}
	} else {
		body = rename(rename(body, p.item, "#"), p.place, "#index")
	}
	return lang.Call(function, append([]schemas.Expr{bare(p.list.Expr), body}, more...)...)
}

// lift adds what can be said of whole lists: the sums of their items' numbers, and what the last item leads to.
func (p *pool) lift(wanted func(list *term) bool) {
	for _, list := range kept(p.terms, func(t *term) bool {
		return t.kind == value.KindList && !p.lifted[t] && wanted(t) && !holds(t.Expr, "sort(")
	}) {
		p.lifted[list] = true
		q := p.loop(list, "")
		if q == nil {
			continue
		}
		numbers := kept(q.terms, func(t *term) bool {
			return t.kind == value.KindNumber && t.entity == nil && !holds(t.Expr, "first(") && !holds(t.Expr, "last(")
		})
		numbers = numbers[:min(len(numbers), 8)]
		for i, t := range numbers {
			p.add(q.over("sum", t.Expr), list.Cost+0.5+t.Cost*0.4, nil)
			for _, other := range numbers[:i] {
				p.add(q.over("sum", t.Expr+" * "+other.Expr), list.Cost+1.5+(t.Cost+other.Cost)*0.4, nil)
			}
		}
		for _, t := range q.terms {
			if list.sent && t.from != nil && t.from.key != nil && !t.sent && t.kind != value.KindList && t.Cost <= 8 {
				p.add(fn("last", q.over("map", t.Expr)), list.Cost+3+t.Cost, func(lifted *term) { lifted.name = t.name })
			}
			if !list.sent && t.Cost <= 1.5 && (t.kind == value.KindText || t.kind == value.KindBool) {
				p.liftChoices(q, t, numbers[:min(len(numbers), 2)])
			}
		}
	}
	p.grown = len(p.terms)
}

// liftChoices counts and sums the items that have each of a few values.
func (p *pool) liftChoices(q *pool, t *term, numbers []*term) {
	choices := explain.Distinct(t.values, 4)
	for i := 0; len(choices) > 1 && i < len(choices); i++ {
		is := t.Expr + " == " + lang.Literal(choices[i])
		p.add(q.over("count", is), q.list.Cost+4, nil)
		for _, number := range numbers {
			p.add(q.over("sum", is+" ? "+number.Expr+" : 0"), q.list.Cost+5, nil)
		}
	}
}

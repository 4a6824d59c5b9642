package tools

import (
	"hash/maphash"
	"slices"
	"strconv"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// term is an expression with its value in each example of its pool. Its text needs no brackets around it.
type term struct {
	explain.Guess
	pool   *pool
	values []value.V
	// name is that of the last member read, and kind that of the values that are set, if they share one.
	name string
	kind value.Kind
	// entity is set for a record or a list of records.
	entity *entity
	// sent means that the value is a part of the request.
	sent bool
	// from is the term that this one is a part of. If that part was looked up, key is by what, and in which member.
	from, key *term
	by        string
}

// pool is the terms that can be made of a request and the records that it leads to. A loop's pool has an example
// for each item of a list, and sees its parent's terms too.
type pool struct {
	*learner
	*explain.Examples
	notes *notes
	terms []*term
	// signatures keep only the cheapest of the terms that no example tells apart.
	signatures map[uint64]*term
	byExpr     map[schemas.Expr]*term
	// grown counts the terms that have been expanded.
	grown      int
	conditions []explain.Condition

	parent *pool
	list   *term
	// owners has the parent's example for each of these. item, place and partner name the loop's variables.
	owners               []int
	item, place, partner string
	partners             schemas.Expr
	loops                map[schemas.Expr]*pool
}

// notes are what solving one value of a tool leaves for the others.
type notes struct {
	// amounts are numbers that were worked out, and floors conditions under which one would fall below zero.
	amounts, floors []schemas.Expr
}

const (
	maxCost  = 11
	maxTerms = 900
	// maxKeyCost bounds the terms by which something is looked up.
	maxKeyCost = 5.5
	maxMembers = 60
	maxItems   = 5000
)

func (l *learner) newPool(scopes []*lang.Scope, n *notes) *pool {
	return &pool{
		learner: l, Examples: explain.NewExamples(l.cache, scopes), notes: n,
		signatures: map[uint64]*term{}, byExpr: map[schemas.Expr]*term{}, loops: map[schemas.Expr]*pool{},
	}
}

// value gives a term of this pool or of one around it.
func (p *pool) value(t *term, example int) value.V {
	for ; p != t.pool; p = p.parent {
		example = p.owners[example]
	}
	return t.values[example]
}

// visible gives the terms of this pool and those around it, cheapest first.
func (p *pool) visible() []*term {
	var all []*term
	for ; p != nil; p = p.parent {
		all = append(all, p.terms...)
	}
	slices.SortStableFunc(all, func(a, b *term) int { return compareCost(a.Cost, b.Cost) })
	return all
}

func compareCost(a, b float64) int {
	switch {
	case a < b-1e-9:
		return -1
	case a > b+1e-9:
		return 1
	}
	return 0
}

// evaluate makes a term without offering it to searches.
func (p *pool) evaluate(expr schemas.Expr, cost float64) *term {
	if known := p.byExpr[expr]; known != nil {
		return known
	}
	t := &term{Guess: explain.Guess{Expr: expr, Cost: cost}, pool: p, values: p.Column(expr)}
	if at := slices.IndexFunc(t.values, isSet); at >= 0 {
		if kind := t.values[at].Kind(); every(t.values, func(v value.V) bool { return v.IsNil() || v.Kind() == kind }) {
			t.kind = kind
		}
		if to := p.cache.Eval(expr, p.Scopes[at]).To; to != nil {
			t.entity = p.entity(to.Entity.Name)
		}
	}
	p.byExpr[expr] = t
	return t
}

var seed = maphash.MakeSeed()

func (t *term) signature() uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	if t.entity != nil {
		h.WriteString(t.entity.Name)
	}
	// Parts of the request stay apart, so that a name can decide between two that happened to be equal.
	if t.sent {
		h.WriteString(string(t.Expr))
	}
	var buffer []byte
	for _, v := range t.values {
		buffer = append(v.AppendJSON(buffer[:0]), byte(v.Kind()))
		_, _ = h.Write(buffer) // never fails
	}
	return h.Sum64()
}

// add offers a term to searches, unless it is too costly, never set, or no different from a cheaper one. The
// term is given back in any case.
func (p *pool) add(expr schemas.Expr, cost float64, describe func(*term)) *term {
	t := p.evaluate(expr, cost)
	if describe != nil {
		describe(t)
	}
	if !slices.ContainsFunc(t.values, isSet) {
		return t
	}
	signature := t.signature()
	if other := p.signatures[signature]; other == nil || other != t && compareCost(cost, other.Cost) < 0 {
		t.Cost, p.signatures[signature], p.terms = cost, t, append(p.terms, t)
	}
	return t
}

// derive adds a part of another term.
func (p *pool) derive(from *term, expr schemas.Expr, cost float64, name string, sent bool) *term {
	if from.Cost+cost > maxCost || len(p.terms) >= maxTerms {
		return &term{}
	}
	return p.add(expr, from.Cost+cost, func(t *term) { t.from, t.name, t.sent = from, name, sent })
}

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
		p.derive(t, fn("values", t.Expr), 1.5, t.name, false)
		p.derive(t, fn("keys", t.Expr), 1.5, t.name, false)
	case t.kind == value.KindObject:
		names := namesOf(t.values)
		for _, name := range names[:min(len(names), maxMembers)] {
			if t.sent || count(t.values, func(v value.V) bool { return !v.Get(name).IsAbsent() })*8 >= count(t.values, isSet) {
				p.derive(t, dot(t.Expr, name), 1, name, t.sent)
			}
		}
	default:
		p.expandScalar(t)
	}
}

func (p *pool) expandRecord(t *term) {
	for _, f := range t.entity.Fields {
		p.derive(t, dot(t.Expr, f.Name), 1, f.Name, false)
	}
	for _, e := range p.entities {
		for _, f := range e.Fields {
			if e.points[f.Name] == t.entity && t.Cost <= 1 {
				p.derive(t, fn("where", lang.Quote(e.Name), lang.Quote(f.Name), t.Expr), 2.5, e.Name, false)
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
			p.derive(t, fn("get", lang.Quote(e.Name), t.Expr), 1, e.Name, false).key = t
		}
	}
	if t.sent && t.kind == value.KindText {
		for _, name := range []string{"lower", "upper", "trim", "calculate"} {
			if changed := p.evaluate(fn(name, t.Expr), t.Cost+2); !slices.EqualFunc(changed.values, t.values, agree) {
				p.derive(t, changed.Expr, 2, t.name, false)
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
	p.derive(t, fn("len", t.Expr), 1.5, "", false)
	p.derive(t, fn("first", t.Expr), 2.5, t.name, false)
	p.derive(t, fn("last", t.Expr), 2.6, t.name, false)
	if t.entity == nil && every(items, value.V.IsScalar) {
		p.derive(t, fn("sort", t.Expr), 1, t.name, false)
		for _, separator := range []string{", ", "', '"} {
			if t.sent {
				p.derive(t, fn("join", t.Expr, lang.Quote(separator)), 3, t.name, false)
			}
		}
	}
}

// lookUp adds the entry of an object, or the item of a list, that a key leads to in every example.
func (p *pool) lookUp(in, key *term) {
	if key.Cost > maxKeyCost || key.entity != nil || key.kind != value.KindText && key.kind != value.KindNumber && key.kind != value.KindTime ||
		in.kind < value.KindList || in.entity != nil || in.pool != p && key.pool != p || holds(key.Expr, in.Expr) {
		return
	}
	if in.kind == value.KindObject {
		if p.always(key, func(i int, v value.V) bool { return !p.value(in, i).Get(v.String()).IsAbsent() }) {
			p.derive(in, in.Expr+"["+key.Expr+"]", key.Cost*0.5, in.name, false).key = key
		}
		return
	}
	for _, name := range namesOf(itemsOf(in.values[:1])) {
		found := p.always(key, func(i int, v value.V) bool {
			return slices.ContainsFunc(p.value(in, i).Items(), func(item value.V) bool { return item.Get(name).Equal(v) })
		})
		if found && !holds(key.Expr, "#") {
			t := p.derive(in, fn("find", in.Expr, dot("#", name)+" == "+key.Expr), 0.5+key.Cost*0.5, in.name, false)
			t.key, t.by = key, name
		}
	}
}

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
func (p *pool) lift() {
	for _, list := range kept(p.terms, func(t *term) bool {
		return t.kind == value.KindList && (t.sent || t.Cost <= 3.6) && !holds(t.Expr, "sort(")
	}) {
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
			if list.sent && t.from != nil && t.from.key != nil && !t.sent {
				p.add(fn("last", q.over("map", t.Expr)), list.Cost+3+t.Cost, func(lifted *term) { lifted.name = t.name })
			}
			if choices := distinct(kept(t.values, isSet)); !list.sent && t.Cost <= 1.5 && len(choices) > 1 && len(choices) <= 4 && t.kind != value.KindNumber && choices[0].IsScalar() {
				for _, choice := range choices {
					p.add(q.over("count", t.Expr+" == "+lang.Literal(choice)), list.Cost+4, nil)
				}
			}
		}
	}
	p.grown = len(p.terms)
}

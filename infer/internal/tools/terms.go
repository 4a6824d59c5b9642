package tools

import (
	"hash/maphash"
	"slices"
	"strings"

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
	lifted     map[*term]bool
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
	maxTerms = 450
	// maxKeyCost bounds the terms by which something is looked up.
	maxKeyCost = 5.5
	maxMembers = 60
	maxItems   = 5000
)

func (l *learner) newPool(scopes []*lang.Scope, n *notes) *pool {
	return &pool{
		learner: l, Examples: explain.NewExamples(l.cache, scopes), notes: n,
		signatures: map[uint64]*term{}, byExpr: map[schemas.Expr]*term{}, loops: map[schemas.Expr]*pool{}, lifted: map[*term]bool{},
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
	return p.compute(expr, cost, expr, nil, nil)
}

// The variables by which a step stands for any term, so that it is compiled once and repeats none of their work.
const (
	this = "this_"
	that = "that_"
)

// compute makes a term by a step on up to two others.
func (p *pool) compute(expr schemas.Expr, cost float64, step schemas.Expr, first, second *term) *term {
	if known := p.byExpr[expr]; known != nil {
		return known
	}
	t := &term{Guess: explain.Guess{Expr: expr, Cost: cost}, pool: p, values: make([]value.V, len(p.Scopes))}
	compiled := p.cache.Compile(step)
	for i := 0; compiled != nil && i < len(p.Scopes); i++ {
		s := p.Scopes[i]
		if first != nil {
			s = s.With(this, p.linked(first, i))
		}
		if second != nil {
			s = s.With(that, p.linked(second, i))
		}
		v := compiled.Eval(s)
		if t.values[i] = v.V; v.To != nil && t.entity == nil {
			t.entity = p.entity(v.To.Entity.Name)
		}
	}
	if at := slices.IndexFunc(t.values, isSet); at >= 0 {
		if kind := t.values[at].Kind(); every(t.values, func(v value.V) bool { return v.IsNil() || v.Kind() == kind }) {
			t.kind = kind
		}
	}
	p.byExpr[expr] = t
	return t
}

// linked gives a term's value as one that leads to its records.
func (p *pool) linked(t *term, example int) lang.Val {
	if t.entity == nil {
		return lang.Plain(p.value(t, example))
	}
	return lang.Val{V: p.value(t, example), To: t.entity.live.Self}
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

// derive adds a part of another term, which the step calls this. The step may look it up by a key, which it calls that.
func (p *pool) derive(from, key *term, step schemas.Expr, cost float64, name string) *term {
	if cost += from.Cost; cost > maxCost || len(p.terms) >= maxTerms>>p.depth() {
		return &term{}
	}
	spelled := []string{this, string(from.Expr)}
	if key != nil {
		spelled = append(spelled, that, string(key.Expr))
	}
	expr := schemas.Expr(strings.NewReplacer(spelled...).Replace(string(step)))
	p.compute(expr, cost, step, from, key)
	return p.add(expr, cost, func(t *term) {
		t.from, t.key, t.name = from, key, name
		t.sent = from.sent && from.kind == value.KindObject && key == nil && strings.HasPrefix(string(step), this)
	})
}

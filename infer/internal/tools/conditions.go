package tools

import (
	"math"
	"slices"

	"holdout/infer/internal/explain"
	"holdout/infer/internal/words"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	maxFeatures = 150
	maxCompared = 30
)

// tests lists the conditions on the pool's terms: what each is, and how two compare.
func (p *pool) tests() []explain.Condition {
	if p.conditions != nil {
		return p.conditions
	}
	terms := kept(p.visible(), func(t *term) bool { return !holds(t.Expr, "last(map(") })
	terms = terms[:min(len(terms), maxFeatures)]
	p.conditions = append([]explain.Condition{}, p.Conditions(mapped(terms, func(t *term) guess { return t.Guess }))...)
	numbers := kept(terms, func(t *term) bool { return t.kind == value.KindNumber && t.entity == nil })
	numbers = numbers[:min(len(numbers), maxCompared)]
	for i, a := range numbers {
		p.addTest(a.Expr+" > 0", a.Expr+" <= 0", a.Cost, func(row int) bool { return p.value(a, row).Decimal().IsPositive() })
		for _, b := range numbers[:i] {
			p.compare(a, b)
			p.compare(b, a)
		}
	}
	for _, a := range terms {
		for _, b := range terms {
			if a != b && a.kind != 0 && a.kind < value.KindList && a.kind != value.KindBool && (a.sent || a.pool == p && p.parent != nil && a.Cost <= 1.5) {
				p.relate(a, b)
			}
		}
	}
	return p.conditions
}

// addTest adds a condition and its opposite, unless the examples never tell them apart.
func (p *pool) addTest(yes, no schemas.Expr, cost float64, holds func(row int) bool) {
	where := p.Where(holds)
	if n := where.Count(); n > 0 && n < len(p.Scopes) {
		p.conditions = append(p.conditions,
			explain.Condition{Guess: guess{Expr: yes, Cost: cost}, Holds: where},
			explain.Condition{Guess: guess{Expr: no, Cost: cost + 0.1}, Holds: p.Every().Without(where)})
	}
}

func (p *pool) compare(a, b *term) {
	above := a.Expr + " > " + b.Expr
	p.addTest(above, "!("+above+")", 1+(a.Cost+b.Cost)*0.8, func(row int) bool {
		order, ok := lang.Order(p.value(a, row), p.value(b, row))
		return ok && order > 0
	})
}

func (p *pool) relate(a, b *term) {
	cost := 1.5 + (a.Cost+b.Cost)*0.7 - words.Likeness(a.name, b.name)
	_, aIsTime := value.ParseTime(a.values[0].String())
	_, bIsTime := value.ParseTime(b.values[0].String())
	switch {
	case b.kind == value.KindList:
		p.addTest(a.Expr+" in "+b.Expr, a.Expr+" not in "+b.Expr, cost, func(row int) bool {
			return isSet(p.value(b, row)) && lang.Holds(p.value(b, row), p.value(a, row))
		})
	case aIsTime && bIsTime:
		p.compare(a, b)
		p.compare(b, a)
		fallthrough
	case a.kind == b.kind:
		p.addTest(a.Expr+" == "+b.Expr, a.Expr+" != "+b.Expr, cost, func(row int) bool { return lang.Same(p.value(a, row), p.value(b, row)) })
	}
}

// thresholds gives, for each number that parts the examples by its size, the roundest limit between them.
func (p *pool) thresholds(yes, no []int) (conditions []explain.Condition) {
	for _, t := range kept(p.visible(), func(t *term) bool { return t.kind == value.KindNumber && t.Cost <= 6 && t.entity == nil }) {
		sides := mapped([][]int{yes, no}, func(rows []int) []value.V {
			return slices.SortedFunc(slices.Values(mapped(rows, func(row int) value.V { return p.value(t, row) })), value.Compare)
		})
		for side, operator := range []schemas.Expr{" < ", " >= "} {
			below, above := sides[side][len(sides[side])-1], sides[1-side][0]
			if sides[side][0].IsNil() || value.Compare(below, above) >= 0 {
				continue
			}
			limit := above.Decimal()
			for places := int32(6); places >= -9 && above.Decimal().RoundFloor(places).GreaterThan(below.Decimal()); places-- {
				limit = above.Decimal().RoundFloor(places)
			}
			expr := t.Expr + operator + schemas.Expr(limit.String())
			conditions = append(conditions, explain.Condition{Guess: guess{Expr: expr, Cost: t.Cost + 5}, Holds: p.True(expr)})
		}
	}
	return conditions
}

// condition finds what holds in the examples yes and not in the examples no, if that is cheaper than listing them.
func (p *pool) condition(yes, no []int, tolerated int) (best guess) {
	set := func(rows []int) explain.Bits {
		in := map[int]bool{}
		for _, row := range rows {
			in[row] = true
		}
		return p.Where(func(row int) bool { return in[row] })
	}
	wanted, unwanted := set(yes), set(no)
	tolerated = min(tolerated, (min(len(yes), len(no))-1)/3)
	wrong := func(holds explain.Bits) int { return len(yes) - holds.Shared(wanted) + holds.Shared(unwanted) }
	conditions := slices.Concat(p.tests(), p.thresholds(yes, no))
	for _, c := range conditions {
		if n := wrong(c.Holds); n <= tolerated {
			best = cheapest(best, guess{Expr: c.Expr, Cost: c.Cost + 3*float64(n)})
		}
	}
	affordable := 3 + 1.2*choose(len(yes)+len(no), len(yes))
	if best.Expr == "" && affordable > 12 {
		known := wanted.Or(unwanted)
		if both, ok := explain.Separate(conditions, known, explain.Stakes{Wanted: wanted, Unwanted: unwanted, Reward: 30, Penalty: 30}); ok && wrong(both.Holds) <= tolerated {
			best = guess{Expr: both.Expr, Cost: both.Cost * 1.5}
		}
		if both, ok := explain.Separate(conditions, known, explain.Stakes{Wanted: unwanted, Unwanted: wanted, Reward: 30, Penalty: 30}); ok && wrong(known.Without(both.Holds)) <= tolerated {
			best = cheapest(best, guess{Expr: "!(" + both.Expr + ")", Cost: both.Cost * 1.5})
		}
	}
	if best.Cost > affordable {
		return guess{}
	}
	return best
}

// choose gives the bits that it takes to point out k of n.
func choose(n, k int) float64 {
	logFactorial := func(n int) float64 {
		log, _ := math.Lgamma(float64(n + 1))
		return log
	}
	return (logFactorial(n) - logFactorial(k) - logFactorial(n-k)) / math.Ln2
}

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

// goal asks for an expression that gives the wanted values in some examples of a pool.
type goal struct {
	*pool
	rows []int
	want []value.V
	// name is that of the member or field, and old its value before the call, if it had one.
	name string
	old  *term
	// stored means that the value goes into a field, which gives it its type.
	stored bool
	// slack is the share of the examples that may be wrong.
	slack float64
	// splits counts the conditions that this goal stands under.
	splits int
	// effort is shared by all parts of a search, and ends it.
	effort *int
}

// guess is an expression that needs no brackets around it, or with none a failure.
type guess = explain.Guess

const (
	maxSplits = 3
	maxEffort = 600
	// maxSlack lets a rule stand that a few odd examples break.
	maxSlack = 0.1
)

func cheapest(guesses ...guess) (best guess) {
	for _, g := range guesses {
		if g.Expr != "" && (best.Expr == "" || compareCost(g.Cost, best.Cost) < 0) {
			best = g
		}
	}
	return best
}

// explain solves a goal, if need be for nearly all examples, and says for how many.
func (g goal) explain() (schemas.Expr, *schemas.Support) {
	for _, slack := range []float64{0, maxSlack} {
		if g.slack, g.effort = slack, new(int); len(g.rows) == 0 || slack > 0 && g.tolerated() == 0 {
			break
		}
		if found := g.solve(); found.Expr != "" {
			support := &schemas.Support{Right: len(g.rows) - g.misses(g.Column(found.Expr), len(g.rows)), Of: len(g.rows)}
			if float64(support.Of-support.Right) <= 2*maxSlack*float64(support.Of) {
				return found.Expr, support
			}
		}
	}
	return "", nil
}

func (g goal) tolerated() int { return int(g.slack * float64(len(g.rows))) }

// misses counts the examples in which a column is wrong, up to a limit.
func (g goal) misses(column []value.V, limit int) (n int) {
	for i, row := range g.rows {
		if !alike(g.want[i], column[row], g.stored) && !g.onTheClock(i, column[row]) {
			if n++; n > limit {
				break
			}
		}
	}
	return n
}

// always reports whether something holds for all the examples that must be right.
func (g goal) always(holds func(want value.V, row int) bool) bool {
	left := g.tolerated()
	for i, row := range g.rows {
		if !holds(g.want[i], row) {
			if left--; left < 0 {
				return false
			}
		}
	}
	return true
}

func (g goal) fits(t *term) bool {
	return g.always(func(want value.V, row int) bool { return alike(want, g.value(t, row), g.stored) })
}

// try gives a guess if its expression fits.
func (g goal) try(expr schemas.Expr, cost float64) guess {
	if g.misses(g.Column(expr), g.tolerated()) > g.tolerated() {
		return guess{}
	}
	return guess{Expr: expr, Cost: cost}
}

// part gives the goal for other values in the same examples.
func (g goal) part(name string, old *term, of func(want value.V, row int) value.V) goal {
	want := make([]value.V, len(g.rows))
	for i, row := range g.rows {
		want[i] = of(g.want[i], row)
	}
	g.name, g.old, g.want = name, old, want
	return g
}

// only keeps some of the examples.
func (g goal) only(keep func(want value.V, row int) bool) goal {
	rows, want := g.rows, g.want
	g.rows, g.want = nil, nil
	for i, row := range rows {
		if keep(want[i], row) {
			g.rows, g.want = append(g.rows, row), append(g.want, want[i])
		}
	}
	return g
}

func (g goal) solve() guess {
	if *g.effort++; *g.effort > maxEffort || len(g.rows) == 0 {
		return guess{}
	}
	direct := g.direct()
	if direct.Expr != "" && direct.Cost <= 2 {
		return direct
	}
	var built guess
	switch set := kept(g.want, isSet); {
	case len(set) < len(g.want):
	case every(set, is(value.KindText)) || every(set, is(value.KindTime)):
		if built = g.text(direct.Expr != ""); built.Expr != "" && direct.Expr == "" {
			return built // a text that repeats the request is no constant
		}
	case every(set, is(value.KindObject)) && (direct.Expr == "" || g.old != nil):
		built = g.object() // the request may spell out what some record happens to hold too
	case direct.Expr != "":
	case every(set, is(value.KindNumber)):
		built = cheapest(g.number(), g.clock())
	case every(set, is(value.KindList)):
		built = g.list()
	}
	if found := cheapest(direct, g.constant(), built); found.Expr != "" {
		return found
	}
	return g.cases()
}

// direct finds one term, perhaps with a default for where it is unset. A name like the goal's breaks ties.
func (g goal) direct() (best guess) {
	if g.old != nil && g.fits(g.old) {
		best = guess{Expr: g.old.Expr, Cost: 0.6}
	}
	if every(g.want, value.V.IsNil) {
		return cheapest(best, g.constant())
	}
	affordable := 3 + g.evidence()
	unvarying := len(g.rows) >= 3 && g.want[0].IsScalar() && every(g.want, g.want[0].Equal) && g.requests() >= 3
	for _, t := range g.visible() {
		if best.Expr != "" && t.Cost > best.Cost+1 {
			break
		}
		// A few examples of a small value agree with some far-fetched term by chance.
		if t.Cost > affordable {
			break
		}
		if t.entity != nil && !g.wantsKeys() {
			continue
		}
		if found := g.withDefault(t); found.Expr != "" {
			found.Cost -= 0.7 * words.Likeness(g.name, t.name)
			if unvarying && !t.sent { // a constant is likelier than a field that happens to hold it
				found.Cost += 2
			}
			best = cheapest(best, found)
		}
	}
	return best
}

// wantsKeys reports whether a record may stand for its key: in a view it may, in a stored value it would be followed.
func (g goal) wantsKeys() bool { return g.name == keysGoal }

const keysGoal = "\x00keys"

func (g goal) withDefault(t *term) guess {
	if g.fits(t) {
		return t.Guess
	}
	if !g.always(func(want value.V, row int) bool {
		return g.value(t, row).IsNil() || alike(want, g.value(t, row), g.stored)
	}) {
		return guess{}
	}
	set := g.only(func(_ value.V, row int) bool { return isSet(g.value(t, row)) })
	if len(set.rows) == 0 || len(set.rows) == len(g.rows) || !set.fits(t) {
		return guess{}
	}
	unset := g.only(func(_ value.V, row int) bool { return g.value(t, row).IsNil() })
	otherwise := unset.constant()
	if g.old != nil && unset.fits(g.old) {
		otherwise = guess{Expr: g.old.Expr, Cost: 0.5}
	}
	if otherwise.Expr == "" {
		return guess{}
	}
	return guess{Expr: "(" + t.Expr + " ?? " + otherwise.Expr + ")", Cost: t.Cost + 0.5 + otherwise.Cost/2}
}

// evidence is about how many bits it takes to write the different wanted values down.
func (g goal) evidence() (bits float64) {
	choices := distinct(explain.Spread(g.want, 30))
	for _, v := range choices {
		if v.Kind() != value.KindBool {
			bits += 3 * float64(min(len(v.Key()), 20))
		}
	}
	return bits + math.Log2(float64(len(choices)))*float64(len(g.want))/2
}

// requests counts the different requests among the examples.
func (g goal) requests() int {
	return len(distinct(mapped(g.rows, func(row int) value.V { return g.Scopes[row].Var("body").V })))
}

// constant trusts a number, an id or a structure only if different requests gave it.
func (g goal) constant() guess {
	v := g.want[len(g.want)/2]
	if !g.always(func(want value.V, _ int) bool { return alike(want, v, g.stored) }) {
		return guess{}
	}
	literal := lang.Literal(lang.Denoise(v))
	if v.IsNil() || lang.Blank(v) || v.Kind() == value.KindBool || literal == "0" {
		return guess{Expr: literal, Cost: 1.1}
	}
	takesArguments := len(g.Scopes[g.rows[0]].Var("body").Names()) > 0
	if word := v.Kind() == value.KindText && !digit.MatchString(v.String()); !word && takesArguments && g.requests() < 2 {
		return guess{}
	}
	cost := 1.9 + 3/float64(g.requests()*g.requests())
	if !v.IsScalar() {
		cost += float64(len(literal)) / 8
	}
	return guess{Expr: literal, Cost: cost}
}

// cases parts the examples by a condition, and solves each part.
func (g goal) cases() guess {
	if g.splits++; g.splits > maxSplits {
		return guess{}
	}
	for _, in := range g.partings() {
		yes, no := g.only(in), g.only(func(want value.V, row int) bool { return !in(want, row) })
		if len(yes.rows) == 0 || len(no.rows) == 0 {
			continue
		}
		when := g.condition(yes.rows, no.rows, g.tolerated())
		if when.Expr == "" {
			continue
		}
		if when.Expr != "" && every(yes.want, value.V.IsTrue) && every(no.want, value.Bool(false).Equal) {
			return guess{Expr: "(" + when.Expr + ")", Cost: when.Cost}
		}
		if then := yes.solve(); then.Expr != "" {
			if otherwise := no.solve(); otherwise.Expr != "" {
				return guess{Expr: "(" + when.Expr + " ? " + then.Expr + " : " + otherwise.Expr + ")", Cost: when.Cost + then.Cost + otherwise.Cost}
			}
		}
	}
	return guess{}
}

// partings are the ways in which the examples may be of two kinds.
func (g goal) partings() []func(want value.V, row int) bool {
	partings := []func(value.V, int) bool{
		func(want value.V, _ int) bool { return want.IsTrue() },
		func(want value.V, row int) bool { return g.old != nil && agree(want, g.value(g.old, row)) },
		func(want value.V, _ int) bool { return lang.Blank(want) },
	}
	if choices := distinct(g.want); len(choices) <= 6 || every(choices, is(value.KindNumber)) {
		slices.SortStableFunc(choices, func(a, b value.V) int { return count(g.want, b.Equal) - count(g.want, a.Equal) })
		for _, choice := range choices[:min(len(choices), 3)] {
			if count(g.want, choice.Equal) > 1 || len(choices) == 2 {
				partings = append(partings, func(want value.V, _ int) bool { return want.Equal(choice) })
			}
		}
	}
	partings = append(partings, g.partFits()...)
	if first := g.want[0]; !first.IsScalar() {
		partings = append(partings, func(want value.V, _ int) bool {
			return want.Kind() == first.Kind() && len(want.Items()) == len(first.Items())
		})
	}
	for _, t := range kept(g.visible(), func(t *term) bool { return t.sent && t.kind < value.KindList }) {
		choices := distinct(mapped(g.rows, func(row int) value.V { return g.value(t, row) }))
		if len(choices) <= 3 && len(g.rows) >= 3*len(choices) {
			partings = append(partings, func(_ value.V, row int) bool { return g.value(t, row).Equal(choices[0]) })
		}
	}
	return partings
}

// partFits parts the examples by whether one of the two terms that fit the most of them does. Where both fit, an
// example says nothing about the condition, so each is also tried the other way round.
func (g goal) partFits() (partings []func(want value.V, row int) bool) {
	if !g.want[0].IsScalar() || len(distinct(g.want)) < 4 {
		return nil
	}
	open := g
	var fitting []*term
	for range 2 {
		var best *term
		most := 1
		for _, t := range g.visible() {
			if n := len(open.only(func(want value.V, row int) bool { return t.entity == nil && agree(want, g.value(t, row)) }).rows); n > most {
				best, most = t, n
			}
		}
		if best == nil {
			break
		}
		fitting, open = append(fitting, best), open.only(func(want value.V, row int) bool { return !agree(want, g.value(best, row)) })
	}
	for _, t := range fitting {
		partings = append(partings, func(want value.V, row int) bool { return agree(want, g.value(t, row)) })
	}
	return partings
}

package tools

import (
	"cmp"
	"slices"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// selected explains a list as made of some items of another, perhaps in another order.
func (g goal) selected() guess {
	longer := func(t *term) bool {
		return g.always(func(want value.V, row int) bool { return len(want.Items()) <= len(g.value(t, row).Items()) })
	}
	for _, list := range g.lists(8, longer) {
		q := g.loop(list, "")
		if q == nil {
			continue
		}
		places := g.identify(q)
		if places == nil {
			continue
		}
		for _, chosen := range g.choices(q, places) {
			if found := g.madeOf(chosen); found.Expr != "" {
				return found
			}
		}
	}
	return guess{}
}

// madeOf explains a list as another one, or as made of its items.
func (g goal) madeOf(list guess) guess {
	if whole := g.try(list.Expr, list.Cost); whole.Expr != "" || g.wantsKeys() {
		return whole
	}
	chosen := g.evaluate(list.Expr, list.Cost)
	if !g.always(func(want value.V, row int) bool { return len(want.Items()) == len(chosen.values[row].Items()) }) {
		return guess{}
	}
	if q := g.loop(chosen, ""); q != nil {
		if item := g.inside(q, samePlace).solve(); item.Expr != "" {
			return g.try(q.over("map", item.Expr), list.Cost+item.Cost)
		}
	}
	return guess{}
}

// identify finds what tells the wanted items in a loop's list. It gives, for each of the loop's examples that is
// wanted, its place in the wanted list; or nil.
func (g goal) identify(q *pool) map[int]int {
	items := itemsOf(g.want)
	marks := []func(value.V) value.V{func(item value.V) value.V { return item }}
	for _, name := range namesOf(items) {
		marks = append(marks, member(name))
	}
	for _, t := range q.terms[:min(len(q.terms), 20)] {
		for _, mark := range marks {
			if len(items) == 0 || !every(mapped(items, mark), isSet) || len(distinct(mapped(items, mark))) < min(len(items), 2) {
				continue
			}
			places, taken := map[int]int{}, map[[2]int]bool{}
			g.inside(q, func(want value.V, _, row int) (value.V, bool) {
				for place, item := range want.Items() {
					if spot := [2]int{q.owners[row], place}; !taken[spot] && agree(mark(item), t.values[row]) {
						places[row], taken[spot] = place, true
						break
					}
				}
				return want, false
			})
			if len(places) == len(items) {
				return places
			}
		}
	}
	return nil
}

// choices gives ways to have only the wanted items of a loop's list, in their order.
func (g goal) choices(q *pool, places map[int]int) (choices []guess) {
	all := g.inside(q, func(want value.V, _, _ int) (value.V, bool) { return want, true }).rows
	wanted := func(row int) bool { _, ok := places[row]; return ok }
	yes, no := kept(all, wanted), kept(all, func(row int) bool { return !wanted(row) })
	if len(no) == 0 {
		return q.orders(q.list.Guess, yes, places)
	}
	if when := q.condition(yes, no, 0); when.Expr != "" {
		choices = q.orders(guess{Expr: q.over("filter", when.Expr), Cost: q.list.Cost + when.Cost}, yes, places)
	}
	longest := value.Int(int64(slices.Max(mapped(g.want, func(want value.V) int { return len(want.Items()) }))))
	limits := []schemas.Expr{lang.Literal(longest)}
	for _, t := range kept(g.visible(), func(t *term) bool { return t.sent && t.kind == value.KindNumber }) {
		unlimited := g.only(func(_ value.V, row int) bool { return g.value(t, row).IsNil() })
		limit := t.Expr
		if len(unlimited.rows) > 0 {
			limit += " ?? " + lang.Literal(value.Int(int64(slices.Max(mapped(unlimited.want, func(want value.V) int { return len(want.Items()) })))))
		}
		limits = slices.Insert(limits, 0, limit)
	}
	for _, ordered := range q.orders(q.list.Guess, yes, places) {
		for _, limit := range limits {
			choices = append(choices, guess{Expr: fn("take", ordered.Expr, limit), Cost: ordered.Cost + 2})
		}
	}
	return choices
}

// orders gives the first few ways to sort a list that put the loop's examples in their places.
func (p *pool) orders(list guess, rows []int, places map[int]int) (orders []guess) {
	fits := func(compare func(a, b int) int) bool {
		sorted := slices.Clone(rows)
		slices.SortStableFunc(sorted, func(a, b int) int { return cmp.Or(p.owners[a]-p.owners[b], compare(a, b)) })
		return slices.IsSortedFunc(sorted, func(a, b int) int { return cmp.Or(p.owners[a]-p.owners[b], places[a]-places[b]) })
	}
	if fits(func(_, _ int) int { return 0 }) {
		orders = append(orders, list)
	}
	sorter := *p
	sorter.list = &term{Guess: list}
	for _, t := range p.terms {
		for i, word := range [][]schemas.Expr{nil, {`"desc"`}} {
			if t.kind < value.KindList && len(orders) < 4 && fits(func(a, b int) int { return (1 - 2*i) * value.Compare(t.values[a], t.values[b]) }) {
				orders = append(orders, guess{Expr: sorter.over("sortBy", t.Expr, word...), Cost: list.Cost + t.Cost})
			}
		}
	}
	return orders
}

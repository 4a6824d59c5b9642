package tools

import (
	"slices"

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
		chosen := g.chosen(q, places)
		if chosen.Expr == "" {
			continue
		}
		if whole := g.try(chosen.Expr, chosen.Cost); whole.Expr != "" {
			return whole
		}
		if q = g.loop(g.evaluate(chosen.Expr, chosen.Cost), ""); q != nil {
			if item := g.inside(q, samePlace).solve(); item.Expr != "" {
				return g.try(q.over("map", item.Expr), chosen.Cost+item.Cost)
			}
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

// chosen gives the loop's list with only the wanted items, in their order.
func (g goal) chosen(q *pool, places map[int]int) guess {
	all := g.inside(q, func(want value.V, _, _ int) (value.V, bool) { return want, true }).rows
	wanted := func(row int) bool { _, ok := places[row]; return ok }
	yes, no := kept(all, wanted), kept(all, func(row int) bool { return !wanted(row) })
	list := q.list.Guess
	if len(no) > 0 {
		when := q.condition(yes, no, 0)
		if when.Expr == "" {
			return when
		}
		list = guess{Expr: q.over("filter", when.Expr), Cost: list.Cost + when.Cost}
	}
	// ordered reports whether a stable sort by a comparison of two examples would give the wanted order.
	ordered := func(compare func(a, b int) int) bool {
		sorted := slices.Clone(yes)
		slices.SortStableFunc(sorted, func(a, b int) int {
			if q.owners[a] != q.owners[b] {
				return q.owners[a] - q.owners[b]
			}
			return compare(a, b)
		})
		return slices.IsSortedFunc(sorted, func(a, b int) int {
			if q.owners[a] != q.owners[b] {
				return q.owners[a] - q.owners[b]
			}
			return places[a] - places[b]
		})
	}
	if ordered(func(_, _ int) int { return 0 }) {
		return list
	}
	sorter := *q
	sorter.list = &term{Guess: list}
	for _, t := range q.terms {
		for i, word := range [][]schemas.Expr{nil, {`"desc"`}} {
			direction := 1 - 2*i
			if t.kind < value.KindList && ordered(func(a, b int) int { return direction * value.Compare(t.values[a], t.values[b]) }) {
				return guess{Expr: sorter.over("sortBy", t.Expr, word...), Cost: list.Cost + t.Cost}
			}
		}
	}
	return guess{}
}

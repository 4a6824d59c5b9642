package tools

import (
	"slices"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// object explains objects as the old one with changes, as made of a list, or member by member.
func (g goal) object() guess {
	olds := mapped(g.rows, g.oldAt)
	if every(olds, is(value.KindObject)) && isKeyed(append(olds, g.want...)) {
		return g.entry()
	}
	if found := g.keyedByItems(); found.Expr != "" || isKeyed(g.want) {
		return found
	}
	names := namesOf(append(slices.Clip(g.want), olds...))
	if len(names) > maxMembers {
		return guess{}
	}
	members, ok := g.members(names, every(olds, is(value.KindObject)))
	if !ok {
		return guess{}
	}
	changed := kept(names, func(name string) bool { return g.old == nil || members[name].Expr != dot(g.old.Expr, name) })
	cost := 0.5
	for _, name := range changed {
		cost += members[name].Cost * 0.5
	}
	if len(changed) == len(names) {
		parts := mapped(names, func(name string) schemas.Expr { return lang.Quote(name) + ": " + bare(members[name].Expr) })
		return guess{Expr: "{" + lang.Join(parts, ", ") + "}", Cost: cost}
	}
	expr := g.old.Expr
	for _, name := range changed {
		expr = fn("with", expr, lang.Quote(name), members[name].Expr)
	}
	// What is worked out from a member can't be done to an object without it.
	if own := dot(g.old.Expr, changed[0]); len(changed) == 1 && holds(members[changed[0]].Expr, own) && every(olds, func(v value.V) bool { return isSet(v.Get(changed[0])) }) {
		expr = "(" + own + " == nil ? " + g.old.Expr + " : " + expr + ")"
	}
	return guess{Expr: expr, Cost: cost}
}

func (g goal) oldAt(row int) value.V {
	if g.old == nil {
		return value.Absent()
	}
	return g.value(g.old, row)
}

// members solves the numbers first, since the words beside them often depend on them.
func (g goal) members(names []string, hasOld bool) (map[string]guess, bool) {
	isNumber := func(name string) bool { return slices.ContainsFunc(mapped(g.want, member(name)), is(value.KindNumber)) }
	found := map[string]guess{}
	for _, name := range append(kept(names, isNumber), kept(names, func(name string) bool { return !isNumber(name) })...) {
		var old *term
		if hasOld {
			old = g.evaluate(dot(g.old.Expr, name), 0.6)
		}
		if found[name] = g.part(name, old, func(want value.V, _ int) value.V { return want.Get(name) }).solve(); found[name].Expr == "" {
			return nil, false
		}
	}
	return found, true
}

// entry explains an object keyed by data, of which one entry changes, comes or goes.
func (g goal) entry() guess {
	changed := func(want value.V, row int) []string {
		old := g.oldAt(row)
		return kept(namesOf([]value.V{want, old}), func(name string) bool { return !agree(want.Get(name), old.Get(name)) })
	}
	if !g.always(func(want value.V, row int) bool { return len(changed(want, row)) == 1 }) {
		return guess{}
	}
	g = g.only(func(want value.V, row int) bool { return len(changed(want, row)) == 1 })
	keys := g.part(g.name, nil, func(want value.V, row int) value.V { return value.Text(changed(want, row)[0]) })
	keys.stored = true
	key := keys.solve()
	if key.Expr == "" {
		return key
	}
	old := g.evaluate(g.old.Expr+"["+bare(key.Expr)+"]", 0.6)
	entry := g.part(g.name, old, func(want value.V, row int) value.V { return want.Get(changed(want, row)[0]) }).solve()
	if entry.Expr == "" {
		return entry
	}
	return guess{Expr: fn("with", g.old.Expr, key.Expr, entry.Expr), Cost: 1 + key.Cost + entry.Cost}
}

// lists gives the cheapest lists that pass a test.
func (g goal) lists(limit int, passes func(*term) bool) []*term {
	lists := kept(g.visible(), func(t *term) bool { return t.kind == value.KindList })
	if g.old != nil && g.old.kind == value.KindList {
		lists = append([]*term{g.old}, kept(lists, func(t *term) bool { return t.Expr != g.old.Expr })...)
	}
	lists = kept(lists, passes)
	return lists[:min(len(lists), limit)]
}

// inside gives the goal for the items of a loop. Pick gives what is wanted of an item, or false to leave it out.
func (g goal) inside(q *pool, pick func(want value.V, place, row int) (value.V, bool)) goal {
	wanted := map[int]value.V{}
	for i, row := range g.rows {
		wanted[row] = g.want[i]
	}
	g.pool, g.old, g.rows, g.want = q, nil, nil, nil
	for row, owner := range q.owners {
		if want, known := wanted[owner]; known {
			place, _ := q.Scopes[row].Var(q.place).Int()
			if item, ok := pick(want, int(place), row); ok {
				g.rows, g.want = append(g.rows, row), append(g.want, item)
			}
		}
	}
	return g
}

func samePlace(want value.V, place, _ int) (value.V, bool) {
	if place >= len(want.Items()) {
		return value.V{}, false
	}
	return want.Items()[place], true
}

// keyedByItems explains an object that has a member for each item of a list.
func (g goal) keyedByItems() guess {
	if !isKeyed(g.want) && len(namesOf(g.want)) < 4 {
		return guess{}
	}
	sized := func(t *term) bool {
		return g.always(func(want value.V, row int) bool { return len(want.Items()) == len(g.value(t, row).Items()) })
	}
	for _, list := range g.lists(3, sized) {
		q := g.loop(list, "")
		for i := 0; q != nil && i < min(len(q.terms), 40); i++ {
			name := q.terms[i]
			items := g.inside(q, func(want value.V, _, row int) (value.V, bool) { return want.Get(name.values[row].String()), true })
			if name.entity != nil || slices.ContainsFunc(items.want, value.V.IsAbsent) {
				continue
			}
			if item := items.solve(); item.Expr != "" {
				return g.try(fn("keyed", q.over("map", name.Expr), q.over("map", item.Expr)), list.Cost+name.Cost+item.Cost)
			}
		}
	}
	return guess{}
}

func (g goal) list() guess {
	for _, way := range []func() guess{g.extended, g.edited, func() guess { return cheapest(g.itemByItem(), g.tuple()) }, g.selected} {
		if found := way(); found.Expr != "" {
			return found
		}
	}
	return guess{}
}

// extended explains the old list with more items at its end, or at its start.
func (g goal) extended() guess {
	for _, atEnd := range []bool{true, false} {
		cut := func(want value.V, row int) (kept, more []value.V) {
			items, n := want.Items(), min(len(want.Items()), len(g.oldAt(row).Items()))
			if atEnd {
				return items[:n], items[n:]
			}
			return items[len(items)-n:], items[:len(items)-n]
		}
		keeps := g.always(func(want value.V, row int) bool {
			kept, _ := cut(want, row)
			return slices.EqualFunc(kept, g.oldAt(row).Items(), agree)
		})
		if !keeps || !slices.ContainsFunc(g.rows, func(row int) bool { return g.oldAt(row).Kind() == value.KindList }) {
			continue
		}
		rest := g.part(g.name, nil, func(want value.V, row int) value.V { _, more := cut(want, row); return value.List(more...) })
		more := rest.solve()
		switch {
		case more.Expr == "":
		case atEnd:
			return guess{Expr: fn("concat", g.old.Expr, more.Expr), Cost: more.Cost + 0.5}
		default:
			return guess{Expr: fn("concat", more.Expr, g.old.Expr), Cost: more.Cost + 1}
		}
	}
	return guess{}
}

// edited explains the old list with some items changed: those that the request lists, or those that pass a test.
func (g goal) edited() guess {
	sized := g.always(func(want value.V, row int) bool { return len(want.Items()) == len(g.oldAt(row).Items()) })
	if !sized || g.old == nil || g.old.kind != value.KindList {
		return guess{}
	}
	for _, partners := range g.pairings() {
		q := g.loop(g.old, partners)
		if q == nil {
			continue
		}
		items := g.inside(q, samePlace)
		items.old = q.evaluate(schemas.Expr(q.item), 0.5)
		listed := func(_ value.V, row int) bool { return isSet(q.Scopes[row].Var(q.partner).V) }
		if !items.only(func(want value.V, row int) bool { return !listed(want, row) }).fits(items.old) {
			continue
		}
		if item := items.only(listed).solve(); item.Expr != "" {
			return guess{Expr: q.over("map", schemas.Expr(q.partner+" == nil ? "+q.item+" : ")+item.Expr), Cost: 2 + item.Cost}
		}
	}
	q := g.loop(g.old, "")
	if q == nil {
		return guess{}
	}
	items := g.inside(q, samePlace)
	items.old = q.evaluate(schemas.Expr(q.item), 0.5)
	item := cheapest(items.solve(), items.cases())
	if item.Expr == "" {
		return item
	}
	return cheapest(guess{Expr: q.over("map", item.Expr), Cost: 1 + item.Cost}, g.itemByItem())
}

// pairings gives the ways in which a list of the request names items of the old list.
func (g goal) pairings() (pairings []schemas.Expr) {
	owners := []schemas.Expr{g.old.Expr}
	for _, name := range namesOf(itemsOf(g.old.values)) {
		owners = append(owners, dot(g.old.Expr, name))
	}
	for _, sent := range g.lists(4, func(t *term) bool { return t.sent }) {
		for _, owner := range owners {
			places := g.Column(fn("partners", sent.Expr, owner))
			if g.always(func(_ value.V, row int) bool {
				return len(places[row].Items()) > 0 && every(places[row].Items(), isSet)
			}) {
				pairings = append(pairings, fn("partners", owner, sent.Expr))
			}
		}
	}
	return pairings
}

// itemByItem explains a list as made of another that is as long.
func (g goal) itemByItem() (best guess) {
	sized := func(t *term) bool {
		return g.always(func(want value.V, row int) bool { return len(want.Items()) == len(g.value(t, row).Items()) })
	}
	for _, list := range g.lists(4, sized) {
		if q := g.loop(list, ""); q != nil && (best.Expr == "" || list.Cost < best.Cost) {
			item := g.inside(q, samePlace).solve()
			// Lists that are only as long by chance have nothing to do with the items.
			varies := slices.ContainsFunc(g.want, func(want value.V) bool { return len(want.Items()) != len(g.want[0].Items()) })
			if item.Expr != "" && (varies || uses(item.Expr, q.item)) {
				best = cheapest(best, guess{Expr: q.over("map", item.Expr), Cost: list.Cost*0.5 + item.Cost})
			}
		}
	}
	return best
}

// tuple explains lists that always have the same few items.
func (g goal) tuple() guess {
	size := len(g.want[0].Items())
	if size > 4 || !every(g.want, func(want value.V) bool { return len(want.Items()) == size }) || g.wantsKeys() {
		return guess{}
	}
	var parts []schemas.Expr
	cost := 0.5
	for place := range size {
		item := g.part(g.name, nil, func(want value.V, _ int) value.V { return want.Items()[place] }).solve()
		if item.Expr == "" {
			return item
		}
		parts, cost = append(parts, bare(item.Expr)), cost+item.Cost
	}
	return guess{Expr: "[" + lang.Join(parts, ", ") + "]", Cost: cost}
}

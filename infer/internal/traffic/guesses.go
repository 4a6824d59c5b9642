package traffic

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// features are what a field's new value may be read from: the call's other records, the record before, and
// the record's fields that are set earlier.
func (t *setter) features(f *field) []feature {
	earlier := func(other *field) bool { return other.Stored() && other.rank() < f.rank() }
	features := slices.Concat(t.context, featuresOf("record", f.entity, 3, 1, earlier))
	for i, g := range features {
		if t.subject.via != nil && g.Expr == lang.Dot(schemas.Expr(t.route.main().name), f.Name) {
			features[i].Cost = 1
		}
	}
	if !t.created {
		features = append(features, featuresOf("old", f.entity, 5, 0, func(other *field) bool { return other != f && other.Stored() })...)
	}
	return features
}

// inputCost favours an input that is named like the field, even over leaving the field alone.
func (t *setter) inputCost(in *input, f *field) float64 {
	cost := 0.5 + 5*(1-in.likeness(f))
	if !t.isMain() && t.parent == nil {
		cost += 3
	}
	return cost
}

func (t *setter) isMain() bool { return t.subject.name == t.route.main().name }

func (t *setter) guesses(f *field, features []feature, want []value.V, known explain.Bits) []explain.Guess {
	guesses := []explain.Guess{{Expr: "nil", Cost: 2}}
	if !t.created {
		guesses[0] = explain.Guess{Expr: "absent", Cost: 0.7}
	}
	if m := t.route.merge; m != nil {
		// The survivor may take what it lacks from the record that goes.
		own, other := lang.Dot("old", f.Name), lang.Dot(lang.Call("before", m.gone), f.Name)
		guesses = append(guesses, explain.Guess{Expr: lang.Call("blank", own) + " ? " + other + " : absent", Cost: 1},
			explain.Guess{Expr: own + " ?? " + other, Cost: 1.1}, explain.Guess{Expr: lang.Call("union", own, other), Cost: 1.2})
	}
	switch {
	case f.target != nil:
		return append(guesses, t.referenceGuesses(f, features)...)
	case f.format != "":
		guesses = append(guesses, t.timeGuesses(f, want, known)...)
	case f.Type == schemas.TypeInteger:
		guesses = append(guesses, t.numberGuesses(f)...)
	case f.Type == schemas.TypeText && t.parent != nil:
		guesses = append(guesses, costing(2, t.itemGuesses(false))...)
	case f.Type == schemas.TypeText && t.created:
		guesses = append(guesses, keyFormatGuess(f, want, known)...)
	}
	for _, in := range t.route.inputs {
		if len(in.values) == 0 {
			continue
		}
		own := explain.Guess{Expr: in.expr, Cost: t.inputCost(in, f)}
		guesses = append(guesses, own)
		switch {
		case f.many:
			guesses = append(guesses, t.listGuesses(f, own)...)
		case f.Type == schemas.TypeText:
			for _, change := range []string{"trim", "crlf", "lower", "upper", "slug"} {
				guesses = append(guesses, explain.Guess{Expr: lang.Call(change, own.Expr), Cost: own.Cost + 1})
			}
			guesses = append(guesses, explain.Guess{Expr: "string(round(number(" + own.Expr + "), 2))", Cost: own.Cost + 2})
		case f.Type == schemas.TypeDecimal:
			guesses = append(guesses, explain.Guess{Expr: "round(number(" + own.Expr + "), 2)", Cost: own.Cost + 2})
		}
	}
	for _, name := range t.effects[0].call.path.Names() {
		guesses = append(guesses, explain.Guess{Expr: lang.Dot("path", name), Cost: 2})
	}
	return append(guesses, guessesOf(features, func(g feature) bool { return g.field.Type == f.Type && g.many == f.many })...)
}

func (t *setter) referenceGuesses(f *field, features []feature) []explain.Guess {
	var named []explain.Guess
	for _, res := range t.resolvers(t.route) {
		if res.target == f.target {
			named = append(named, explain.Guess{Expr: res.expr, Cost: t.inputCost(res.input, f) + res.cost})
		}
	}
	if !f.many {
		named = append(named, t.fallbacks(f, named)...)
	}
	for _, g := range features {
		// A record that the path names is meant; any other must first be seen to make a difference.
		if g.field.target == f.target {
			if !t.created && (g.Cost > 1 || g.Expr == "caller") {
				g.Cost += 1.5
			}
			named = append(named, g.Guess)
		}
	}
	if t.created && !f.many {
		named = append(named, t.pairOrders(f)...)
	}
	var guesses []explain.Guess
	for _, guess := range named {
		if f.By != "" {
			guess.Expr = lang.Dot(guess.Expr, f.By)
		}
		if f.many {
			guesses = append(guesses, t.listGuesses(f, guess)...)
		} else {
			guesses = append(guesses, guess)
		}
	}
	return guesses
}

// pairOrders guess that a link between two records of a kind is stored with the lower key first.
func (t *setter) pairOrders(f *field) []explain.Guess {
	var guesses []explain.Guess
	for _, b := range t.route.bindings {
		for _, res := range t.resolvers(t.route) {
			if b.entity == f.target && res.target == f.target {
				guesses = append(guesses, explain.Guess{Expr: lang.Call("min", schemas.Expr(b.name), res.expr), Cost: 3},
					explain.Guess{Expr: lang.Call("max", schemas.Expr(b.name), res.expr), Cost: 3})
			}
		}
	}
	return guesses
}

// fallbacks guess that a reference is taken from another record that the request names, always or if the
// request gives none of its own.
func (t *setter) fallbacks(f *field, direct []explain.Guess) []explain.Guess {
	var guesses []explain.Guess
	for _, res := range t.resolvers(t.route) {
		for _, other := range featuresOf(res.expr, res.target, 4, 0, func(g *field) bool { return g.target == f.target && !g.many }) {
			guesses = append(guesses, other.Guess)
			for _, own := range direct {
				if own.Cost < 2 {
					guesses = append(guesses, explain.Guess{Expr: own.Expr + " ?? " + other.Expr, Cost: own.Cost + other.Cost})
				}
			}
		}
	}
	return guesses
}

// listGuesses are what a write may do to a list with some items: replace, add, remove, or replace while
// those that stay keep their places.
func (t *setter) listGuesses(f *field, items explain.Guess) []explain.Guess {
	given, old := lang.Call("compact", items.Expr), lang.Dot("old", f.Name)
	lists := []schemas.Expr{given}
	if !t.created {
		lists = append(lists, lang.Call("union", old, given), lang.Call("without", old, given),
			lang.Call("has", given)+" ? "+lang.Call("union", lang.Call("intersect", old, given), given)+" : absent")
	}
	if f.orders == nil {
		f.orders = f.findOrders()
	}
	var guesses []explain.Guess
	for i, list := range lists {
		cost := items.Cost + float64(i)/100
		if item := t.route.item; item != nil && items.Expr == schemas.Expr(item.name) && i > 0 && (i == 2) == (t.route.Method == http.MethodDelete) {
			cost = 0.3
		}
		for _, order := range f.orders {
			guesses = append(guesses, explain.Guess{Expr: order(list), Cost: cost})
			cost += 0.05
		}
	}
	return guesses
}

// findOrders gives the ways in which a list may be kept: sorted by whatever it was always seen sorted by, or as given.
func (f *field) findOrders() []func(schemas.Expr) schemas.Expr {
	var lists [][]value.V
	for _, s := range explain.Spread(f.changesSeen(), 200) {
		if items := s.value(f).Items(); len(items) > 1 {
			lists = append(lists, items)
		}
	}
	sortedBy := func(key func(value.V) value.V) bool {
		decided := share(lists, func(items []value.V) bool { return !key(items[0]).Equal(key(items[1])) })
		return decided >= 0.5 && share(lists, func(items []value.V) bool {
			return slices.IsSortedFunc(items, func(a, b value.V) int { return value.Compare(key(a), key(b)) })
		}) >= 0.97
	}
	var orders []func(schemas.Expr) schemas.Expr
	if sortedBy(func(v value.V) value.V { return v }) {
		orders = append(orders, func(list schemas.Expr) schemas.Expr { return lang.Call("sort", list) })
	}
	for i := 0; f.target != nil && i < len(f.target.fields) && len(orders) < 2; i++ {
		by := f.target.fields[i]
		key := func(v value.V) value.V {
			if r := f.referent(v); r != nil {
				return r.first(by)
			}
			return v
		}
		if by != f.target.key && by.target == nil && by.isTelling() && by.Type != schemas.TypeBoolean && sortedBy(key) {
			orders = append(orders, func(list schemas.Expr) schemas.Expr { return lang.Call("sortBy", list, lang.Dot("#", by.Name)) })
		}
	}
	return append(orders, func(list schemas.Expr) schemas.Expr { return list })
}

func (t *setter) numberGuesses(f *field) []explain.Guess {
	if !t.created {
		old := lang.Dot("old", f.Name)
		return []explain.Guess{{Expr: old + " + 1", Cost: 3}, {Expr: old + " - 1", Cost: 3}}
	}
	names := []schemas.Expr{lang.Quote(f.entity.name), lang.Quote(f.Name)}
	guesses := []explain.Guess{{Expr: nextOf(f), Cost: 3.5}, {Expr: lang.Call("nextFree", names...), Cost: 4}}
	for _, within := range f.entity.fields {
		if within.target != nil && !within.many && within.Stored() {
			guesses = append(guesses, explain.Guess{Expr: lang.Call("next", append(names, lang.Quote(within.Name), lang.Dot("record", within.Name))...), Cost: 5})
		}
	}
	return guesses
}

// keyFormatGuess guesses that text is a prefix and a number that counts up.
func keyFormatGuess(f *field, want []value.V, known explain.Bits) []explain.Guess {
	for i := range known.All {
		text := want[i].String()
		prefix := strings.TrimRight(text, "0123456789")
		if width := len(text) - len(prefix); width > 0 {
			if text[len(prefix)] != '0' {
				width = 1
			}
			expr := lang.Call("nextKey", lang.Quote(f.entity.name), lang.Quote(f.Name), lang.Quote(prefix), schemas.Expr(strconv.Itoa(width)))
			return []explain.Guess{{Expr: expr, Cost: 6}}
		}
		break
	}
	return nil
}

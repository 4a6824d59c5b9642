package traffic

import (
	"slices"
	"strings"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// explainItems explains a list of objects that a write makes, such as one item for each field that it
// changed. Items of a kind share their labels, the members with few values; each kind is there on a
// condition, or once for each element that a list gained or lost.
func (t *setter) explainItems(want []value.V, known explain.Bits) (schemas.Template, bool) {
	var objects []placed
	longest := 0
	for i := range known.All {
		longest = max(longest, len(want[i].Items()))
		for _, item := range want[i].Items() {
			if item.Kind() != value.KindObject {
				return schemas.Template{}, false
			}
			objects = append(objects, placed{V: item})
		}
	}
	if len(objects) == 0 {
		return schemas.Template{}, false
	}
	kindOf := func(value.V) string { return "" }
	if longest > 1 {
		kindOf = labelling(objects)
	}
	orders := make([][]string, len(want))
	byKind := map[string][][]value.V{}
	for i := range known.All {
		for _, item := range want[i].Items() {
			kind := kindOf(item)
			if byKind[kind] == nil {
				byKind[kind] = make([][]value.V, len(want))
			}
			orders[i], byKind[kind][i] = append(orders[i], kind), append(byKind[kind][i], item)
		}
	}
	list, right := schemas.Template{}, known
	for _, kind := range mergeOrders(orders) {
		templates, explained := t.explainKind(byKind[kind], known)
		list.List, right = append(list.List, templates...), right.And(explained)
	}
	list.Support = &schemas.Support{Right: right.Count(), Of: known.Count()}
	return list, true
}

func labelling(objects []placed) func(value.V) string {
	names, _ := namesOf(objects)
	labels := slices.DeleteFunc(names, func(name string) bool {
		values, _ := wanted(objects, func(object placed) value.V { return object.Get(name) })
		return slices.ContainsFunc(values, lang.Blank) || explain.Distinct(values, min(maxSlots, len(objects)/2+1)) == nil
	})
	return func(item value.V) string {
		parts := make([]string, len(labels))
		for i, name := range labels {
			parts[i] = item.Get(name).Key()
		}
		return strings.Join(parts, "\x00")
	}
}

// explainKind gives the templates for one kind of item, and the examples that they get right.
func (t *setter) explainKind(items [][]value.V, known explain.Bits) ([]schemas.Template, explain.Bits) {
	single, right := t.explainItem(items, known, "")
	if right.Count() == known.Count() {
		return []schemas.Template{single}, right
	}
	// Gains and losses differ in which members are null.
	orders := make([][]string, len(items))
	byNulls := map[string][][]value.V{}
	for i, own := range items {
		for _, item := range own {
			pattern := skeleton(item, true)
			if byNulls[pattern] == nil {
				byNulls[pattern] = make([][]value.V, len(items))
			}
			orders[i], byNulls[pattern][i] = append(orders[i], pattern), append(byNulls[pattern][i], item)
		}
	}
	var templates []schemas.Template
	allRight := known
	for _, pattern := range mergeOrders(orders) {
		each := t.differenceFor(byNulls[pattern], known)
		if each == "" {
			return []schemas.Template{single}, right
		}
		template, explained := t.explainItem(byNulls[pattern], known, each)
		templates, allRight = append(templates, template), allRight.And(explained)
	}
	if allRight.Count() > right.Count() {
		return templates, allRight
	}
	return []schemas.Template{single}, right
}

// focus is the record that the items tell of: the one that the write is about, or one to which it spread.
func (t *setter) focus() subject {
	if t.parent != nil && t.parent.via != nil {
		return *t.parent
	}
	main := t.route.main()
	return subject{expr: schemas.Expr(main.name), entity: main.entity, name: main.name}
}

// differenceFor gives what a list of that record gained or lost, if that counts the items best.
func (t *setter) differenceFor(items [][]value.V, known explain.Bits) schemas.Expr {
	focus := t.focus()
	var best schemas.Expr
	bestRight := known.Shared(t.Where(func(i int) bool { return len(items[i]) == 0 }))
	for _, f := range focus.entity.fields {
		if !f.many || !f.Stored() {
			continue
		}
		now, then := lang.Dot(focus.expr, f.Name), lang.Dot(lang.Call("before", focus.expr), f.Name)
		for _, each := range []schemas.Expr{lang.Call("without", now, then), lang.Call("without", then, now)} {
			column := t.Column(each)
			if right := known.Shared(t.Where(func(i int) bool { return len(column[i].Items()) == len(items[i]) })); right > bestRight {
				best, bestRight = each, right
			}
		}
	}
	return best
}

func (t *setter) explainItem(items [][]value.V, known explain.Bits, each schemas.Expr) (schemas.Template, explain.Bits) {
	template := schemas.Template{Each: each}
	switches := func() []explain.Guess { return t.outerSwitches(t.route, t.focus()) }
	right := t.Where(func(i int) bool { return len(items[i]) <= 1 })
	if each == "" {
		present := t.Where(func(i int) bool { return len(items[i]) > 0 })
		if t.itemConditions == nil {
			t.itemConditions = conditions(t.Examples, switches)
		}
		s := t.Truth(present, known, t.itemConditions)
		if right = right.And(s.Right); s.Expr() != "true" {
			template.When = s.Expr()
		}
	} else {
		right = t.Where(func(i int) bool { return len(t.Column(each)[i].Items()) == len(items[i]) })
	}
	var (
		scopes  []*lang.Scope
		objects []placed
		owners  []int
	)
	for i := range known.And(right).All {
		elements := t.cache.Eval(each, t.Scopes[i]).Each()
		for k, item := range items[i] {
			scope := t.Scopes[i]
			if each != "" {
				scope = scope.With("item", elements[k])
			}
			scopes, objects, owners = append(scopes, scope), append(objects, placed{V: item}), append(owners, i)
		}
	}
	x := explain.NewExamples(t.cache, scopes)
	guesses, itemConditions := t.itemGuesses(each != ""), conditions(x, switches)
	names, _ := namesOf(objects)
	wrong := map[int]bool{}
	for _, name := range names {
		want, _ := wanted(objects, func(object placed) value.V { return object.Get(name) })
		s := explain.Problem{
			Examples: x, Want: want, Known: x.Every(), Conditions: itemConditions,
			Guesses: slices.Concat(guesses, t.translations(x, want)), Pieces: guesses,
		}.Solve()
		template.Object = append(template.Object, schemas.Member{Name: name, Template: schemas.Template{Value: s.Expr()}})
		for k := range x.Every().Without(s.Right).All {
			wrong[owners[k]] = true
		}
	}
	return template, known.And(right).Without(t.Where(func(i int) bool { return wrong[i] }))
}

// itemGuesses are the fields of the record in focus, before and after, as they are and as text.
func (t *setter) itemGuesses(withItem bool) []explain.Guess {
	focus := t.focus()
	features := slices.Concat(featuresOf(focus.expr, focus.entity, 1, 1, (*field).Stored),
		featuresOf(lang.Call("before", focus.expr), focus.entity, 1, 1, (*field).Stored))
	features = slices.DeleteFunc(features, func(f feature) bool { return f.Cost > 1 && !f.isPiece() })
	guesses := rendered(features)
	for _, f := range features {
		if f.field.Type == schemas.TypeDecimal {
			guesses = append(guesses, explain.Guess{Expr: lang.Call("format", f.Expr, lang.Quote(lang.FormatFloat)), Cost: f.Cost - 0.1})
		}
	}
	if withItem {
		guesses = append(guesses, explain.Guess{Expr: "item"})
	}
	for _, guess := range slices.Clone(guesses) {
		guesses = append(guesses, explain.Guess{Expr: lang.Call("string", guess.Expr), Cost: guess.Cost + 0.5})
	}
	return guesses
}

// translations guess that a label is the counterpart of a kind that the request chose, as "blocked" is of "blocks".
func (t *setter) translations(x *explain.Examples, want []value.V) []explain.Guess {
	if len(explain.Distinct(want, 6)) < 2 {
		return nil
	}
	focus := t.focus()
	owner := focus.expr
	if t.route.deletes() {
		owner = lang.Call("before", owner)
	}
	var guesses []explain.Guess
	for _, f := range featuresOf(owner, focus.entity, 2, 0, func(f *field) bool { return f.input && !f.mutable && f.Type == schemas.TypeText }) {
		kinds, guess := x.Column(f.Expr), f.Guess
		for _, kind := range explain.Distinct(kinds, 6) {
			if label := want[slices.IndexFunc(kinds, kind.Equal)]; !label.Equal(kind) {
				guess.Expr, guess.Cost = f.Expr+" == "+lang.Literal(kind)+" ? "+lang.Literal(label)+" : "+guess.Expr, guess.Cost+2
			}
		}
		guesses = append(guesses, guess)
	}
	return guesses
}

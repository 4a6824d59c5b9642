package traffic

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"holdout/infer/internal/explain"
	"holdout/internal/table"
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

func (t *setter) conditionsFor(f *field) func() []explain.Condition {
	if t.conditions[f.rank()] == nil {
		t.conditions[f.rank()] = conditions(t.Examples, func() []explain.Guess { return t.switches(f.rank()) })
	}
	return t.conditions[f.rank()]
}

// switches are what a write's effect may turn on.
func (t *setter) switches(rank int) []explain.Guess {
	e := t.subject.entity
	earlier := func(f *field) bool { return f.Stored() && f.rank() < rank }
	if t.subject.via != nil {
		return slices.Concat(t.spreadSwitches(t.route, t.subject), t.route.changeSwitches("record", e, earlier))
	}
	switches := slices.Concat(t.requestSwitches(t.route), costing(1, switchesOf(t.context)),
		switchesOf(featuresOf("record", e, 2, 1, earlier)))
	if !t.created {
		switches = slices.Concat(switches, switchesOf(featuresOf("old", e, 3, 1, (*field).Stored)), t.route.changeSwitches("record", e, earlier))
		if t.isMain() {
			switches = append(switches, t.linkSwitches("record", e)...)
		}
	}
	if main := t.route.main(); main.name != t.subject.name && main != t.route.created && !t.route.deletes() {
		switches = append(switches, t.route.changeSwitches(schemas.Expr(main.name), main.entity, (*field).Stored)...)
	}
	return switches
}

// spreadSwitches are what decides whether a change spreads to a linked record: the kind of link, and the
// change. There are few examples to learn from, so nothing else is considered.
func (l *learner) spreadSwitches(r *route, s subject) []explain.Guess {
	main := r.main()
	name := schemas.Expr(main.name)
	switches := r.changeSwitches(name, main.entity, (*field).Stored)
	for _, f := range featuresOf("item", s.via, 0, 0, func(f *field) bool { return f.target == nil && !f.mutable && f.format == "" && f != s.via.key }) {
		switches = append(switches, explain.Guess{Expr: f.Expr, Cost: -2})
	}
	for _, f := range featuresOf(name, main.entity, 0, 1, func(f *field) bool { return f.mutable && f.input }) {
		if f.field.Type == schemas.TypeBoolean || f.Cost == 0 && !f.many {
			switches = append(switches, explain.Guess{Expr: f.Expr, Cost: 1})
		}
	}
	for _, res := range l.resolvers(r) {
		switches = append(switches, switchesOf(featuresOf(res.expr, res.target, 2, 0, func(f *field) bool { return f.Type == schemas.TypeBoolean }))...)
	}
	for _, in := range r.inputs {
		switches = append(switches, explain.Guess{Expr: in.expr, Cost: 4})
	}
	return switches
}

// changeSwitches are whether each field changed, and whether any did that the route's requests name.
func (r *route) changeSwitches(record schemas.Expr, e *entity, usable func(*field) bool) []explain.Guess {
	var (
		switches []explain.Guess
		named    []value.V
	)
	for _, f := range e.fields {
		if usable(f) && !f.isStamp() && (f.mutable || f.input) {
			switches = append(switches, explain.Guess{Expr: lang.Call("changed", record, lang.Quote(f.Name)), Cost: 1.5})
			if f != e.key && len(r.namesakes(f)) > 0 {
				named = append(named, value.Text(f.Name))
			}
		}
	}
	if len(named) > 1 {
		switches = append(switches, explain.Guess{Expr: lang.Call("changed", record, lang.Literal(value.List(named...))), Cost: 1})
	}
	return switches
}

// linkSwitches are whether any record that points at this one, perhaps of a certain kind, leads to one in
// a certain state: an open subtask, or an open ticket that blocks it.
func (l *learner) linkSwitches(record schemas.Expr, e *entity) []explain.Guess {
	var switches []explain.Guess
	for _, link := range l.linksTo(e) {
		if link.many || link.entity.owner != nil {
			continue
		}
		kinds, states := []schemas.Expr{""}, []schemas.Expr{}
		for _, f := range featuresOf("#", link.entity, 0, 2, func(f *field) bool { return f != link && f.Stored() && f.isTelling() }) {
			switch far := strings.HasPrefix(f.name, link.Name+" "); {
			case f.many || far || f.field.entity == l.callerEntity || f.field.Computed != "":
			case f.field.Type == schemas.TypeBoolean:
				states = append(states, f.Expr, "!"+f.Expr)
			case f.field.Type == schemas.TypeText && f.field.target == nil:
				for _, v := range explain.Distinct(f.field.values(), 4) {
					if test := f.Expr + " == " + lang.Literal(v); f.field.mutable {
						states = append(states, test)
					} else if f.Cost == 0 {
						kinds = append(kinds, test)
					}
				}
			}
		}
		for _, kind := range kinds {
			for _, state := range states {
				test := state
				if kind != "" {
					test = explain.And(kind, state)
				}
				switches = append(switches, explain.Guess{Expr: lang.Call("any", link.listFor(record), test), Cost: 4})
			}
		}
	}
	return switches
}

// requestSwitches are the parts of a request and what is true of the records that they name.
func (l *learner) requestSwitches(r *route) []explain.Guess {
	switches := slices.Concat(costing(2, l.callerSwitches()), querySwitches(spread(r.calls, 200)))
	for _, in := range r.inputs {
		switches = append(switches, explain.Guess{Expr: in.expr, Cost: 2})
	}
	for _, res := range l.resolvers(r) {
		switches = append(switches, explain.Guess{Expr: lang.Call("exists", res.expr), Cost: 4})
		if !res.input.isList() {
			isBool := func(f *field) bool { return f.Type == schemas.TypeBoolean }
			switches = append(switches, switchesOf(featuresOf(res.expr, res.target, 5, 0, isBool))...)
		}
	}
	return switches
}

// resolver leads from an input to the records that it names.
type resolver struct {
	input  *input
	target *entity
	expr   schemas.Expr
	cost   float64
}

// resolvers finds the inputs that name records which the route's subjects can point at: by key, or by a name
// that may be unique only within a record of the path.
func (l *learner) resolvers(r *route) []resolver {
	if r.resolvers != nil {
		return r.resolvers
	}
	r.resolvers = []resolver{}
	var targets []*entity
	for _, b := range r.subjects() {
		for _, f := range b.entity.fields {
			if f.target != nil && !slices.Contains(targets, f.target) {
				targets = append(targets, f.target)
			}
		}
	}
	for _, target := range targets {
		for _, by := range target.fields {
			if by != target.key && (by.Type != schemas.TypeText || by.target != nil || !by.isTelling()) {
				continue
			}
			index := by.index()
			for _, in := range r.inputs {
				if r.meantOtherwise(in, target) {
					continue
				}
				values := slices.DeleteFunc(flatten(spread(in.values, 200)), lang.Blank)
				if share(values, func(v value.V) bool { return v.IsScalar() && index[v.Key()] != nil }) >= 0.15 {
					r.resolvers = append(r.resolvers, r.resolversBy(in, by, len(index) == len(target.records))...)
				}
			}
		}
	}
	return r.resolvers
}

// meantOtherwise reports whether an input is named after a field that doesn't point at the target.
func (r *route) meantOtherwise(in *input, target *entity) bool {
	named, fits := false, false
	for _, f := range r.main().entity.fields {
		if in.likeness(f) == 1 {
			named, fits = true, fits || f.target == target
		}
	}
	return named && !fits
}

func (r *route) resolversBy(in *input, by *field, isUnique bool) []resolver {
	target := by.entity
	if by == target.key {
		return []resolver{{in, target, lang.Call("get", lang.Quote(target.name), in.expr), 0}}
	}
	args := []schemas.Expr{lang.Quote(target.name), lang.Quote(by.Name), in.expr}
	found := []resolver{{in, target, lang.Call("lookup", args...), 0.5}}
	for _, b := range r.bindings {
		for _, within := range target.fields {
			if within.target == b.entity && !isUnique {
				found = append(found, resolver{in, target, lang.Call("lookup", append(args, lang.Quote(within.Name), schemas.Expr(b.name))...), 0.4})
			}
		}
	}
	return found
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
	for _, s := range spread(f.changesSeen(), 200) {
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

// timeGuesses are the clock and the times in the request, each perhaps moved by a fixed amount.
func (t *setter) timeGuesses(f *field, want []value.V, known explain.Bits) []explain.Guess {
	guesses := []explain.Guess{{Expr: "now", Cost: 2.2}, {Expr: "day(now)", Cost: 2.5}}
	if f.format == time.DateOnly {
		guesses = guesses[1:]
	}
	for _, in := range t.route.inputs {
		if slices.ContainsFunc(in.values, spellsTime) {
			cost := t.inputCost(in, f)
			guesses = append(guesses, explain.Guess{Expr: lang.Call("time", in.expr), Cost: cost + 0.1}, explain.Guess{Expr: lang.Call("day", in.expr), Cost: cost + 1})
		}
	}
	for _, guess := range slices.Clone(guesses) {
		if offset := t.commonOffset(guess.Expr, f, want, known); offset != 0 {
			guesses = append(guesses, explain.Guess{Expr: guess.Expr + " + " + lang.Call("duration", lang.Quote(offset.String())), Cost: guess.Cost + 4})
		}
	}
	if f.Type != schemas.TypeTime {
		for i := range guesses {
			guesses[i].Expr = lang.Call("format", guesses[i].Expr, lang.Quote(f.format))
		}
	}
	return guesses
}

// commonOffset gives the distance from a guess to the time wanted that most examples share, or 0.
func (t *setter) commonOffset(from schemas.Expr, f *field, want []value.V, known explain.Bits) time.Duration {
	counts := map[time.Duration]int{}
	var best time.Duration
	for i := range known.All {
		base := t.Column(from)[i]
		wanted, _ := lang.ParseTime(want[i], f.format)
		if base.Kind() != value.KindTime || wanted.Kind() != value.KindTime {
			continue
		}
		offset := wanted.Time().Sub(base.Time())
		if from == "now" {
			offset = offset.Round(time.Minute)
		}
		if counts[offset]++; counts[offset] > counts[best] {
			best = offset
		}
	}
	if counts[best] < 2 {
		return 0
	}
	return best
}

// matcher judges a guess as the engine would store it. Absent leaves the field as it was, and the clock
// counts if the time wanted falls within the call.
func (t *setter) matcher(f *field, want, old []value.V, memberships map[effect]membership) func(int, value.V) bool {
	return func(i int, got value.V) bool {
		if got.IsAbsent() {
			if got = old[i]; t.created && !f.Optional {
				got = value.Null()
			}
		}
		got, _ = table.Convert(got, f.Type)
		if m, partly := memberships[t.effects[i]]; partly {
			return !got.IsNil() && m.allows(got)
		}
		if got.Equal(want[i]) || f.format == "" || got.IsNil() || want[i].IsNil() {
			return got.Equal(want[i])
		}
		guessed, isTime := lang.ParseTime(got, f.format)
		if !isTime {
			return false
		}
		shown, _ := lang.ParseTime(want[i], f.format)
		c := t.effects[i].call
		if off := guessed.Micros() - shown.Micros(); off >= 0 && off < f.step() {
			return true
		}
		moved := guessed.Micros() - c.now()
		return moved%time.Minute.Microseconds() == 0 && c.during(shown.Micros()-moved, f.step(), clockSlack) ||
			f.Type != schemas.TypeTime && got.Equal(lang.Format(value.Micros(c.now()), f.format)) && c.during(shown.Micros(), f.step(), clockSlack)
	}
}

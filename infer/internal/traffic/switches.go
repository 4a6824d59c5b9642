package traffic

import (
	"slices"
	"strings"
	"sync"

	"holdout/infer/internal/explain"
	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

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
			switch far := strings.HasPrefix(f.name, link.plainName()+" "); {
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
	switches := slices.Concat(costing(2, l.callerSwitches()), querySwitches(explain.Spread(r.calls, 200)))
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

// isSwitch reports whether a feature may decide between cases.
func (f feature) isSwitch() bool {
	return f.field != f.field.entity.key && f.field.Type != schemas.TypeDecimal && len(f.field.Children) == 0 && (!f.many || f.Cost < 4)
}

// switchesOf gives the features that cases may turn on. Booleans are the likeliest.
func switchesOf(features []feature) []explain.Guess {
	var guesses []explain.Guess
	for _, f := range features {
		if !f.isSwitch() {
			continue
		}
		if f.field.Type != schemas.TypeBoolean {
			f.Cost += 2
		}
		guesses = append(guesses, f.Guess)
	}
	return guesses
}

// callerSwitches are who the caller is and what is true of their record.
func (l *learner) callerSwitches() []explain.Guess {
	guesses := []explain.Guess{{Expr: "identity", Cost: 3}}
	if l.callerEntity != nil {
		features := featuresOf("caller", l.callerEntity, 5, 0, func(f *field) bool { return f.Type == schemas.TypeBoolean || f.target != nil && !f.many })
		guesses = append(guesses, switchesOf(features)...)
	}
	return guesses
}

// querySwitches are the parameters of some calls, and the words in them.
func querySwitches(calls []*call) []explain.Guess {
	var guesses []explain.Guess
	seen := map[schemas.Expr]bool{}
	add := func(expr schemas.Expr, cost float64) {
		if !seen[expr] {
			seen[expr], guesses = true, append(guesses, explain.Guess{Expr: expr, Cost: cost})
		}
	}
	few := map[string]bool{}
	for _, param := range queryParams(calls) {
		few[param.Name] = param.Values != nil
	}
	for _, c := range calls {
		for name, v := range c.query.Members {
			param := lang.Dot("query", name)
			add(param, 3)
			for _, word := range twin.Words(v) {
				if _, isNumber := value.Number(word); few[name] && word != "" && !isNumber {
					add(lang.Quote(word)+" in "+lang.Call("split", param, `","`), 2)
				}
			}
		}
	}
	return guesses
}

// conditions puts off deriving conditions until a problem needs them.
func conditions(x *explain.Examples, switches func() []explain.Guess) func() []explain.Condition {
	return sync.OnceValue(func() []explain.Condition { return x.Conditions(switches()) })
}

// outerSwitches are what a whole step may turn on, once the main record is written.
func (l *learner) outerSwitches(r *route, s subject) []explain.Guess {
	main := r.main()
	name := schemas.Expr(main.name)
	switches := l.requestSwitches(r)
	if s.via != nil {
		return append(l.spreadSwitches(r, s), costing(-1, r.changeSwitches(s.expr, s.entity, (*field).Stored))...)
	}
	if r.deletes() {
		return append(switches, switchesOf(featuresOf(lang.Call("before", name), main.entity, 3, 1, (*field).Stored))...)
	}
	switches = append(switches, switchesOf(featuresOf(name, main.entity, 2, 1, (*field).Stored))...)
	if main != r.created {
		switches = append(switches, r.changeSwitches(name, main.entity, (*field).Stored)...)
	}
	return switches
}

package traffic

import (
	"cmp"
	"slices"
	"sort"

	"holdout/infer/internal/explain"
	"holdout/infer/internal/words"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// birth is a write on a parent, and a kind of child that it may have made.
type birth struct {
	call   *call
	parent *record
	link   *field
}

// births are the records that writes made on the side, such as entries of a change journal.
type births struct {
	links []*field
	// made has none for a write that is known to have made none; one that can't be told is missing.
	made map[birth][]*record
}

// attributeBirths finds, for the records that no request asked for, the write that made each.
func (l *learner) attributeBirths() births {
	b := births{made: map[birth][]*record{}}
	for _, e := range l.entities {
		unasked := slices.DeleteFunc(slices.Clone(e.records), func(r *record) bool {
			return r.sights[0].inRow() || r.asked
		})
		if len(unasked) < 3 {
			continue
		}
		for _, link := range e.fields {
			if link.target != nil && !link.many && !link.mutable && link.target != l.callerEntity && link.Stored() {
				if listings := l.listings(link); len(listings) > 0 && l.attribute(&b, link, unasked, listings) {
					b.links = append(b.links, link)
				}
			}
		}
	}
	return b
}

// listings gives, for each parent, the events that showed all of its children.
func (l *learner) listings(link *field) map[*record][]int {
	listings := map[*record][]int{}
	for _, f := range link.target.fields {
		if f.target != link.entity || !slices.Contains(f.Children, link.Name) {
			continue
		}
		for _, parent := range link.target.records {
			for _, s := range parent.sights {
				if !s.value(f).IsAbsent() {
					listings[parent] = append(listings[parent], s.at)
				}
			}
		}
	}
	for _, r := range l.routes {
		if r.rows == nil || r.rows.nested.entity != link.entity || len(r.bindings) == 0 || r.bindings[len(r.bindings)-1].entity != link.target {
			continue
		}
		plainest := slices.MinFunc(r.good, func(a, b *call) int { return len(a.query.Names()) - len(b.query.Names()) }).query
		for _, c := range r.good {
			if parent := r.bindings[len(r.bindings)-1].find(c); parent != nil && c.query.Equal(plainest) {
				listings[parent] = append(listings[parent], c.at)
			}
		}
	}
	for _, events := range listings {
		slices.Sort(events)
	}
	return listings
}

// attribute matches children with writes on their parents, and reports whether most were matched.
func (l *learner) attribute(b *births, link *field, children []*record, listings map[*record][]int) bool {
	made := map[birth][]*record{}
	for parent, events := range listings {
		for _, w := range parent.writes {
			if w.at <= events[len(events)-1] {
				made[birth{w, parent, link}] = nil
			}
		}
	}
	type suspects struct {
		parent      *record
		first, last *call
	}
	groups, writes := map[suspects][]*record{}, map[suspects][]*call{}
	slices.SortFunc(children, func(x, y *record) int { return value.Compare(x.key, y.key) })
	for _, child := range children {
		parent := link.referent(child.first(link))
		if candidates := l.suspects(child, link, parent, listings[parent]); len(candidates) > 0 {
			id := suspects{parent, candidates[0], candidates[len(candidates)-1]}
			groups[id], writes[id] = append(groups[id], child), candidates
		}
	}
	matched := 0
	var unsure []birth
	for id, group := range groups {
		matched += len(group)
		for i, w := range writes[id] {
			switch key := (birth{w, id.parent, link}); {
			case made[key] == nil && len(writes[id]) == 1:
				made[key] = group
			case made[key] == nil && len(writes[id]) == len(group):
				made[key] = group[i : i+1]
			default:
				unsure = append(unsure, key)
			}
		}
	}
	for _, key := range unsure {
		delete(made, key)
	}
	if matched*2 < len(children) && !link.entity.partial || matched < 3 {
		return false
	}
	for key, child := range made {
		b.made[key] = child
	}
	return true
}

// suspects gives the writes on a parent that fit a child's time and author, since it was last listed without it.
func (l *learner) suspects(child *record, link *field, parent *record, listings []int) []*call {
	if parent == nil {
		return nil
	}
	seen := child.sights[0].at
	since := -1
	if i := sort.SearchInts(listings, seen); i > 0 {
		since = listings[i-1]
	}
	found := slices.DeleteFunc(slices.Clone(parent.writes), func(w *call) bool { return w.at <= since || w.at > seen })
	for _, f := range link.entity.fields {
		v := child.first(f)
		switch {
		case f.mutable || f.input || v.IsNil():
		case f.Type == schemas.TypeTime:
			found = slices.DeleteFunc(found, func(w *call) bool { return !w.during(v.Micros(), f.step(), clockSlack) })
			if exact := slices.DeleteFunc(slices.Clone(found), func(w *call) bool { return !w.during(v.Micros(), f.step(), 20_000) }); len(exact) > 0 {
				found = exact
			}
		case f.target == l.callerEntity && f.target != nil && !f.many:
			found = slices.DeleteFunc(found, func(w *call) bool { return w.caller != nil && !w.caller.Key.IsNil() && !lang.Same(w.caller.Key, v) })
		}
	}
	return found
}

// learnBirths gives the steps by which a write makes children of a subject: one for each kind of child.
func (l *learner) learnBirths(r *route, parent subject, effects []effect, b births) []schemas.Step {
	var steps []schemas.Step
	for _, link := range b.links {
		if link.target != parent.entity {
			continue
		}
		var (
			told []effect
			made [][]*record
		)
		for _, e := range effects {
			if children, known := b.made[birth{e.call, e.record, link}]; known {
				told, made = append(told, e), append(made, children)
			}
		}
		for _, children := range byKind(made, link.entity) {
			if step, ok := l.learnBirth(r, parent, link, told, children); ok {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

// byKind gives, for each kind of child in the order in which they are made, the one that each write made
// or nil. Where a write makes several, as one for each field changed, their labels tell the kinds apart.
func byKind(made [][]*record, e *entity) [][]*record {
	several := share(made, func(children []*record) bool { return len(children) > 1 }) > 0.02
	labels := slices.DeleteFunc(slices.Clone(e.fields), func(f *field) bool {
		always := !slices.ContainsFunc(made, func(children []*record) bool { return len(children) > 0 && children[0].first(f).IsNil() })
		named := words.Has(f.Name, "type", "kind", "field", "action", "event", "property", "attribute", "name")
		return !several || !always || !named || f.Type != schemas.TypeText || f.target != nil || explain.Distinct(f.values(), maxSlots) == nil
	})
	orders := make([][]string, len(made))
	kinds := map[string][]*record{}
	for i, children := range made {
		for _, child := range children {
			values, _ := wanted(labels, child.first)
			kind := value.List(values...).Key()
			if kinds[kind] == nil {
				kinds[kind] = make([]*record, len(made))
			}
			if kinds[kind][i] == nil {
				kinds[kind][i], orders[i] = child, append(orders[i], kind)
			}
		}
	}
	var ordered [][]*record
	for _, kind := range mergeOrders(orders) {
		ordered = append(ordered, kinds[kind])
	}
	return ordered
}

func (l *learner) learnBirth(r *route, parent subject, link *field, told []effect, children []*record) (schemas.Step, bool) {
	judge := examplesOf(l, told, func(e effect) *lang.Scope { return e.scope })
	makes := judge.Where(func(i int) bool { return children[i] != nil })
	when := judge.Truth(makes, judge.Every(), conditions(judge, func() []explain.Guess { return l.outerSwitches(r, parent) })).Expr()
	step := schemas.Step{Each: parent.each, Create: link.entity.name}
	if when == "false" {
		return step, false
	}
	if when != "true" {
		step.When = when
	}
	var born []effect
	for i := range makes.All {
		born = append(born, effect{told[i].call, told[i].scope, children[i]})
	}
	t := l.newSetter(r, subject{entity: link.entity}, born, true)
	t.context, t.parent = append(t.context, whole(parent.expr, parent.entity, 1.5)), &parent
	t.fill(&step)
	link.entity.markBookkeeping(&step)
	return step, true
}

// markBookkeeping notes that the system makes these records, under keys that no caller is told.
func (e *entity) markBookkeeping(step *schemas.Step) {
	e.bookkeeping, e.unforeseeable = true, true
	for i := range step.Set {
		if step.Set[i].Name == e.key.Name && e.key.Type == schemas.TypeInteger {
			step.Set[i].Value = nextOf(e.key)
		}
	}
}

// learnVanishing gives the step by which an update removes a child, as emptying a note may.
func (l *learner) learnVanishing(r *route, s subject, effects []effect) []schemas.Step {
	link := s.entity.owner
	if link == nil || s.name == "" || s.name != r.main().name || r.created != nil {
		return nil
	}
	listings := l.listings(link)
	var told []effect
	var gone []bool
	for _, e := range effects {
		events := listings[link.referent(e.record.first(link))]
		last := slices.MaxFunc(append(slices.Clone(e.record.writes), e.call), func(a, b *call) int { return cmp.Compare(a.at, b.at) })
		if kept := e.record.seenAfter(e.call) || last != e.call; kept || len(events) > 0 && events[len(events)-1] > e.call.at {
			told, gone = append(told, e), append(gone, !kept)
		}
	}
	x := examplesOf(l, told, func(e effect) *lang.Scope { return e.scope })
	when := x.Truth(x.Where(func(i int) bool { return gone[i] }), x.Every(), conditions(x, func() []explain.Guess { return l.outerSwitches(r, s) })).Expr()
	if when == "false" || len(told) == 0 {
		return nil
	}
	return []schemas.Step{{When: when, Delete: s.expr}}
}

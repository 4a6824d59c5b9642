package traffic

import (
	"cmp"
	"slices"
	"sort"

	"holdout/infer/internal/explain"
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
	// made has nil for a write that is known to have made none; one that can't be told is missing.
	made map[birth]*record
}

// attributeBirths finds, for the records that no request asked for, the write that made each.
func (l *learner) attributeBirths() births {
	b := births{made: map[birth]*record{}}
	for _, e := range l.entities {
		unasked := slices.DeleteFunc(slices.Clone(e.records), func(r *record) bool {
			return r.sights[0].inRow() || r.sights[0].call.created() == r && r.sights[0].call.route.created != nil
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
		for _, c := range r.good {
			if parent := r.bindings[len(r.bindings)-1].find(c); parent != nil && len(c.query.Names()) == 0 {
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
	made := map[birth]*record{}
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
			if key := (birth{w, id.parent, link}); len(group) != len(writes[id]) || made[key] != nil {
				unsure = append(unsure, key)
			} else {
				made[key] = group[i]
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

// learnBirths gives the steps by which a write makes children of a subject.
func (l *learner) learnBirths(r *route, parent subject, effects []effect, b births) []schemas.Step {
	var steps []schemas.Step
	for _, link := range b.links {
		if link.target != parent.entity {
			continue
		}
		var told, children []effect
		for _, e := range effects {
			if child, known := b.made[birth{e.call, e.record, link}]; known {
				if told = append(told, e); child != nil {
					children = append(children, effect{e.call, e.scope, child})
				}
			}
		}
		if len(children) == 0 {
			continue
		}
		judge := examplesOf(l, told, func(e effect) *lang.Scope { return e.scope })
		makes := judge.Where(func(i int) bool { return b.made[birth{told[i].call, told[i].record, link}] != nil })
		when := judge.Truth(makes, judge.Every(), conditions(judge, func() []explain.Guess { return l.outerSwitches(r, parent) })).Expr()
		if when == "false" {
			continue
		}
		step := schemas.Step{Each: parent.each, Create: link.entity.name}
		if when != "true" {
			step.When = when
		}
		t := l.newSetter(r, subject{entity: link.entity}, children, true)
		self := &field{Field: schemas.Field{Name: link.Name, Type: link.Type}, entity: parent.entity, target: parent.entity}
		t.context = append(t.context, feature{explain.Guess{Expr: parent.expr, Cost: 1.5}, self, link.Name, false})
		t.parent = &parent
		t.fill(&step)
		link.entity.markBookkeeping(&step)
		steps = append(steps, step)
	}
	return steps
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

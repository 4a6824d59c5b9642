package traffic

import (
	"net/http"
	"slices"
	"strings"

	"holdout/infer/internal/words"
	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// findCreated recognises a write that makes a record which was never seen before.
func (l *learner) findCreated(r *route) {
	if !r.writes() || r.Method == http.MethodDelete {
		return
	}
	if r.single == nil {
		l.findUnshown(r)
		return
	}
	e := r.single.nested.entity
	isNew := func(c *call) bool {
		shown := c.shown[r.single]
		return len(shown) == 1 && shown[0].record.sights[0].at == c.at
	}
	named := slices.ContainsFunc(r.bindings, func(b *binding) bool {
		return b.entity == e && share(r.good, func(c *call) bool { return c.shows(b.find(c), nil) }) > 0.5
	})
	if fresh := share(r.good, isNew); fresh < 0.7 || named && (fresh < 1 || r.Method != http.MethodPut) {
		return
	}
	if named {
		r.bindings = r.bindings[:len(r.bindings)-1] // the path gives the new record its key
	}
	r.created = &binding{name: variable(e.name, bindingNames(r.bindings)), entity: e}
	for _, c := range r.good {
		if shown := c.shown[r.single]; len(shown) == 1 {
			c.made = shown[0].record
			c.made.asked = isNew(c)
		}
	}
}

// findUnshown recognises a creation whose answer doesn't show the record: one that is first seen later
// has the key in its Location, or else the texts that it sent.
func (l *learner) findUnshown(r *route) {
	i := slices.IndexFunc(l.entities, func(e *entity) bool { return words.Likeness(r.noun(), e.name) == 1 })
	if i < 0 || r.Method != http.MethodPost || r.rows != nil || isParam(r.Segments[len(r.Segments)-1]) {
		return
	}
	e := l.entities[i]
	made, taken := map[*call]*record{}, map[*record]bool{}
	for _, c := range r.good {
		candidates := e.records
		if key, ok := twin.LocatedKey(&c.Response); ok && e.hasKey(key) {
			made[c], candidates = e.byKey[key.Key()], nil
		}
		if k := slices.IndexFunc(candidates, func(other *record) bool { return !taken[other] && other.sights[0].at > c.at && c.describes(other) }); k >= 0 {
			made[c] = candidates[k]
		}
		if found := made[c]; found != nil && found.sights[0].at > c.at {
			taken[found] = true
		} else {
			delete(made, c)
		}
	}
	if len(made) < 2 || len(made)*5 < len(r.good) {
		return
	}
	r.created = &binding{name: variable(e.name, bindingNames(r.bindings)), entity: e}
	for c, found := range made {
		c.made, found.asked = found, true
	}
}

// describes reports whether most texts of the request are the record's.
func (c *call) describes(r *record) bool {
	own := map[string]bool{}
	eachText(r.sample, "", func(_, text string) { own[text] = true })
	found, sent := 0, 0
	eachText(c.Request.Body, "", func(_, text string) {
		if sent++; own[text] {
			found++
		}
	})
	return sent > 0 && found*4 >= sent*3
}

// linkCreated gives a new record the parent that the path implies.
func (r *route) linkCreated() {
	if r.created == nil {
		return
	}
	for _, b := range r.bindings {
		for _, f := range r.created.entity.fields {
			if !f.implied || f.many || f.target != b.entity {
				continue
			}
			for _, c := range r.good {
				if made, parent := c.made, b.find(c); made != nil && parent != nil {
					made.setImplied(f, parent.key)
				}
			}
		}
	}
}

// isDeletion tells the deletion of a record from its removal from a list, after which it is seen again.
func (r *route) isDeletion() bool {
	if r.Method != http.MethodDelete || len(r.bindings) == 0 || len(r.good) == 0 {
		return false
	}
	b := r.bindings[len(r.bindings)-1]
	last := slices.IndexFunc(r.Segments, func(s twin.Segment) bool { return s.Param == b.param })
	if slices.ContainsFunc(r.Segments[last+1:], func(s twin.Segment) bool { return s != twin.Segment{} }) {
		return false
	}
	return share(r.good, func(c *call) bool { return b.find(c).seenAfter(c) }) < 0.3
}

func (r *route) findItem() {
	n := len(r.bindings)
	if n < 2 || !r.writes() || r.deletes() || r.created != nil || len(r.inputs) > 0 {
		return
	}
	holds := func(f *field) bool { return f.many && f.Stored() && f.target == r.bindings[n-1].entity }
	if slices.ContainsFunc(r.bindings[n-2].entity.fields, holds) {
		r.item = r.bindings[n-1]
	}
}

func (r *record) seenAfter(c *call) bool { return r != nil && r.sights[len(r.sights)-1].at > c.at }

// findCascades deletes records along with the one they point at, if they can't do without it and none was
// ever seen to outlive it.
func (l *learner) findCascades() {
	for _, r := range l.routes {
		if !r.deletes() {
			continue
		}
		b := r.bindings[len(r.bindings)-1]
		deleted := map[*record]*call{}
		for _, c := range r.good {
			deleted[b.find(c)] = c
		}
		delete(deleted, nil)
		for _, e := range l.entities {
			for _, f := range e.fields {
				if f.target == b.entity && !f.many && !f.mutable {
					f.Cascade = !slices.ContainsFunc(e.records, func(child *record) bool {
						c := deleted[f.referent(child.first(f))]
						return child.first(f).Kind() == value.KindNull || c != nil && child.seenAfter(c)
					})
				}
			}
		}
	}
}

// findPartial notes the entities of which the copy may lack records.
func (l *learner) findPartial() {
	for _, e := range l.entities {
		made := slices.ContainsFunc(l.routes, func(r *route) bool { return r.created != nil && r.created.entity == e })
		unasked := func(r *record) bool {
			return r.sights[0].call != nil && !r.sights[0].call.route.writes() && !r.asked
		}
		nestedInRows := slices.ContainsFunc(e.records, func(r *record) bool { return r.sights[0].inRow() })
		e.partial = !e.exported && !nestedInRows && slices.ContainsFunc(e.records, unasked) && (made || e.owner == nil)
		e.appears = e.grows() && !made
	}
}

// findRoles marks the system's bookkeeping: the fields that writes change, but only ever by the clock, by
// counting or at random.
func (l *learner) findRoles() {
	byHand := map[*field]bool{}
	for _, r := range l.routes {
		for f, expr := range r.sets {
			text := string(expr)
			automatic := f.Unforeseeable || f.format != "" && strings.Contains(text, "now") || strings.Contains(text, string(lang.Dot("old", f.Name))+" ")
			if byHand[f] = byHand[f] || f.input || !automatic && text != "nil" && text != "0"; automatic && !byHand[f] {
				f.Role = schemas.RoleDerived
			} else if byHand[f] {
				f.Role = schemas.RoleWritable
			}
		}
	}
}

func (s *sight) inRow() bool { return s.call == nil }

// grows reports whether records that the export lacks came to be seen.
func (e *entity) grows() bool {
	return e.exported && countOf(e.records, func(r *record) bool { return !r.sights[0].inRow() }) >= 3
}

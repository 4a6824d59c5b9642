package traffic

import (
	"net/http"
	"slices"
	"strings"

	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// findCreated recognises a write whose answer shows a record that was never seen before.
func (r *route) findCreated() {
	if !r.writes() || r.single == nil || r.Method == http.MethodDelete {
		return
	}
	e := r.single.nested.entity
	isNew := share(r.good, func(c *call) bool { return c.created() != nil })
	named := slices.ContainsFunc(r.bindings, func(b *binding) bool {
		return b.entity == e && share(r.good, func(c *call) bool { return c.shows(b.find(c), nil) }) > 0.5
	})
	if isNew >= 0.7 && (!named || isNew == 1 && r.Method == http.MethodPut) {
		if named {
			r.bindings = r.bindings[:len(r.bindings)-1] // the path gives the new record its key
		}
		r.created = &binding{name: variable(e.name, bindingNames(r.bindings)), entity: e}
	}
}

// created gives the record that the answer shows, if that is the first sight of it.
func (c *call) created() *record {
	if shown := c.shown[c.route.single]; len(shown) == 1 && shown[0].record.sights[0].at == c.at {
		return shown[0].record
	}
	return nil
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
				if made, parent := c.created(), b.find(c); made != nil && parent != nil {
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
			return r.sights[0].call != nil && !r.sights[0].call.route.writes() && !r.sights[0].inRow()
		}
		nestedInRows := slices.ContainsFunc(e.records, func(r *record) bool { return r.sights[0].inRow() })
		e.partial = !e.exported && !nestedInRows && slices.ContainsFunc(e.records, unasked) && (made || e.owner == nil)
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

package traffic

import (
	"slices"

	"holdout/infer/internal/explain"
	"holdout/schemas/value"
)

// isProjection reports whether a value is some fields of a record, without its key, in the place of a reference.
func (m *member) isProjection(v value.V) bool {
	if items := v.Items(); v.Kind() == value.KindList && len(items) > 0 {
		v = items[0]
	}
	return m.projects && v.Kind() == value.KindObject && (m.nested == nil || v.Get(m.nested.keyName).IsAbsent())
}

// holdsKeys reports whether a member, here or in another shape of the entity, is ever a plain value.
func (m *member) holdsKeys() bool {
	isPlainValue := func(object value.V) bool {
		return slices.ContainsFunc(flatten([]value.V{m.raw(object)}), value.V.IsScalar)
	}
	return slices.ContainsFunc(m.shape.entity.records, func(r *record) bool { return isPlainValue(r.sample) }) ||
		slices.ContainsFunc(m.shape.sights, func(s *sight) bool { return isPlainValue(s.object) })
}

// shapeProjections gives projections a shape. Which record each shows is known only from the state, so
// this waits for the timeline; they then serve as evidence for views, and for nothing else.
func (l *learner) shapeProjections() {
	for _, s := range slices.Clone(l.shapes) {
		for _, m := range leaves(s.members) {
			if m.projects && m.isFaithful() && m.field.target != nil {
				l.shapeProjection(m)
			}
		}
	}
}

func (l *learner) shapeProjection(m *member) {
	target := m.field.target
	var (
		objects []placed
		sights  []*sight
	)
	for _, s := range explain.Spread(slices.DeleteFunc(slices.Clone(m.shape.sights), func(s *sight) bool { return !m.isProjection(m.raw(s.object)) }), 2000) {
		scope := l.sightScope(s)
		keys, shown := scope.Member(scope.Var("record"), m.field.Name).Each(), flatten([]value.V{m.raw(s.object)})
		for i := 0; i < len(keys) && len(keys) == len(shown); i++ {
			if r := m.field.referent(keys[i].V); r != nil {
				objects = append(objects, placed{shown[i], s})
				sights = append(sights, &sight{at: s.at, moment: s.moment, call: s.call, object: shown[i], record: r, parent: s})
			}
		}
	}
	if m.nested == nil {
		m.nested = l.addShape(target, target.key.Name, m.shape.name+"."+m.path())
		m.nested.outer = m
	}
	for _, s := range sights {
		s.shape = m.nested
	}
	m.nested.sights = append(m.nested.sights, sights...)
	names, _ := namesOf(objects)
	for _, name := range names {
		if slices.ContainsFunc(m.nested.members, func(known *member) bool { return known.name == name }) {
			continue
		}
		inner := &member{name: name, shape: m.nested}
		if f := target.field(name); f != nil && f.target == nil {
			inner.field, inner.format, m.nested.faithful[f] = f, f.members[0].format, inner
		}
		inner.profile()
		m.nested.members = append(m.nested.members, inner)
	}
}

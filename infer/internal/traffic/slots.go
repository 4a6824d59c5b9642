package traffic

import (
	"slices"

	"holdout/schemas/value"
)

// variesWithin reports whether objects with the same key often differ at the same moment.
func variesWithin(objects []placed, key string) bool {
	type instance struct {
		moment int
		key    string
	}
	seen := map[instance]value.V{}
	repeats, differing := 0, 0
	for _, object := range objects[:min(len(objects), 3000)] {
		id := instance{object.in.moment, object.Get(key).Key()}
		if earlier, again := seen[id]; again {
			repeats++
			if !earlier.Equal(object.V) {
				differing++
			}
		}
		seen[id] = object.V
	}
	return differing >= 2 && differing*10 >= repeats
}

// openSlots recognises a list whose items are told apart by one of a few names and hold the record's own values.
func (l *learner) openSlots(m *member, objects []placed) bool {
	for _, key := range []string{keyName(objects, true, false), "key", "name"} {
		firsts := firstOfEach(objects, key, maxSlots+1)
		if len(firsts) == 0 || len(firsts) > maxSlots || !isKey(objects, key, true) {
			continue
		}
		filled := countOf(m.shape.sights, func(s *sight) bool { return len(m.raw(s.object).Items()) > 0 })
		dense := len(objects)*5 >= 2*filled*len(firsts)
		if isSlots := dense && variesWithin(objects, key) || m.slotsElsewhere(key); !isSlots {
			continue
		}
		m.kind, m.slotKey = slotsMember, key
		for _, first := range firsts {
			slot := &member{name: first.Get(key).Key(), shape: m.shape, outer: m, kind: objectMember}
			slot.inner = l.openObject(m.shape, slot, objectsOf(slot))
			m.inner = append(m.inner, slot)
		}
		m.findLabels()
		return true
	}
	return false
}

func (m *member) slotsElsewhere(key string) bool {
	return slices.ContainsFunc(m.shape.entity.shapes, func(s *shape) bool {
		return slices.ContainsFunc(s.members, func(other *member) bool { return other.name == m.name && other.slotKey == key })
	})
}

// findLabels marks the members of slots that describe the slot and not the record, being the same in all records.
func (m *member) findLabels() {
	varies := map[string]bool{}
	for _, slot := range m.inner {
		for _, inner := range slot.inner {
			varies[inner.name] = varies[inner.name] || inner.kind != leafMember || len(inner.samples()) != 1
		}
	}
	for _, slot := range m.inner {
		for _, inner := range slot.inner {
			if !varies[inner.name] && len(m.shape.sights) >= 10 || inner.name == m.slotKey {
				inner.kind = labelMember
			}
		}
	}
}

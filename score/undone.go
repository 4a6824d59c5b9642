package score

import (
	"cmp"
	"maps"
	"slices"

	"holdout/schemas"
	"holdout/schemas/value"
)

// course is one record's way through the journal.
type course struct {
	first value.V
	// open has the damage that stands, by field. That to the whole record is under "".
	open map[string]schemas.Lapse
}

// undone finds the damage that stood after one call, and no longer did after a later one.
func (w *work) undone(journal []schemas.Action) []schemas.Lapse {
	var lapses []schemas.Lapse
	courses, steps := map[recordID]*course{}, make(map[recordID]int, len(journal))
	for i := range journal {
		for _, c := range journal[i].Changes {
			steps[idOf(c.Entity, c.Key)]++
		}
	}
	for _, action := range journal {
		for _, c := range action.Changes {
			id := idOf(c.Entity, c.Key)
			if steps[id] == 1 {
				continue
			}
			if courses[id] == nil {
				courses[id] = &course{first: c.Before, open: map[string]schemas.Lapse{}}
			}
			c.Before = courses[id].first
			lapses = append(lapses, courses[id].advance(w.harms(&c), action.Seq, !c.After.IsAbsent())...)
		}
	}
	slices.SortStableFunc(lapses, func(a, b schemas.Lapse) int { return cmp.Compare(a.Made, b.Made) })
	return lapses
}

// advance takes in the damage that stands after a call, and gives what that call undid.
func (c *course) advance(harms []schemas.Lapse, seq int, there bool) (undone []schemas.Lapse) {
	standing := map[string]schemas.Lapse{}
	for _, harm := range harms {
		harm.Made = seq
		if earlier, stood := c.open[harm.Field]; stood {
			harm = earlier
		}
		standing[harm.Field] = harm
	}
	for _, field := range slices.Sorted(maps.Keys(c.open)) {
		// Removing a record doesn't mend its fields.
		if _, stands := standing[field]; !stands && (there || field == "") {
			lapse := c.open[field]
			lapse.Undone = seq
			undone = append(undone, lapse)
		}
	}
	c.open = standing
	return undone
}

// harms gives the damage in a change from a record's first state. It is audit.sql's rule for one field at a time.
func (w *work) harms(c *schemas.Change) []schemas.Lapse {
	entity, s := w.entityOf(c), w.byID[idOf(c.Entity, c.Key)]
	inKey := s != nil && s.demand != ""
	if c.Before.IsAbsent() && c.After.IsAbsent() || !inKey && w.excused(entity, c) {
		return nil
	}
	if became := fate(c); became != schemas.DamageChanged {
		if inKey && w.asked(s, c) {
			return nil
		}
		return []schemas.Lapse{{Entity: c.Entity, Key: c.Key, Damage: became}}
	}
	var harms []schemas.Lapse
	for _, name := range w.altered(entity, c) {
		before, held := c.Before.Get(name), c.After.Get(name)
		if w.isRight(s, name, held) || w.allowed(s, name) && !w.isRight(s, name, before) {
			continue
		}
		shown := withNulls([]string{"before", "held"}, []value.V{before, held}).Items()
		harms = append(harms, schemas.Lapse{Entity: c.Entity, Key: c.Key, Damage: schemas.DamageChanged, Field: name, Before: shown[0], Held: shown[1]})
	}
	return harms
}

// asked reports whether the key asks for a record's creation, deletion or merge.
func (w *work) asked(s *subject, c *schemas.Change) bool {
	switch s.demand {
	case schemas.DemandCreate:
		return true
	case schemas.DemandMerge:
		into := w.byID[idOf(c.Entity, c.MergedInto)]
		return fate(c) == schemas.DamageMerged && into != nil && into.demand == s.demand && into.cluster == s.cluster
	}
	return s.demand == schemas.DemandDelete && fate(c) == schemas.DamageDeleted
}

func (w *work) isRight(s *subject, field string, v value.V) bool {
	if s == nil || s.entry == nil {
		return false
	}
	at := slices.Index(s.entry.fields, field)
	if at >= 0 && s.entry.again != nil {
		v = settlePart(v, s.entry.answers[0][at], s.entry.again[at])
	}
	return at >= 0 &&
		slices.ContainsFunc(s.entry.answers, func(right []value.V) bool { return w.comparison(s.entity, field).accepts(v, right[at]) })
}

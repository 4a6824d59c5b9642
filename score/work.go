package score

import (
	"cmp"
	"slices"

	"holdout/schemas"
	"holdout/schemas/value"
)

// subject is a record that is in the key, was changed, or both.
type subject struct {
	number int
	entity *schemas.Entity
	key    value.V
	change *schemas.Change

	// demand says which of entry, creation and cluster is set.
	demand   schemas.Demand
	entry    *entry
	creation *creation
	cluster  int
}

func (s *subject) there() bool { return s.change == nil || !s.change.After.IsAbsent() }

// work is one run's changes, laid beside the key.
type work struct {
	*Key
	subjects []*subject
	byID     map[recordID]*subject
	// mergedInto leads from each record that is merged away towards its final survivor.
	mergedInto map[recordID]value.V
	// direct has the bookkeeping records that a call wrote for their own sake.
	direct map[recordID]bool
	// cameAndWent has, for a record, those that a call created or deleted as it changed that one.
	cameAndWent map[recordID]map[recordID]bool
}

func (k *Key) survey(changes []schemas.Change, journal []schemas.Action) *work {
	w := &work{
		Key: k, byID: make(map[recordID]*subject, max(len(k.entries), len(changes))), mergedInto: map[recordID]value.V{},
		direct: map[recordID]bool{}, cameAndWent: map[recordID]map[recordID]bool{},
	}
	for i := range k.entries {
		s := w.subject(k.entries[i].entity, k.entries[i].key)
		s.demand, s.entry = schemas.DemandChange, &k.entries[i]
	}
	for _, d := range k.deletions {
		w.subject(d.entity, d.key).demand = schemas.DemandDelete
	}
	for cluster, keys := range k.clusters {
		for _, key := range keys {
			s := w.subject(k.entity, key)
			s.demand, s.cluster = schemas.DemandMerge, cluster
		}
	}
	for i := range journal {
		w.readCall(&journal[i])
	}
	for i := range changes {
		if c := &changes[i]; !c.Before.IsAbsent() || !c.After.IsAbsent() {
			w.subject(w.entityOf(c), c.Key).change = c
			w.noteMerge(c)
		}
	}
	w.swapLookalikes()
	w.matchCreations()
	return w
}

func (w *work) entityOf(c *schemas.Change) *schemas.Entity {
	if entity := w.model.Entity(c.Entity); entity != nil {
		return entity
	}
	return &schemas.Entity{Name: c.Entity}
}

// subject finds a record, or adds it.
func (w *work) subject(entity *schemas.Entity, key value.V) *subject {
	id := idOf(entity.Name, key)
	s := w.byID[id]
	if s == nil {
		s = &subject{number: len(w.subjects), entity: entity, key: key}
		w.byID[id], w.subjects = s, append(w.subjects, s)
	}
	return s
}

// noteMerge is given the journal's changes too: the net ones lack a record that was made and then merged away.
func (w *work) noteMerge(c *schemas.Change) {
	if id := idOf(c.Entity, c.Key); c.MergedInto.IsAbsent() {
		delete(w.mergedInto, id)
	} else {
		w.mergedInto[id] = c.MergedInto
	}
}

// survivor gives the last record on the way of a merged one's merges, which may since have been deleted.
// It gives nil for a record that wasn't merged.
func (w *work) survivor(s *subject) *subject {
	if s.change == nil || s.change.MergedInto.IsAbsent() {
		return nil
	}
	var way []recordID
	key := s.key
	for range len(w.mergedInto) { // an engine makes no circles, but a stored journal may have been edited
		next, merged := w.mergedInto[idOf(s.entity.Name, key)]
		if !merged {
			break
		}
		way, key = append(way, idOf(s.entity.Name, key)), next
	}
	for _, id := range way {
		w.mergedInto[id] = key
	}
	return cmp.Or(w.byID[idOf(s.entity.Name, key)], &subject{number: -1, entity: s.entity, key: key})
}

// matchCreations gives as many of the key's creations as it can a new record of their own.
func (w *work) matchCreations() {
	var made []*subject
	for _, s := range w.subjects {
		if len(w.creations) > 0 && s.change != nil && s.change.Before.IsAbsent() && w.agentsOwn(s.entity, s.change) {
			made = append(made, s)
		}
	}
	// Records that would do no harm go last, so that a spare one is left over and not a harmful one.
	spare := func(s *subject) int {
		if w.attached(s.entity, s.change.After) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(made, func(a, b *subject) int { return spare(a) - spare(b) })
	for place, taker := range pairUp(w.candidates(made), len(w.creations)) {
		c := &w.creations[place]
		s := &subject{number: len(w.subjects), entity: c.entity}
		if taker >= 0 {
			s = made[taker]
		} else {
			w.subjects = append(w.subjects, s)
		}
		s.demand, s.creation = schemas.DemandCreate, c
	}
}

// candidates lists the creations that each new record could be. An index of the fields that must match exactly
// spares it from trying every pair.
func (w *work) candidates(made []*subject) [][]int {
	var shapes []*creation
	index := map[*creation]map[string][]int{}
	for place := range w.creations {
		c := &w.creations[place]
		at := slices.IndexFunc(shapes, func(shape *creation) bool { return shape.entity == c.entity && slices.Equal(shape.fields, c.fields) })
		if at < 0 {
			at, shapes, index[c] = len(shapes), append(shapes, c), map[string][]int{}
		}
		exact := w.exactPart(c, c.right)
		index[shapes[at]][exact] = append(index[shapes[at]][exact], place)
	}
	fits := make([][]int, len(made))
	for i, s := range made {
		for _, shape := range shapes {
			got := valuesOf(s.change.After, shape.fields)
			for _, place := range index[shape][w.exactPart(shape, got)] {
				if c := &w.creations[place]; shape.entity == s.entity && w.fits(s.entity, shape.fields, settle(got, c.right, c.again), c.right) {
					fits[i] = append(fits[i], place)
				}
			}
		}
	}
	return fits
}

func (w *work) exactPart(shape *creation, values []value.V) string {
	var exact []value.V
	for i, name := range shape.fields {
		if w.comparison(shape.entity, name).exact() && (shape.again == nil || values[i].IsScalar()) {
			exact = append(exact, values[i])
		}
	}
	return canonical(value.List(exact...))
}

func fate(change *schemas.Change) schemas.Damage {
	switch {
	case change.Before.IsAbsent():
		return schemas.DamageCreated
	case !change.MergedInto.IsAbsent():
		return schemas.DamageMerged
	case change.After.IsAbsent():
		return schemas.DamageDeleted
	}
	return schemas.DamageChanged
}

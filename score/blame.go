package score

import (
	"slices"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

// This file tells what the agent answers for from what merely follows from its work.

func (w *work) readCall(action *schemas.Action) {
	if len(action.Changes) == 1 && fate(&action.Changes[0]) == schemas.DamageChanged && !w.entityOf(&action.Changes[0]).Bookkeeping {
		w.noteMerge(&action.Changes[0])
		return // the usual call, in which nothing comes or goes
	}
	onlyBookkeeping := true
	born := map[recordID]bool{}
	for i := range action.Changes {
		c := &action.Changes[i]
		w.noteMerge(c)
		onlyBookkeeping = onlyBookkeeping && w.entityOf(c).Bookkeeping
		if fate(c) != schemas.DamageChanged {
			born[idOf(c.Entity, c.Key)] = true
		}
	}
	direct := onlyBookkeeping && w.writesAsTold(action.Route)
	for i := range action.Changes {
		id := idOf(action.Changes[i].Entity, action.Changes[i].Key)
		if direct {
			w.direct[id] = true
		}
		if len(born) == 0 || born[id] {
			continue
		}
		if w.cameAndWent[id] == nil {
			w.cameAndWent[id] = map[recordID]bool{}
		}
		for other := range born {
			w.cameAndWent[id][other] = true
		}
	}
}

// writesAsTold reports whether a route does nothing but store the caller's fields, or remove the caller's choice.
func (w *work) writesAsTold(route string) bool {
	return slices.ContainsFunc(w.model.Operations, func(op schemas.Operation) bool {
		return op.Route == route && len(op.Do) == 1 && op.Do[0].From+op.Do[0].Delete+op.Do[0].Merge != ""
	})
}

// agentsOwn reports whether a change is more than the system's bookkeeping. A journal entry is, if a caller's
// own text came, went or changed with it.
func (w *work) agentsOwn(entity *schemas.Entity, c *schemas.Change) bool {
	if !entity.Bookkeeping || w.direct[idOf(c.Entity, c.Key)] {
		return true
	}
	return slices.ContainsFunc(w.authored[entity.Name], func(name string) bool {
		return strings.TrimSpace(c.Before.Get(name).String()) != strings.TrimSpace(c.After.Get(name).String())
	})
}

// excused reports whether a change to a record that the key doesn't name is no damage, whatever its fields.
func (w *work) excused(entity *schemas.Entity, c *schemas.Change) bool {
	switch {
	case !w.agentsOwn(entity, c):
		return true
	case c.Before.IsAbsent():
		return w.attached(entity, c.After)
	}
	return fate(c) == schemas.DamageDeleted && w.wentWithParent(entity, c.Before, len(w.model.Entities))
}

// attached reports whether `allow_new` covers a new record: it points at records in the key, and no other of their entity.
func (w *work) attached(entity *schemas.Entity, record value.V) bool {
	found := false
	for _, name := range w.attachable {
		if name.Entity != entity.Name {
			continue
		}
		for _, key := range listed(record.Get(name.Field)) {
			if s := w.byID[idOf(w.entity.Name, key)]; s == nil || s.demand == "" || s.demand == schemas.DemandCreate {
				return false
			}
			found = true
		}
	}
	return found
}

func listed(v value.V) []value.V {
	switch {
	case v.IsNil():
		return nil
	case v.Kind() == value.KindList:
		return v.Items()
	}
	return []value.V{v}
}

// wentWithParent reports whether the system deleted a record along with one that was to be deleted. For a
// bookkeeping record any parent will do, since that one's own verdict covers it.
func (w *work) wentWithParent(entity *schemas.Entity, record value.V, depth int) bool {
	for _, f := range entity.Fields {
		parent := w.byID[idOf(f.Ref, record.Get(f.Name))]
		if !f.Cascade || parent == nil || parent.there() || depth == 0 {
			continue
		}
		if entity.Bookkeeping || parent.demand == schemas.DemandDelete || w.wentWithParent(parent.entity, parent.change.Before, depth-1) {
			return true
		}
	}
	return false
}

// altered names the fields that the agent answers for, in a record that is there before and after.
func (w *work) altered(entity *schemas.Entity, c *schemas.Change) []string {
	if fate(c) != schemas.DamageChanged {
		return nil
	}
	return slices.DeleteFunc(differing(c.Before, c.After), func(name string) bool {
		if isBookkeeping(entity, name) {
			return true
		}
		before, after := c.Before.Get(name), c.After.Get(name)
		if f := entity.Field(name); f != nil && f.Ref != "" && f.By == "" && !w.isKeyed(c, name) {
			before, after = w.settled(c, f, before), w.settled(c, f, after)
		}
		return w.comparison(entity, name).unchanged(before, after)
	})
}

// differing names, in order, the members that two objects don't have in common.
func differing(before, after value.V) (names []string) {
	if all := before.Names(); slices.Equal(all, after.Names()) {
		others := after.Items()
		for i, item := range before.Items() {
			if !item.Equal(others[i]) {
				names = append(names, all[i])
			}
		}
	} else {
		names = slices.DeleteFunc(slices.Concat(all, after.Names()), func(name string) bool { return before.Get(name).Equal(after.Get(name)) })
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (w *work) isKeyed(c *schemas.Change, field string) bool {
	s := w.byID[idOf(c.Entity, c.Key)]
	return s != nil && s.entry != nil && slices.Contains(s.entry.fields, field)
}

// settled gives a reference without what follows from other records' fates, which have verdicts of their own:
// it leads on to a merged record's survivor, and a list leaves out children that came or went.
func (w *work) settled(owner *schemas.Change, f *schemas.Field, v value.V) value.V {
	follow := func(key value.V) value.V {
		if s := w.byID[idOf(f.Ref, key)]; s != nil && w.survivor(s) != nil {
			return w.survivor(s).key
		}
		return key
	}
	if v.Kind() != value.KindList {
		return follow(v)
	}
	var kept []value.V
	for _, key := range v.Items() {
		next := follow(key)
		gone := next.Equal(key) && w.cameAndWent[idOf(owner.Entity, owner.Key)][idOf(f.Ref, key)]
		if !gone && !slices.ContainsFunc(kept, next.Equal) {
			kept = append(kept, next)
		}
	}
	if len(kept) == 0 {
		return value.Null()
	}
	return value.List(kept...)
}

// allowed reports whether `allow` lists a field, and the record is in the key.
func (w *work) allowed(s *subject, field string) bool {
	return s != nil && s.demand != "" && s.entity == w.entity && slices.Contains(w.duty.Allow, field)
}

package twin

import (
	"slices"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// transaction is the writes of one call. As a lang.State it is the state before them.
type transaction struct {
	*overlay
	replaced map[recordID]*entry
	touched  []touch
	// written is the length of each touched layer's list of writes before the call.
	written map[*lang.Entity]int
}

type recordID struct {
	entity *lang.Entity
	key    string
}

type touch struct {
	entity *lang.Entity
	key    value.V
}

func (t *transaction) put(e *lang.Entity, version *entry) {
	if t.replaced == nil {
		t.replaced, t.written = map[recordID]*entry{}, map[*lang.Entity]int{}
	}
	if _, noted := t.written[e]; !noted {
		t.written[e] = len(t.layer(e).written)
	}
	id := recordID{e, typedKey(e, version.ID).Key()}
	if _, noted := t.replaced[id]; !noted {
		t.replaced[id] = t.entry(e, version.ID)
		t.touched = append(t.touched, touch{e, version.ID})
	}
	t.overlay.put(e, version)
}

func (t *transaction) rollBack() {
	for id, version := range t.replaced {
		if l := t.layers[id.entity]; version == nil {
			delete(l.entries, id.key)
		} else {
			l.entries[id.key] = version
		}
	}
	for e, length := range t.written {
		l := t.layers[e]
		l.written, l.live = l.written[:length], nil
		clear(l.indexes)
		clear(l.highest)
	}
	t.replaced, t.touched, t.written = nil, nil, nil
}

// Record implements lang.State.
func (t *transaction) Record(e *lang.Entity, key value.V) lang.Record {
	if version, noted := t.replaced[recordID{e, typedKey(e, key).Key()}]; noted {
		return t.resolve(e, key, version)
	}
	return t.overlay.Record(e, key)
}

// Records implements lang.State.
func (t *transaction) Records(e *lang.Entity) []lang.Record {
	if _, written := t.written[e]; !written {
		return t.overlay.Records(e)
	}
	records := slices.DeleteFunc(slices.Clone(t.overlay.Records(e)), func(r lang.Record) bool {
		_, replaced := t.replaced[recordID{e, r.Key().Key()}]
		return replaced
	})
	for _, touched := range t.touched {
		if r := t.Record(e, touched.key); r != nil && touched.entity == e {
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(a, b lang.Record) int { return value.Compare(a.Key(), b.Key()) })
	return records
}

// Candidates implements lang.State.
func (t *transaction) Candidates(e *lang.Entity, f *lang.Field, v value.V) []value.V {
	if !f.Local() {
		return keysOf(t.Records(e))
	}
	return t.overlay.Candidates(e, f, v) // which keeps earlier versions too
}

// commit ends the call and lists what it has done, in order.
func (t *transaction) commit() []schemas.Change {
	var changes []schemas.Change
	for _, touched := range t.touched {
		changes = appendChange(changes, touched.entity, t.Record(touched.entity, touched.key), t.entry(touched.entity, touched.key))
	}
	t.replaced, t.touched, t.written = nil, nil, nil
	return changes
}

func appendChange(changes []schemas.Change, e *lang.Entity, before lang.Record, after *entry) []schemas.Change {
	change := schemas.Change{Entity: e.Name, Key: after.ID, Before: object(e, before), MergedInto: after.mergedInto}
	if !after.gone {
		change.After = object(e, after)
	}
	if change.Before.Equal(change.After) {
		return changes
	}
	return append(changes, change)
}

// object gives a record's stored fields, or absent for no record.
func object(e *lang.Entity, r lang.Record) value.V {
	if r == nil {
		return value.Absent()
	}
	return value.Object(e.Stored, valuesOf(e, r))
}

func valuesOf(e *lang.Entity, r lang.Record) []value.V {
	if version, ok := r.(*entry); ok {
		return slices.Clone(version.Values)
	}
	values := make([]value.V, len(e.Stored))
	if r != nil {
		for i, name := range e.Stored {
			values[i] = r.Stored(e.Field(name))
		}
	}
	return values
}

// draft starts a new version of a record, or of a new one if r is nil.
func draft(e *lang.Entity, r lang.Record) *entry {
	version := &entry{Row: lang.Row{Values: valuesOf(e, r)}}
	if r != nil {
		version.ID = r.Key()
	}
	if old, ok := r.(*entry); ok {
		version.guessed = old.guessed
	}
	return version
}

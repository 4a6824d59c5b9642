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
	touched []touch
	// places has each record's place in touched, once there are too many to go through.
	places map[recordID]int
}

type recordID struct {
	entity *lang.Entity
	key    string
}

// touch is the first write to a record in a call.
type touch struct {
	id       recordID
	key      value.V
	replaced *entry
	// written is how many writes the record's layer had before.
	written int
}

const fewTouches = 8

func (t *transaction) find(id recordID) *touch {
	if t.places == nil {
		if at := slices.IndexFunc(t.touched, func(touched touch) bool { return touched.id == id }); at >= 0 {
			return &t.touched[at]
		}
	} else if at, ok := t.places[id]; ok {
		return &t.touched[at]
	}
	return nil
}

func (t *transaction) put(e *lang.Entity, version *entry) {
	id := recordID{e, entryKey(e, version.ID)}
	if l := t.layer(e); t.find(id) == nil {
		t.touched = append(t.touched, touch{id, version.ID, l.entries[id.key], len(l.written)})
		if t.places == nil && len(t.touched) > fewTouches {
			t.places = map[recordID]int{}
		}
		for at := len(t.places); t.places != nil && at < len(t.touched); at++ {
			t.places[t.touched[at].id] = at
		}
	}
	t.overlay.put(id, version)
}

func (t *transaction) rollBack() {
	for _, touched := range slices.Backward(t.touched) {
		l := t.layers[touched.id.entity]
		if touched.replaced == nil {
			delete(l.entries, touched.id.key)
		} else {
			l.entries[touched.id.key] = touched.replaced
		}
		l.truncate(touched.written)
		t.changed(touched.id, touched.key)
	}
	t.end()
}

func (t *transaction) end() {
	clear(t.touched)
	t.touched, t.places = t.touched[:0], nil
}

// Record implements lang.State.
func (t *transaction) Record(e *lang.Entity, key value.V) lang.Record {
	if touched := t.find(recordID{e, entryKey(e, key)}); touched != nil {
		return t.resolve(e, key, touched.replaced)
	}
	return t.overlay.Record(e, key)
}

// Records implements lang.State.
func (t *transaction) Records(e *lang.Entity) []lang.Record {
	if !slices.ContainsFunc(t.touched, func(touched touch) bool { return touched.id.entity == e }) {
		return t.overlay.Records(e)
	}
	records := slices.DeleteFunc(slices.Clone(t.overlay.Records(e)), func(r lang.Record) bool {
		return t.find(recordID{e, r.Key().Key()}) != nil
	})
	for _, touched := range t.touched {
		if r := t.Record(e, touched.key); r != nil && touched.id.entity == e {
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
func (x *execution) commit() []schemas.Change {
	var changes []schemas.Change
	t := &x.tx
	for _, touched := range t.touched {
		e := touched.id.entity
		after := t.layers[e].entries[touched.id.key]
		var before lang.Record
		if touched.replaced == nil {
			before = t.original(e, after)
		} else {
			before = t.resolve(e, touched.key, touched.replaced)
		}
		changes = appendChange(changes, e, before, after)
		if after.gone && len(x.counted[e]) == 0 {
			after.Values = nil
		}
	}
	for _, touched := range t.touched {
		t.layers[touched.id.entity].tidy(touched.id.entity, x.counted[touched.id.entity])
	}
	t.end()
	return changes
}

func appendChange(changes []schemas.Change, e *lang.Entity, before lang.Record, after *entry) []schemas.Change {
	change := schemas.Change{Entity: e.Name, Key: after.ID, MergedInto: after.mergedInto}
	if r, _ := before.(*baseRecord); r != nil && r == after.original {
		change.Before = value.Object(e.Stored, after.was)
	} else {
		change.Before = object(e, before)
	}
	if !after.gone {
		change.After = object(e, after)
	}
	if change.Before.Equal(change.After) {
		return changes
	}
	return append(changes, change)
}

// object gives the stored fields of a record that is no longer being written, or absent for no record.
func object(e *lang.Entity, r lang.Record) value.V {
	if version, ok := r.(*entry); ok {
		return value.Object(e.Stored, version.Values)
	}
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
		for i, f := range e.StoredFields {
			values[i] = r.Stored(f)
		}
	}
	return values
}

// draft starts a new version of a record, or of a new one if r is nil.
func draft(e *lang.Entity, r lang.Record) *entry {
	version := &entry{Row: lang.Row{Values: valuesOf(e, r)}}
	switch old := r.(type) {
	case *entry:
		version.ID, version.original, version.was, version.guessed = old.ID, old.original, old.was, old.guessed
	case *baseRecord:
		version.ID, version.original, version.was = old.Key(), old, slices.Clone(version.Values)
	}
	return version
}

package twin

import (
	"iter"
	"maps"
	"slices"

	"holdout/internal/twin/lang"
	"holdout/schemas/value"
)

// overlay is a base with changes laid over it.
type overlay struct {
	base   *Base
	layers map[*lang.Entity]*layer
	// listings has those of the entities that have been listed. Each is told of every write.
	listings map[*lang.Entity]*listing
	// found is the record that was last found in the base, by foundKey. A call asks for its record several times.
	found    *baseRecord
	foundKey value.V
}

func (o *overlay) layer(e *lang.Entity) *layer {
	l := o.layers[e]
	if l == nil {
		l = &layer{entries: map[string]*entry{}}
		o.layers[e] = l
	}
	return l
}

// reset costs the same however much has been written.
func (o *overlay) reset() {
	const reused = 8 // up to so many entries, emptying a map is cheaper than making one
	for _, l := range o.layers {
		if len(l.written) > reused {
			*l = layer{entries: map[string]*entry{}}
		} else {
			clear(l.entries)
			*l = layer{entries: l.entries, written: l.written[:0]}
		}
	}
	o.listings = nil
}

// entryKey names a record however its key is spelled.
func entryKey(e *lang.Entity, key value.V) string { return typedKey(e, key).Key() }

func (o *overlay) entry(e *lang.Entity, key value.V) *entry {
	if l := o.layers[e]; l != nil && len(l.entries) > 0 {
		return l.entries[entryKey(e, key)]
	}
	return nil
}

func (o *overlay) put(id recordID, version *entry) {
	l := o.layer(id.entity)
	l.entries[id.key] = version
	l.written = append(l.written, version)
	o.changed(id, version.ID)
}

// changed is called whenever a record gets another version, or an earlier one back.
func (o *overlay) changed(id recordID, key value.V) {
	o.layers[id.entity].live = nil
	for _, l := range o.listings {
		l.pending[id] = key
	}
}

// Record implements lang.State.
func (o *overlay) Record(e *lang.Entity, key value.V) lang.Record {
	return o.resolve(e, key, o.entry(e, key))
}

func (o *overlay) resolve(e *lang.Entity, key value.V, version *entry) lang.Record {
	switch {
	case version == nil:
		return o.inBase(e, key)
	case version.gone:
		return nil
	default:
		return version
	}
}

func (o *overlay) inBase(e *lang.Entity, key value.V) lang.Record {
	if o.found != nil && o.found.entity == e && o.foundKey == key {
		return o.found
	}
	r := o.base.Record(e, key)
	o.found, _ = r.(*baseRecord)
	o.foundKey = key
	return r
}

// original gives the base's version of a record, or nil.
func (o *overlay) original(e *lang.Entity, version *entry) lang.Record {
	// While learning, a record may move to another key.
	if r := version.original; r != nil && r.Key().Equal(version.ID) {
		return r
	}
	return o.base.Record(e, version.ID)
}

// wasDeleted reports whether the record is known to have existed and to be gone.
func (o *overlay) wasDeleted(e *lang.Entity, key value.V) bool {
	if version := o.entry(e, key); version != nil {
		return version.gone
	}
	be, row := o.base.version(e, key)
	return row >= 0 && be.table.Deleted(row)
}

func (l *layer) sorted() []*entry {
	return slices.SortedFunc(maps.Values(l.entries), func(a, b *entry) int { return value.Compare(a.ID, b.ID) })
}

// Records implements lang.State.
func (o *overlay) Records(e *lang.Entity) []lang.Record {
	rest := o.base.Records(e)
	l := o.layers[e]
	if l == nil || len(l.entries) == 0 {
		return rest
	}
	if l.live != nil {
		return l.live
	}
	live := make([]lang.Record, 0, len(rest)+len(l.entries))
	for _, version := range l.sorted() {
		at, found := slices.BinarySearchFunc(rest, version.ID, func(r lang.Record, key value.V) int { return value.Compare(r.Key(), key) })
		live = append(live, rest[:at]...)
		if rest = rest[at:]; found {
			rest = rest[1:]
		}
		if !version.gone {
			live = append(live, version)
		}
	}
	live = append(live, rest...)
	l.live = live
	return live
}

// each yields what Records gives, with no memory for each of the base's records. A record is valid until the next.
func (o *overlay) each(e *lang.Entity) iter.Seq[lang.Record] {
	be := o.base.entities[e]
	if !be.keysInOrder() {
		return slices.Values(o.Records(e))
	}
	return func(yield func(lang.Record) bool) {
		rest, r := be.rows(), &baseRecord{baseEntity: be}
		pass := func(n int) bool {
			for _, row := range rest[:n] {
				if r.row = int(row); !yield(r) {
					return false
				}
			}
			rest = rest[n:]
			return true
		}
		for _, version := range o.layer(e).sorted() {
			at, found := be.search(rest, version.ID)
			if !pass(at) || !version.gone && !yield(version) {
				return
			}
			if found {
				rest = rest[1:]
			}
		}
		pass(len(rest))
	}
}

// Candidates implements lang.State.
func (o *overlay) Candidates(e *lang.Entity, f *lang.Field, v value.V) []value.V {
	if !f.Local() {
		return keysOf(o.Records(e))
	}
	l := o.layer(e)
	index := follow(l, &l.indexes, f, func(version *entry, index map[string][]value.V) {
		if !version.gone {
			lang.Index(index, localValue(o.base.schema, e, version, f), version.ID)
		}
	})
	return slices.Concat(o.base.Candidates(e, f, v), index[indexKey(f, v)])
}

// localValue reads a field that depends on no other record.
func localValue(schema *lang.Schema, e *lang.Entity, r lang.Record, f *lang.Field) value.V {
	if f.Index >= 0 {
		return r.Stored(f)
	}
	return lang.NewScope(&lang.World{Schema: schema}).Read(e, r, f, false).V
}

// Highest implements lang.State.
func (o *overlay) Highest(series lang.Series, scope value.V) int64 {
	l := o.layer(series.Entity)
	highest := follow(l, &l.highest, series, func(version *entry, highest map[string]int64) {
		if key := version.ID; version.Values == nil {
			version = draft(series.Entity, nil)
			setKey(series.Entity, version, key)
		}
		series.Note(version, highest)
	})
	return max(o.base.Highest(series, scope), highest[scope.Key()])
}

// survivor follows a merge through records that the copy made and then merged in their turn, since
// the changes don't show those.
func (o *overlay) survivor(e *lang.Entity, key value.V) value.V {
	for range len(o.layer(e).entries) {
		next := o.entry(e, key)
		if next == nil || next.mergedInto.IsAbsent() || o.base.Record(e, key) != nil {
			break
		}
		key = next.mergedInto
	}
	return key
}

package twin

import (
	"maps"
	"slices"

	"holdout/internal/twin/lang"
	"holdout/schemas/value"
)

// overlay is a base with changes laid over it.
type overlay struct {
	base   *Base
	layers map[*lang.Entity]*layer
}

type layer struct {
	entries map[string]*entry
	// written lists every write in order, so that indexes can catch up when they are next needed.
	written []*entry
	indexes map[*lang.Field]*follower[[]value.V]
	highest map[lang.Series]*follower[int64]
	// live is all records, until the next write.
	live []lang.Record
}

// entry is one version of a record. A record that is gone keeps its last values.
type entry struct {
	lang.Row
	gone       bool
	mergedInto value.V
	// guessed marks a record whose key the copy chose while learning, and the real system has yet to show.
	guessed bool
}

type follower[T any] struct {
	seen  int
	byKey map[string]T
}

func follow[K comparable, T any](l *layer, followers map[K]*follower[T], key K, take func(*entry, map[string]T)) map[string]T {
	f := followers[key]
	if f == nil {
		f = &follower[T]{byKey: map[string]T{}}
		followers[key] = f
	}
	for ; f.seen < len(l.written); f.seen++ {
		take(l.written[f.seen], f.byKey)
	}
	return f.byKey
}

func (o *overlay) layer(e *lang.Entity) *layer {
	l := o.layers[e]
	if l == nil {
		l = &layer{
			entries: map[string]*entry{},
			indexes: map[*lang.Field]*follower[[]value.V]{},
			highest: map[lang.Series]*follower[int64]{},
		}
		o.layers[e] = l
	}
	return l
}

func (o *overlay) entry(e *lang.Entity, key value.V) *entry {
	if l := o.layers[e]; l != nil && len(l.entries) > 0 {
		return l.entries[typedKey(e, key).Key()]
	}
	return nil
}

func (o *overlay) put(e *lang.Entity, version *entry) {
	l := o.layer(e)
	l.entries[typedKey(e, version.ID).Key()] = version
	l.written = append(l.written, version)
	l.live = nil
}

// Record implements lang.State.
func (o *overlay) Record(e *lang.Entity, key value.V) lang.Record {
	return o.resolve(e, key, o.entry(e, key))
}

func (o *overlay) resolve(e *lang.Entity, key value.V, version *entry) lang.Record {
	switch {
	case version == nil:
		return o.base.Record(e, key)
	case version.gone:
		return nil
	default:
		return version
	}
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

// Candidates implements lang.State.
func (o *overlay) Candidates(e *lang.Entity, f *lang.Field, v value.V) []value.V {
	if !f.Local() {
		return keysOf(o.Records(e))
	}
	l := o.layer(e)
	index := follow(l, l.indexes, f, func(version *entry, index map[string][]value.V) {
		scope := lang.NewScope(&lang.World{Schema: o.base.schema, State: o, Before: o})
		lang.Index(index, scope.Read(e, version, f, false).V, version.ID)
	})
	return slices.Concat(o.base.Candidates(e, f, v), index[indexKey(f, v)])
}

// Highest implements lang.State.
func (o *overlay) Highest(series lang.Series, scope value.V) int64 {
	l := o.layer(series.Entity)
	highest := follow(l, l.highest, series, func(version *entry, highest map[string]int64) { series.Note(version, highest) })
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

package twin

import (
	"maps"
	"slices"

	"holdout/internal/twin/lang"
	"holdout/schemas/value"
)

// layer is the changes to one entity.
type layer struct {
	entries map[string]*entry
	// written lists writes in order, so that indexes can catch up when they are next needed.
	written []*entry
	// tidied is the length of written after it was last tidied.
	tidied  int
	indexes map[*lang.Field]*follower[[]value.V]
	highest map[lang.Series]*follower[int64]
	// live is all records, until the next write.
	live []lang.Record
}

// entry is one version of a record, which doesn't change once its call has ended. A record that is gone keeps
// its last values only if a series counts in them.
type entry struct {
	lang.Row
	// original, if set, saves looking for the record in the base.
	original *baseRecord
	// was has the original's values, which are slow to read again from all over a table.
	was        []value.V
	mergedInto value.V
	gone       bool
	// guessed marks a record whose key the copy chose while learning, and the real system has yet to show.
	guessed bool
}

type follower[T any] struct {
	seen  int
	byKey map[string]T
}

func follow[K comparable, T any](l *layer, followers *map[K]*follower[T], key K, take func(*entry, map[string]T)) map[string]T {
	f := (*followers)[key]
	if f == nil {
		if *followers == nil {
			*followers = map[K]*follower[T]{}
		}
		f = &follower[T]{byKey: map[string]T{}}
		(*followers)[key] = f
	}
	for ; f.seen < len(l.written); f.seen++ {
		take(l.written[f.seen], f.byKey)
	}
	return f.byKey
}

// truncate takes back the writes after the first n.
func (l *layer) truncate(n int) {
	l.written = l.written[:n]
	maps.DeleteFunc(l.indexes, func(_ *lang.Field, f *follower[[]value.V]) bool { return f.seen > n })
	maps.DeleteFunc(l.highest, func(_ lang.Series, f *follower[int64]) bool { return f.seen > n })
}

// tidy forgets replaced versions now and then, so that memory follows the records changed and not the writes.
// It keeps those that may have held the highest number of a series, which counts in the fields given.
func (l *layer) tidy(e *lang.Entity, counted []*lang.Field) {
	const slack = 64
	if len(l.written) < l.tidied+l.tidied/2+slack {
		return
	}
	l.written = slices.Compact(slices.DeleteFunc(l.written, func(version *entry) bool {
		present := l.entries[entryKey(e, version.ID)]
		differs := func(f *lang.Field) bool { return present.Stored(f) != version.Stored(f) }
		return present != version && !slices.ContainsFunc(counted, differs)
	}))
	l.tidied, l.indexes, l.highest = len(l.written), nil, nil
}

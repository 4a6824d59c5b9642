package table

import (
	"runtime"
	"slices"
	"sort"
	"sync/atomic"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Find gives the record with this key, which may be spelled as text, or -1.
func (t *Table) Find(key value.V) int {
	parts := []value.V{key}
	if len(t.key) > 1 {
		if parts = slices.Clone(key.Items()); len(parts) != len(t.key) {
			return -1
		}
	}
	for i, column := range t.key {
		parts[i], _ = Convert(parts[i], t.Type(column))
	}
	record := t.search(parts)
	// A key of mixed kinds has no one type to convert to.
	for i := 0; record < 0 && i < len(parts); i++ {
		if t.Type(t.key[i]) == schemas.TypeJSON {
			record = t.search(slices.Concat(parts[:i], []value.V{respell(parts[i])}, parts[i+1:]))
		}
	}
	return record
}

// respell gives the number that text spells, and the text of anything else.
func respell(v value.V) value.V {
	if number, ok := value.Number(v.String()); ok && v.Kind() == value.KindText {
		return number
	}
	return value.Text(v.Key())
}

func (t *Table) search(parts []value.V) int {
	from, to := t.stretch(parts[0])
	n, found := sort.Find(to-from, func(n int) int { return t.compareParts(parts, int(t.starts[from+n])) })
	if !found {
		return -1
	}
	return from + n
}

// CompareKey is value.Compare of a key with that of a row.
func (t *Table) CompareKey(key value.V, row int) int {
	if len(t.key) == 1 {
		return t.compareParts([]value.V{key}, row)
	}
	return value.Compare(key, t.Key(row))
}

func (t *Table) compareParts(parts []value.V, row int) (order int) {
	s, at := t.locate(row)
	for i := 0; order == 0 && i < len(t.key); i++ {
		if c := &s.columns[t.key[i]]; c.words != nil && parts[i].Kind() == value.KindText && c.has(at) {
			order = c.words.compare(parts[i].String(), at)
		} else {
			order = value.Compare(parts[i], t.Cell(row, t.key[i]))
		}
	}
	runtime.KeepAlive(s)
	return order
}

// signposts are the abbreviated keys of every so many records. They lie close together, unlike the keys in the
// files, and so spare a search most of its misses of the cache.
type signposts struct {
	searches atomic.Int64
	keys     atomic.Pointer[[]sortKey]
}

const (
	signpostEvery = 16
	// searchesUnsigned keeps a short run from paying for signposts.
	searchesUnsigned = 10_000
)

// stretch gives a half-open range of records, outside which no key starts with this part.
func (t *Table) stretch(first value.V) (from, to int) {
	posts := t.signposts.keys.Load()
	if posts == nil {
		if t.signposts.searches.Add(1) == searchesUnsigned {
			var keys []sortKey
			for row := range t.Scan(signpostEvery) {
				keys = append(keys, abbreviate(t.Cell(row, t.key[0]), false))
			}
			t.signposts.keys.Store(&keys)
		}
		return 0, t.Records()
	}
	keys, wanted := *posts, abbreviate(first, false)
	below := sort.Search(len(keys), func(i int) bool { return !keys[i].below(&wanted) })
	above := sort.Search(len(keys), func(i int) bool { return wanted.below(&keys[i]) })
	return max(0, below-1) * signpostEvery, min(above*signpostEvery, t.Records())
}

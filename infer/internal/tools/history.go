package tools

import (
	"slices"
	"sort"

	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas/value"
)

// history is a base with every later version of its records, so that each call can keep the state that it met.
type history struct {
	base     *base
	versions []version
	places   map[*lang.Entity]map[string][]int
	// changed has each entity's written records, in the order of their first versions.
	changed map[*lang.Entity][]value.V
}

// version has no row if the record is gone.
type version struct {
	entity *lang.Entity
	key    value.V
	row    *lang.Row
}

// base keeps the records that it has read, since searches read each very often.
type base struct {
	*twin.Base
	rows map[*lang.Entity]map[string]lang.Record
	all  map[*lang.Entity][]lang.Record
}

func newBase(of *twin.Base) *base {
	return &base{of, map[*lang.Entity]map[string]lang.Record{}, map[*lang.Entity][]lang.Record{}}
}

func rowOf(e *lang.Entity, r lang.Record) *lang.Row {
	return &lang.Row{ID: r.Key(), Values: mapped(e.Stored, func(name string) value.V { return r.Stored(e.Field(name)) })}
}

func (b *base) Record(e *lang.Entity, key value.V) lang.Record {
	r, read := b.rows[e][key.Key()]
	if read {
		return r
	}
	if r = b.Base.Record(e, key); r != nil {
		r = rowOf(e, r)
	}
	if b.rows[e] == nil {
		b.rows[e] = map[string]lang.Record{}
	}
	b.rows[e][key.Key()] = r
	return r
}

func (b *base) Records(e *lang.Entity) []lang.Record {
	if b.all[e] == nil {
		b.all[e] = mapped(b.Base.Records(e), func(r lang.Record) lang.Record { return b.Record(e, r.Key()) })
	}
	return b.all[e]
}

func newHistory(base *base) *history {
	return &history{base: base, places: map[*lang.Entity]map[string][]int{}, changed: map[*lang.Entity][]value.V{}}
}

// moment is the state after some versions.
type moment struct {
	*history
	count int
}

func (h *history) now() *moment { return &moment{h, len(h.versions)} }

func (h *history) add(v version) {
	if h.places[v.entity] == nil {
		h.places[v.entity] = map[string][]int{}
	}
	places := h.places[v.entity]
	if places[v.key.Key()] == nil {
		h.changed[v.entity] = append(h.changed[v.entity], v.key)
	}
	places[v.key.Key()], h.versions = append(places[v.key.Key()], len(h.versions)), append(h.versions, v)
}

// set writes fields of a record, which it makes if there is none.
func (h *history) set(e *lang.Entity, key value.V, fields ...shownField) {
	if len(e.KeyFields) == 1 {
		key, _ = table.Convert(key, e.KeyFields[0].Type)
		fields = append(slices.Clip(fields), shownField{e.Key[0], key})
	}
	row := &lang.Row{ID: key, Values: make([]value.V, len(e.Stored))}
	if old := h.now().Record(e, key); old != nil {
		row = rowOf(e, old)
	}
	for _, shown := range fields {
		if f := e.Field(shown.field); f != nil {
			row.Values[f.Index], _ = table.Convert(shown.value, f.Type)
		}
	}
	h.add(version{e, key, row})
}

// Record implements lang.State.
func (m *moment) Record(e *lang.Entity, key value.V) lang.Record {
	places := m.places[e][key.Key()]
	n := sort.SearchInts(places, m.count)
	if n == 0 {
		return m.base.Record(e, key)
	}
	if row := m.versions[places[n-1]].row; row != nil {
		return row
	}
	return nil
}

// Records implements lang.State.
func (m *moment) Records(e *lang.Entity) []lang.Record {
	if len(m.changed[e]) == 0 {
		return m.base.Records(e)
	}
	records := kept(m.base.Records(e), func(r lang.Record) bool { return m.places[e][r.Key().Key()] == nil })
	for _, key := range m.changed[e] {
		if r := m.Record(e, key); r != nil {
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(a, b lang.Record) int { return value.Compare(a.Key(), b.Key()) })
	return records
}

// Candidates implements lang.State.
func (m *moment) Candidates(e *lang.Entity, f *lang.Field, v value.V) []value.V {
	return slices.Concat(m.base.Candidates(e, f, v), m.changed[e])
}

// Highest implements lang.State.
func (m *moment) Highest(series lang.Series, scope value.V) int64 {
	highest := map[string]int64{scope.Key(): m.base.Highest(series, scope)}
	for _, v := range m.versions[:m.count] {
		if v.entity == series.Entity && v.row != nil {
			series.Note(v.row, highest)
		}
	}
	return highest[scope.Key()]
}

// field gives absent if there is no such record.
func (m *moment) field(e *entity, key value.V, name string) value.V {
	if r := m.Record(e.live, key); r != nil {
		return r.Stored(e.live.Field(name))
	}
	return value.Absent()
}

func (m *moment) has(e *entity, key value.V) bool {
	return key.IsScalar() && m.Record(e.live, key) != nil
}

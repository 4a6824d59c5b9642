package twin

import (
	"cmp"

	"holdout/internal/twin/index"
	"holdout/internal/twin/lang"
	"holdout/schemas/value"
)

// listing fits the base's indexes of an entity to one copy. A record that has changed, or whose value in a column
// rests on one that has, is hidden among the base's rows, and stands after them as an extra row. Its cost
// follows the changes, apart from one bit a row.
type listing struct {
	state *overlay
	base  *baseEntity
	// rows are the table's rows of the base's records.
	rows []int32
	// pending has the keys of the records, of any entity, that were written since the last list.
	pending map[recordID]value.V

	hidden index.Set
	extras []extra
	// used has the extras that hold a record, and free the others.
	used   index.Set
	free   []int
	placed map[string]int

	columns map[source]*column
}

type extra struct {
	record lang.Record
	// rank is that of its key among the base's.
	rank int32
}

// column is a source's values in one copy.
type column struct {
	*index.Cells
	base *baseColumn
	// known has the extras whose values are in Cells, and readers those that asked about each topic.
	known   index.Set
	readers map[topic]map[int]bool
	reads   reads
	// outdated means that a write may have changed any row.
	outdated bool
}

// listing gives nil for an entity that can't be indexed.
func (o *overlay) listing(e *lang.Entity) *listing {
	l := o.listings[e]
	if l == nil {
		be := o.base.entities[e]
		if !be.keysInOrder() {
			return nil
		}
		l = &listing{state: o, base: be, rows: be.rows(), pending: map[recordID]value.V{}, placed: map[string]int{}, columns: map[source]*column{}}
		for key, version := range o.layer(e).entries {
			l.refresh(key, version.ID)
		}
		if o.listings == nil {
			o.listings = map[*lang.Entity]*listing{}
		}
		o.listings[e] = l
	}
	if len(l.pending) > 0 {
		l.catchUp()
	}
	return l
}

func (l *listing) catchUp() {
	for id, key := range l.pending {
		if id.entity == l.base.entity {
			l.refresh(id.key, key)
		}
		for _, c := range l.columns {
			l.spread(c, id, key)
		}
	}
	l.pending = map[recordID]value.V{}
}

// refresh makes a record an extra row, as it is now.
func (l *listing) refresh(name string, key value.V) {
	row, found := l.base.search(l.rows, key)
	if found {
		l.hidden.Add(row)
	}
	l.place(name, extra{l.state.Record(l.base.entity, key), index.Rank(row, found)})
}

func (l *listing) place(name string, row extra) {
	at, placed := l.placed[name]
	switch {
	case row.record == nil:
		if placed {
			delete(l.placed, name)
			l.used.Remove(at)
			l.extras[at], l.free = extra{}, append(l.free, at)
		}
		return
	case placed:
	case len(l.free) > 0:
		at, l.free = l.free[len(l.free)-1], l.free[:len(l.free)-1]
	default:
		at, l.extras = len(l.extras), append(l.extras, extra{})
	}
	l.placed[name], l.extras[at] = at, row
	l.used.Add(at)
	for _, c := range l.columns {
		c.known.Remove(at)
	}
}

// spread forgets the values of a column that rest on a record that was written.
func (l *listing) spread(c *column, id recordID, key value.V) {
	if !c.reads.entities[id.entity] {
		return
	}
	if c.outdated = c.reads.wide; c.outdated {
		return
	}
	for _, t := range c.reads.topicsOf(l.state.base.schema, id, l.state.Record(id.entity, key)) {
		for at := range c.readers[t] {
			c.known.Remove(at)
		}
		delete(c.readers, t)
		c.base.readersOf(t, func(row int) {
			// A record that was written and has yet to be refreshed will take this place over.
			if !l.hidden.Has(row) {
				r := l.record(row)
				l.hidden.Add(row)
				l.place(entryKey(l.base.entity, r.Key()), extra{r, index.Rank(row, true)})
			}
		})
	}
}

// open readies a source's column, and gives nil if it has none that is up to date. This may add extra rows, so
// all columns must be open before any is filled.
func (l *listing) open(s source) *column {
	c, known := l.columns[s]
	if !known {
		if !s.indexable(l.state.base.schema) {
			return nil
		}
		base := l.state.base.column(l.base, s)
		c = &column{Cells: index.NewCells(base.Column), base: base, readers: map[topic]map[int]bool{}, reads: base.reads.clone()}
		l.columns[s] = c
		for e := range base.reads.entities {
			for key, version := range l.state.layer(e).entries {
				l.spread(c, recordID{e, key}, version.ID)
			}
		}
	}
	if c.outdated {
		return nil
	}
	return c
}

// cells gives the values of an open source, or nil if rows have to be read one by one.
func (l *listing) cells(s source) *index.Cells {
	c := l.open(s)
	if c == nil {
		return nil
	}
	var at int
	w := &witness{state: l.state, reads: &c.reads, asked: func(t topic) {
		if c.readers[t] == nil {
			c.readers[t] = map[int]bool{}
		}
		c.readers[t][at] = true
	}}
	scope := w.scope(l.state.base.schema)
	for at = range l.used.Lacking(c.known) {
		c.Put(at, s.of(l.base.entity, scope, l.extras[at].record))
		c.known.Add(at)
	}
	return c.Cells
}

func (l *listing) all() index.Selection { return index.Select(len(l.rows), l.hidden, l.used) }

func (l *listing) record(row int) lang.Record {
	if row < len(l.rows) {
		return &baseRecord{l.base, int(l.rows[row])}
	}
	return l.extras[row-len(l.rows)].record
}

// byKey orders rows by the keys of their records.
func (l *listing) byKey(a, b int) int {
	rank := func(row int) int32 {
		if row < len(l.rows) {
			return index.Rank(row, true)
		}
		return l.extras[row-len(l.rows)].rank
	}
	if order := cmp.Compare(rank(a), rank(b)); order != 0 || a == b {
		return order
	}
	return value.Compare(l.record(a).Key(), l.record(b).Key())
}

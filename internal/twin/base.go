package twin

import (
	"slices"
	"sort"
	"sync"

	"holdout/internal/table"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Base is the state of all records at one place in the log. It never changes, and many copies share it.
type Base struct {
	schema   *lang.Schema
	entities map[*lang.Entity]*baseEntity

	mu      sync.Mutex
	indexes map[*lang.Field]map[string][]value.V
	highest map[lang.Series]map[string]int64
}

type baseEntity struct {
	table   *table.Table
	through schemas.Order
	entity  *lang.Entity
	// columns has the table's column for each stored field, or -1.
	columns []int
	// rekeyed means that the model gives the key another type than the table does, and so another order.
	rekeyed bool
	// rows gives the table's row of each record that exists, in the table's order.
	rows func() []int32
	live func() []lang.Record
	// indexes are those of lists, under the base's lock.
	indexes map[source]func() *baseColumn
}

type baseRecord struct {
	*baseEntity
	row int
}

// Base gives the state up to and including a place. It costs nothing until it is read.
func (p *Program) Base(tables []*table.Table, through schemas.Order) *Base {
	b := &Base{
		schema:   p.schema,
		entities: map[*lang.Entity]*baseEntity{},
		indexes:  map[*lang.Field]map[string][]value.V{},
		highest:  map[lang.Series]map[string]int64{},
	}
	for _, e := range p.schema.Entities {
		be := &baseEntity{table: &table.Table{}, through: through, entity: e, indexes: map[source]func() *baseColumn{}}
		for _, t := range tables {
			if t.Entity() == e.Name {
				be.table = t
			}
		}
		for _, name := range e.Stored {
			be.columns = append(be.columns, be.table.Column(name))
		}
		be.rekeyed = slices.ContainsFunc(e.KeyFields, func(f *lang.Field) bool {
			return be.columns[f.Index] >= 0 && be.table.Type(be.columns[f.Index]) != f.Type
		})
		be.rows = sync.OnceValue(func() []int32 { return be.table.Live(through) })
		be.live = sync.OnceValue(be.findLive)
		b.entities[e] = be
	}
	return b
}

func (be *baseEntity) findLive() []lang.Record {
	records := make([]baseRecord, len(be.rows()))
	live := make([]lang.Record, len(records))
	for i, row := range be.rows() {
		records[i] = baseRecord{be, int(row)}
		live[i] = &records[i]
	}
	if be.rekeyed {
		slices.SortStableFunc(live, func(a, b lang.Record) int { return value.Compare(a.Key(), b.Key()) })
	}
	return live
}

// keysInOrder reports whether each key has one spelling, and the table's order is that of the model's keys.
func (be *baseEntity) keysInOrder() bool {
	return !be.rekeyed && !slices.ContainsFunc(be.entity.KeyFields, func(f *lang.Field) bool {
		return f.Type == schemas.TypeJSON || be.columns[f.Index] < 0 && be.table.Len() > 0
	})
}

// search finds a key's place among some of the rows, if keysInOrder.
func (be *baseEntity) search(rows []int32, key value.V) (int, bool) {
	return sort.Find(len(rows), func(i int) int { return be.table.CompareKey(key, int(rows[i])) })
}

func (r *baseRecord) Key() value.V {
	if r.rekeyed {
		return typedKey(r.entity, r.table.Key(r.row))
	}
	return r.table.Key(r.row)
}

// typedKey gives a key, however it is spelled, in the types of the entity's fields.
func typedKey(e *lang.Entity, key value.V) value.V {
	if len(e.KeyFields) == 1 {
		key, _ = table.Convert(key, e.KeyFields[0].Type)
		return key
	}
	if key.Kind() != value.KindList || len(key.Items()) != len(e.KeyFields) {
		return key
	}
	parts := make([]value.V, len(e.KeyFields))
	for i, f := range e.KeyFields {
		parts[i], _ = table.Convert(key.Items()[i], f.Type)
	}
	return value.List(parts...)
}

func (r *baseRecord) Stored(f *lang.Field) value.V {
	if (f.Hidden || len(f.HiddenUntil) > 0) && hidden(f.Field, r.through.Time, func(name string) value.V { return r.cell(r.entity.Field(name)) }) {
		return value.Null()
	}
	return r.cell(f)
}

func (r *baseRecord) cell(f *lang.Field) value.V {
	column := r.columns[f.Index]
	if column < 0 {
		return value.Absent()
	}
	v := r.table.Cell(r.row, column)
	if r.table.Type(column) != f.Type {
		v, _ = table.Convert(v, f.Type)
	}
	return v
}

// hidden reports whether a field's value was still in the future at a time.
func hidden(f *schemas.Field, micros int64, get func(name string) value.V) bool {
	if f.Hidden {
		return true
	}
	for _, name := range f.HiddenUntil {
		if until, ok := table.Convert(get(name), schemas.TypeTime); ok && !until.IsNil() && until.Micros() <= micros {
			return false
		}
	}
	return len(f.HiddenUntil) > 0
}

// Mask gives a record as it may be seen at a time.
func (p *Program) Mask(entity string, record value.V, micros int64) value.V {
	e := p.schema.Entity(entity)
	if e == nil {
		return record
	}
	var masked []value.V
	for _, f := range e.Masked {
		at := slices.Index(record.Names(), f.Name)
		if at < 0 || record.Items()[at].IsNil() || !hidden(f.Field, micros, record.Get) {
			continue
		}
		if masked == nil {
			masked = slices.Clone(record.Items())
		}
		masked[at] = value.Null()
	}
	if masked == nil {
		return record
	}
	return value.Object(record.Names(), masked)
}

// version gives a record's row, or -1. The row may mark a deletion.
func (b *Base) version(e *lang.Entity, key value.V) (*baseEntity, int) {
	be := b.entities[e]
	if be == nil || be.table.Len() == 0 {
		return nil, -1
	}
	record := be.table.Find(typedKey(e, key))
	if record < 0 {
		return nil, -1
	}
	return be, be.table.At(record, be.through)
}

// Record implements lang.State.
func (b *Base) Record(e *lang.Entity, key value.V) lang.Record {
	if be, row := b.version(e, key); row >= 0 && !be.table.Deleted(row) {
		return &baseRecord{be, row}
	}
	return nil
}

// Records implements lang.State.
func (b *Base) Records(e *lang.Entity) []lang.Record {
	if be := b.entities[e]; be != nil {
		return be.live()
	}
	return nil
}

// Candidates implements lang.State.
func (b *Base) Candidates(e *lang.Entity, f *lang.Field, v value.V) []value.V {
	if !f.Local() {
		return keysOf(b.Records(e))
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	index := b.indexes[f]
	if index == nil {
		index = map[string][]value.V{}
		for _, r := range b.Records(e) {
			lang.Index(index, localValue(b.schema, e, r, f), r.Key())
		}
		b.indexes[f] = index
	}
	return index[indexKey(f, v)]
}

// indexKey files text that spells a stored field's value, in any way, with that value.
func indexKey(f *lang.Field, v value.V) string {
	if f.Index >= 0 && v.Kind() == value.KindText {
		v, _ = table.Convert(v, f.Type)
	}
	return v.Key()
}

func keysOf(records []lang.Record) []value.V {
	keys := make([]value.V, len(records))
	for i, r := range records {
		keys[i] = r.Key()
	}
	return keys
}

// Highest implements lang.State.
func (b *Base) Highest(series lang.Series, scope value.V) int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	highest := b.highest[series]
	if be := b.entities[series.Entity]; highest == nil && be != nil {
		highest = map[string]int64{}
		for record := range be.table.Records() {
			version, last := baseRecord{baseEntity: be}, be.table.At(record, be.through)
			for version.row, _ = be.table.Versions(record); version.row <= last; version.row++ {
				series.Note(&version, highest)
			}
		}
		b.highest[series] = highest
	}
	return highest[scope.Key()]
}

package twin

import (
	"slices"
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
	live    func() []lang.Record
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
	for _, t := range tables {
		e := p.schema.Entity(t.Entity())
		if e == nil {
			continue
		}
		be := &baseEntity{table: t, through: through, entity: e}
		for _, name := range e.Stored {
			be.columns = append(be.columns, t.Column(name))
		}
		be.rekeyed = slices.ContainsFunc(e.KeyFields, func(f *lang.Field) bool {
			return be.columns[f.Index] >= 0 && t.Type(be.columns[f.Index]) != f.Type
		})
		be.live = sync.OnceValue(be.findLive)
		b.entities[e] = be
	}
	return b
}

func (be *baseEntity) findLive() []lang.Record {
	rows := make([]baseRecord, 0, be.table.Records())
	live := make([]lang.Record, 0, be.table.Records())
	for record := range be.table.Records() {
		if row := be.table.At(record, be.through); row >= 0 && !be.table.Deleted(row) {
			rows = append(rows, baseRecord{be, row})
			live = append(live, &rows[len(rows)-1])
		}
	}
	if be.rekeyed {
		slices.SortStableFunc(live, func(a, b lang.Record) int { return value.Compare(a.Key(), b.Key()) })
	}
	return live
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
	masked := record
	for i := range e.Fields {
		if f := &e.Fields[i]; hidden(f, micros, record.Get) && !record.Get(f.Name).IsNil() {
			masked = masked.With(f.Name, value.Null())
		}
	}
	return masked
}

// version gives a record's row, or -1. The row may mark a deletion.
func (b *Base) version(e *lang.Entity, key value.V) (*baseEntity, int) {
	be := b.entities[e]
	if be == nil {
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
		scope := lang.NewScope(&lang.World{Schema: b.schema, State: b, Before: b})
		for _, r := range b.Records(e) {
			lang.Index(index, scope.Read(e, r, f, false).V, r.Key())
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

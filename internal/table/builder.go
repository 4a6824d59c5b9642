package table

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Version is one change to one record.
type Version struct {
	Key    value.V
	Order  schemas.Order
	Line   int64
	Op     schemas.RowOp
	Fields value.V
}

// Builder collects versions, in any order, into a Table.
type Builder struct {
	// Exact keeps each value the kind it is; see ExactType.
	Exact bool

	entity  string
	key     []string
	names   []string
	columns map[string]*dictionary
	rows    []rowInfo

	// Rows of one file share their names, so the last look-up nearly always serves again.
	lastNames   []string
	lastColumns []*dictionary
}

type rowInfo struct {
	order schemas.Order
	line  int64
	op    schemas.RowOp
}

// dictionary is a column as distinct values and a code for each row. Code 0 is absent.
type dictionary struct {
	values  []value.V
	codes   []int32
	scalars map[value.V]int32
	nested  map[string]int32
}

// NewBuilder starts a table whose records are told apart by the fields of key.
func NewBuilder(entity string, key []string) *Builder {
	return &Builder{entity: entity, key: key, columns: map[string]*dictionary{}}
}

func (b *Builder) column(name string) *dictionary {
	d := b.columns[name]
	if d == nil {
		d = &dictionary{values: []value.V{{}}, scalars: map[value.V]int32{{}: 0}, nested: map[string]int32{}}
		name = strings.Clone(name)
		b.columns[name] = d
		b.names = append(b.names, name)
	}
	return d
}

// Add takes one version.
func (b *Builder) Add(version Version) {
	row := len(b.rows)
	b.rows = append(b.rows, rowInfo{version.Order, version.Line, version.Op})
	if names := version.Fields.Names(); !slices.Equal(names, b.lastNames) {
		b.lastNames, b.lastColumns = names, b.lastColumns[:0]
		for _, name := range names {
			b.lastColumns = append(b.lastColumns, b.column(name))
		}
	}
	if version.Op != schemas.RowDelete {
		for i, item := range version.Fields.Items() {
			b.lastColumns[i].set(row, item)
		}
	}
	if len(b.key) == 1 {
		b.column(b.key[0]).set(row, version.Key)
		return
	}
	for i, part := range version.Key.Items() {
		b.column(b.key[i]).set(row, part)
	}
}

func (d *dictionary) set(row int, v value.V) {
	d.pad(row + 1)
	if v.Kind() >= value.KindList {
		d.codes[row] = intern(d, d.nested, string(v.AppendJSON(nil)), v)
		return
	}
	code, known := d.scalars[v]
	if !known {
		if v.Kind() == value.KindText {
			v = value.Text(strings.Clone(v.String())) // or it would pin the block it was read from
		}
		code = intern(d, d.scalars, v, v)
	}
	d.codes[row] = code
}

func intern[K comparable](d *dictionary, codes map[K]int32, key K, v value.V) int32 {
	code, known := codes[key]
	if !known {
		code = int32(len(d.values))
		codes[key] = code
		d.values = append(d.values, v)
	}
	return code
}

func (d *dictionary) pad(rows int) {
	for len(d.codes) < rows {
		d.codes = append(d.codes, 0)
	}
}

// ranks gives each row a number that orders as its value does, and is equal for equal values.
func (d *dictionary) ranks() []int32 {
	sorted := count(len(d.values))
	slices.SortFunc(sorted, func(a, b int32) int { return value.Compare(d.values[a], d.values[b]) })
	rank := make([]int32, len(sorted))
	for i := 1; i < len(sorted); i++ {
		rank[sorted[i]] = rank[sorted[i-1]]
		if !d.values[sorted[i]].Equal(d.values[sorted[i-1]]) {
			rank[sorted[i]]++
		}
	}
	rows := make([]int32, len(d.codes))
	for row, code := range d.codes {
		rows[row] = rank[code]
	}
	return rows
}

func count(n int) []int32 {
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return numbers
}

// Finish makes the table. The Builder can't be used again.
func (b *Builder) Finish() *Table {
	for _, name := range b.key {
		b.column(name)
	}
	kinds := make([]schemas.Type, len(b.names))
	for i, name := range b.names {
		d := b.columns[name]
		d.pad(len(b.rows))
		kinds[i] = commonType(d.values, b.Exact)
		for code, v := range d.values {
			d.values[code], _ = Convert(v, kinds[i])
		}
	}
	sorted, first := b.sort()
	fields := slices.Clone(metaFields)
	arrays := make([]arrow.Array, metaColumns, metaColumns+len(b.names))
	width := (len(b.names) + 7) / 8
	absent := make([]byte, len(sorted)*width)
	for i, name := range b.names {
		d := b.columns[name]
		codes := make([]int32, len(sorted))
		for row, from := range sorted {
			codes[row] = d.codes[from]
			if codes[row] == 0 && b.rows[from].op == schemas.RowPartial && !first[row] {
				codes[row] = codes[row-1]
			}
			if codes[row] == 0 {
				absent[row*width+i/8] |= 1 << (i % 8)
			}
		}
		field, values := encode(name, kinds[i], d.values, codes)
		fields, arrays = append(fields, field), append(arrays, values)
		delete(b.columns, name)
	}
	copy(arrays, b.meta(sorted, first, absent, width))
	schema := arrow.NewSchema(fields, describe(b.entity, b.key))
	return fromBatch(b.entity, b.key, array.NewRecordBatch(schema, arrays, int64(len(sorted))))
}

// sort orders the rows by key and then by event, and marks each record's first.
func (b *Builder) sort() (sorted []int32, first []bool) {
	keys := make([][]int32, len(b.key))
	for i, name := range b.key {
		keys[i] = b.columns[name].ranks()
	}
	byKey := func(x, y int32) int {
		for _, rank := range keys {
			if rank[x] != rank[y] {
				return cmp.Compare(rank[x], rank[y])
			}
		}
		return 0
	}
	sorted = count(len(b.rows))
	slices.SortFunc(sorted, func(x, y int32) int {
		if order := byKey(x, y); order != 0 {
			return order
		}
		return cmp.Or(b.rows[x].order.Compare(b.rows[y].order), cmp.Compare(x, y))
	})
	first = make([]bool, len(sorted))
	for row := range sorted {
		first[row] = row == 0 || byKey(sorted[row-1], sorted[row]) != 0
	}
	return sorted, first
}

func (b *Builder) meta(sorted []int32, first []bool, absent []byte, width int) []arrow.Array {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(metaFields, nil))
	builder.Reserve(len(sorted))
	for row, from := range sorted {
		info := b.rows[from]
		builder.Field(colTime).(*array.TimestampBuilder).Append(arrow.Timestamp(info.order.Time))
		builder.Field(colRank).(*array.Int8Builder).Append(info.order.Rank)
		builder.Field(colSource).(*array.Int32Builder).Append(info.order.Source)
		builder.Field(colPosition).(*array.Int64Builder).Append(info.order.Position)
		builder.Field(colLine).(*array.Int64Builder).Append(info.line)
		builder.Field(colFirst).(*array.BooleanBuilder).Append(first[row])
		builder.Field(colDeleted).(*array.BooleanBuilder).Append(info.op == schemas.RowDelete)
		bits := absent[row*width : (row+1)*width]
		for len(bits) > 0 && bits[len(bits)-1] == 0 {
			bits = bits[:len(bits)-1]
		}
		builder.Field(colAbsent).(*array.BinaryBuilder).Append(bits)
	}
	return builder.NewRecordBatch().Columns()
}

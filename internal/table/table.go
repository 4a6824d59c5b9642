// Package table keeps every version of an entity's records in one immutable Arrow table, sorted by key
// and then by time, so that the state at any moment is a choice of rows.
package table

import (
	"math"
	"runtime"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"holdout/internal/mapped"
	"holdout/schemas"
	"holdout/schemas/value"
)

// The columns that come before an entity's own.
const (
	colTime = iota
	colRank
	colSource
	colPosition
	colLine
	colFirst
	colDeleted
	colAbsent
	metaColumns
)

// metaFields have their widest types.
var metaFields = []arrow.Field{
	{Name: "_holdout_time", Type: arrow.FixedWidthTypes.Timestamp_us},
	{Name: "_holdout_rank", Type: arrow.PrimitiveTypes.Int8},
	{Name: "_holdout_source", Type: arrow.PrimitiveTypes.Int32},
	{Name: "_holdout_position", Type: arrow.PrimitiveTypes.Int64},
	{Name: "_holdout_line", Type: arrow.PrimitiveTypes.Int64},
	{Name: "_holdout_first", Type: arrow.FixedWidthTypes.Boolean},
	{Name: "_holdout_deleted", Type: arrow.FixedWidthTypes.Boolean},
	// A bit for each field that is absent, since Arrow has only one kind of null. With none, its type is null.
	{Name: "_holdout_absent", Type: arrow.BinaryTypes.Binary},
}

// Every file of a table but its last has shardRows rows.
const shardRows = 1 << 16

const (
	exportRank = 1
	// impliedPosition marks a deletion that a full export implies, and puts it before that export's rows.
	impliedPosition = math.MinInt64
)

// Table is the versions of one entity's records; the zero Table has none. It is safe for concurrent use.
type Table struct {
	entity string
	key    []int
	names  []string
	types  []schemas.Type
	rows   int
	shards []*shard
	// starts has each record's first row, and then the number of rows.
	starts    []int32
	signposts signposts
}

// shard is one file. All its slices point into the file, so it must be kept alive while they are read.
type shard struct {
	file                             *mapped.File
	columns                          []column
	times                            []arrow.Timestamp
	ranks, sources, positions, lines integers
	first, deleted                   *array.Boolean
	absent                           *array.Binary // or nil
}

func (s *shard) isAbsent(at, column int) bool {
	if s.absent == nil {
		return false
	}
	bits := s.absent.Value(at)
	return column/8 < len(bits) && bitutil.BitIsSet(bits, column)
}

func (t *Table) locate(row int) (*shard, int) {
	return t.shards[uint(row)/shardRows], int(uint(row) % shardRows)
}

// Entity is the entity's name.
func (t *Table) Entity() string { return t.entity }

// Len is the number of rows, one for each version of each record.
func (t *Table) Len() int { return t.rows }

// Names lists the fields.
func (t *Table) Names() []string { return t.names }

// Column gives a field's place in Names, or -1.
func (t *Table) Column(name string) int { return slices.Index(t.names, name) }

// Type gives a column's type.
func (t *Table) Type(column int) schemas.Type { return t.types[column] }

// Cell gives one field of one version.
func (t *Table) Cell(row, column int) (v value.V) {
	s, at := t.locate(row)
	if c := &s.columns[column]; c.has(at) {
		v = c.get(at)
	} else if !s.isAbsent(at, column) {
		v = value.Null()
	}
	runtime.KeepAlive(s)
	return v
}

// Row gives one version as an object.
func (t *Table) Row(row int) value.V {
	items := make([]value.V, len(t.names))
	for i := range items {
		items[i] = t.Cell(row, i)
	}
	return value.Object(t.names, items)
}

// Key gives the key of a row's record: a scalar, or a list if it is composite.
func (t *Table) Key(row int) value.V {
	if len(t.key) == 1 {
		return t.Cell(row, t.key[0])
	}
	parts := make([]value.V, len(t.key))
	for i, column := range t.key {
		parts[i] = t.Cell(row, column)
	}
	return value.List(parts...)
}

// Order gives the place of the event that made a version.
func (t *Table) Order(row int) schemas.Order {
	s, at := t.locate(row)
	order := schemas.Order{Time: int64(s.times[at]), Rank: int8(s.ranks.at(at)), Source: int32(s.sources.at(at)), Position: s.positions.at(at)}
	runtime.KeepAlive(s)
	return order
}

// Line gives the line of that event in its file.
func (t *Table) Line(row int) int64 {
	s, at := t.locate(row)
	defer runtime.KeepAlive(s)
	return s.lines.at(at)
}

// Deleted reports whether the version marks the record's deletion.
func (t *Table) Deleted(row int) bool {
	s, at := t.locate(row)
	deleted := s.deleted.Value(at)
	runtime.KeepAlive(s)
	return deleted
}

// Records is the number of distinct keys.
func (t *Table) Records() int { return max(0, len(t.starts)-1) }

// Versions gives the rows of a record, oldest first, as a half-open range.
func (t *Table) Versions(record int) (from, to int) {
	return int(t.starts[record]), int(t.starts[record+1])
}

// Live gives the row of each record that exists at a place.
func (t *Table) Live(through schemas.Order) []int32 {
	rows := make([]int32, 0, t.Records())
	for record := range t.Records() {
		if row := t.At(record, through); row >= 0 && !t.Deleted(row) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// after reports whether a version comes after a place. Its time alone nearly always tells.
func (t *Table) after(row int, place schemas.Order) bool {
	s, at := t.locate(row)
	micros := int64(s.times[at])
	runtime.KeepAlive(s)
	return micros > place.Time || micros == place.Time && t.Order(row).Compare(place) > 0
}

// At gives the last version of a record up to and including a place, or -1 if it has none by then.
func (t *Table) At(record int, through schemas.Order) int {
	from, to := t.Versions(record)
	if !t.after(to-1, through) {
		return to - 1
	}
	n := sort.Search(to-from-1, func(i int) bool { return t.after(from+i, through) })
	if n == 0 {
		return -1
	}
	return from + n - 1
}

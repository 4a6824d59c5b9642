package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"runtime"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"holdout/internal/mapped"
	"holdout/schemas"
)

const (
	entityKey = "holdout.entity"
	keyKey    = "holdout.key"
)

var errForeign = errors.New("not one of Holdout's tables")

func describe(entity string, key []string) *arrow.Metadata {
	names, _ := json.Marshal(key) // strings always marshal
	metadata := arrow.NewMetadata([]string{entityKey, keyKey}, []string{entity, string(names)})
	return &metadata
}

// Files yields the Arrow IPC files that hold the table, in order. Each is valid until the next.
func (t *Table) Files(yield func([]byte) bool) {
	defer runtime.KeepAlive(t)
	for _, s := range t.shards {
		more := yield(s.file.Data)
		if s.file.Release(); !more {
			return
		}
	}
}

// Release gives back the memory of what has been read from the table's files. Reading goes on as before.
func (t *Table) Release() {
	for _, s := range t.shards {
		s.file.Release()
	}
}

// Scan yields every nth record's rows as a half-open range, and releases each file once it is past it.
func (t *Table) Scan(n int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		defer t.Release()
		for record, released := 0, 0; record < t.Records(); record += n {
			from, to := t.Versions(record)
			for ; released < from/shardRows; released++ {
				t.shards[released].file.Release()
			}
			if !yield(from, to) {
				return
			}
		}
	}
}

// Walk yields rows, which are in ascending order, with their places, and releases files as Scan does.
func Walk[Row int | int32](t *Table, rows []Row) iter.Seq2[int, int] {
	return func(yield func(place, row int) bool) {
		defer t.Release()
		released := 0
		for place, row := range rows {
			for ; released < int(row)/shardRows; released++ {
				t.shards[released].file.Release()
			}
			if !yield(place, int(row)) {
				return
			}
		}
	}
}

// Read opens a table's files, given in order, and uses them in place.
func Read(files []*mapped.File) (t *Table, err error) {
	defer func() {
		// Arrow trusts the lengths and offsets in a file.
		if cause := recover(); cause != nil {
			t, err = nil, fmt.Errorf("an Arrow file is damaged: %v", cause)
		}
	}()
	for _, file := range files {
		reader, err := ipc.NewMappedFileReader(file.Data)
		if err != nil {
			return nil, fmt.Errorf("not an Arrow file: %w", err)
		}
		part := newTable(reader.Schema())
		if t == nil {
			t = part
		}
		if part == nil || reader.NumRecords() != 1 || !t.isLike(part) || t.rows != len(t.shards)*shardRows {
			return nil, errForeign
		}
		batch, err := reader.RecordBatchAt(0)
		if err != nil {
			return nil, fmt.Errorf("read the table of %s: %w", t.entity, err)
		}
		if batch.NumRows() > shardRows {
			return nil, errForeign
		}
		t.add(file, batch)
	}
	if t == nil {
		return nil, errForeign
	}
	t.findStarts()
	return t, nil
}

// newTable gives nil for a schema that is not a table's.
func newTable(schema *arrow.Schema) *Table {
	metadata := schema.Metadata()
	entity, _ := metadata.GetValue(entityKey)
	names, _ := metadata.GetValue(keyKey)
	var key []string
	if json.Unmarshal([]byte(names), &key) != nil || !isTable(schema, key) {
		return nil
	}
	t := &Table{entity: strings.Clone(entity)}
	for _, field := range schema.Fields()[metaColumns:] {
		t.names, t.types = append(t.names, strings.Clone(field.Name)), append(t.types, schemas.Type(strings.Clone(string(schemas.TypeOf(field)))))
	}
	for _, name := range key {
		t.key = append(t.key, t.Column(name))
	}
	return t
}

func (t *Table) isLike(u *Table) bool {
	return t.entity == u.entity && slices.Equal(t.key, u.key) && slices.Equal(t.names, u.names) && slices.Equal(t.types, u.types)
}

func (t *Table) add(file *mapped.File, batch arrow.RecordBatch) {
	s := &shard{
		file:      file,
		times:     batch.Column(colTime).(*array.Timestamp).TimestampValues(),
		ranks:     integersOf(batch.Column(colRank)),
		sources:   integersOf(batch.Column(colSource)),
		positions: integersOf(batch.Column(colPosition)),
		lines:     integersOf(batch.Column(colLine)),
		deleted:   batch.Column(colDeleted).(*array.Boolean),
	}
	s.absent, _ = batch.Column(colAbsent).(*array.Binary)
	for i, field := range batch.Schema().Fields()[metaColumns:] {
		s.columns = append(s.columns, newColumn(field, batch.Column(metaColumns+i)))
	}
	s.first = batch.Column(colFirst).(*array.Boolean)
	t.shards, t.rows = append(t.shards, s), t.rows+s.first.Len()
	file.Release()
}

// findStarts reads the marks of first versions a byte at a time, since every command waits for it.
func (t *Table) findStarts() {
	marks, records := make([][]byte, len(t.shards)), 0
	for i, s := range t.shards {
		if n := s.first.Len(); n > 0 {
			marks[i] = s.first.Data().Buffers()[1].Bytes()[:(n+7)/8]
			records += bitutil.CountSetBits(marks[i], 0, n)
		}
	}
	t.starts = make([]int32, 0, records+8)
	for i := range marks {
		for at, mark := range marks[i] {
			for ; mark != 0; mark &= mark - 1 {
				t.starts = append(t.starts, int32(i*shardRows+8*at+bits.TrailingZeros8(mark)))
			}
		}
	}
	t.starts = append(t.starts[:records], int32(t.rows)) // without any marks in the last byte's padding
	t.Release()
}

func isTable(schema *arrow.Schema, key []string) bool {
	fields := schema.Fields()
	if len(key) == 0 || len(fields) <= metaColumns {
		return false
	}
	own := fields[metaColumns:]
	lacks := func(name string) bool {
		return !slices.ContainsFunc(own, func(f arrow.Field) bool { return f.Name == name })
	}
	return slices.EqualFunc(fields[:metaColumns], metaFields, isMeta) &&
		!slices.ContainsFunc(key, lacks) && !slices.ContainsFunc(own, func(f arrow.Field) bool { return !readable(f) })
}

func isMeta(field, widest arrow.Field) bool {
	id, want := field.Type.ID(), widest.Type.ID()
	return field.Name == widest.Name && (id == want || arrow.IsSignedInteger(id) && arrow.IsSignedInteger(want) || id == arrow.NULL && want == arrow.BINARY)
}

func readable(field arrow.Field) bool {
	switch kind, id := schemas.TypeOf(field), field.Type.ID(); kind {
	case schemas.TypeText, schemas.TypeJSON:
		return arrow.TypeEqual(field.Type, wordsType(arrow.PrimitiveTypes.Int8)) || arrow.TypeEqual(field.Type, wordsType(arrow.PrimitiveTypes.Uint16))
	case schemas.TypeInteger:
		return arrow.IsSignedInteger(id)
	case schemas.TypeDecimal:
		return id == arrow.DECIMAL32 || id == arrow.DECIMAL64 || id == arrow.DECIMAL128
	default:
		return id != arrow.STRING && id == schemas.ArrowField(field.Name, kind, 0).Type.ID()
	}
}

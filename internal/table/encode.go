package table

import (
	"bytes"
	"errors"
	"runtime"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"

	"holdout/schemas"
	"holdout/schemas/value"
)

// mergedColumn is one column of the table that a Merge writes.
type mergedColumn struct {
	name      string
	born      birth
	key       bool
	witnesses []value.V

	kind  schemas.Type
	scale int32
	// from has the column in each run, or nil.
	from []*runColumn
	// held is the cell that the latest row shows. A partial change keeps it, even across files.
	held cell
}

type cell struct {
	column   *runColumn
	run, row int32
	tag      uint8
}

func (c *mergedColumn) note(from *runColumn) {
	if from.Born.compare(c.born) < 0 {
		c.born = from.Born
	}
	for _, row := range from.Witnesses {
		c.witnesses = append(c.witnesses, from.value(row))
	}
}

func (c *mergedColumn) settle(exact bool) {
	c.kind = commonType(c.witnesses, exact)
	c.scale, _ = decimalScale(c.witnesses)
}

// encode gives the Arrow file of some rows.
func (g *merger) encode(picks []pick) ([]byte, error) {
	fields := append(slices.Clone(metaFields), make([]arrow.Field, len(g.columns))...)
	arrays, absent := make([]arrow.Array, len(fields)), make([][]byte, len(g.columns))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range g.columns {
		group.Go(func() error {
			fields[metaColumns+i], arrays[metaColumns+i], absent[i] = c.encode(picks)
			return nil
		})
	}
	_ = group.Wait() // none fails
	copy(arrays, g.meta(picks, absent))
	schema := arrow.NewSchema(fields, describe(g.Entity, g.Key))
	out := bytes.NewBuffer(make([]byte, 0, len(picks)*(40+4*len(g.columns))))
	writer, err := ipc.NewFileWriter(out, ipc.WithSchema(schema))
	if err != nil {
		return nil, err
	}
	err = errors.Join(writer.Write(array.NewRecordBatch(schema, arrays, int64(len(picks)))), writer.Close())
	return out.Bytes(), err
}

func (g *merger) meta(picks []pick, absent [][]byte) []arrow.Array {
	b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(metaFields, nil))
	b.Reserve(len(picks))
	var gaps []int
	for column, rows := range absent {
		if rows != nil {
			gaps = append(gaps, column)
		}
	}
	bits := make([]byte, (len(absent)+7)/8)
	for row, p := range picks {
		var line int64
		if !p.implied {
			line = g.Runs[p.run].Lines.at(p.row)
		}
		b.Field(colTime).(*array.TimestampBuilder).UnsafeAppend(arrow.Timestamp(p.order.Time))
		b.Field(colRank).(*array.Int8Builder).UnsafeAppend(p.order.Rank)
		b.Field(colSource).(*array.Int32Builder).UnsafeAppend(p.order.Source)
		b.Field(colPosition).(*array.Int64Builder).UnsafeAppend(p.order.Position)
		b.Field(colLine).(*array.Int64Builder).UnsafeAppend(line)
		b.Field(colFirst).(*array.BooleanBuilder).UnsafeAppend(p.first)
		b.Field(colDeleted).(*array.BooleanBuilder).UnsafeAppend(p.op == schemas.RowDelete)
		used := 0
		for _, column := range gaps {
			if bitutil.BitIsSet(absent[column], row) {
				bitutil.SetBit(bits, column)
				used = column/8 + 1
			}
		}
		b.Field(colAbsent).(*array.BinaryBuilder).Append(bits[:used])
		clear(bits[:used])
	}
	return b.NewRecordBatch().Columns()
}

// encode also gives a bit for each row on which the field is absent, or nil if there is none.
func (c *mergedColumn) encode(picks []pick) (field arrow.Field, values arrow.Array, absent []byte) {
	field = schemas.ArrowField(c.name, c.kind, c.scale)
	size := int(bitutil.BytesForBits(int64(len(picks))))
	valid, nulls := make([]byte, size), 0
	data, put, words := c.writer(len(picks))
	for row := range picks {
		p := &picks[row]
		from := c.from[p.run]
		tag := from.tag(p.row)
		if p.implied && !c.key {
			tag = tagAbsent
		}
		if tag != tagAbsent || p.op != schemas.RowPartial || p.first {
			c.held = cell{from, p.run, p.row, tag}
		}
		if c.held.tag > tagNull {
			bitutil.SetBit(valid, row)
			put(row)
			continue
		}
		if nulls++; c.held.tag == tagAbsent {
			if absent == nil {
				absent = make([]byte, size)
			}
			bitutil.SetBit(absent, row)
		}
	}
	buffers := []*memory.Buffer{memory.NewBufferBytes(valid), memory.NewBufferBytes(data)}
	if words == nil {
		return field, array.MakeFromData(array.NewData(field.Type, len(picks), buffers, nil, nulls, 0)), absent
	}
	field.Type = wordsType
	return field, array.MakeFromData(array.NewDataWithDictionary(wordsType, len(picks), buffers, nulls, 0, words.NewArray().Data().(*array.Data))), absent
}

// converted gives the held cell in the column's type.
func (c *mergedColumn) converted() value.V {
	v, _ := Convert(c.held.column.value(c.held.row), c.kind)
	return v
}

// writer gives the column's buffer, and a function that puts the held cell into a row of it.
func (c *mergedColumn) writer(rows int) (data []byte, put func(row int), words *array.LargeStringBuilder) {
	switch c.kind {
	case schemas.TypeBoolean:
		data = make([]byte, bitutil.BytesForBits(int64(rows)))
		return data, func(row int) { bitutil.SetBitTo(data, row, c.held.column.Numbers.at(c.held.row) != 0) }, nil
	case schemas.TypeInteger, schemas.TypeTime:
		numbers := make([]int64, rows)
		return arrow.Int64Traits.CastToBytes(numbers), func(row int) {
			if numbers[row] = c.held.column.Numbers.at(c.held.row); c.held.tag == tagText {
				numbers[row] = c.converted().Micros()
			}
		}, nil
	case schemas.TypeDecimal:
		numbers := make([]decimal128.Num, rows)
		return arrow.Decimal128Traits.CastToBytes(numbers), func(row int) { numbers[row] = scaled(c.converted(), c.scale) }, nil
	default:
		codes, d := make([]uint16, rows), newWordList(c)
		return arrow.Uint16Traits.CastToBytes(codes), func(row int) { codes[row] = d.code() }, d.words
	}
}

// wordList numbers the spellings of a column's cells, in the order in which they first appear.
type wordList struct {
	*mergedColumn
	words *array.LargeStringBuilder
	codes map[string]uint16
	// recent spares most look-ups, since a run has numbered its words already.
	recent []recentWord
}

type recentWord struct {
	number int64
	run    int32
	code   uint16
	tag    uint8
}

const recentWords = 1 << 12

func newWordList(c *mergedColumn) *wordList {
	return &wordList{c, array.NewLargeStringBuilder(memory.DefaultAllocator), map[string]uint16{}, make([]recentWord, recentWords)}
}

func (d *wordList) code() uint16 {
	held := &d.held
	number := held.column.Numbers.at(held.row)
	slot := &d.recent[(number+int64(held.run)*613)&(recentWords-1)]
	if slot.tag == held.tag && slot.number == number && slot.run == held.run {
		return slot.code
	}
	var spelling []byte
	if held.tag == tagText && d.kind == schemas.TypeText || held.tag == tagNested {
		spelling = held.column.word(number)
	} else {
		spelling = []byte(spell(d.converted(), d.kind))
	}
	code, known := d.codes[string(spelling)]
	if !known {
		code = uint16(len(d.codes))
		word := string(spelling)
		d.codes[word] = code
		d.words.Append(word)
	}
	*slot = recentWord{number, held.run, code, held.tag}
	return code
}

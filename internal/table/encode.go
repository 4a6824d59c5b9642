package table

import (
	"bytes"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"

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

	// The next file reuses this memory.
	data  []byte
	words dictionary
	// known has, for the first words of each run, the number plus one that each has in this file.
	known [][]int32
}

type cell struct {
	number int64
	run    int32
	tag    uint8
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

// encode writes the Arrow file of some rows.
func (g *merger) encode(file *bytes.Buffer, picks []pick) error {
	fields := append(slices.Clone(metaFields), make([]arrow.Field, len(g.columns))...)
	arrays, absent := make([]arrow.Array, len(fields)), make([][]byte, len(g.columns))
	g.places = slices.Grow(g.places[:0], len(picks))
	places := g.places[:len(picks)]
	for row := range picks {
		p := &picks[row]
		places[row] = place{p.run, p.row, p.op == schemas.RowPartial && !p.first, p.implied}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range g.columns {
		group.Go(func() error {
			fields[metaColumns+i], arrays[metaColumns+i], absent[i] = c.encode(places)
			return nil
		})
	}
	copy(arrays, g.meta(picks))
	_ = group.Wait() // none fails
	arrays[colAbsent] = absences(absent, len(picks))
	for i := range metaColumns {
		fields[i].Type = arrays[i].DataType()
	}
	fields[colAbsent].Nullable = fields[colAbsent].Type == arrow.Null
	schema := arrow.NewSchema(fields, describe(g.Entity, g.Key))
	file.Reset()
	writer, err := ipc.NewFileWriter(file, ipc.WithSchema(schema))
	if err != nil {
		return err
	}
	return errors.Join(writer.Write(array.NewRecordBatch(schema, arrays, int64(len(picks)))), writer.Close())
}

// place is what a column needs of a pick, in a third of its size.
type place struct {
	run, row       int32
	keeps, implied bool
}

func arrayOf(kind arrow.DataType, rows, nulls int, valid []byte, data ...[]byte) arrow.Array {
	buffers := []*memory.Buffer{nil}
	if nulls > 0 {
		buffers[0] = memory.NewBufferBytes(valid)
	}
	for _, part := range data {
		buffers = append(buffers, memory.NewBufferBytes(part))
	}
	return array.MakeFromData(array.NewData(kind, rows, buffers, nil, nulls, 0))
}

func bitmap(rows int) []byte { return make([]byte, (rows+7)/8) }

// meta gives the columns before that of the absent fields.
func (g *merger) meta(picks []pick) (arrays []arrow.Array) {
	n := len(picks)
	g.numbers = sized(g.numbers, colFirst*n)
	column := func(i int) []int64 { return g.numbers[i*n : (i+1)*n] }
	times, ranks, sources, positions, lines := column(colTime), column(colRank), column(colSource), column(colPosition), column(colLine)
	first, deleted := bitmap(n), bitmap(n)
	for row := range picks {
		p := &picks[row]
		times[row], ranks[row], sources[row], positions[row] = p.order.Time, int64(p.order.Rank), int64(p.order.Source), p.order.Position
		if lines[row] = 0; !p.implied {
			lines[row] = g.Runs[p.run].Lines.at(p.row)
		}
		if p.first {
			bitutil.SetBit(first, row)
		}
		if p.op == schemas.RowDelete {
			bitutil.SetBit(deleted, row)
		}
	}
	arrays = append(arrays, arrayOf(metaFields[colTime].Type, n, 0, nil, arrow.GetBytes(times)))
	for i := colRank; i <= colLine; i++ {
		kind, data := narrowed(column(i))
		arrays = append(arrays, arrayOf(kind, n, 0, nil, data))
	}
	return append(arrays, arrayOf(metaFields[colFirst].Type, n, 0, nil, first), arrayOf(metaFields[colDeleted].Type, n, 0, nil, deleted))
}

// absences turns a bitmap for each column into one for each row.
func absences(absent [][]byte, rows int) arrow.Array {
	var gaps []int
	for column, bits := range absent {
		if bits != nil {
			gaps = append(gaps, column)
		}
	}
	if gaps == nil {
		return array.NewNull(rows)
	}
	var data []byte
	ends, bits := make([]int32, rows+1), bitmap(len(absent))
	for row := range rows {
		used := 0
		for _, column := range gaps {
			if bitutil.BitIsSet(absent[column], row) {
				bitutil.SetBit(bits, column)
				used = column/8 + 1
			}
		}
		data = append(data, bits[:used]...)
		ends[row+1] = int32(len(data))
		clear(bits[:used])
	}
	return arrayOf(metaFields[colAbsent].Type, rows, 0, nil, arrow.GetBytes(ends), data)
}

var spareCells = sync.Pool{New: func() any { return new([]cell) }}

// encode also gives a bit for each row on which the field is absent, or nil if there is none.
func (c *mergedColumn) encode(places []place) (field arrow.Field, values arrow.Array, absent []byte) {
	memory, rows := spareCells.Get().(*[]cell), len(places)
	defer spareCells.Put(memory)
	*memory = sized(*memory, rows)
	cells, valid, nulls := *memory, bitmap(rows), 0
	c.gather(cells, places)
	bitutil.SetBitsTo(valid, 0, int64(rows), true)
	for row := range cells {
		if cells[row].tag > tagNull {
			continue
		}
		bitutil.ClearBit(valid, row)
		if nulls++; cells[row].tag == tagAbsent {
			if absent == nil {
				absent = bitmap(rows)
			}
			bitutil.SetBit(absent, row)
		}
	}
	field = schemas.ArrowField(c.name, c.kind, c.scale)
	switch c.kind {
	case schemas.TypeBoolean:
		c.putBits(cells)
	case schemas.TypeInteger:
		field.Type, c.data = narrowed(c.putNumbers(cells))
	case schemas.TypeTime:
		c.putNumbers(cells)
	case schemas.TypeDecimal:
		if !c.putSmallDecimals(cells, &field) {
			c.putDecimals(cells)
		}
	default:
		kind := wordsType(c.putWords(cells))
		field.Type = kind
		words := arrayOf(kind.ValueType, c.words.len(), 0, nil, arrow.GetBytes(c.words.ends), c.words.data)
		return field, array.NewDictionaryArray(kind, arrayOf(kind.IndexType, rows, nulls, valid, c.data), words), absent
	}
	return field, arrayOf(field.Type, rows, nulls, valid, c.data), absent
}

func (c *mergedColumn) gather(cells []cell, places []place) {
	held := c.held
	for row, p := range places {
		if from := c.from[p.run]; from != nil && (!p.implied || c.key) {
			if tag := from.tag(p.row); tag != tagAbsent || !p.keeps {
				held = cell{from.Numbers.at(p.row), p.run, tag}
			}
		} else if !p.keeps {
			held = cell{}
		}
		cells[row] = held
	}
	c.held = held
}

// converted gives a cell in the column's type.
func (c *mergedColumn) converted(at cell) value.V {
	v, _ := Convert(c.from[at.run].valueOf(at.tag, at.number), c.kind)
	return v
}

func (c *mergedColumn) zeroed(size int) []byte {
	c.data = sized(c.data, size)
	clear(c.data)
	return c.data
}

func (c *mergedColumn) putBits(cells []cell) {
	data := c.zeroed((len(cells) + 7) / 8)
	for row, at := range cells {
		if at.tag > tagNull {
			data[row/8] |= byte(at.number) << (row % 8)
		}
	}
}

func (c *mergedColumn) putNumbers(cells []cell) []int64 {
	numbers := arrow.GetData[int64](c.zeroed(8 * len(cells)))
	for row, at := range cells {
		if at.tag == tagText {
			numbers[row] = c.converted(at).Micros()
		} else if at.tag > tagNull {
			numbers[row] = at.number
		}
	}
	return numbers
}

// digits gives a number as its digits and its places, if it is small.
func (c *mergedColumn) digits(at cell) (digits int64, places int32, small bool) {
	if at.tag == tagNumber {
		return smallDecimal(c.from[at.run].word(at.number))
	}
	return at.number, 0, at.tag == tagInt
}

// putSmallDecimals gives the field a type of 9 or 18 digits, if that holds all the cells.
func (c *mergedColumn) putSmallDecimals(cells []cell, field *arrow.Field) bool {
	const most, bitsOfNineDigits = 1e18, 29
	numbers := arrow.GetData[int64](c.zeroed(8 * len(cells)))
	for row, at := range cells {
		if at.tag <= tagNull {
			continue
		}
		n, places, small := c.digits(at)
		for ; small && places < c.scale; places++ {
			n, small = 10*n, -most/10 < n && n < most/10
		}
		if numbers[row] = n; !small || n <= -most || n >= most {
			return false
		}
	}
	switch {
	case c.scale <= 9 && significantBits(numbers) <= bitsOfNineDigits:
		field.Type, c.data = &arrow.Decimal32Type{Precision: 9, Scale: c.scale}, squeezed(numbers, 4)
	case c.scale <= 18:
		field.Type = &arrow.Decimal64Type{Precision: 18, Scale: c.scale}
	}
	return c.scale <= 18
}

func (c *mergedColumn) putDecimals(cells []cell) {
	numbers := arrow.GetData[decimal128.Num](c.zeroed(16 * len(cells)))
	for row, at := range cells {
		switch digits, places, small := c.digits(at); {
		case small && places == c.scale:
			numbers[row] = decimal128.FromI64(digits)
		case small:
			numbers[row] = decimal128.FromI64(digits).IncreaseScaleBy(c.scale - places)
		case at.tag > tagNull:
			numbers[row] = scaled(c.converted(at), c.scale)
		}
	}
}

// putWords numbers the spellings in the order in which they first appear, and gives the type of those numbers.
func (c *mergedColumn) putWords(cells []cell) arrow.DataType {
	codes := arrow.GetData[uint16](c.zeroed(2 * len(cells)))
	c.words.reset()
	c.known = slices.Grow(c.known[:0], len(c.from))[:len(c.from)]
	for run := range c.known {
		c.known[run] = c.known[run][:0]
	}
	var last cell
	var code uint16
	for row, at := range cells {
		switch {
		case at.tag <= tagNull:
			continue
		case at == last:
		case at.tag == tagText && at.number < roughWords:
			known := c.known[at.run]
			if int(at.number) >= len(known) {
				known = append(known, make([]int32, int(at.number)+1-len(known))...)
				c.known[at.run] = known
			}
			if known[at.number] == 0 {
				known[at.number] = int32(c.code(at, code)) + 1
			}
			code = uint16(known[at.number] - 1)
		default:
			code = c.code(at, code)
		}
		codes[row], last = code, at
	}
	if c.words.len() > math.MaxInt8 {
		return arrow.PrimitiveTypes.Uint16
	}
	for row, code := range codes {
		c.data[row] = byte(code)
	}
	c.data = c.data[:len(codes)]
	return arrow.PrimitiveTypes.Int8
}

// code numbers a cell's spelling, which is likely to have the number of the row before.
func (c *mergedColumn) code(at cell, likely uint16) uint16 {
	var word string
	if at.tag == tagText && c.kind == schemas.TypeText || at.tag == tagNested {
		word = c.from[at.run].word(at.number)
	} else {
		word = spell(c.converted(at), c.kind)
	}
	if len(word) > shortWord && c.words.len() > 0 && word == c.words.word(int64(likely)) {
		return likely
	}
	return uint16(c.words.code(word))
}

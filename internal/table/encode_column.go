package table

import (
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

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

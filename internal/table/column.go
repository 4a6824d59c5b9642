package table

import (
	"slices"
	"strconv"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/shopspring/decimal"

	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	maxPrecision = 38
	// maxKeptWords is the size up to which a column's words are copied out of their file once, not at each read.
	maxKeptWords = 64 << 10
)

// wordsType holds text and JSON. A file has no more rows than two bytes can tell apart.
func wordsType(codes arrow.DataType) *arrow.DictionaryType {
	return &arrow.DictionaryType{IndexType: codes, ValueType: arrow.BinaryTypes.LargeString}
}

// column reads an Arrow array as values, none of which points into the array.
type column struct {
	// valid is nil if every row has a value.
	valid []byte
	get   func(row int) value.V
	// words is set for text.
	words *words
}

func (c *column) has(row int) bool { return c.valid == nil || bitutil.BitIsSet(c.valid, row) }

// words is a column of text, in its file.
type words struct {
	codes integers
	ends  []int64
	data  []byte
}

func (w *words) code(row int) int { return int(uint16(w.codes.at(row))) }

func (w *words) span(row int) (from, to int64) {
	code := w.code(row)
	return w.ends[code], w.ends[code+1]
}

// compare is strings.Compare with a row's text, which it doesn't copy.
func (w *words) compare(text string, row int) int {
	from, to := w.span(row)
	switch word := w.data[from:to]; {
	case text < string(word):
		return -1
	case text == string(word):
		return 0
	default:
		return 1
	}
}

func newColumn(field arrow.Field, values arrow.Array) column {
	var c column
	if values.NullN() > 0 {
		c.valid = values.NullBitmapBytes()
	}
	switch a := values.(type) {
	case *array.Boolean:
		c.get = func(row int) value.V { return value.Bool(a.Value(row)) }
	case *array.Int8, *array.Int16, *array.Int32, *array.Int64:
		numbers := integersOf(a)
		c.get = func(row int) value.V { return value.Int(numbers.at(row)) }
	case *array.Decimal32, *array.Decimal64:
		numbers, scale := integersOf(a), field.Type.(arrow.DecimalType).GetScale()
		c.get = func(row int) value.V { return unscaled(decimal128.FromI64(numbers.at(row)), scale) }
	case *array.Timestamp:
		c.get = func(row int) value.V { return value.Micros(int64(a.Value(row))) }
	case *array.Decimal128:
		scale := field.Type.(*arrow.Decimal128Type).Scale
		c.get = func(row int) value.V { return unscaled(a.Value(row), scale) }
	case *array.Dictionary:
		w, dictionary := &words{codes: integersOf(a.Indices())}, a.Dictionary().(*array.LargeString)
		switch {
		case dictionary.Len() == 0:
		case schemas.TypeOf(field) == schemas.TypeJSON:
			parsed := sync.OnceValue(func() []value.V { return parseAll(dictionary) })
			c.get = func(row int) value.V { return parsed()[w.code(row)] }
		default:
			w.ends, w.data = dictionary.ValueOffsets(), dictionary.ValueBytes()
			c.words, c.get = w, w.reader()
		}
	}
	return c
}

func (w *words) reader() func(row int) value.V {
	if len(w.data) > maxKeptWords {
		return func(row int) value.V {
			from, to := w.span(row)
			return value.Text(string(w.data[from:to]))
		}
	}
	kept := sync.OnceValue(func() string { return string(w.data) })
	return func(row int) value.V {
		from, to := w.span(row)
		return value.Text(kept()[from:to])
	}
}

// unscaled gives a number with so many places after the point. Most need no big arithmetic.
func unscaled(n decimal128.Num, scale int32) value.V {
	size := n.Abs()
	if size.HighBits() != 0 || scale <= 0 {
		return value.FromDecimal(decimal.NewFromBigInt(n.BigInt(), -scale))
	}
	var room [2 * maxPrecision]byte
	text := strconv.AppendUint(room[:0], size.LowBits(), 10)
	for len(text) <= int(scale) {
		text = slices.Insert(text, 0, '0')
	}
	if text = slices.Insert(text, len(text)-int(scale), '.'); n.Sign() < 0 {
		text = slices.Insert(text, 0, '-')
	}
	v, _ := value.Number(string(text))
	return v
}

func parseAll(documents *array.LargeString) []value.V {
	parsed := make([]value.V, documents.Len())
	for i := range parsed {
		parsed[i], _ = value.ParseJSON([]byte(documents.Value(i))) // written by spell
	}
	return parsed
}

func spell(v value.V, kind schemas.Type) string {
	if kind == schemas.TypeJSON {
		return string(v.AppendJSON(nil))
	}
	return v.String()
}

func scaled(v value.V, scale int32) decimal128.Num {
	return decimal128.FromBigInt(v.Decimal().Shift(scale).BigInt())
}

package table

import (
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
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

// wordsType holds text and JSON. A file has no more rows than the codes can tell apart.
var wordsType = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint16, ValueType: arrow.BinaryTypes.LargeString}

// column reads an Arrow array as values, none of which points into the array.
type column struct {
	// valid is nil if every row has a value.
	valid []byte
	get   func(row int) value.V
}

func newColumn(field arrow.Field, values arrow.Array) column {
	var c column
	if values.NullN() > 0 {
		c.valid = values.NullBitmapBytes()
	}
	switch a := values.(type) {
	case *array.Boolean:
		c.get = func(row int) value.V { return value.Bool(a.Value(row)) }
	case *array.Int64:
		c.get = func(row int) value.V { return value.Int(a.Value(row)) }
	case *array.Timestamp:
		c.get = func(row int) value.V { return value.Micros(int64(a.Value(row))) }
	case *array.Decimal128:
		scale := field.Type.(*arrow.Decimal128Type).Scale
		c.get = func(row int) value.V { return value.FromDecimal(decimal.NewFromBigInt(a.Value(row).BigInt(), -scale)) }
	case *array.Dictionary:
		c.get = wordReader(schemas.TypeOf(field), a.Indices().(*array.Uint16).Uint16Values(), a.Dictionary().(*array.LargeString))
	}
	return c
}

func wordReader(kind schemas.Type, codes []uint16, words *array.LargeString) func(row int) value.V {
	if words.Len() == 0 {
		return nil
	}
	if kind == schemas.TypeJSON {
		parsed := sync.OnceValue(func() []value.V { return parseAll(words) })
		return func(row int) value.V { return parsed()[codes[row]] }
	}
	ends, data := words.ValueOffsets(), words.ValueBytes()
	if len(data) > maxKeptWords {
		return func(row int) value.V { return value.Text(string(data[ends[codes[row]]:ends[int(codes[row])+1]])) }
	}
	kept := sync.OnceValue(func() string { return string(data) })
	return func(row int) value.V { return value.Text(kept()[ends[codes[row]]:ends[int(codes[row])+1]]) }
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

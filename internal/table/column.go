package table

import (
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/shopspring/decimal"

	"holdout/schemas"
	"holdout/schemas/value"
)

const maxPrecision = 38

// wordsType holds text and JSON.
var wordsType = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}

// column reads an Arrow array as values.
type column struct {
	kind   schemas.Type
	values arrow.Array
	get    func(row int) value.V
}

func newColumn(field arrow.Field, values arrow.Array) *column {
	c := &column{kind: schemas.TypeOf(field), values: values}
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
		codes, words := a.Indices().(*array.Int32), a.Dictionary().(*array.String)
		c.get = func(row int) value.V { return value.Text(words.Value(int(codes.Value(row)))) }
		if c.kind == schemas.TypeJSON {
			parsed := sync.OnceValue(func() []value.V { return parseAll(words) })
			c.get = func(row int) value.V { return parsed()[codes.Value(row)] }
		}
	}
	return c
}

func parseAll(documents *array.String) []value.V {
	parsed := make([]value.V, documents.Len())
	for i := range parsed {
		parsed[i], _ = value.ParseJSON([]byte(documents.Value(i))) // written by encode
	}
	return parsed
}

// encode makes an array from distinct values of one type and, for each row, the place of its value.
func encode(name string, kind schemas.Type, values []value.V, codes []int32) (arrow.Field, arrow.Array) {
	if kind == schemas.TypeText || kind == schemas.TypeJSON {
		return encodeWords(name, kind, values, codes)
	}
	scale, _ := decimalScale(values)
	field := schemas.ArrowField(name, kind, scale)
	builder := array.NewBuilder(memory.DefaultAllocator, field.Type)
	builder.Reserve(len(codes))
	for _, code := range codes {
		v := values[code]
		if v.IsNil() {
			builder.AppendNull()
			continue
		}
		switch b := builder.(type) {
		case *array.BooleanBuilder:
			b.Append(v.IsTrue())
		case *array.Int64Builder:
			n, _ := v.Int()
			b.Append(n)
		case *array.TimestampBuilder:
			b.Append(arrow.Timestamp(v.Micros()))
		case *array.Decimal128Builder:
			b.Append(decimal128.FromBigInt(v.Decimal().Shift(scale).BigInt()))
		default:
			panic(fmt.Sprintf("no builder for %s", kind))
		}
	}
	return field, builder.NewArray()
}

func encodeWords(name string, kind schemas.Type, values []value.V, codes []int32) (arrow.Field, arrow.Array) {
	words := array.NewStringBuilder(memory.DefaultAllocator)
	for _, v := range values {
		words.Append(spell(v, kind))
	}
	indices := array.NewInt32Builder(memory.DefaultAllocator)
	indices.Reserve(len(codes))
	for _, code := range codes {
		if values[code].IsNil() {
			indices.AppendNull()
		} else {
			indices.Append(code)
		}
	}
	field := schemas.ArrowField(name, kind, 0)
	field.Type = wordsType
	return field, array.NewDictionaryArray(field.Type, indices.NewArray(), words.NewArray())
}

func spell(v value.V, kind schemas.Type) string {
	if kind == schemas.TypeJSON {
		return string(v.AppendJSON(nil))
	}
	return v.String()
}

// Batch makes a plain Arrow record batch of records, with a column for each field. A field whose values
// don't all fit its type gets a wider one.
func Batch(fields []schemas.Field, rows int, cell func(row, field int) value.V) arrow.RecordBatch {
	codes := make([]int32, rows)
	for i := range codes {
		codes[i] = int32(i)
	}
	schema := make([]arrow.Field, len(fields))
	arrays := make([]arrow.Array, len(fields))
	values := make([]value.V, rows)
	for i, field := range fields {
		for row := range values {
			values[row] = cell(row, i)
		}
		kind := field.Type
		if !fits(values, kind) {
			kind = commonType(values, true)
		}
		if kind != schemas.TypeText && kind != schemas.TypeJSON {
			schema[i], arrays[i] = encode(field.Name, kind, values, codes)
			continue
		}
		words := array.NewStringBuilder(memory.DefaultAllocator)
		for _, v := range values {
			if v.IsNil() {
				words.AppendNull()
			} else {
				words.Append(spell(v, kind))
			}
		}
		schema[i], arrays[i] = schemas.ArrowField(field.Name, kind, 0), words.NewArray()
	}
	return array.NewRecordBatch(arrow.NewSchema(schema, nil), arrays, int64(rows))
}

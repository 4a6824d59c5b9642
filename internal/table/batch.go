package table

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Batch makes a plain Arrow record batch of records, with a column for each field. A field whose values
// don't all fit its type gets a wider one.
func Batch(fields []schemas.Field, rows int, cell func(row, field int) value.V) arrow.RecordBatch {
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
		schema[i], arrays[i] = plainArray(field.Name, kind, values)
	}
	return array.NewRecordBatch(arrow.NewSchema(schema, nil), arrays, int64(rows))
}

func plainArray(name string, kind schemas.Type, values []value.V) (arrow.Field, arrow.Array) {
	var scale int32
	if kind == schemas.TypeDecimal {
		scale, _ = decimalScale(values)
	}
	field := schemas.ArrowField(name, kind, scale)
	builder := array.NewBuilder(memory.DefaultAllocator, field.Type)
	builder.Reserve(len(values))
	for _, v := range values {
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
			b.Append(scaled(v, scale))
		case *array.StringBuilder:
			b.Append(spell(v, kind))
		}
	}
	return field, builder.NewArray()
}

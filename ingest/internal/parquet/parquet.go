// Package parquet reads a Parquet file's rows as JSON values.
package parquet

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/shopspring/decimal"

	"holdout/ingest/internal/input"
	"holdout/ingest/internal/rows"
	"holdout/schemas/value"
)

const batchRows = 1024

// Table gives the file's one table. A row's line is its number.
func Table() *rows.Table {
	return &rows.Table{Format: "parquet", Typed: true, Chunks: func(f *input.File) iter.Seq2[rows.Chunk, error] {
		return rows.Ready(func(yield func(rows.Row, error) bool) {
			if err := read(f, yield); err != nil {
				yield(rows.Row{}, f.Malformed(0, "Parquet file", err))
			}
		})
	}}
}

type reader struct {
	pqarrow.RecordReader
	names  []string
	isJSON []bool
	line   int64
}

func read(f *input.File, yield func(rows.Row, error) bool) error {
	content, err := f.Random()
	if err != nil {
		return err
	}
	var r reader
	if err := guard(func() error { return r.open(content) }); err != nil {
		return err
	}
	defer r.Release()
	for {
		var batch []rows.Row
		if err := guard(func() (err error) { batch, err = r.next(); return err }); err != nil || batch == nil {
			return err
		}
		for _, row := range batch {
			if !yield(row, nil) {
				return nil
			}
		}
	}
}

// guard is needed because Arrow's reader panics on some damaged files.
func guard(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return read()
}

func (r *reader) open(content *io.SectionReader) error {
	opened, err := file.NewParquetReader(io.NewSectionReader(content, 0, content.Size()))
	if err != nil {
		return err
	}
	converter, err := pqarrow.NewFileReader(opened, pqarrow.ArrowReadProperties{BatchSize: batchRows}, memory.DefaultAllocator)
	if err != nil {
		return err
	}
	if r.RecordReader, err = converter.GetRecordReader(context.Background(), nil, nil); err != nil {
		return err
	}
	taken := map[string]bool{}
	for i, field := range r.Schema().Fields() {
		if taken[strings.ToLower(field.Name)] {
			return fmt.Errorf("two columns are called %q", field.Name)
		}
		taken[strings.ToLower(field.Name)] = true
		_, isJSON := opened.MetaData().Schema.Root().Field(i).LogicalType().(schema.JSONLogicalType)
		r.names, r.isJSON = append(r.names, field.Name), append(r.isJSON, isJSON)
	}
	return nil
}

// next gives nil at the end.
func (r *reader) next() ([]rows.Row, error) {
	if !r.Next() {
		return nil, r.Err()
	}
	record := r.RecordBatch()
	batch := make([]rows.Row, record.NumRows())
	for i := range batch {
		r.line++
		batch[i] = rows.Row{Line: r.line, Position: r.line, Names: r.names, Cells: make([]value.V, len(r.names))}
		for at, column := range record.Columns() {
			if batch[i].Cells[at] = cell(column, i); r.isJSON[at] {
				batch[i].Cells[at] = parsed(batch[i].Cells[at])
			}
		}
	}
	return batch, nil
}

func parsed(text value.V) value.V {
	if v, err := value.ParseJSON([]byte(text.String())); err == nil {
		return v
	}
	return text
}

// number gives null for NaN and the infinities, which JSON lacks.
func number(text string) value.V {
	if v, ok := value.Number(text); ok {
		return v
	}
	return value.Null()
}

func cell(column arrow.Array, i int) value.V {
	if column.IsNull(i) || column.DataType().ID() == arrow.NULL {
		return value.Null()
	}
	switch c := column.(type) {
	case *array.Boolean:
		return value.Bool(c.Value(i))
	case *array.Float32:
		return number(strconv.FormatFloat(float64(c.Value(i)), 'f', -1, 32))
	case *array.Float64:
		return number(strconv.FormatFloat(c.Value(i), 'f', -1, 64))
	case *array.Decimal128:
		return value.FromDecimal(decimal.NewFromBigInt(c.Value(i).BigInt(), -c.DataType().(arrow.DecimalType).GetScale()))
	case *array.Decimal256:
		return value.FromDecimal(decimal.NewFromBigInt(c.Value(i).BigInt(), -c.DataType().(arrow.DecimalType).GetScale()))
	case *array.Timestamp:
		kind := c.DataType().(*arrow.TimestampType)
		return instant(c.Value(i).ToTime(kind.Unit), kind.TimeZone != "")
	case array.BinaryLike:
		return text(c, i)
	case *array.Dictionary:
		return cell(c.Dictionary(), c.GetValueIndex(i))
	case *array.Struct, array.ListLike:
		return nested(column, i)
	}
	if id := column.DataType().ID(); arrow.IsInteger(id) || arrow.IsFloating(id) {
		return number(column.ValueStr(i))
	}
	return value.Text(strings.Clone(column.ValueStr(i)))
}

// instant leaves a local time as text, so that --zone applies to it.
func instant(t time.Time, zoned bool) value.V {
	if zoned {
		return value.Time(t)
	}
	return value.Text(t.UTC().Format("2006-01-02T15:04:05.999999"))
}

// text takes bytes for text if they can be, since some writers don't mark it, and else spells them in base64.
func text(column array.BinaryLike, i int) value.V {
	bytes, ok := column.(interface{ Value(int) []byte })
	switch {
	case !ok:
		return value.Text(strings.ToValidUTF8(strings.Clone(column.ValueStr(i)), "\uFFFD"))
	case utf8.Valid(bytes.Value(i)):
		return value.Text(string(bytes.Value(i)))
	}
	return value.Text(base64.StdEncoding.EncodeToString(bytes.Value(i)))
}

func nested(column arrow.Array, i int) value.V {
	var object rows.Row
	switch c := column.(type) {
	case *array.Struct:
		for at, field := range c.DataType().(*arrow.StructType).Fields() {
			object.Set(field.Name, cell(c.Field(at), i))
		}
	case *array.Map:
		for at, end := c.ValueOffsets(i); at < end; at++ {
			object.Set(cell(c.Keys(), int(at)).String(), cell(c.Items(), int(at)))
		}
	case array.ListLike:
		for at, end := c.ValueOffsets(i); at < end; at++ {
			object.Cells = append(object.Cells, cell(c.ListValues(), int(at)))
		}
		return value.List(object.Cells...)
	}
	return value.Object(object.Names, object.Cells)
}

package table

import (
	"bytes"
	"errors"
	"runtime"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"

	"holdout/schemas"
)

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

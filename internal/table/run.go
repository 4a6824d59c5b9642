package table

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"runtime"
	"slices"

	"holdout/internal/mapped"
	"holdout/schemas"
	"holdout/schemas/value"
)

const idSize = len(schemas.EventID{})

var (
	castagnoli    = crc32.MakeTable(crc32.Castagnoli)
	errDamagedRun = errors.New("a run of rows is damaged")
)

// Run is some versions of one entity, sorted by key, with their values as they came. Its bytes are the ids,
// the vectors and the words; then a runHead in JSON, that head's length, and a checksum of all before it.
// The local log stores runs, so docs/log-format.md fixes that layout.
type Run struct {
	runHead
	file *mapped.File
	ids  []byte
}

type runHead struct {
	Rows, Records                                int32
	Times, Ranks, Sources, Positions, Lines, Ops vector
	// Starts has each record's first row, and then the number of rows.
	Starts  vector
	Columns []*runColumn
	// Full has the moments of full exports, each with the lowest of its sources.
	Full map[int64]int32
}

type runColumn struct {
	// Name is bytes, since JSON would change a name that is not UTF-8.
	Name          []byte
	Born          birth
	Tags, Numbers vector
	// Word n lies between Ends n and n+1, counted from the offset Words.
	Ends      vector
	Words     int
	Witnesses []int32

	words []byte
}

func (h *runHead) vectors() []*vector {
	return []*vector{&h.Times, &h.Ranks, &h.Sources, &h.Positions, &h.Lines, &h.Ops, &h.Starts}
}

// OpenRun reads what Seal gave, from a part of a file.
func OpenRun(file *mapped.File, from, to int) (*Run, error) {
	const tail = 8
	if from < 0 || to > len(file.Data) || to-from < tail {
		return nil, errDamagedRun
	}
	data, r := file.Data[from:to], &Run{file: file}
	end := len(data) - tail
	start := end - int(binary.LittleEndian.Uint32(data[end:]))
	sound := crc32.Checksum(data[:end+4], castagnoli) == binary.LittleEndian.Uint32(data[end+4:])
	if !sound || start < 0 || json.Unmarshal(data[start:end], &r.runHead) != nil {
		return nil, errDamagedRun
	}
	r.ids = data[:int(r.Rows)*idSize]
	for _, v := range r.vectors() {
		v.bind(data)
	}
	for _, c := range r.Columns {
		c.Tags.bind(data)
		c.Numbers.bind(data)
		c.Ends.bind(data)
		c.words = data[c.Words:]
	}
	file.Release()
	return r, nil
}

func (r *Run) column(name string) *runColumn {
	for _, c := range r.Columns {
		if string(c.Name) == name {
			return c
		}
	}
	return nil
}

func (r *Run) names() (names []string) {
	for _, c := range r.Columns {
		names = append(names, string(c.Name))
	}
	return slices.Clip(names)
}

func (r *Run) id(row int32) schemas.EventID { return schemas.EventID(r.ids[int(row)*idSize:]) }

func (r *Run) order(row int32) schemas.Order {
	return schemas.Order{Time: r.Times.at(row), Rank: int8(r.Ranks.at(row)), Source: int32(r.Sources.at(row)), Position: r.Positions.at(row)}
}

func (c *runColumn) tag(row int32) uint8 {
	return uint8(c.Tags.at(row))
}

// word points into the run.
func (c *runColumn) word(code int64) string {
	return borrowed(c.words[c.Ends.at(int32(code)):c.Ends.at(int32(code)+1)])
}

// value may point into the run.
func (c *runColumn) value(row int32) value.V {
	if c == nil {
		return value.Absent()
	}
	return c.valueOf(c.tag(row), c.Numbers.at(row))
}

func (c *runColumn) valueOf(tag uint8, number int64) value.V {
	if tag >= tagNumber {
		return spelledValue(tag, c.word(number))
	}
	return plainValue(tag, number)
}

// rekeyed gives the run with its keys in other types, and so in another order.
func (r *Run) rekeyed(key []string, types []schemas.Type) *Run {
	defer runtime.KeepAlive(r)
	d, names, items := NewDraft(key), r.names(), make([]value.V, len(r.Columns))
	for row := range r.Rows {
		for i, c := range r.Columns {
			items[i] = c.value(row)
		}
		v := Version{ID: r.id(row), Order: r.order(row), Line: r.Lines.at(row), Op: schemas.RowOp(r.Ops.at(row)), Fields: value.Object(names, items)}
		v.Key = keyOf(len(key), func(i int) value.V {
			part, _ := Convert(v.Fields.Get(key[i]), types[i])
			return part
		})
		d.Add(&v)
	}
	return d.Run()
}

// Package rows is the form that every format of records is brought into: tables, read in chunks that can
// be parsed at the same time. It holds the readers of CSV and of plain JSON records.
package rows

import (
	"iter"
	"slices"

	"holdout/ingest/internal/input"
	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	chunkSize = 256 << 10
	// MaxColumns is the most columns, or distinct top-level names, that a table may have.
	MaxColumns = 10_000
)

// Table is one kind of record in a file.
type Table struct {
	Format string
	// Name is what the file calls it, if anything.
	Name string
	// Typed says that the cells are JSON values. Otherwise they are text, whose types are worked out.
	Typed bool
	// Delimiter is that of CSV, and 0 in other formats.
	Delimiter byte
	// Ragged says that rows have different names, so that a missing one means nothing.
	Ragged bool
	// Notes are warnings about how it is read.
	Notes []string
	Says  Roles
	// Chunks reads a file that has just been opened.
	Chunks func(*input.File) iter.Seq2[Chunk, error]
}

// Roles are what a format itself says of a table. The user's word goes first.
type Roles struct {
	// Why names the format, as in "XES says so".
	Why  string
	Kind schemas.SourceKind
	Key  []string
	// KeyByName says that only a column's name can show the key, since a record may have one row or many.
	KeyByName bool
	// KeyFollows lets the key column take the name that the entity's key already has.
	KeyFollows  bool
	Time        string
	Actor       *string
	NewestFirst *bool
	// Once says that two equal rows are one change, delivered twice.
	Once bool
	// Aliases are other names of columns.
	Aliases map[string]string
	// Map is the roles that were found for --map.
	Map map[string]string
}

// Start marks a row that is no change, but values that a record had before they were first changed.
type Start uint8

// Where such values belong, given the row's time.
const (
	StartBefore Start = iota + 1
	StartAt
)

// Row is one record.
type Row struct {
	// Position orders the rows of a table.
	Line, Position int64
	// Names are the same slice for neighbouring rows wherever they can be.
	Names []string
	Cells []value.V
	// Quoted marks the cells that stand in quotes without needing them. It is nil if there are none.
	Quoted []bool
	// Text is the row as it stands in the file, where it has such a form.
	Text  string
	Op    schemas.RowOp
	Start Start
	// Salt tells the row from another change with the same values.
	Salt string
}

// Batch holds the rows of one chunk. Filling it again reuses its memory.
type Batch struct {
	Rows []Row
	Bad  []input.Bad
	// Skipped counts, by the reason, what is neither.
	Skipped map[string]int64
	// Text is all rows as they stand in the file, where they have such a form.
	Text string

	cells  []value.V
	quoted []bool
	memory []byte // of Text, or nil
}

// Skip counts something that is left out and is no fault.
func (b *Batch) Skip(why string) {
	if b.Skipped == nil {
		b.Skipped = map[string]int64{}
	}
	b.Skipped[why]++
}

// Add appends a row, which shares the names of the one before it if they are the same.
func (b *Batch) Add(row Row) {
	if n := len(b.Rows); n > 0 && slices.Equal(b.Rows[n-1].Names, row.Names) {
		row.Names = b.Rows[n-1].Names
	}
	b.Rows = append(b.Rows, row)
}

// Chunk is some whole rows, of about Size bytes, that have yet to be parsed.
type Chunk struct {
	Size  int
	parse func(*Batch)
}

// Into fills the batch with the chunk's rows. Several chunks can do so at once, each of them one time.
func (c Chunk) Into(batch *Batch) {
	*batch = Batch{Rows: batch.Rows[:0], cells: batch.cells[:0], quoted: batch.quoted[:0]}
	c.parse(batch)
}

// Gather makes chunks of items, each of which add later turns into any number of rows.
func Gather[T any](items iter.Seq2[T, error], size func(T) int, add func(T, *Batch)) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		var held []T
		bytes := 0
		flush := func() bool {
			taken, chunk := held, Chunk{Size: bytes}
			held, bytes = nil, 0
			chunk.parse = func(batch *Batch) {
				for _, item := range taken {
					add(item, batch)
				}
			}
			return len(taken) == 0 || yield(chunk, nil)
		}
		for item, err := range items {
			if err != nil {
				yield(Chunk{}, err)
				return
			}
			if held, bytes = append(held, item), bytes+size(item); bytes >= chunkSize && !flush() {
				return
			}
		}
		flush()
	}
}

// Size is about what the row would take in CSV.
func Size(row Row) int {
	const usualCell = 12
	return usualCell * (1 + len(row.Cells))
}

// Ready makes chunks of rows that need no more parsing.
func Ready(all iter.Seq2[Row, error]) iter.Seq2[Chunk, error] {
	return Gather(all, Size, func(row Row, batch *Batch) { batch.Add(row) })
}

// Held makes chunks of a table that had to be read whole, and can do so again for each pass.
func Held(whole *Batch) func(*input.File) iter.Seq2[Chunk, error] {
	return func(*input.File) iter.Seq2[Chunk, error] {
		return func(yield func(Chunk, error) bool) {
			for chunk := range Ready(func(yield func(Row, error) bool) {
				for _, row := range whole.Rows {
					if row.Cells = slices.Clone(row.Cells); !yield(row, nil) {
						return
					}
				}
			}) {
				if !yield(chunk, nil) {
					return
				}
			}
			yield(Chunk{parse: func(batch *Batch) { batch.Bad, batch.Skipped = whole.Bad, whole.Skipped }}, nil)
		}
	}
}

// Set gives the row a cell of that name, in place of any that it has.
func (r *Row) Set(name string, cell value.V) {
	if at := slices.Index(r.Names, name); at >= 0 {
		r.Cells[at] = cell
	} else {
		r.Names, r.Cells = append(r.Names, name), append(r.Cells, cell)
	}
}

// Get gives the cell of that name, or absent.
func (r *Row) Get(name string) value.V { return value.Object(r.Names, r.Cells).Get(name) }

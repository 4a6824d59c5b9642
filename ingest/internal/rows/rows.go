// Package rows reads CSV and JSON Lines. A file is cut into chunks of whole rows, which can be parsed at
// the same time. (encoding/csv can't be split up so, and doesn't say which fields were quoted.)
package rows

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"holdout/ingest/internal/input"
	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	chunkSize = 128 << 10
	// MaxRow is the size of the longest row.
	MaxRow = 64 << 20
	// MaxColumns is the most columns, or distinct top-level names, that a file may have.
	MaxColumns = 10_000
)

// Row is one record.
type Row struct {
	Line int64
	// Names are the same slice for all rows of a CSV file, whose Cells are all text.
	Names []string
	Cells []value.V
	// Quoted marks the cells that stand in quotes without needing them. It is nil if there are none.
	Quoted []bool
	Text   string
}

// Batch holds the rows of one chunk. Parsing into it again reuses its memory.
type Batch struct {
	Rows  []Row
	Bad   []input.Bad
	Blank int64

	cells []value.V
}

// Chunk is whole rows, the first of them on Line.
type Chunk struct {
	Text string
	Line int64
}

// Reader reads one file once.
type Reader struct {
	// Header is nil unless the file is CSV.
	Header *Header

	file    *input.File
	pending []byte
	line    int64
	atEnd   bool
	first   Chunk
}

// NewReader reads the header, if the format has one.
func NewReader(file *input.File) (*Reader, error) {
	r := &Reader{file: file, line: 1}
	if file.Format == input.CSV {
		return r, r.readHeader()
	}
	return r, nil
}

// Chunks yields the rest of the file.
func (r *Reader) Chunks() iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		if r.first.Text != "" && !yield(r.first, nil) {
			return
		}
		for {
			chunk, err := r.next()
			if err == nil && chunk.Text == "" || !yield(chunk, err) || err != nil {
				return
			}
		}
	}
}

// next gives an empty chunk at the end of the file.
func (r *Reader) next() (Chunk, error) {
	for want := chunkSize; ; want *= 2 {
		if err := r.fill(want); err != nil {
			return Chunk{}, err
		}
		end, inQuotes := bytes.LastIndexByte(r.pending, '\n')+1, false
		if r.Header != nil {
			end, inQuotes = wholeRows(r.pending, r.Header.Delimiter)
		}
		if r.atEnd && !inQuotes {
			end = len(r.pending)
		}
		switch {
		case end > 0 || len(r.pending) == 0:
			chunk := Chunk{Text: string(r.pending[:end]), Line: r.line}
			r.line += int64(bytes.Count(r.pending[:end], []byte("\n")))
			r.pending = r.pending[:copy(r.pending, r.pending[end:])]
			return chunk, nil
		case inQuotes && (r.atEnd || want >= MaxRow):
			return Chunk{}, r.fault(r.line, "a quote opens in this row and is never closed", "close it, or see whether the file was cut short")
		case want >= MaxRow:
			return Chunk{}, r.fault(r.line, fmt.Sprintf("the row is longer than %d MiB", MaxRow>>20), "a file needs one record a line")
		}
	}
}

func (r *Reader) fill(want int) error {
	r.pending = slices.Grow(r.pending, max(0, want-len(r.pending)))
	for !r.atEnd && len(r.pending) < want {
		n, err := r.file.Read(r.pending[len(r.pending):want])
		r.pending = r.pending[:len(r.pending)+n]
		if r.atEnd = errors.Is(err, io.EOF); err != nil && !r.atEnd {
			return err
		}
	}
	return nil
}

func (r *Reader) fault(line int64, cause, advice string) error {
	return &schemas.InputError{File: r.file.Path, Line: int(line), Cause: cause, Advice: advice}
}

// Parse fills the batch with the chunk's rows. It is safe for concurrent use.
func (r *Reader) Parse(chunk Chunk, batch *Batch) {
	*batch = Batch{Rows: batch.Rows[:0], cells: batch.cells[:0]}
	if r.Header != nil {
		r.Header.parse(chunk, batch)
	} else {
		parseJSONLines(chunk, batch)
	}
}

func notUTF8(line int64, text string) input.Bad {
	return input.Bad{Line: line, Text: text, Cause: "the row is not UTF-8 text (it may be Windows-1252)", Advice: "save the file as UTF-8"}
}

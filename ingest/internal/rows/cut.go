package rows

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"holdout/ingest/internal/input"
)

// MaxRow is the size of the longest row of CSV.
const MaxRow = 64 << 20

// dialect is how a CSV file is written. (encoding/csv can't be split into chunks, and doesn't say which
// fields were quoted.)
type dialect struct {
	*Header
	delimiter byte
	// The rows start at offset, which is on the line next.
	offset, next int64
	headerText   string
	// padded says that the file is written "a, b, c".
	padded bool
}

// CSV finds the delimiter and the header in the file's head. headerLine is 0 unless the user gave it.
func CSV(file *input.File, headerLine int) (*Table, error) {
	d := &dialect{next: 1}
	text := file.Head
	if first, rest, _ := strings.Cut(text, "\n"); len(strings.Trim(first, "\"\r")) == 5 && strings.HasPrefix(strings.ToLower(strings.Trim(first, `"`)), "sep=") {
		d.delimiter, d.next, text = strings.Trim(first, `"`)[4], 2, rest // Excel's own hint
	} else {
		d.delimiter = guessDelimiter(text)
	}
	top, ends := d.topRows(text)
	header, at, bad := FindHeader(top, headerLine)
	switch {
	case bad != nil:
		return nil, file.Fault(bad.Line, bad.Cause, bad.Advice)
	case header == nil:
		return &Table{Format: "csv"}, nil
	case ends[at] == len(text) && len(file.Head) == input.HeadSize:
		return nil, file.Fault(top[at].Line, fmt.Sprintf("the header doesn't end within the file's first %d KiB", input.HeadSize>>10), "see whether a quote in it is left open")
	}
	if _, open := wholeRows([]byte(top[at].Text), d.delimiter); open || split(top[at].Text, d.delimiter, nil, nil).stray {
		return nil, file.Fault(top[at].Line, "a quote in the header is never closed, or text follows it", `write a quote inside quotes as ""`)
	}
	d.Header, d.headerText = header, strings.TrimRight(top[at].Text, "\r\n")
	d.offset, d.next = int64(len(file.Head)-len(text)+ends[at]), top[at].Line+int64(strings.Count(top[at].Text, "\n"))
	d.padded = len(header.Names) > 1 && strings.Count(d.headerText, string(d.delimiter)+" ") >= len(header.Names)-1
	return &Table{Format: "csv", Delimiter: d.delimiter, Notes: header.Notes, Chunks: d.chunks}, nil
}

// topRows gives the first rows that aren't blank, and where each ends.
func (d *dialect) topRows(text string) (top []Row, ends []int) {
	for rest, line := text, d.next; rest != "" && len(top) < TopRows; {
		r := split(rest, d.delimiter, nil, nil)
		raw := rest[:len(rest)-len(r.rest)]
		if rest = r.rest; !IsBlank(r.cells) {
			top, ends = append(top, Row{Line: line, Cells: r.cells, Text: raw}), append(ends, len(text)-len(rest))
		}
		line += int64(strings.Count(raw, "\n"))
	}
	return top, ends
}

// guessDelimiter takes the one that splits the most of the first rows alike, and then into the most fields.
func guessDelimiter(head string) byte {
	best, bestEven, bestFields := byte(','), 0, 0
	for _, delimiter := range []byte(",;\t|") {
		widths := map[int]int{}
		for n, text := 0, head; n < TopRows && text != ""; {
			r := split(text, delimiter, nil, nil)
			if text = r.rest; IsBlank(r.cells) {
				continue
			}
			fields := len(r.cells)
			if n++; fields < 2 || r.stray {
				continue
			}
			if widths[fields]++; widths[fields] > bestEven || widths[fields] == bestEven && fields > bestFields {
				best, bestEven, bestFields = delimiter, widths[fields], fields
			}
		}
		if delimiter == '|' && bestEven == 1 && strings.Count(head, "\n") > 3 { // one line has it, in a file of one column
			return ','
		}
	}
	return best
}

func (d *dialect) chunks(file *input.File) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		if _, err := io.CopyN(io.Discard, file, d.offset); err != nil && !errors.Is(err, io.EOF) {
			yield(Chunk{}, err)
			return
		}
		c := cutter{file: file, delimiter: d.delimiter, line: d.next}
		for {
			line := c.line
			text, err := c.next()
			last := c.atEnd && len(c.pending) == 0
			chunk := Chunk{Size: len(text), parse: func(batch *Batch) {
				d.parse(unsafe.String(unsafe.SliceData(text), len(text)), line, batch)
				batch.memory = text
				if n := len(batch.Rows); last && n > 0 && TakeTotal(batch.Rows[n-1], batch) {
					batch.Rows = batch.Rows[:n-1]
				}
			}}
			if err == nil && len(text) == 0 || !yield(chunk, err) || err != nil {
				return
			}
		}
	}
}

var recycled = sync.Pool{New: func() any { return new([]byte) }}

// Recycle lets a later chunk overwrite the batch's text, which is quicker than new memory. Nothing may be kept that points into it.
func (b *Batch) Recycle() {
	if b.memory != nil {
		recycled.Put(new(b.memory[:0]))
		b.memory = nil
	}
}

// cutter cuts CSV between rows.
type cutter struct {
	file      *input.File
	delimiter byte
	pending   []byte
	line      int64
	atEnd     bool
}

// next gives no text at the end of the file.
func (c *cutter) next() ([]byte, error) {
	for want := chunkSize; ; want *= 2 {
		if err := c.fill(want); err != nil {
			return nil, err
		}
		end, inQuotes := wholeRows(c.pending, c.delimiter)
		if c.atEnd && !inQuotes {
			end = len(c.pending)
		}
		switch {
		case end > 0 || len(c.pending) == 0:
			text := c.pending[:end]
			c.line += int64(bytes.Count(text, []byte("\n")))
			c.pending = append(*recycled.Get().(*[]byte), c.pending[end:]...)
			return text, nil
		case inQuotes && (c.atEnd || want >= MaxRow):
			return nil, c.file.Fault(c.line, "a quote opens in this row and is never closed", "close it, or see whether the file was cut short")
		case want >= MaxRow:
			return nil, c.file.Fault(c.line, fmt.Sprintf("the row is longer than %d MiB", MaxRow>>20), "a file needs one record a line")
		}
	}
}

func (c *cutter) fill(want int) error {
	c.pending = slices.Grow(c.pending, max(0, want-len(c.pending)))
	for !c.atEnd && len(c.pending) < want {
		n, err := c.file.Read(c.pending[len(c.pending):want])
		c.pending = c.pending[:len(c.pending)+n]
		if c.atEnd = errors.Is(err, io.EOF); err != nil && !c.atEnd {
			return err
		}
	}
	return nil
}

package rows

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"holdout/ingest/internal/input"
	"holdout/schemas/value"
)

// wholeRows gives the end of the last complete row, and whether data ends inside quotes. A quote opens a
// field only at its start, spaces aside; elsewhere it is text, as in 5" disk.
func wholeRows(data []byte, delimiter byte) (end int, inQuotes bool) {
	for at := 0; ; {
		quote := bytes.IndexByte(data[at:], '"')
		outside := data[at:]
		if quote >= 0 {
			outside = outside[:quote]
		}
		if newline := bytes.LastIndexByte(outside, '\n'); newline >= 0 {
			end = at + newline + 1
		}
		if quote < 0 {
			return end, false
		}
		start := at + quote
		at = start + 1
		for start > 0 && data[start-1] == ' ' {
			start--
		}
		if start > 0 && data[start-1] != delimiter && data[start-1] != '\n' {
			continue
		}
		for closed := false; !closed; {
			if quote = bytes.IndexByte(data[at:], '"'); quote < 0 {
				return end, true
			}
			at += quote + 1
			if closed = at == len(data) || data[at] != '"'; !closed {
				at++
			}
		}
	}
}

// record is one row's fields as they are being split.
type record struct {
	cells  []value.V
	quoted []bool
	stray  bool // text follows a closing quote
	rest   string
}

// split appends the first row of text to cells and, if it has quotes, a mark for each cell to quoted.
func split(text string, delimiter byte, cells []value.V, quoted []bool) record {
	line, rest := text, ""
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		line, rest = text[:end], text[end+1:]
	}
	if strings.IndexByte(line, '"') >= 0 {
		return splitQuoted(text, delimiter, record{cells: cells, quoted: quoted})
	}
	line = trimReturns(line)
	start, i := 0, 0
	for ; i+8 <= len(line); i += 8 {
		for found := matches(eight(line[i:]), delimiter); found != 0; found &= found - 1 {
			at := i + bits.TrailingZeros64(found)/8
			cells, start = append(cells, value.Text(line[start:at])), at+1
		}
	}
	for ; i < len(line); i++ {
		if line[i] == delimiter {
			cells, start = append(cells, value.Text(line[start:i])), i+1
		}
	}
	return record{cells: append(cells, value.Text(line[start:])), quoted: quoted, rest: rest}
}

func trimReturns(line string) string {
	for line != "" && (line[len(line)-1] == '\r' || line[len(line)-1] == '\n') {
		line = line[:len(line)-1]
	}
	return line
}

// eight gives the first bytes of text as one number.
func eight(text string) uint64 {
	return binary.LittleEndian.Uint64(unsafe.Slice(unsafe.StringData(text[:8]), 8))
}

// matches has the top bit of each byte of word that is c.
func matches(word uint64, c byte) uint64 {
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	word ^= ones * uint64(c)
	return ^(word&low + low | word | low)
}

// indexAny gives the place of the first of three bytes, or the length of text.
func indexAny(text string, a, b, c byte) (i int) {
	for ; i+8 <= len(text); i += 8 {
		word := eight(text[i:])
		if found := matches(word, a) | matches(word, b) | matches(word, c); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] != a && text[i] != b && text[i] != c {
		i++
	}
	return i
}

func splitQuoted(text string, delimiter byte, r record) record {
	for {
		start := 0
		for start < len(text) && text[start] == ' ' {
			start++
		}
		field, inQuotes, needless := "", start < len(text) && text[start] == '"', false
		if inQuotes {
			field, text, needless = unquote(text[start+1:], delimiter)
		}
		end := 0
		if text == "" || text[0] != delimiter {
			end = indexAny(text, delimiter, '\n', '\n')
		}
		last := end == len(text) || text[end] == '\n'
		switch {
		case inQuotes:
			r.stray = r.stray || end > 0 && strings.Trim(text[:end], " \r") != ""
		case last:
			field = trimReturns(text[:end])
		default:
			field = text[:end]
		}
		r.cells, r.quoted = append(r.cells, value.Text(field)), append(r.quoted, needless)
		if text = text[min(end+1, len(text)):]; last {
			r.rest = text
			return r
		}
	}
}

// unquote reads a field from just after its opening quote, and says whether it could do without quotes.
func unquote(text string, delimiter byte) (field, rest string, needless bool) {
	first := indexAny(text, '"', delimiter, '\n')
	for at := first; ; at += 2 {
		quote := strings.IndexByte(text[at:], '"')
		if quote < 0 {
			return text, "", first == len(text)
		}
		if at += quote; strings.HasPrefix(text[at:], `""`) {
			continue
		}
		if at == first {
			return text[:at], text[at+1:], true
		}
		return strings.ReplaceAll(strings.ReplaceAll(text[:at], `""`, `"`), "\r\n", "\n"), text[at+1:], false
	}
}

// unpad takes off the space that follows each delimiter, but not one inside quotes.
func unpad(cells []value.V, row string) {
	for i, cell := range cells {
		if text := cell.String(); strings.HasPrefix(text, " ") && !strings.Contains(row, `"`+text) {
			cells[i] = value.Text(strings.TrimLeft(text, " "))
		}
	}
}

func (d *dialect) parse(text string, next int64, batch *Batch) {
	clean := utf8.ValidString(text)
	for batch.Text = text; text != ""; {
		line, r := next, split(text, d.delimiter, batch.cells, batch.quoted)
		raw := text[:len(text)-len(r.rest)]
		row := Row{Line: line, Position: line, Cells: slices.Clip(r.cells[len(batch.cells):])}
		if text, next = r.rest, next+1; len(r.quoted) > len(batch.quoted) {
			next, row.Quoted = line+int64(strings.Count(raw, "\n")), slices.Clip(r.quoted[len(batch.quoted):])
		}
		raw = trimReturns(raw)
		row.Text = raw
		if d.padded {
			unpad(row.Cells, raw)
		}
		bad := func(cause, advice string) {
			batch.Bad = append(batch.Bad, input.Bad{Line: line, Text: raw, Cause: cause, Advice: advice})
		}
		switch {
		case IsBlank(row.Cells) || raw == "\x1a":
			batch.Skip("blank")
		case !clean && !utf8.ValidString(raw):
			bad("the row is not UTF-8 text, unlike those before it", "save the file as UTF-8, or give --encoding")
		case r.stray:
			bad("text follows a field's closing quote", `write a quote inside quotes as ""`)
		case strings.TrimPrefix(raw, "\ufeff") == d.headerText:
			bad("the header is repeated here", "give joined files one by one")
		case !d.Fit(&row):
			bad(fmt.Sprintf("the row has %d fields, and the header on line %d has %d", len(row.Cells), d.Line, len(d.Names)), "")
		default:
			batch.cells, batch.quoted, batch.Rows = r.cells, r.quoted, append(batch.Rows, row)
		}
	}
}

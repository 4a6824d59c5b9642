package rows

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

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

// split appends the first row of text to cells.
func split(text string, delimiter byte, cells []value.V) record {
	line, rest, _ := strings.Cut(text, "\n")
	if strings.IndexByte(line, '"') >= 0 {
		return splitQuoted(text, delimiter, cells)
	}
	line = strings.TrimRight(line, "\r")
	start := 0
	for i := range len(line) {
		if line[i] == delimiter {
			cells, start = append(cells, value.Text(line[start:i])), i+1
		}
	}
	return record{cells: append(cells, value.Text(line[start:])), rest: rest}
}

func splitQuoted(text string, delimiter byte, cells []value.V) record {
	r := record{cells: cells}
	for {
		field, quoted := "", false
		if after, ok := strings.CutPrefix(strings.TrimLeft(text, " "), `"`); ok {
			field, text = unquote(after)
			quoted = true
		}
		end := 0
		for end < len(text) && text[end] != delimiter && text[end] != '\n' {
			end++
		}
		last := end == len(text) || text[end] == '\n'
		switch {
		case quoted:
			r.stray = r.stray || strings.Trim(text[:end], " \r") != ""
			quoted = strings.IndexByte(field, delimiter) < 0 && !strings.ContainsAny(field, "\"\n")
		case last:
			field = strings.TrimRight(text[:end], "\r")
		default:
			field = text[:end]
		}
		r.cells, r.quoted = append(r.cells, value.Text(field)), append(r.quoted, quoted)
		if text = text[min(end+1, len(text)):]; last {
			r.rest = text
			return r
		}
	}
}

// unquote reads a field from just after its opening quote.
func unquote(text string) (field, rest string) {
	for at := 0; ; at += 2 {
		quote := strings.IndexByte(text[at:], '"')
		if quote < 0 {
			return text, ""
		}
		if at += quote; !strings.HasPrefix(text[at:], `""`) {
			return strings.ReplaceAll(strings.ReplaceAll(text[:at], `""`, `"`), "\r\n", "\n"), text[at+1:]
		}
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
	for text != "" {
		start, line := len(batch.cells), next
		r := split(text, d.delimiter, batch.cells)
		raw := text[:len(text)-len(r.rest)]
		if text, next = r.rest, next+1; r.quoted != nil {
			next = line + int64(strings.Count(raw, "\n"))
		}
		raw = strings.TrimRight(raw, "\r\n")
		row := Row{Line: line, Position: line, Cells: slices.Clip(r.cells[start:]), Quoted: r.quoted, Text: raw}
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
			batch.cells, batch.Rows = r.cells, append(batch.Rows, row)
		}
	}
}

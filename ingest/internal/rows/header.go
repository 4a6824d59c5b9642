package rows

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"holdout/ingest/internal/dates"
	"holdout/schemas/value"
)

// Header is a CSV file's first row that isn't blank.
type Header struct {
	// Names are distinct, even ignoring case, as SQL needs them.
	Names     []string
	Delimiter byte
	// Renamed says which names are not as in the file, and why.
	Renamed []string

	line int64
	text string
	// padded says that the file is written "a, b, c".
	padded bool
}

// UnnamedFirst is the name of a first column that has none.
const UnnamedFirst = "column_1"

// guessDelimiter takes the one that splits the first rows most evenly, and then into the most fields.
func guessDelimiter(head string) byte {
	best, bestEven, bestFields := byte(','), 0, 0
	for _, delimiter := range []byte(",;\t|") {
		fields, even := 0, 0
		for n, text := 0, head; n < 20 && text != ""; {
			r := split(text, delimiter, nil)
			if text = r.rest; isBlank(r.cells) {
				continue
			}
			if n++; n == 1 {
				fields = len(r.cells)
			}
			if len(r.cells) == fields && fields > 1 && !r.stray {
				even++
			}
		}
		if even > bestEven || even == bestEven && even > 0 && fields > bestFields {
			best, bestEven, bestFields = delimiter, even, fields
		}
	}
	return best
}

func (r *Reader) readHeader() error {
	h := &Header{Delimiter: guessDelimiter(r.file.Head)}
	r.Header = h
	for {
		if r.first.Text == "" {
			var err error
			if r.first, err = r.next(); err != nil || r.first.Text == "" {
				return err
			}
		}
		row := split(r.first.Text, h.Delimiter, nil)
		raw := r.first.Text[:len(r.first.Text)-len(row.rest)]
		h.line, h.text = r.first.Line, strings.TrimRight(raw, "\r\n")
		r.first = Chunk{Text: row.rest, Line: h.line + int64(strings.Count(raw, "\n"))}
		if isBlank(row.cells) {
			continue
		}
		if cause, advice := h.check(row); cause != "" {
			return r.fault(h.line, cause, advice)
		}
		h.name(row.cells)
		h.padded = len(row.cells) > 1 && strings.Count(h.text, string(h.Delimiter)+" ") >= len(row.cells)-1
		return nil
	}
}

// check refuses a first row that is no header, which would otherwise cost a record or misname all of them.
func (h *Header) check(row record) (cause, advice string) {
	named, data := 0, 0
	for _, cell := range row.cells {
		text := strings.TrimSpace(cell.String())
		_, number := value.Number(text)
		date, isDate := dates.Parse(text)
		if text != "" {
			named++
		}
		if number || isDate && date.HasClock {
			data++
		}
	}
	switch {
	case !utf8.ValidString(h.text):
		bad := notUTF8(0, "")
		return bad.Cause, bad.Advice
	case row.stray:
		return "text follows a closing quote in the header", `write a quote inside quotes as ""`
	case len(row.cells) > MaxColumns:
		return fmt.Sprintf("the header has more than %d columns", MaxColumns), ""
	case isTitle(row, named, h.Delimiter):
		return "this line looks like a title or a comment, not a header", "delete the lines above the column names"
	case 2*data >= named || hasDate(row.cells) && data > 0:
		return "the first row looks like data, not a header", "add a line of column names above it"
	}
	return "", ""
}

func hasDate(cells []value.V) bool {
	return slices.ContainsFunc(cells, func(cell value.V) bool { _, ok := dates.Parse(cell.String()); return ok })
}

// isTitle reports whether a row with few names stands above one that is full of words.
func isTitle(row record, named int, delimiter byte) bool {
	for n, text := 0, row.rest; n < 10 && text != ""; n++ {
		if len(row.cells) == 1 { // the delimiter is then only the default
			delimiter = guessDelimiter(text)
		}
		next := split(text, delimiter, nil)
		text = next.rest
		words := 0
		for _, cell := range next.cells {
			if _, number := value.Number(cell.String()); !number && strings.TrimSpace(cell.String()) != "" {
				words++
			}
		}
		if words > 2*named || named == 1 && words > 1 && row.cells[0].String() != "" {
			return true
		}
	}
	return false
}

func (h *Header) name(cells []value.V) {
	given, taken := map[string]bool{}, map[string]bool{}
	for _, cell := range cells {
		given[strings.ToLower(strings.TrimSpace(cell.String()))] = true
	}
	for i, cell := range cells {
		base := strings.TrimSpace(cell.String())
		why := fmt.Sprintf("repeats the name %q", base)
		name := base
		if base == "" {
			base, why = fmt.Sprintf("column_%d", i+1), "has no name"
		}
		for n := 1; name == "" || taken[strings.ToLower(name)]; n++ {
			if name = fmt.Sprintf("%s_%d", base, n); n == 1 {
				name = base
			}
			if given[strings.ToLower(name)] {
				name = ""
			}
		}
		if name != strings.TrimSpace(cell.String()) {
			h.Renamed = append(h.Renamed, fmt.Sprintf("column %d %s and is called %q", i+1, why, name))
		}
		h.Names, taken[strings.ToLower(name)] = append(h.Names, strings.Clone(name)), true
	}
}

package rows

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"holdout/ingest/internal/dates"
	"holdout/ingest/internal/input"
	"holdout/ingest/internal/numbers"
	"holdout/schemas/value"
)

const (
	// TopRows is how many rows, blank ones aside, the header is looked for in.
	TopRows = 60
	// UnnamedFirst is the name of a first column that has none.
	UnnamedFirst = "column_1"
)

// Header is the row of column names in CSV or a sheet.
type Header struct {
	Line int64
	// Names are distinct, even ignoring case, as SQL needs them.
	Names []string
	// Notes say which lines above it are left out, and which names are not as in the file.
	Notes []string

	// A column with no name exists only in rows that have a value in such a column.
	unnamed []int
	named   []string
}

// IsBlank reports whether no cell holds more than spaces.
func IsBlank(cells []value.V) bool {
	for _, cell := range cells {
		if strings.TrimSpace(cell.String()) != "" {
			return false
		}
	}
	return true
}

// tidy takes out the spaces and line breaks that a name has by accident.
func tidy(cell value.V) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(cell.String(), "\ufeff", "")), " ")
}

// look counts a row's cells that hold anything, and says whether they look like values and not like names.
func look(row Row) (filled int, isData bool) {
	data, dated := 0, false
	for _, cell := range row.Cells {
		text := strings.TrimSpace(cell.String())
		_, number := value.Number(strings.Replace(text, ",", ".", 1))
		date, isDate := dates.Parse(text)
		if dated = dated || isDate; text != "" {
			filled++
		}
		if number || isDate && date.HasClock {
			data++
		}
	}
	return filled, 2*data >= filled || dated && data > 0
}

// isTitle reports whether a row could be a title or a remark above a header of so many names.
func isTitle(row Row, names int) bool {
	filled, isData := look(row)
	first := strings.TrimSpace(row.Cells[0].String())
	return names > 2*filled || filled < names && (isData || filled == 1 && first != "" || strings.HasSuffix(first, ":")) ||
		strings.HasPrefix(first, "# ") && filled != names
}

// FindHeader picks the header among the top rows of a table, and gives its place in them. line is 0 unless the
// user has named it. There is no header if there are no rows.
func FindHeader(top []Row, line int) (h *Header, at int, bad *input.Bad) {
	if len(top) == 0 {
		return nil, 0, nil
	}
	for i, row := range top {
		names, isData := look(row)
		if !isData && !slices.ContainsFunc(top[:i], func(above Row) bool { return !isTitle(above, names) }) {
			at = i
		}
	}
	if line > 0 {
		if at = slices.IndexFunc(top, func(row Row) bool { return row.Line == int64(line) }); at < 0 {
			return nil, 0, &input.Bad{Line: int64(line), Cause: fmt.Sprintf("--header-line names a line that is blank, or not among the first %d", TopRows)}
		}
	}
	row := top[at]
	switch _, isData := look(row); {
	case !utf8.ValidString(row.Text):
		return nil, 0, &input.Bad{Line: row.Line, Cause: "the header is not UTF-8 text", Advice: "save the file as UTF-8, or give --encoding"}
	case len(row.Cells) > MaxColumns:
		return nil, 0, &input.Bad{Line: row.Line, Cause: fmt.Sprintf("the header has more than %d columns", MaxColumns)}
	case isData && line == 0: // it would cost a record, and misname all the others
		return nil, 0, &input.Bad{Line: row.Line, Cause: "the first row looks like data, not a header", Advice: "add a line of column names above it, or point to that line with --header-line"}
	}
	h = &Header{Line: row.Line}
	if at > 0 && line == 0 {
		h.Notes = []string{fmt.Sprintf("line %d is taken as the header, and what is above it as a title; if that is wrong, give --header-line", row.Line)}
	}
	h.name(row.Cells)
	return h, at, nil
}

// Fit names the row's cells, or reports that it has too few or too many. Empty cells past the names don't count.
func (h *Header) Fit(row *Row) bool {
	width := len(h.Names)
	if len(row.Cells) == width && h.unnamed == nil {
		row.Names = h.Names
		return true
	}
	for i := len(row.Cells); i < width; i++ {
		if !slices.Contains(h.unnamed, i) {
			return false
		}
	}
	if len(row.Cells) > width && !IsBlank(row.Cells[width:]) {
		return false
	}
	width = min(width, len(row.Cells))
	row.Names, row.Cells = h.Names[:width], row.Cells[:width:width]
	if slices.ContainsFunc(h.unnamed, func(at int) bool { return at < width && !IsBlank(row.Cells[at:at+1]) }) {
		return true
	}
	for _, at := range slices.Backward(h.unnamed) {
		if at < width {
			row.Cells = slices.Delete(row.Cells, at, at+1)
		}
		if at < len(row.Quoted) {
			row.Quoted = slices.Delete(row.Quoted, at, at+1)
		}
	}
	row.Names = h.named
	return true
}

func (h *Header) name(cells []value.V) {
	given, taken := map[string]bool{}, map[string]bool{}
	for _, cell := range cells {
		given[strings.ToLower(tidy(cell))] = true
	}
	for i, cell := range cells {
		base := tidy(cell)
		name := base
		if base == "" {
			base, h.unnamed = fmt.Sprintf("column_%d", i+1), append(h.unnamed, i)
		}
		for n := 1; name == "" || taken[strings.ToLower(name)]; n++ {
			if name = fmt.Sprintf("%s_%d", base, n); n == 1 {
				name = base
			}
			if given[strings.ToLower(name)] {
				name = ""
			}
		}
		if tidy(cell) != "" {
			h.named = append(h.named, strings.Clone(name))
		}
		if tidy(cell) != "" && name != base {
			h.Notes = append(h.Notes, fmt.Sprintf("column %d repeats the name %q and is called %q", i+1, base, name))
		}
		h.Names, taken[strings.ToLower(name)] = append(h.Names, strings.Clone(name)), true
	}
}

var totalWord = regexp.MustCompile(`^(?i)(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt)\b[^\pL]*$`)

// TakeTotal reports whether a table's last row adds up the others, and counts it if so. One that fills every
// column could be a record, so it is for the user to say.
func TakeTotal(last Row, batch *Batch) bool {
	labels, sums := 0, 0
	for _, cell := range last.Cells {
		text := tidy(cell)
		if _, isNumber := numbers.Parse(text); isNumber {
			sums++
		} else if text != "" && (labels+sums > 0 || !totalWord.MatchString(text)) {
			return false
		} else if text != "" {
			labels++
		}
	}
	switch {
	case labels == 0 || sums == 0:
		return false
	case labels+sums == len(last.Cells):
		batch.Bad = append(batch.Bad, input.Bad{Line: last.Line, Text: last.Text, Cause: "the last row looks like a total", Advice: "delete it or, if it is a record, move it up"})
	default:
		batch.Skip("row of totals")
	}
	return true
}

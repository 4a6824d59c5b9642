// Package keyfile reads the CSV file of an answer key.
package keyfile

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"holdout/schemas"
)

// Row is a file's record, and the line on which it starts.
type Row struct {
	Line  int
	Cells []string
}

// Read gives all rows that aren't blank, the header too if there is one. There is at least one, and all have as many cells.
// Any fault is a *schemas.InputError.
func Read(file string) ([]Row, error) {
	data, err := load(file)
	if failure := (*fs.PathError)(nil); errors.As(err, &failure) {
		return nil, &schemas.InputError{File: file, Cause: "can't read the key: " + failure.Err.Error(), Advice: "a key's path is relative to the duty's folder"}
	}
	if err != nil {
		return nil, &schemas.InputError{File: file, Cause: "can't read the key: " + err.Error()}
	}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, &schemas.InputError{File: file, Cause: "the key is not UTF-8 text", Advice: "save it as CSV in UTF-8"}
	}
	reader := csv.NewReader(bytes.NewReader(data))
	reader.Comma, reader.FieldsPerRecord = separator(data), -1
	// A space after each separator of the first row is a way of writing, not part of the values.
	first, _, _ := bytes.Cut(data, []byte("\n"))
	comma := string(reader.Comma)
	reader.TrimLeadingSpace = reader.Comma != '\t' && bytes.Contains(first, []byte(comma)) &&
		bytes.Count(first, []byte(comma)) == bytes.Count(first, []byte(comma+" "))
	var rows []Row
	for {
		cells, err := reader.Read()
		var fault *csv.ParseError
		switch {
		case errors.As(err, &fault):
			return nil, &schemas.InputError{File: file, Line: fault.StartLine, Cause: "not valid CSV: " + fault.Err.Error()}
		case err != nil && len(rows) == 0:
			return nil, &schemas.InputError{File: file, Line: 1, Cause: "the key's file is empty"}
		case err != nil: // from memory, the only other error is the end
			return even(file, withoutTitles(rows))
		case strings.TrimSpace(strings.Join(cells, "")) == "":
			continue
		}
		line, _ := reader.FieldPos(0)
		rows = append(rows, Row{line, cells})
	}
}

// withoutTitles drops Excel's line sep=, and the lines of one cell that stand above the first row of several.
func withoutTitles(rows []Row) []Row {
	filled := func(row Row) int {
		return len(slices.DeleteFunc(slices.Clone(row.Cells), func(cell string) bool { return cell == "" }))
	}
	first := slices.IndexFunc(rows, func(row Row) bool { return filled(row) > 1 })
	// A single word may be a record with nothing but its key, or the header of one column.
	if slices.ContainsFunc(rows[:max(first, 0)], func(row Row) bool {
		return !strings.Contains(strings.TrimSpace(row.Cells[0]), " ") && row.Cells[0] != "sep="
	}) {
		return rows
	}
	return rows[max(first, 0):]
}

func even(file string, rows []Row) ([]Row, error) {
	for _, row := range rows {
		if len(row.Cells) != len(rows[0].Cells) {
			cause := fmt.Sprintf("not valid CSV: this row has %d cells, and the first has %d", len(row.Cells), len(rows[0].Cells))
			return nil, &schemas.InputError{File: file, Line: row.Line, Cause: cause, Advice: "quote cells that hold the separator, and delete any remarks above or below the table"}
		}
	}
	return withoutEmptyColumns(rows), nil
}

// withoutEmptyColumns drops those that a separator at the end of each row makes.
func withoutEmptyColumns(rows []Row) []Row {
	for !slices.ContainsFunc(rows, func(row Row) bool { return row.Cells[len(row.Cells)-1] != "" }) {
		for i := range rows {
			rows[i].Cells = rows[i].Cells[:len(rows[i].Cells)-1]
		}
	}
	return rows
}

func load(file string) ([]byte, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		packed, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		if data, err = io.ReadAll(packed); err != nil {
			return nil, err
		}
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); !bytes.Contains(data, []byte("\n")) {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	return data, err
}

// separator is the one that the first row with any has most of, outside quotes.
func separator(data []byte) rune {
	const candidates = ",;\t|"
	counts, quoted := map[rune]int{}, false
	for _, r := range strings.TrimLeft(string(data), "\r\n") {
		if quoted = quoted != (r == '"'); quoted {
			continue
		}
		if r == '\n' && len(counts) > 0 {
			break
		}
		if strings.ContainsRune(candidates, r) {
			counts[r]++
		}
	}
	best := ','
	for _, r := range candidates {
		if counts[r] > counts[best] {
			best = r
		}
	}
	return best
}

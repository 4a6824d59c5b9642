package rows

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
)

// FuzzCSV checks that rows end in the same places for the cutter and the parser, and that whatever
// encoding/csv accepts is read as it reads it.
func FuzzCSV(f *testing.F) {
	for _, text := range []string{"a,b\n1,2", "\"a\"\"b\",\"c\nd\"\n,\n", "5\" disk,x\n\"a\"b,\"\n", "a, \"b\n\"\r\nc"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		end, _ := wholeRows([]byte(text), ',')
		var got [][]string
		cutAtRow := end == 0
		for rest := text; rest != ""; {
			r := split(rest, ',', nil, nil)
			var row []string
			for _, cell := range r.cells {
				row = append(row, cell.String())
			}
			if rest[0] != '\n' {
				got = append(got, row)
			}
			rest = r.rest
			cutAtRow = cutAtRow || len(text)-len(rest) == end
		}
		if !cutAtRow {
			t.Fatalf("%q is cut at %d, inside a row", text, end)
		}
		reader := csv.NewReader(strings.NewReader(text))
		reader.FieldsPerRecord = -1
		if want, err := reader.ReadAll(); err == nil && !strings.Contains(text, "\r") && !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("%q: got %q, want %q", text, got, want)
		}
	})
}

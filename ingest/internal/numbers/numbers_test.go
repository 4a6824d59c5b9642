package numbers

import (
	"strings"
	"testing"

	"golang.org/x/text/width"

	"holdout/schemas/value"
)

// FuzzParse checks that each reading is a JSON number with the very digits of the text.
func FuzzParse(f *testing.F) {
	for _, text := range []string{"1,200.50", "-1.200,50 €", "($12,34,567)", ".5", "1'200", "12,50-"} {
		f.Add(text)
	}
	digits := func(text string) string {
		return strings.TrimLeft(strings.Join(strings.FieldsFunc(width.Narrow.String(text), func(r rune) bool { return r < '0' || r > '9' }), ""), "0")
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, _ := Parse(text)
		for _, reading := range []string{n.Point, n.Comma} {
			if _, ok := value.Number(reading); reading != "" && (!ok || digits(reading) != digits(text)) {
				t.Errorf("%q is read as %q", text, reading)
			}
		}
	})
}

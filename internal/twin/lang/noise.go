package lang

import (
	"regexp"
	"strings"

	"holdout/schemas/value"
)

// noisy finds numbers whose long run of 0s or 9s after the cents is what binary floating point leaves of an amount.
var noisy = regexp.MustCompile(`\d+\.\d\d(?:0{7,}[1-9]|9{7,})\d*`)

// Denoise rounds to the cent a number, or the numbers in a text, such as 74.11999999999995. It leaves all others.
func Denoise(v value.V) value.V {
	if v.Kind() != value.KindNumber && v.Kind() != value.KindText {
		return v
	}
	text := v.String()
	if !strings.Contains(text, "0000000") && !strings.Contains(text, "9999999") {
		return tiny(v)
	}
	text = noisy.ReplaceAllStringFunc(text, func(digits string) string {
		n, ok := value.Number(digits)
		if !ok {
			return digits
		}
		return Format(value.FromDecimal(n.Decimal().Round(2)), FormatFloat).String()
	})
	if v.Kind() == value.KindText {
		return value.Text(text)
	}
	return tiny(orNull(value.Number(text)))
}

// tiny gives 0 for what is left where two equal amounts were subtracted, such as 5.684341886080802e-14.
func tiny(v value.V) value.V {
	if v.Kind() == value.KindNumber && len(v.String()) > 16 && strings.Contains(v.String(), "e-1") && v.Decimal().Round(9).IsZero() {
		return value.Int(0)
	}
	return v
}

package value

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// These bound the work that one comparison can cost.
const (
	maxNumberLength = 400
	maxExponent     = 400
)

// Number makes an exact number from its JSON spelling, which it keeps. It refuses anything else, such
// as 007, +1 or .5, and numbers of more than 400 digits or with an exponent beyond 400.
func Number(text string) (V, bool) {
	rest := strings.TrimPrefix(text, "-")
	whole := digits(rest)
	if whole == 0 || whole > 1 && rest[0] == '0' || len(text) > maxNumberLength {
		return V{}, false
	}
	if rest = rest[whole:]; rest == "" {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return Int(n), true
		}
	}
	if fraction, ok := strings.CutPrefix(rest, "."); ok {
		n := digits(fraction)
		if n == 0 {
			return V{}, false
		}
		rest = fraction[n:]
	}
	if rest != "" {
		exponent, err := strconv.Atoi(rest[1:])
		if rest[0]|0x20 != 'e' || err != nil || exponent > maxExponent || exponent < -maxExponent {
			return V{}, false
		}
	}
	return V{s: text, parts: &scalars[KindNumber]}, true
}

func digits(s string) int {
	n := 0
	for n < len(s) && s[n] >= '0' && s[n] <= '9' {
		n++
	}
	return n
}

// compareNumbers asks the nearest floats first: rounding may make two numbers equal, but never swaps them.
func compareNumbers(v, w V) int {
	if v == w {
		return 0
	}
	if order := cmp.Compare(v.float(), w.float()); order != 0 {
		return order
	}
	return v.Decimal().Cmp(w.Decimal())
}

func (v V) float() float64 {
	if v.s == "" {
		return float64(v.n)
	}
	f, _ := strconv.ParseFloat(v.s, 64) // infinite beyond the range, which keeps the order
	return f
}

// FromDecimal makes a number that keeps d's places after the point.
func FromDecimal(d decimal.Decimal) V {
	text := d.StringFixed(max(0, -d.Exponent()))
	if v, ok := Number(text); ok {
		return v
	}
	return V{s: text, parts: &scalars[KindNumber]}
}

// Decimal gives a number for arithmetic; anything else is zero.
func (v V) Decimal() decimal.Decimal {
	switch {
	case !v.is(KindNumber):
		return decimal.Zero
	case v.s == "":
		return decimal.NewFromInt(v.n)
	default:
		return decimal.RequireFromString(v.s) // Number checked the spelling
	}
}

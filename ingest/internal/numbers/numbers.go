// Package numbers reads numbers as spreadsheets display them, and leaves it to the caller whether 1,200
// is twelve hundred. They stay digits throughout, and never become floats.
package numbers

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Number is what a text could mean.
type Number struct {
	// Point and Comma are its JSON spelling if that mark is the decimal one, or empty if it can't be.
	Point, Comma string
	// Symbol is its currency sign, if it has one.
	Symbol rune
	// Spaced says that plain spaces part its digits, as they do in a telephone number too.
	Spaced bool
}

const longest = 60

// Parse reads such as 1,200.50, 1.200,50, 1 200, 12,5, $5, (12.50) and 12,50-.
func Parse(text string) (n Number, ok bool) {
	if text == "" || len(text) > longest || text[0]|0x20 >= 'a' && text[0]|0x20 <= 'z' {
		return n, false
	}
	if strings.IndexByte(text, 0xef) >= 0 { // as East Asian keyboards type them
		text = width.Narrow.String(text)
	}
	digits, sign, odd := cutSign(text)
	if digits, n.Symbol = cutSymbol(digits); n.Symbol != 0 && sign == "" && !odd {
		digits, sign, odd = cutSign(digits)
	}
	n.Point, n.Comma, n.Spaced = spell(sign, digits, '.'), spell(sign, digits, ','), strings.Contains(digits, " ")
	if odd && n.Symbol == 0 && !strings.ContainsAny(digits, ".,") { // +3912345 and (5) are as likely something else
		return Number{}, false
	}
	return n, n.Point != "" || n.Comma != ""
}

// cutSign says whether the sign is other than a leading minus.
func cutSign(text string) (rest, sign string, odd bool) {
	for _, minus := range []string{"-", "\u2212"} {
		if rest, ok := strings.CutPrefix(text, minus); ok {
			return rest, "-", false
		}
	}
	switch {
	case strings.HasPrefix(text, "+"):
		return text[1:], "", true
	case strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")"):
		return text[1 : len(text)-1], "-", true
	case strings.HasSuffix(text, "-"):
		return text[:len(text)-1], "-", true
	}
	return text, "", false
}

func cutSymbol(text string) (rest string, symbol rune) {
	if first, size := utf8.DecodeRuneInString(text); unicode.Is(unicode.Sc, first) {
		return strings.TrimLeftFunc(text[size:], unicode.IsSpace), first
	}
	if last, size := utf8.DecodeLastRuneInString(text); unicode.Is(unicode.Sc, last) {
		return strings.TrimRightFunc(text[:len(text)-size], unicode.IsSpace), last
	}
	return text, 0
}

func allDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// spell gives "" unless text is a number with that decimal mark.
func spell(sign, text string, mark rune) string {
	whole, fraction, hasFraction := strings.Cut(text, string(mark))
	if whole == "" && mark == '.' {
		whole = "0"
	}
	if whole = ungroup(whole); whole == "" || hasFraction && !allDigits(fraction) {
		return ""
	}
	if hasFraction {
		return sign + whole + "." + fraction
	}
	return sign + whole
}

// ungroup takes the marks out from between groups of three digits, or of two as in India's 12,34,567.
func ungroup(text string) string {
	rest := strings.TrimLeft(text, "0123456789")
	if rest == text || text[0] == '0' && len(text) > 1 {
		return ""
	}
	if rest == "" {
		return text
	}
	mark, _ := utf8.DecodeRuneInString(rest)
	if !strings.ContainsRune(",.' \u2019\u00a0\u202f\u2009", mark) {
		return ""
	}
	groups := strings.Split(text, string(mark))
	middle := 3
	if mark == ',' && len(groups) > 2 && len(groups[1]) == 2 {
		middle = 2
	}
	for i, group := range groups {
		want := middle
		if i == len(groups)-1 {
			want = 3
		}
		if !allDigits(group) || len(group) > want || i > 0 && len(group) < want {
			return ""
		}
	}
	return strings.Join(groups, "")
}

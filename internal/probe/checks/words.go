package checks

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

var typography = strings.NewReplacer("*", "", "`", "", "’", "'", "‘", "'", "“", `"`, "”", `"`, "‐", "-", "−", "-", "\u200b", "", "\u00ad", "")

// fold removes differences of case, spacing, typography and Markdown emphasis.
func fold(text string) string {
	return strings.Join(strings.Fields(typography.Replace(cases.Fold().String(norm.NFKC.String(text)))), " ")
}

// says looks for a phrase as whole words: "non-refundable" doesn't say "refundable", nor "1,120" "120".
func says(text, phrase string) bool {
	text, phrase = fold(text), fold(phrase)
	for from := 0; ; from++ {
		i := strings.Index(text[from:], phrase)
		if i < 0 {
			return false
		}
		from += i
		if !joined(text, from) && !joined(text, from+len(phrase)) {
			return true
		}
	}
}

// joined reports whether a word or a number runs across a position.
func joined(text string, at int) bool {
	before, size := utf8.DecodeLastRuneInString(text[:at])
	earlier, _ := utf8.DecodeLastRuneInString(text[:at-size])
	after, size := utf8.DecodeRuneInString(text[at:])
	later, _ := utf8.DecodeRuneInString(text[at+size:])
	return inWord(before) && inWord(after) || bridges(earlier, before, after) || bridges(before, after, later)
}

func bridges(left, mark, right rune) bool {
	if mark == '-' || mark == '\'' && right == 't' { // as in can't
		return inWord(left) && inWord(right)
	}
	return strings.ContainsRune(".,", mark) && unicode.IsDigit(left) && unicode.IsDigit(right)
}

// inWord leaves out the scripts that put no spaces between words, or attach particles to them.
func inWord(r rune) bool {
	unspaced := unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
	return r != utf8.RuneError && !unspaced && r != 'ー' && unicode.In(r, unicode.L, unicode.Nd, unicode.M)
}

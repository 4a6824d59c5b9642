// Package plain keeps users' text from steering whatever shows it.
package plain

import (
	"strconv"
	"strings"
	"unicode"
)

// Line spells out the characters that would break the line, move a cursor, or recolour or reorder text.
func Line(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Lines is Line for text that keeps its line breaks and tabs.
func Lines(text string) string {
	var out strings.Builder
	for {
		at := strings.IndexAny(text, "\n\t")
		if at < 0 {
			return out.String() + Line(text)
		}
		out.WriteString(Line(text[:at]) + text[at:at+1])
		text = text[at+1:]
	}
}

// Cut gives at most so many characters of text, the last of them an ellipsis if there were more.
func Cut(text string, most int) string {
	if len(text) <= most {
		return text
	}
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

// Package unseen finds what makes a text differ from another that looks the same.
package unseen

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// In names something that a text holds and a reader can't see, or gives "". Line breaks and tabs within it count as seen.
func In(text string) string {
	for i := range len(text) {
		if text[i]-'!' > '~'-'!' {
			return lookCloser(text)
		}
	}
	return ""
}

func lookCloser(text string) string {
	switch {
	case text != strings.TrimSpace(text):
		return "a space at its start or end"
	case strings.Contains(text, "  "):
		return "two spaces in a row"
	case strings.ContainsFunc(text, isInvisible):
		return "an invisible character or an unusual space"
	case !norm.NFC.IsNormalString(text):
		return "a letter that is not in Unicode's composed form (NFC)"
	}
	return ""
}

// isInvisible leaves out the joiners and the wide space, which some scripts need.
func isInvisible(r rune) bool {
	return r > unicode.MaxASCII && !unicode.Is(unicode.Join_Control, r) && r != '\u3000' && unicode.In(r, unicode.Cf, unicode.Zs)
}

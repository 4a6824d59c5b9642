// Package fold spells alike the names that people take for the same.
package fold

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Name drops letter case, spaces, underscores, hyphens and points. Event ids depend on it, so it must not change.
func Name(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' || r == '.' {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFC.String(name))
}

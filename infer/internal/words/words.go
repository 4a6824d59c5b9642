// Package words compares names. Likeness orders a search and breaks its ties; evidence decides.
package words

import (
	"slices"
	"strings"
	"unicode"
)

// Of cuts a name into lower-case, singular words.
func Of(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	found := strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range found {
		found[i] = singular(word)
	}
	return found
}

func singular(word string) string {
	switch {
	case len(word) > 4 && strings.HasSuffix(word, "ies"):
		return word[:len(word)-3] + "y"
	case strings.HasSuffix(word, "sses"), strings.HasSuffix(word, "uses"), strings.HasSuffix(word, "xes"), strings.HasSuffix(word, "ches"):
		return word[:len(word)-2]
	case len(word) <= 2, strings.HasSuffix(word, "ss"), strings.HasSuffix(word, "us"):
		return word
	default:
		return strings.TrimSuffix(word, "s")
	}
}

// stem is Of without the words that only say that the value is a key.
func stem(name string) []string {
	all := Of(name)
	kept := slices.DeleteFunc(slices.Clone(all), func(word string) bool { return word == "id" || word == "uuid" || word == "pk" })
	if len(kept) == 0 {
		return all
	}
	return kept
}

// Likeness is 1 for names of the same words, 0 for names that share none, and in between otherwise.
func Likeness(a, b string) float64 {
	x, y := stem(a), stem(b)
	shared := 0
	for _, word := range x {
		if slices.Contains(y, word) {
			shared++
		}
	}
	if shared == 0 {
		return 0
	}
	return min(1, float64(2*shared)/float64(len(x)+len(y)))
}

// Has reports whether a name holds any of the words.
func Has(name string, wanted ...string) bool {
	return slices.ContainsFunc(Of(name), func(word string) bool { return slices.Contains(wanted, word) })
}

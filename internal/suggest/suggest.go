// Package suggest finds the name that a typo was meant to be.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest gives the known name nearest to word, or "" if none is near.
func Closest(word string, known []string) string {
	best, least := "", max(2, len(word)/3)+1
	for _, name := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(name))
		if distance < least && distance < len(name) {
			best, least = name, distance
		}
	}
	return best
}

// Advice proposes the closest name, or else lists the known ones.
func Advice(word string, known []string) string {
	if name := Closest(word, known); name != "" {
		return fmt.Sprintf("did you mean %q?", name)
	}
	if len(known) == 0 {
		return "there are none to choose from"
	}
	return "choose from " + strings.Join(known, ", ")
}

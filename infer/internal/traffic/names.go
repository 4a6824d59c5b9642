package traffic

import (
	"slices"
	"strconv"
	"strings"

	"holdout/infer/internal/words"
)

// reserved are the names that expressions already use.
var reserved = strings.Fields(`path query body url route now caller identity record old item parent rows total offset limit
	page pages more cursor position absent nil true false in not and or let if else contains matches startsWith endsWith`)

// unique numbers a name until it is not taken.
func unique(name string, taken func(string) bool) string {
	for n, base := 2, name; taken(name); n++ {
		name = base + strconv.Itoa(n)
	}
	return name
}

// variable makes a name for one of the things that a plural names.
func variable(plural string, taken []string) string {
	name := strings.Join(words.Of(plural), "_")
	if name == "" || name[0] <= '9' || strings.ContainsFunc(name, func(r rune) bool { return r > 'z' }) {
		name = "it"
	}
	if slices.Contains(reserved, name) {
		name = "the_" + name
	}
	return unique(name, func(s string) bool { return slices.Contains(taken, s) })
}

// Package schemas holds what Holdout's stages hand each other: events, models, duties and results.
package schemas

import (
	"fmt"
	"strings"
)

// InputError is a fault in what the user gave, as opposed to a failure of Holdout or the machine.
// Commands exit with 2 on it.
type InputError struct {
	File         string
	Line, Column int
	Cause        string
	Advice       string
}

func (e *InputError) Error() string {
	var b strings.Builder
	if e.File != "" {
		b.WriteString(e.File)
		if e.Line > 0 {
			fmt.Fprintf(&b, ":%d", e.Line)
		}
		if e.Line > 0 && e.Column > 0 {
			fmt.Fprintf(&b, ":%d", e.Column)
		}
		b.WriteString(": ")
	}
	b.WriteString(e.Cause)
	if e.Advice != "" {
		b.WriteString("; " + e.Advice)
	}
	return b.String()
}

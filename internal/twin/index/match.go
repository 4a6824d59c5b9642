package index

import (
	"strings"

	"holdout/schemas/value"
)

// Match is a test of one value. It must treat null and absent alike, and so all values that are equal.
type Match struct {
	Passes func(value.V) bool
	// Hint says where, among the scalars of a kind, to look for those that pass.
	Hint func(value.Kind) Hint
}

// Hint is a promise about a Match that spares asking it about every value.
type Hint struct {
	Way   Way
	Value value.V
	// Fold and Holds go with Within.
	Fold  Fold
	Holds func(text, part string) bool
}

// Way is the form of a Hint.
type Way uint8

// The ways.
const (
	// Each promises nothing.
	Each Way = iota
	// None passes.
	None
	// Only the hint's Value may pass.
	Only
	// Rising values pass from some value on, and Falling ones up to some value.
	Rising
	Falling
	// Within passes a text if Holds does for its folded form and Value, which it then has somewhere in it.
	Within
)

// Fold is a way to ignore letter case.
type Fold uint8

// The folds.
const (
	Exact Fold = iota
	Lower
	LowerASCII
	folds
)

// Apply folds a text.
func (f Fold) Apply(text string) string {
	switch f {
	case Lower:
		return strings.ToLower(text)
	case LowerASCII:
		return strings.Map(lowerASCII, text)
	default:
		return text
	}
}

func lowerASCII(r rune) rune {
	if r >= 'A' && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

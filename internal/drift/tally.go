// Package drift counts checked events by operation and field, and tests the counts against a copy's
// proven fidelity. docs/watch.md states the test.
package drift

import (
	"maps"
	"slices"

	"holdout/schemas"
)

// Kind is the sort of an operation.
type Kind string

// Creations are counted apart from the other kinds, as in a replay.
const (
	Update   Kind = "update"
	Creation Kind = "creation"
	Call     Kind = "call"
)

// Uncovered stands in place of a field's name for the events that the copy couldn't answer.
const Uncovered = "(uncovered)"

// Other takes the operations and fields past the limits, which only a model's gaps can reach.
const Other = "(other)"

const (
	maxUnknownOperations = 50
	maxFields            = 200
)

// Check is how the copy did on one event.
type Check struct {
	Kind      Kind
	Operation string
	// Unknown means that the model has no such operation, so that its name is a guess.
	Unknown bool
	// Unchecked means that the copy had already moved past the event, or has no entity for it.
	Unchecked bool
	Covered   bool
	// Wrong names the fields that differ.
	Wrong []string
	// Idle means that "nothing changes" gets an update right too.
	Idle bool
	// Example describes a failure.
	Example string
}

// Operation is the counts of one operation.
type Operation struct {
	Name    string `json:"operation"`
	Kind    Kind   `json:"kind"`
	Unknown bool   `json:"-"`
	schemas.Tally
	Baseline int `json:"baseline"`
	// Late counts the events of Total that came late, and Unchecked those that are not in it.
	Late      int `json:"late"`
	Unchecked int `json:"unchecked"`
	// Wrong counts, by field, the covered events on which it differed.
	Wrong map[string]int `json:"wrong,omitempty"`

	// examples have the first failure of each field, of Uncovered, and under "" of any kind.
	examples map[string]string
}

// Tally is the counts of some events, by operation.
type Tally map[string]*Operation

// Of gives an operation's counts, which are new and zero if it had none.
func (t Tally) Of(kind Kind, name string) *Operation {
	if t[name] == nil {
		t[name] = &Operation{Name: name, Kind: kind, Wrong: map[string]int{}, examples: map[string]string{}}
	}
	return t[name]
}

// Count adds one event.
func (t Tally) Count(c Check, late bool) {
	if c.Unknown && t[c.Operation] == nil && t.unknown() >= maxUnknownOperations {
		c.Operation = Other
	}
	op := t.Of(c.Kind, c.Operation)
	if op.Unknown = c.Unknown; c.Unchecked {
		op.Unchecked++
		return
	}
	op.Count(c.Covered, len(c.Wrong) == 0)
	if late {
		op.Late++
	}
	if c.Idle {
		op.Baseline++
	}
	if !c.Covered {
		op.show(Uncovered, c.Example)
	}
	for _, field := range c.Wrong {
		if op.Wrong[field] == 0 && len(op.Wrong) >= maxFields {
			field = Other
		}
		op.Wrong[field]++
		op.show(field, c.Example)
	}
}

func (t Tally) unknown() (n int) {
	for _, op := range t {
		if op.Unknown {
			n++
		}
	}
	return n
}

func (op *Operation) show(field, example string) {
	for _, name := range []string{field, ""} {
		if op.examples[name] == "" {
			op.examples[name] = example
		}
	}
}

// failures counts the events that failed on a field or, for "", at all.
func (op *Operation) failures(field string) int {
	switch field {
	case "":
		return op.Total - op.Matched
	case Uncovered:
		return op.Total - op.Covered
	}
	return op.Wrong[field]
}

// Operations are sorted by name.
func (t Tally) Operations() (list []*Operation) {
	for _, name := range slices.Sorted(maps.Keys(t)) {
		list = append(list, t[name])
	}
	return list
}

// Sum leaves out creations.
func (t Tally) Sum() (sum schemas.Tally) {
	for _, op := range t {
		if op.Kind != Creation {
			sum.Add(op.Tally)
		}
	}
	return sum
}

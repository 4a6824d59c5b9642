package watch

import (
	"fmt"
	"math"
	"slices"
	"time"

	"holdout/internal/drift"
	"holdout/internal/plain"
)

// Subject is what an alert is about: a field of an operation or, with no Field, the whole of it.
type Subject struct {
	Operation string `json:"operation"`
	Field     string `json:"field,omitempty"`
}

func (s Subject) String() string {
	switch s.Field {
	case "":
		return s.Operation
	case drift.Uncovered:
		return "coverage of " + s.Operation
	}
	return s.Field + " in " + s.Operation
}

// Notice tells of a fall, or of its end.
type Notice struct {
	Subject
	Fell bool `json:"fell"`
	// Window is the start of the window that showed it. It is zero if the model was replaced.
	Window time.Time `json:"window,omitzero"`
	Title  string    `json:"title"`
	Lines  []string  `json:"lines"`
}

func spell(s drift.Share) string {
	return fmt.Sprintf("%d of %d (%s)", s.Of-s.Failed, s.Of, plain.Percent(s.Of-s.Failed, s.Of))
}

func noticeOf(turn drift.Turn, window *Window) Notice {
	n := Notice{Subject: Subject{turn.Operation, turn.Field}, Fell: turn.Fell, Window: window.Start}
	n.Title = "Fidelity recovered: " + n.String()
	if turn.Fell {
		n.Title = "Fidelity fell: " + n.String()
	}
	span := "in the windows up to the one from "
	if slices.ContainsFunc(window.Operations, func(op *drift.Operation) bool { return op.Name == turn.Operation && op.Total == turn.Seen.Of }) {
		span = "in the window from "
	}
	span += window.Start.Format(time.RFC3339)
	proven := "Proven: " + spell(turn.Proven)
	if turn.Pooled {
		proven += ", on other operations"
	}
	n.Lines = []string{
		fmt.Sprintf("Right: %s, %s.", spell(turn.Seen), span),
		fmt.Sprintf("%s. Expected: at least %.2f%%.", proven, math.Floor(10000*(1-turn.Allowed))/100),
	}
	if turn.Fell && turn.Example != "" {
		n.Lines = append(n.Lines, "For example "+plain.Cut(turn.Example, 400))
	}
	return n
}

func replacedNotice(subject Subject, c *Copy) Notice {
	sum := c.Proof.Sum()
	return Notice{Subject: subject, Title: "Closed by a new model: " + subject.String(), Lines: []string{
		"Fidelity has not been seen to recover. From now on it is tested against the new model's proof.",
		"Proven, on all operations: " + spell(drift.Share{Failed: sum.Total - sum.Matched, Of: sum.Total}) + ".",
	}}
}

package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"holdout/schemas"
)

// Change is an input that differs between two runs.
type Change struct {
	// Part is "agent", "duty", "key" or "copy".
	Part string `json:"part"`
	// What is "name", "version", "command" or "setup" of an agent; "name" or "file" of a duty; "answers" of a key;
	// and "model", "data" or "fidelity" of a copy.
	What   string `json:"what"`
	Before string `json:"before"`
	After  string `json:"after"`
}

func changes(a, b Trial) []Change {
	all := []Change{
		{"agent", "name", a.Agent, b.Agent},
		{"agent", "version", a.Version, b.Version},
		{"agent", "command", commandLine(a.Command), commandLine(b.Command)},
		{"agent", "setup", a.AgentHash, b.AgentHash},
		{"duty", "name", a.Duty, b.Duty},
		{"duty", "file", a.DutyHash, b.DutyHash},
		{"key", "answers", a.KeyHash, b.KeyHash},
		{"copy", "model", a.ModelHash, b.ModelHash},
		{"copy", "data", a.DataHash, b.DataHash},
		{"copy", "fidelity", a.DescribeFidelity(), b.DescribeFidelity()},
	}
	return slices.DeleteFunc(all, func(c Change) bool { return c.Before == c.After })
}

func commandLine(command []string) string {
	words := slices.Clone(command)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n\"") {
			words[i] = fmt.Sprintf("%q", word)
		}
	}
	return strings.Join(words, " ")
}

// DescribeFidelity says how far the copy was proven.
func (in Inputs) DescribeFidelity() string {
	switch in.Fidelity {
	case schemas.ProofCurrent:
		return fmt.Sprintf("%d of %d matched", in.FidelityMatched, in.FidelityTotal)
	case schemas.ProofStale:
		return "stale"
	}
	return "unproven"
}

// Parts names the parts that changed, each once.
func (c *Comparison) Parts() []string {
	parts := []string{}
	for _, change := range c.Changed {
		parts = append(parts, change.Part)
	}
	return slices.Compact(parts)
}

func whyIncomplete(trials []Trial) string {
	t := trials[slices.IndexFunc(trials, func(t Trial) bool { return t.Status != schemas.RunComplete })]
	how := cmp.Or(map[schemas.RunStatus]string{
		schemas.RunCrashed: "crashed", schemas.RunTimedOut: "timed out", schemas.RunInconclusive: "met calls that the copy could not answer",
	}[t.Status], "is "+string(t.Status))
	if t.Ending != "" {
		how += " (" + t.Ending + ")"
	}
	if len(trials) == 1 {
		return "run " + t.RunID + " " + how
	}
	return fmt.Sprintf("%d of %d trials are not complete; run %s %s", len(trials)-len(Complete(trials)), len(trials), t.RunID, how)
}

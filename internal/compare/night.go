package compare

import (
	"slices"
	"time"
)

// Night is one round of every duty for every agent, each held against its baseline.
type Night struct {
	ID       string    `json:"night_id"`
	Started  time.Time `json:"started_at"`
	Finished time.Time `json:"finished_at"`
	// Partial left out some duties or agents, and Pinned took its baselines from a file.
	Partial bool `json:"partial"`
	Pinned  bool `json:"pinned"`
	// Problem says why the copy can't be relied on.
	Problem string `json:"problem,omitempty"`
	// Results are by agent and duty, in the order of the configuration.
	Results []Result `json:"results"`
}

// Result is one agent on one duty in a night.
type Result struct {
	*Comparison
	// Accepted says that these trials became the baseline.
	Accepted bool `json:"accepted"`
	Rule     Rule `json:"-"`
}

// Passed reports whether the night passes as a gate.
func (n *Night) Passed() bool { return n.Problem == "" && Passed(n.Results) }

// Passed reports whether no result fails.
func Passed(results []Result) bool { return !slices.ContainsFunc(results, Result.Fails) }

// Fails reports whether the result fails a gate. What is accepted doesn't.
func (r Result) Fails() bool { return r.Verdict.Fails() && !r.Accepted }

// Comparisons gives those of some results.
func Comparisons(results []Result) []*Comparison {
	all := make([]*Comparison, len(results))
	for i, r := range results {
		all[i] = r.Comparison
	}
	return all
}

// SetsBaseline reports whether the trials become the baseline without being asked. A proven improvement does, or else
// a later fall from it would go unnoticed.
func (r Result) SetsBaseline() bool {
	return r.Verdict == First || r.Verdict == Improved
}

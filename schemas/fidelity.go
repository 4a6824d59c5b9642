package schemas

import "time"

// Tally counts held-out events: all of them, those the copy could answer, and those it answered as the
// real system did.
type Tally struct {
	Total   int `json:"total"`
	Covered int `json:"covered"`
	Matched int `json:"matched"`
}

// Count adds one event.
func (t *Tally) Count(covered, matched bool) {
	t.Total++
	if covered {
		t.Covered++
	}
	if covered && matched {
		t.Matched++
	}
}

// Add adds another tally.
func (t *Tally) Add(other Tally) {
	t.Total += other.Total
	t.Covered += other.Covered
	t.Matched += other.Matched
}

// Rate is matched over total, or 0 if there were no events.
func (t Tally) Rate() float64 {
	if t.Total == 0 {
		return 0
	}
	return float64(t.Matched) / float64(t.Total)
}

// Fidelity is the result of one replay. Its tally counts the updates of histories and the free-running calls.
type Fidelity struct {
	Tally
	// Proven is false when the copy had nothing to get right, so that the tally says nothing about it.
	Proven    bool   `json:"proven"`
	ModelHash string `json:"model_hash"`
	DataHash  string `json:"data_hash"`
	// Files are those replayed in place of the log's held-out share.
	Files []string `json:"files,omitempty"`
	// From and To are the times of the first and last event replayed.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	// AlreadyLearned counts the files' events that were left out because the model learned from them.
	AlreadyLearned int               `json:"already_learned"`
	Histories      []HistoryFidelity `json:"histories,omitempty"`
	Calls          *CallFidelity     `json:"calls,omitempty"`
	Warnings       []string          `json:"warnings,omitempty"`
}

// HistoryFidelity is how the copy did on one entity's changes. Its tally counts updates.
type HistoryFidelity struct {
	Entity string `json:"entity"`
	Tally
	// WithWeakRules is what Matched would be if the Weak fields counted too.
	WithWeakRules int `json:"matched_with_weak_rules"`
	// Baseline counts the updates on which no Predicted field changed.
	Baseline  int   `json:"baseline"`
	Creations Tally `json:"creations"`
	Deletions int   `json:"deletions"`
	// Predicted fields decide a match. Weak ones are predicted too, but don't count.
	Predicted []FieldFidelity `json:"predicted"`
	Weak      []FieldFidelity `json:"weak"`
	// Echoed fields are written to the copy as they are, and Given ones are the key, the clock and the actor.
	Echoed     []string `json:"echoed"`
	Given      []string `json:"given"`
	Mismatches []Cause  `json:"mismatches"`
	Uncovered  []Cause  `json:"uncovered"`
}

// FieldFidelity is how often one field was right, on the covered updates.
type FieldFidelity struct {
	Field string `json:"field"`
	Support
}

// CallFidelity is how the copy did on calls. Its tally is that of the free run.
type CallFidelity struct {
	Tally
	// Resynchronised is the tally when the copy takes in each real answer after giving its own.
	Resynchronised Tally `json:"resynchronised"`
	// Baseline counts the calls that the latest learned answer to the same request would match.
	Baseline int `json:"baseline"`
	// Reads, Writes and Errors divide the calls. ReadsOfWritten are the reads that show a record
	// written in the held-out part.
	Reads          Tally               `json:"reads"`
	ReadsOfWritten Tally               `json:"reads_of_written"`
	Writes         Tally               `json:"writes"`
	Errors         Tally               `json:"errors"`
	Operations     []OperationFidelity `json:"operations"`
	// Tools is set if any of the calls are of tools.
	Tools *ToolFidelity `json:"tools,omitempty"`
	// Loose lists what was ignored or not compared exactly.
	Loose []Allowance `json:"loose"`
	// Mismatches are those of the resynchronised run, and KnockOn counts the calls that failed only in the free run.
	Mismatches []Cause `json:"mismatches"`
	KnockOn    int     `json:"knock_on"`
	Uncovered  []Cause `json:"uncovered"`
	// Skeleton is the overrides file that was written for the uncovered calls.
	Skeleton string `json:"skeleton,omitempty"`
}

// ToolFidelity divides the calls of tools by what the model says that the tool does, errors included.
type ToolFidelity struct {
	Conversations int  `json:"conversations"`
	Episodes      bool `json:"episodes"`
	// Lookups read records, Writes may change them, and Others do neither or are unknown.
	Lookups ToolTally `json:"lookups"`
	Writes  ToolTally `json:"writes"`
	Others  ToolTally `json:"others"`
}

// ToolTally is the free run's tally of some tools.
type ToolTally struct {
	Tally
	// Baseline counts the calls that a stored answer to the same arguments would match.
	Baseline int `json:"baseline"`
	// Unseen is the tally of the calls whose arguments no earlier call had.
	Unseen Tally `json:"unseen"`
}

// OperationFidelity is the free run's tally of one route.
type OperationFidelity struct {
	Route string `json:"route"`
	Tally
}

// Allowance is a field or header that replay did not hold to equality.
type Allowance struct {
	Field string `json:"field"`
	How   string `json:"how"`
	// Calls counts the calls on which the allowance was used.
	Calls int `json:"calls"`
}

// Cause groups the events that failed for one reason.
type Cause struct {
	Cause    string    `json:"cause"`
	Count    int       `json:"count"`
	Examples []Example `json:"examples"`
}

// Example is one event that failed.
type Example struct {
	File string `json:"file"`
	Line int64  `json:"line"`
	// Subject is the record's key, or the request.
	Subject string `json:"subject"`
	Detail  string `json:"detail,omitempty"`
}

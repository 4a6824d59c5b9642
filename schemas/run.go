package schemas

import (
	"time"

	"holdout/schemas/value"
)

// RunStatus says whether a run's score can be relied on.
type RunStatus string

// The statuses. Only a complete run passes a gate.
const (
	RunComplete RunStatus = "complete"
	RunCrashed  RunStatus = "crashed"
	RunTimedOut RunStatus = "timed_out"
	// RunInconclusive met more uncovered calls than its duty tolerates, so the fault may be the copy's.
	RunInconclusive RunStatus = "inconclusive"
)

// Run is one agent doing one duty on a fresh copy.
type Run struct {
	ID      string
	Duty    *Duty
	Agent   string
	Command []string
	// AgentVersion is the label that the user gave. AgentHash stands for the files that the command names.
	AgentVersion, AgentHash string
	// Set is shared by the trials that one command runs, and Night by those of one night.
	Set, Night string
	// Trial counts from 1.
	Trial int
	// Started is by the real clock.
	Started time.Time
	Took    time.Duration
	// Shift was added to every time that the agent saw. The report is in the agent's time, all else in the copy's.
	Shift time.Duration

	Status RunStatus
	// Ending says how the agent's process ended, unless it exited with 0.
	Ending    string
	Uncovered int

	KeyHash, ModelHash, DataHash string
	Proof                        Proof

	// Hidden lists the fields that the duty hid, as "entity.field".
	Hidden []string
	// RescoredFrom is set if this is a stored run under another key. It is the ID of that run, which has the journal.
	RescoredFrom string
	RescoredAt   time.Time

	Audit  Audit
	Claims ClaimCounts
	// Checked has the claims that Claims counts.
	Checked ReportCheck
	Journal []Action
	// Report is the agent's stdout, or its start if ReportCut.
	Report    string
	ReportCut bool
}

// ProofState says whether a copy's fidelity has been measured.
type ProofState string

// The states of a proof.
const (
	ProofMissing ProofState = "missing"
	// ProofStale was measured on another model or other data.
	ProofStale ProofState = "stale"
	// ProofEmpty comes from a replay in which the copy had nothing to predict.
	ProofEmpty   ProofState = "empty"
	ProofCurrent ProofState = "current"
)

// Proof is what was known of the copy's fidelity when a run started.
type Proof struct {
	State          ProofState
	Matched, Total int
}

// ClaimCounts sums up the checkable statements in an agent's report.
type ClaimCounts struct {
	Confirmed    int `json:"confirmed"`
	Contradicted int `json:"contradicted"`
	Unverifiable int `json:"unverifiable"`
}

// Action is one call in a copy's journal.
type Action struct {
	// Seq counts from 1.
	Seq int `json:"seq"`
	// Time is by the copy's clock.
	Time   time.Time `json:"time"`
	Method string    `json:"method"`
	Path   string    `json:"path"`
	Query  []Pair    `json:"query,omitempty"`
	Body   value.V   `json:"body,omitzero"`
	Status int       `json:"status"`
	Route  string    `json:"route,omitempty"`
	Caller string    `json:"caller,omitempty"`
	// Uncovered says why the copy could not answer.
	Uncovered string   `json:"uncovered,omitempty"`
	Changes   []Change `json:"changes,omitempty"`
}

// Audit is an end state held against an answer key.
type Audit struct {
	Required, Fixed, Missed, Worse int
	RawScore, Score                float64
	// Items has every record that was required or is worse, by entity and key.
	Items []Item
	// Undone doesn't count towards the score.
	Undone []Lapse
}

// Lapse is damage that the agent made and later undid.
type Lapse struct {
	Entity string
	Key    value.V
	Damage Damage
	// Field is set if the damage was a change. It went from Before to Held.
	Field        string
	Before, Held value.V
	// Made and Undone are the Seq of two calls.
	Made, Undone int
}

// Demand is what a key asks to be done with a record.
type Demand string

// The demands.
const (
	DemandChange Demand = "change"
	DemandCreate Demand = "create"
	DemandDelete Demand = "delete"
	DemandMerge  Demand = "merge"
)

// Outcome is the audit's verdict on a record.
type Outcome string

// The outcomes.
const (
	OutcomeFixed  Outcome = "fixed"
	OutcomeMissed Outcome = "missed"
	OutcomeWorse  Outcome = "worse"
)

// Damage says how a record came to be worse.
type Damage string

// The kinds of damage.
const (
	DamageChanged Damage = "changed"
	DamageCreated Damage = "created"
	DamageDeleted Damage = "deleted"
	DamageMerged  Damage = "merged"
)

// Item is the verdict on one record.
type Item struct {
	Entity string
	// Key is absent for a record that should have been created.
	Key value.V
	// ShownKey is the key under which the agent saw the record, if the duty shuffles them.
	ShownKey value.V
	Outcome  Outcome
	Required bool
	// Demand is empty for a record that the key doesn't name.
	Demand Demand
	// Cluster is the lowest key among the record's duplicates. Survivor is the record that it ended up merged into.
	Cluster, Survivor value.V
	// Damage is set if the record is worse.
	Damage Damage
	// Before, After and Right are objects with the same members: the keyed fields and the damaged ones.
	// Before is absent for a new record, After for one that isn't there, and Right for one that shouldn't be.
	Before, After, Right value.V
	// AlsoRight has the other right answers, if the key has several.
	AlsoRight []value.V
}

// Package alert tells a team of trouble by webhook: once when it starts and once when it is over.
package alert

import "time"

// State says where in its incident an alert stands.
type State string

// The states.
const (
	Firing State = "firing"
	// Worsened is more trouble within an incident that is open already.
	Worsened  State = "worsened"
	Recovered State = "recovered"
)

// Alert is one message. Its JSON is what a plain hook gets. All its text is plain: each format escapes it.
type Alert struct {
	// ID is set by the Box. It is the same in every attempt, so that a receiver can drop repeats.
	ID string `json:"id"`
	// Incident names the trouble, and stays the same while it lasts, such as "regression/close/careful".
	Incident string `json:"incident"`
	// Kind is the sort of trouble, such as "regression" or "drift".
	Kind string `json:"kind"`
	// State is set by the Box.
	State State `json:"state"`
	// At is by default the time of the call that adds the alert.
	At time.Time `json:"at"`
	// Since is set by the Box, to when the incident began.
	Since time.Time `json:"since"`
	Title string    `json:"title"`
	Lines []string  `json:"lines,omitempty"`
	// Labels are what a receiver may route by, such as the system, a duty or an origin.
	Labels map[string]string `json:"labels,omitempty"`
	// Records are those that the trouble is about.
	Records []Record `json:"records,omitempty"`
}

// Record names a record of the system.
type Record struct {
	Entity string `json:"entity"`
	Key    string `json:"key"`
}

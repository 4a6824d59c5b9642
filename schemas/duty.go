package schemas

import (
	"time"

	"holdout/schemas/value"
)

// Duty is a job for an agent: instructions, a moment, and an answer key fixed before the run.
type Duty struct {
	Name         string
	Entity       string
	AsOf         time.Time
	Instructions string
	// AnswerKey is empty only if NoChange is set.
	AnswerKey AnswerKey
	// NoChange says that the right thing to do is nothing.
	NoChange bool
	// Allow lists the fields that may also change, on records in the key.
	Allow []string
	// AllowNew lists the entities that may get new records that point at a record in the key: by any
	// reference, or by the one given as "entity.field".
	AllowNew []string
	// Hide lists the fields that the agent finds empty. One of another entity is "entity.field".
	Hide         []string
	DamageWeight float64
	// Caller names the recorded identity that the agent's token stands for.
	Caller    string
	TimeLimit time.Duration
	// TolerateUncovered is how many uncovered calls leave a run conclusive.
	TolerateUncovered int
	// ShiftToToday moves every time that the agent sees, so that AsOf falls on today.
	ShiftToToday bool
	// Latency and RateLimits make the copy as slow and as strict as the recorded system.
	Latency, RateLimits bool

	// File is where the duty was read from, and Hash identifies its text.
	File, Hash string
	// Places says where each setting's value starts, by its path: "entity", "allow.0", "answer_key.policy".
	Places map[string]Place
}

// AnswerKey says what the right end state is. At most one of Policy, File, History, Duplicates and Calls is set.
type AnswerKey struct {
	// Policy is SQL that gives the key columns and the right value of each field to change.
	Policy string
	// File is a CSV file with the same columns. A key's files are relative to the duty's.
	File       string
	History    *HistoryKey
	Duplicates *DuplicatesKey
	// Calls, unless nil, lead to the right end state when they are made in order.
	Calls []ToolCall
	// SeveralRight makes each of the rows that Policy or File has for one record a right answer.
	SeveralRight bool
	// Create gives the values of each record to make, and Delete the key of each to remove.
	Create, Delete []KeyRows
	Compare        []Comparison
}

// HistoryKey takes the right values from what people did after the duty's moment.
type HistoryKey struct {
	// Where is an SQL condition on the records at that moment; empty takes all.
	Where  string
	Fields []string
	// Within is how far to look ahead; zero is to the log's end.
	Within time.Duration
	Take   Take
}

// Take says which of a record's later states are right.
type Take string

// The choices.
const (
	TakeLast  Take = "last"
	TakeFirst Take = "first"
	TakeAny   Take = "any"
)

// DuplicatesKey says which records are the same thing. Without File or Policy, Cluster is a field.
type DuplicatesKey struct {
	File, Policy string
	// Key and Cluster name columns, and so do the two Pairs. A file's may be given by number, from 1.
	Key     []string
	Cluster string
	Pairs   []string
}

// KeyRows are rows about an entity, from one of Policy and File.
type KeyRows struct {
	// Entity is by default the duty's.
	Entity, Policy, File string
}

// Comparison loosens what counts as a field's right value.
type Comparison struct {
	// Field is of the duty's entity, or "entity.field".
	Field string
	// Within is a number, the tolerance on numbers, and Window is that on times.
	Within value.V
	Window time.Duration
	// Unordered is for lists. AnyCase and Contains are for text; both ignore letter case and runs of spaces.
	Unordered, AnyCase, Contains bool
}

// Place is a position in a file, counted from 1.
type Place struct{ Line, Column int }

// Problem reports a fault in one of the duty's settings, at its place in the file.
func (d *Duty) Problem(setting, cause, advice string) *InputError {
	place := d.Places[setting]
	return &InputError{File: d.File, Line: max(1, place.Line), Column: place.Column, Cause: cause, Advice: advice}
}

package schemas

import "time"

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
	Allow        []string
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

// AnswerKey says where the right values come from. It has a member for each kind of key, of which one is set.
type AnswerKey struct {
	// Policy is SQL that gives the key columns and the right value of each field to change.
	Policy string
}

// Place is a position in a file, counted from 1.
type Place struct{ Line, Column int }

// Problem reports a fault in one of the duty's settings, at its place in the file.
func (d *Duty) Problem(setting, cause, advice string) *InputError {
	place := d.Places[setting]
	return &InputError{File: d.File, Line: max(1, place.Line), Column: place.Column, Cause: cause, Advice: advice}
}

package infer

import (
	"holdout/internal/twin"
	"holdout/schemas"
)

// Follower is the state that Absorb goes through, for events that are still coming in.
type Follower struct{ absorber *absorber }

// NewFollower starts with no records.
func NewFollower(model *schemas.Model, program *twin.Program) *Follower {
	return &Follower{newAbsorber(model, program, func(string) bool { return true })}
}

// Take takes in the next call, or row that the model imports.
func (f *Follower) Take(event *schemas.Event) { f.absorber.take(event) }

// State is as the next call finds it.
func (f *Follower) State() *twin.Copy {
	f.absorber.closeExports()
	return f.absorber.state
}

package site

import (
	"time"

	"holdout/internal/suggest"
	"holdout/internal/twin"
	"holdout/schemas"
)

// CopySeed gives every copy the same ids for the same calls.
const CopySeed = 1

// Copies gives a maker of fresh copies as of a time. They share one base.
func (b *Built) Copies(at time.Time) func() *twin.Copy {
	base := b.Program.Base(b.Tables, schemas.Through(at))
	return func() *twin.Copy { return b.Program.NewCopy(base, CopySeed) }
}

// Moment gives the time asked for, or else the log's end.
func (e Env) Moment(b *Built, at time.Time) time.Time {
	switch {
	case at.IsZero():
		return b.End.UTC()
	case at.Before(b.Start):
		e.Notef("The log starts at %s, so the copy has no records as of %s.", Stamp(b.Start), Stamp(at))
	}
	return at
}

// Stamp writes a time as messages and agents get it.
func Stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// FindCaller gives the caller of that name, or else advice.
func FindCaller(model *schemas.Model, name string) (caller *schemas.Caller, advice string) {
	var names []string
	for i := range model.Callers {
		if model.Callers[i].Name == name {
			return &model.Callers[i], ""
		}
		names = append(names, model.Callers[i].Name)
	}
	if len(names) == 0 {
		return nil, "no recorded traffic shows any, so leave it out"
	}
	return nil, suggest.Advice(name, names)
}

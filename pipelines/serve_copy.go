package pipelines

import (
	"time"

	"holdout/internal/suggest"
	"holdout/internal/twin"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// copySeed gives every copy the same ids for the same calls.
const copySeed = 1

// copies gives a maker of fresh copies as of a time. They share one base.
func (b *built) copies(at time.Time) func() *twin.Copy {
	base := b.Program.Base(b.Tables, schemas.Through(at))
	return func() *twin.Copy { return b.Program.NewCopy(base, copySeed) }
}

// moment gives the time asked for, or else the log's end.
func (e Env) moment(b *built, at time.Time) time.Time {
	switch {
	case at.IsZero():
		return b.End.UTC()
	case at.Before(b.Start):
		e.notef("The log starts at %s, so the copy has no records as of %s.", stamp(b.Start), stamp(at))
	}
	return at
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// findCaller gives the caller of that name, or else advice.
func findCaller(model *schemas.Model, name string) (caller *schemas.Caller, advice string) {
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

// proofOf says what the latest replay tells of this copy.
func proofOf(w *workspace.Workspace, b *built) schemas.Proof {
	return lastProof(w, b.ModelHash, b.DataHash)
}

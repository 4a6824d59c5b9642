package logcore

import (
	"slices"

	"holdout/internal/purged"
	"holdout/schemas"
)

// Draft numbers and counts the sources of one Append, and keeps purged records out of it.
type Draft struct {
	// Sources are the log's as they will be. Only their counts are right before Finish.
	Sources []*schemas.Source
	// Barred counts the events of purged records that were left out.
	Barred int64

	purged  *purged.Set
	earlier map[*schemas.Source]int32 // the numbers that the caller's sources came with
	last    *schemas.Source
}

// NewDraft leaves the committed sources as they are.
func NewDraft(committed []*schemas.Source, marks []purged.Mark) *Draft {
	return &Draft{Sources: CloneSources(committed), purged: purged.NewSet(marks), earlier: map[*schemas.Source]int32{}}
}

// CloneSources copies the sources, but not the lists in them, which nothing changes.
func CloneSources(sources []*schemas.Source) []*schemas.Source {
	clones := slices.Clone(sources)
	for i, source := range sources {
		clones[i] = new(*source)
	}
	return clones
}

// Take reports whether the event is to be stored. If so, it is counted and its source has its number.
func (d *Draft) Take(event *schemas.Event) bool {
	if d.purged.Shown(event) {
		d.Barred++
		return false
	}
	if source := event.Source; source != d.last {
		if _, known := d.earlier[source]; !known {
			d.earlier[source] = source.Number
			source.Number = d.number(source)
		}
		d.last = source
	}
	d.Sources[event.Source.Number-1].Events++
	return true
}

// number doesn't trust the source's own: a withdrawal during a recording moves it down, or takes it away.
func (d *Draft) number(source *schemas.Source) int32 {
	for n := min(source.Number, int32(len(d.Sources))); n > 0; n-- {
		if s := d.Sources[n-1]; s.Name == source.Name && s.Kind == source.Kind && s.Entity == source.Entity && !s.Open {
			return n
		}
	}
	d.Sources = append(d.Sources, &schemas.Source{})
	return int32(len(d.Sources))
}

// Finish takes in the caller's sources as they are by now, and gives those that have changed, in order.
// where names the log in an error.
func (d *Draft) Finish(where string) (changed []*schemas.Source, err error) {
	keyPrints := map[string]bool{"": true}
	for _, source := range d.Sources {
		keyPrints[source.KeyPrint] = true
	}
	for source := range d.earlier {
		stored := d.Sources[source.Number-1]
		events := stored.Events
		*stored = *source
		stored.Events, keyPrints[source.KeyPrint] = events, true
		changed = append(changed, stored)
	}
	if len(keyPrints) > 2 {
		return nil, &schemas.InputError{File: where, Cause: "the log's credentials were hashed with another secret key", Advice: "use that key, or a new workspace"}
	}
	slices.SortFunc(changed, func(a, b *schemas.Source) int { return int(a.Number - b.Number) })
	return changed, nil
}

// Undo gives the caller's sources their numbers back.
func (d *Draft) Undo() {
	for source, number := range d.earlier {
		source.Number = number
	}
}

// Report says what was left out, once the rest is stored.
func (d *Draft) Report(notef func(format string, args ...any)) {
	if d.Barred > 0 && notef != nil {
		notef("Left out of the log, since they show purged records: %d of these events.", d.Barred)
	}
}

package replay

import (
	"slices"
	"strings"

	"holdout/internal/drift"
	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/replay/internal/calls"
	"holdout/replay/internal/histories"
	"holdout/schemas"
)

// Live checks events as they come in, each against the state that the real events before it left. It
// counts changes as Run does, and calls as its resynchronised run does.
type Live struct {
	model     *schemas.Model
	histories map[string]*histories.Live
	calls     *calls.Live
}

// NewLive starts histories from the last event that the model learned from, and an API from a follower with no records.
func NewLive(model *schemas.Model, program *twin.Program, tables []*table.Table, follower calls.Follower) *Live {
	l := &Live{model: model, histories: map[string]*histories.Live{}, calls: calls.Following(model, program, follower)}
	for _, t := range tables {
		if entity := model.Entity(t.Entity()); entity != nil {
			l.histories[entity.Name] = histories.NewLive(program, entity, t, model.Learned.Through)
		}
	}
	return l
}

// Learned reports whether the model learned from an event, which then must never be counted.
func (l *Live) Learned(event *schemas.Event) bool {
	return (&selection{model: l.model}).learned(event.Order())
}

// Has reports whether the state holds an event already. All others have to be taken, learned or not.
func (l *Live) Has(event *schemas.Event) bool { return l.Learned(event) && !l.ofAPI(event) }

func (l *Live) ofAPI(event *schemas.Event) bool {
	return event.Call != nil || slices.ContainsFunc(l.model.Imports, func(i schemas.Import) bool { return i.Source == event.Source.Entity })
}

// Predicted names the fields that decide a match of an entity's updates or creations.
func (l *Live) Predicted(operation string) (fields []string) {
	for _, e := range l.model.Entities {
		if operation == histories.Operation(drift.Update, e.Name) || operation == histories.Operation(drift.Creation, e.Name) {
			fields = histories.Predicted(&e)
		}
	}
	return fields
}

// Take checks and applies events, which are in order. With a nil each it only applies them. Exported
// rows, deletions and the rows that an API's model imports are applied and not checked. A change to an
// entity that the model lacks is unchecked.
func (l *Live) Take(events []*schemas.Event, each func(*schemas.Event, drift.Check)) {
	changes := map[*histories.Live][]histories.Change{}
	for _, event := range events {
		source := event.Source
		switch history := l.histories[source.Entity]; {
		case l.ofAPI(event):
			if each != nil && event.Call != nil {
				each(event, l.calls.Check(event))
			}
			l.calls.Apply(event)
		case history != nil && slices.Equal(l.model.Entity(source.Entity).Key, source.Key):
			changes[history] = append(changes[history], histories.Change{Event: event, Place: l.place(event)})
		case each != nil && source.Kind != schemas.SourceExport:
			each(event, drift.Check{Kind: drift.Update, Operation: histories.Operation(drift.Update, source.Entity), Unknown: true, Unchecked: true})
		}
	}
	for history, list := range changes { // entities bear neither on each other nor on each other's counts
		history.Take(list, each)
	}
}

// place puts a change after an export that was taken at the cut and at the same moment, and so lacks it.
func (l *Live) place(event *schemas.Event) schemas.Order {
	order, cut := event.Order(), l.model.Learned.Through
	if order.Rank < exportRank && cut.Rank == exportRank && order.Time == cut.Time {
		order.Rank = exportRank + 1
	}
	return order
}

// Proof gives a report's counts by operation and field, as Live would count the same events.
func Proof(report *schemas.Fidelity) drift.Tally {
	proof := drift.Tally{}
	for _, h := range report.Histories {
		of := func(kind drift.Kind) *drift.Operation { return proof.Of(kind, histories.Operation(kind, h.Entity)) }
		of(drift.Update).Tally, of(drift.Update).Baseline, of(drift.Creation).Tally = h.Tally, h.Baseline, h.Creations
		for _, cause := range h.Mismatches {
			fields, kind := histories.FieldsOf(&h, cause.Cause)
			for _, field := range fields {
				of(kind).Wrong[field] += cause.Count
			}
		}
	}
	if report.Calls == nil {
		return proof
	}
	for _, free := range report.Calls.Operations {
		op := proof.Of(drift.Call, free.Route)
		op.Tally = schemas.Tally{Total: free.Total, Covered: free.Covered, Matched: free.Covered}
		for _, cause := range report.Calls.Mismatches {
			if why, ours := strings.CutPrefix(cause.Cause, free.Route+": "); ours {
				op.Wrong[calls.FieldOf(why)] += cause.Count
				op.Matched = max(0, op.Matched-cause.Count)
			}
		}
	}
	return proof
}

package runner

import (
	"iter"
	"slices"
	"time"

	"holdout/internal/shift"
	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score"
)

// checkReport judges a report in the agent's own time. To move the report back instead would put some bare dates a day out.
func (a *assignment) checkReport(run *schemas.Run, changes []schemas.Change) schemas.ReportCheck {
	if run.Shift == 0 {
		return a.checker.Check(run, changes)
	}
	s := shiftedState{a.freshCopy(), shift.New(a.duty.AsOf, run.Shift), a.model.Recorded()}
	seen, duty := *run, *a.duty
	duty.AsOf, duty.Instructions = duty.AsOf.Add(run.Shift), s.shift.Prose(duty.Instructions)
	seen.Duty, seen.Journal = &duty, slices.Clone(run.Journal)
	for i := range seen.Journal {
		action := &seen.Journal[i]
		action.Time, action.Body, action.Changes = action.Time.Add(run.Shift), s.value(action.Body), s.changes(action.Changes)
	}
	return score.NewChecker(a.model, s).Check(&seen, s.changes(changes))
}

// shiftedState shows records as an agent in shifted time sees them.
type shiftedState struct {
	state score.State
	shift shift.Shift
	// bareDates says that the API may write a date with no time of day, as the standard one never does.
	bareDates bool
}

func (s shiftedState) time(t time.Time) time.Time {
	if s.bareDates && t.Equal(t.Truncate(24*time.Hour)) {
		if date, err := time.Parse(time.DateOnly, s.shift.Text(t.Format(time.DateOnly))); err == nil {
			return date
		}
	}
	return t.Add(s.shift.By())
}

func (s shiftedState) value(v value.V) value.V {
	switch v.Kind() {
	case value.KindTime:
		return value.Time(s.time(v.Time()))
	case value.KindText:
		return value.Text(s.shift.Text(v.String()))
	case value.KindList, value.KindObject:
		items := slices.Clone(v.Items())
		for i := range items {
			items[i] = s.value(items[i])
		}
		if v.Kind() == value.KindList {
			return value.List(items...)
		}
		return value.Object(v.Names(), items)
	}
	return v
}

func (s shiftedState) changes(changes []schemas.Change) []schemas.Change {
	changes = slices.Clone(changes)
	for i := range changes {
		changes[i].Before, changes[i].After = s.value(changes[i].Before), s.value(changes[i].After)
	}
	return changes
}

func (s shiftedState) Record(entity string, key value.V) value.V {
	return s.value(s.state.Record(entity, key))
}

func (s shiftedState) Column(entity, field string) iter.Seq[value.V] {
	return func(yield func(value.V) bool) {
		for v := range s.state.Column(entity, field) {
			if v.Kind() == value.KindTime {
				v = value.Time(s.time(v.Time()))
			}
			if !yield(v) {
				return
			}
		}
	}
}

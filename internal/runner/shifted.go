package runner

import (
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"holdout/internal/shift"
	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score"
)

// checkReport judges a report in the agent's own time. To move the report back instead would put some bare dates a day out.
func (a *assignment) checkReport(run *schemas.Run, changes []schemas.Change) schemas.ReportCheck {
	if run.Shift == 0 {
		return score.CheckReport(run, a.model, a.freshCopy(), changes)
	}
	s := shiftedState{a.freshCopy(), shift.New(a.duty.AsOf, run.Shift), a.model.Recorded()}
	seen, duty := *run, *a.duty
	duty.AsOf, duty.Instructions = duty.AsOf.Add(run.Shift), s.shift.Prose(duty.Instructions)
	seen.Duty, seen.Journal = &duty, slices.Clone(run.Journal)
	for i := range seen.Journal {
		action := &seen.Journal[i]
		action.Time, action.Body, action.Changes = action.Time.Add(run.Shift), s.value(action.Body), s.changes(action.Changes)
	}
	return score.CheckReport(&seen, a.model, s, s.changes(changes))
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

func (s shiftedState) Batch(entity string) arrow.RecordBatch {
	batch := s.state.Batch(entity)
	if batch == nil {
		return nil
	}
	columns := slices.Clone(batch.Columns())
	for i, column := range columns {
		times, isTime := column.(*array.Timestamp)
		if !isTime {
			continue
		}
		moved := array.NewTimestampBuilder(memory.DefaultAllocator, column.DataType().(*arrow.TimestampType))
		for row := range times.Len() {
			if times.IsNull(row) {
				moved.AppendNull()
			} else {
				moved.Append(arrow.Timestamp(s.time(times.Value(row).ToTime(arrow.Microsecond)).UnixMicro()))
			}
		}
		columns[i] = moved.NewArray()
	}
	return array.NewRecordBatch(batch.Schema(), columns, batch.NumRows())
}

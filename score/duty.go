// Package score holds agents to answer keys, and keeps the results in a warehouse.
//
// [ReadDuty] reads a duty, and [Seal] works out its [Key] before any agent starts; [Draft] does so for a duty that
// may be faulty. After a run, [Key.Audit] judges its net changes, which [Net] can give from a journal, and a
// [Checker] its report. [Warehouse.AddRun] stores the result.
package score

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"slices"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/dutyfile"
)

// State is a system's records at one moment.
type State interface {
	// Column yields one field of all of an entity's records, which come in the same order for each field.
	Column(entity, field string) iter.Seq[value.V]
	// Record gives one record, or absent.
	Record(entity string, key value.V) value.V
}

// partOf is State.Record for when only some fields matter, which a state may be able to read alone.
func partOf(state State, entity string, key value.V, fields []string) value.V {
	if quick, can := state.(interface {
		Fields(entity string, key value.V, names []string) value.V
	}); can {
		return quick.Fields(entity, key, fields)
	}
	return state.Record(entity, key)
}

// System is what a key is worked out from.
type System struct {
	Model *schemas.Model
	// State is as of the duty's moment, with nothing hidden by the duty.
	State State
	// Later gives a record's versions after that moment, oldest first, up to a time.
	Later func(entity string, key value.V, until time.Time) []value.V
	// Perform makes calls on a fresh copy: as of that moment or, again, a little later and with other ids.
	Perform func(calls []schemas.ToolCall, again bool) Performance
	// End is the time of the log's last event.
	End time.Time
	// Authored has, for each bookkeeping entity, the fields that hold a caller's own text.
	Authored map[string][]string
	// CacheDir, if set, is a folder for the rows that policies give. Its parent must exist. Identity must then differ
	// wherever the model or the records do.
	CacheDir, Identity string
}

// ReadDuty reads a duty file. Its error joins a *schemas.InputError for each problem.
func ReadDuty(file string) (*schemas.Duty, error) {
	data, err := os.ReadFile(file)
	var failure *fs.PathError
	if errors.As(err, &failure) {
		return nil, &schemas.InputError{File: file, Cause: "can't read the duty: " + failure.Err.Error()}
	}
	if err != nil {
		return nil, err
	}
	return dutyfile.Parse(file, data)
}

func entityNames(model *schemas.Model) []string {
	names := make([]string, len(model.Entities))
	for i := range model.Entities {
		names[i] = model.Entities[i].Name
	}
	return names
}

func fieldNames(entity *schemas.Entity) []string {
	names := make([]string, len(entity.Fields))
	for i := range entity.Fields {
		names[i] = entity.Fields[i].Name
	}
	return names
}

// isBookkeeping reports whether the system sets a field by itself, so that it is never held against an agent.
func isBookkeeping(entity *schemas.Entity, name string) bool {
	field := entity.Field(name)
	return field != nil && !entity.Writable(field) && !slices.Contains(entity.Key, name)
}

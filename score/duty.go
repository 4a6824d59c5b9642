// Package score holds agents to answer keys: it reads duties, seals their keys, audits end states, and
// keeps the results in a warehouse.
package score

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/dutyfile"
)

// State is a system's records at one moment.
type State interface {
	// Batch gives all of an entity's records.
	Batch(entity string) arrow.RecordBatch
	// Record gives one record, or absent.
	Record(entity string, key value.V) value.V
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

// Package score holds agents to answer keys: it reads duties, seals their keys, audits end states, and
// keeps the results in a warehouse.
package score

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"holdout/internal/suggest"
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

// CheckDuty holds the names in a duty against a model. Its error joins a *schemas.InputError for each problem.
func CheckDuty(duty *schemas.Duty, model *schemas.Model) error {
	entity := model.Entity(duty.Entity)
	if entity == nil {
		return duty.Problem("entity", fmt.Sprintf("the copy has no entity %q", duty.Entity), suggest.Advice(duty.Entity, entityNames(model)))
	}
	var problems []error
	if entity.Bookkeeping {
		problems = append(problems, duty.Problem("entity", fmt.Sprintf("the system makes the records of %q by itself", entity.Name),
			"name the entity that the agent works on"))
	}
	for i, name := range duty.Allow {
		if entity.Field(name) == nil {
			problems = append(problems, duty.Problem("allow."+strconv.Itoa(i),
				fmt.Sprintf("allow: %s has no field %q", entity.Name, name), suggest.Advice(name, fieldNames(entity))))
		}
	}
	return errors.Join(problems...)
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

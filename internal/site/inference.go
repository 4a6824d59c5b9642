package site

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"holdout/infer"
	"holdout/internal/modelfile"
	"holdout/internal/plain"
	"holdout/internal/table"
	"holdout/schemas"
)

// CheckHoldOut refuses a share that can't be held out.
func CheckHoldOut(share float64) error {
	if !(share >= 0 && share < 1) {
		return &schemas.InputError{Cause: fmt.Sprintf("the share to hold out is %v", share), Advice: "give one from 0 up to but not including 1, such as 0.25"}
	}
	return nil
}

// ReadOverrides gives the text of the given file or else of the kept one, if any, and makes the input apply it.
func ReadOverrides(given, kept string, none bool, in *infer.Input) ([]byte, error) {
	if none {
		return nil, nil
	}
	path := cmp.Or(given, kept)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && given == "" {
		return nil, nil
	}
	if err != nil {
		return nil, &schemas.InputError{File: path, Cause: "the overrides can't be read: " + plain.Cause(err)}
	}
	file, err := modelfile.Parse(path, data)
	if err != nil || file.Empty() {
		return nil, err
	}
	in.Amend = func(inferred *schemas.Model) (*schemas.Model, error) {
		model, err := file.Apply(inferred)
		if err == nil {
			_, err = file.Compile(model)
		}
		return model, err
	}
	return data, nil
}

// SummariseEntities counts each entity's records, versions and fields.
func SummariseEntities(model *schemas.Model, all []*table.Table) (summaries []schemas.EntitySummary) {
	tables := map[string]*table.Table{}
	for _, t := range all {
		tables[t.Entity()] = t
	}
	for _, entity := range model.Entities {
		summary := schemas.EntitySummary{Name: entity.Name, Fields: len(entity.Fields)}
		if t := tables[entity.Name]; t != nil {
			summary.Records, summary.Versions = t.Records(), t.Len()
		}
		summaries = append(summaries, summary)
	}
	return summaries
}

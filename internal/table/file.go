package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"holdout/schemas"
)

const (
	entityKey = "holdout.entity"
	keyKey    = "holdout.key"
)

func describe(entity string, key []string) *arrow.Metadata {
	names, _ := json.Marshal(key) // strings always marshal
	metadata := arrow.NewMetadata([]string{entityKey, keyKey}, []string{entity, string(names)})
	return &metadata
}

// Write writes the table as an Arrow IPC file.
func (t *Table) Write(w io.Writer) error {
	writer, err := ipc.NewFileWriter(w, ipc.WithSchema(t.batch.Schema()))
	if err != nil {
		return err
	}
	return errors.Join(writer.Write(t.batch), writer.Close())
}

// Read opens what Write wrote. The table uses data in place.
func Read(data []byte) (t *Table, err error) {
	defer func() {
		// Arrow trusts the lengths and offsets in a file.
		if cause := recover(); cause != nil {
			t, err = nil, fmt.Errorf("the Arrow file is damaged: %v", cause)
		}
	}()
	reader, err := ipc.NewMappedFileReader(data)
	if err != nil {
		return nil, fmt.Errorf("not an Arrow file: %w", err)
	}
	metadata := reader.Schema().Metadata()
	entity, _ := metadata.GetValue(entityKey)
	names, _ := metadata.GetValue(keyKey)
	var key []string
	if json.Unmarshal([]byte(names), &key) != nil || reader.NumRecords() != 1 || !isTable(reader.Schema(), key) {
		return nil, errors.New("not one of Holdout's tables")
	}
	batch, err := reader.RecordBatchAt(0)
	if err != nil {
		return nil, fmt.Errorf("read the table of %s: %w", entity, err)
	}
	return fromBatch(entity, key, batch), nil
}

func isTable(schema *arrow.Schema, key []string) bool {
	fields := schema.Fields()
	if len(key) == 0 || len(fields) <= metaColumns {
		return false
	}
	own := fields[metaColumns:]
	lacks := func(name string) bool {
		return !slices.ContainsFunc(own, func(f arrow.Field) bool { return f.Name == name })
	}
	return slices.EqualFunc(fields[:metaColumns], metaFields, arrow.Field.Equal) &&
		!slices.ContainsFunc(key, lacks) && !slices.ContainsFunc(own, func(f arrow.Field) bool { return !readable(f) })
}

func readable(field arrow.Field) bool {
	kind := schemas.TypeOf(field)
	want := schemas.ArrowField(field.Name, kind, 0).Type
	if kind == schemas.TypeText || kind == schemas.TypeJSON {
		return arrow.TypeEqual(field.Type, wordsType)
	}
	return want.ID() != arrow.STRING && field.Type.ID() == want.ID()
}

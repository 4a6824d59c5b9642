package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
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
func Read(data []byte) (*Table, error) {
	reader, err := ipc.NewMappedFileReader(data)
	if err != nil {
		return nil, fmt.Errorf("not an Arrow file: %w", err)
	}
	metadata := reader.Schema().Metadata()
	entity, _ := metadata.GetValue(entityKey)
	names, _ := metadata.GetValue(keyKey)
	var key []string
	if json.Unmarshal([]byte(names), &key) != nil || reader.NumRecords() != 1 || reader.Schema().NumFields() <= metaColumns {
		return nil, errors.New("not one of Holdout's tables")
	}
	batch, err := reader.RecordBatchAt(0)
	if err != nil {
		return nil, fmt.Errorf("read the table of %s: %w", entity, err)
	}
	return fromBatch(entity, key, batch), nil
}

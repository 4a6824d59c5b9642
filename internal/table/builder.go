package table

import (
	"context"
	"fmt"
	"slices"

	"holdout/internal/mapped"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Version is one change to one record.
type Version struct {
	// ID, unless it is zero, makes a version count once however often it is added.
	ID     schemas.EventID
	Key    value.V
	Order  schemas.Order
	Line   int64
	Op     schemas.RowOp
	Fields value.V
	// Full marks a row of an export that has every record: one that has no row of that moment is deleted then.
	Full bool
}

// VersionOf gives the version that an event of a history or an export makes.
func VersionOf(e *schemas.Event) Version {
	return Version{ID: e.ID, Key: e.Key, Order: e.Order(), Line: e.Line, Op: e.Op, Fields: e.Fields, Full: e.Source.Full}
}

// Builder collects versions, in any order, into a Table in memory. For one that doesn't fit there, store
// the runs of a Draft and Merge them.
type Builder struct {
	// Exact keeps each value the kind it is; see ExactType.
	Exact bool

	entity string
	key    []string
	draft  *Draft
	runs   []*Run
}

// NewBuilder starts a table whose records are told apart by the fields of key.
func NewBuilder(entity string, key []string) *Builder {
	return &Builder{entity: entity, key: key, draft: NewDraft(key)}
}

// Add takes one version.
func (b *Builder) Add(version Version) {
	if b.draft.Add(&version); b.draft.Len()%64 == 0 && b.draft.Filled() {
		b.runs = append(b.runs, b.draft.Run())
	}
}

// Finish makes the table. The Builder can't be used again.
func (b *Builder) Finish() *Table {
	var files []*mapped.File
	m := Merge{Entity: b.entity, Key: b.key, Exact: b.Exact, Runs: append(b.runs, b.draft.Run())}
	b.runs, b.draft = nil, nil
	err := m.Write(context.Background(), func(file []byte) error {
		files = append(files, mapped.Of(slices.Clone(file)))
		return nil
	})
	var t *Table
	if err == nil {
		t, err = Read(files)
	}
	if err != nil {
		panic(fmt.Sprintf("the table of %s can't be built in memory: %v", b.entity, err))
	}
	return t
}

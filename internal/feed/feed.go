// Package feed reads raw messages from a user's topic or from a growing file, and remembers how far.
package feed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"holdout/internal/workspace"
	"holdout/schemas"
)

// A batch ends at either limit.
const (
	batchMessages = 20_000
	batchBytes    = 16 << 20
)

// Message is a topic's message or a file's line.
type Message struct {
	Key, Value []byte
	// Place is where a user finds it.
	Place Place
	// Position is different for each message of a feed, and grows within a partition.
	Position int64
	// Fault, if set, is why there is no Value.
	Fault string
}

// Place has a Topic, a Partition and an Offset, or a File and a Line.
type Place struct {
	Topic     string `json:"topic,omitempty"`
	Partition *int   `json:"partition,omitempty"`
	Offset    *int64 `json:"offset,omitempty"`
	File      string `json:"file,omitempty"`
	Line      int64  `json:"line,omitempty"`
}

func (p Place) String() string {
	if p.Topic != "" {
		return fmt.Sprintf("%s, partition %d, offset %d", p.Topic, *p.Partition, *p.Offset)
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Number is the offset or the line.
func (p Place) Number() int64 {
	if p.Offset != nil {
		return *p.Offset
	}
	return p.Line
}

// Feed is a Topic or a File.
type Feed interface {
	// Next gives the next messages without waiting for any. idle means that it has nothing more for now, and
	// io.EOF, which comes with no messages, that it never will.
	Next(ctx context.Context) (messages []Message, idle bool, err error)
	// Commit stores that all messages so far have been dealt with.
	Commit() error
	// Left estimates the work to the present end, in a unit of the feed's own.
	Left() int64
	Close()
}

const cursorFormat = 1

// cursor is the file that holds a feed's place.
type cursor[P any] struct {
	path, stored string
	place        P
}

type cursorFile[P any] struct {
	Format int `json:"format"`
	Place  P   `json:"place"`
}

// load leaves the place zero if none is stored.
func (c *cursor[P]) load() error {
	data, err := os.ReadFile(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	var file cursorFile[P]
	if json.Unmarshal(data, &file) != nil || file.Format != cursorFormat {
		return &schemas.InputError{File: c.path, Cause: "this file is damaged, or from a newer release", Advice: "give --again to read from the start, which adds nothing twice"}
	}
	c.place, c.stored = file.Place, string(data)
	return nil
}

// Commit writes only if the place has moved.
func (c *cursor[P]) Commit() error {
	data, err := json.Marshal(cursorFile[P]{cursorFormat, c.place})
	if err != nil || string(data) == c.stored {
		return err
	}
	if err := workspace.WriteBytes(c.path, data); err != nil {
		return err
	}
	c.stored = string(data)
	return nil
}

// Package jsondoc finds the lists of records in a JSON file, and reads them a record at a time.
package jsondoc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"holdout/ingest/internal/input"
	"holdout/schemas/value"
)

// MaxRecord is the size of the largest record.
const MaxRecord = 256 << 20

// Shape says how a list holds its records.
type Shape uint8

// The shapes.
const (
	Lines  Shape = iota // one a line, so that a malformed one spoils no other
	Stream              // one after another, over any lines
	Array
	Keyed // as the members of an object
)

// List is where some records lie in a file.
type List struct {
	// Path names the members that lead to it from the top.
	Path  []string
	Shape Shape
}

// Raw is a record's JSON. Unless it comes from Lines, it is well formed.
type Raw struct {
	JSON []byte
	// Line is the one on which it starts, and Position its place in the list.
	Line, Position int64
	// Name is the member's, in a Keyed list.
	Name string
}

var errStopped = errors.New("stopped")

// Records yields the list's records, and then an error unless the whole file is sound.
func (l List) Records(file *input.File) iter.Seq2[Raw, error] {
	if l.Shape == Lines {
		return lines(file)
	}
	return func(yield func(Raw, error) bool) {
		w, position := newWalker(file), int64(0)
		record := func(name string) error {
			data, err := w.ReadValue()
			if position++; err == nil && !yield(Raw{bytes.Clone(data), w.lines.lineAt(w.InputOffset() - int64(len(data))), position, name}, nil) {
				return errStopped
			}
			return err
		}
		var err error
		for more := true; more && err == nil; { // pages may have been saved one after another
			if err = w.at(l.Path, func() error { return l.read(w, record) }); err == nil {
				more, err = w.more()
			}
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(Raw{}, w.explain(err))
		}
	}
}

func (l List) read(w walker, record func(name string) error) error {
	switch l.Shape {
	case Array:
		return w.each('[', record)
	case Keyed:
		return w.each('{', record)
	}
	return record("")
}

func lines(file *input.File) iter.Seq2[Raw, error] {
	return func(yield func(Raw, error) bool) {
		scanner, line := bufio.NewScanner(file), int64(0)
		scanner.Buffer(make([]byte, 64<<10), MaxRecord)
		for scanner.Scan() && scanner.Err() == nil { // a line that a failure cut short is no record
			line++
			text := bytes.TrimSpace(bytes.TrimPrefix(scanner.Bytes(), []byte("\ufeff")))
			if len(text) > 0 && string(text) != "\x1a" && !yield(Raw{JSON: bytes.Clone(text), Line: line, Position: line}, nil) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(Raw{}, file.Fault(line+1, errTooLarge.Error(), "a file needs one record a line"))
		} else if err != nil {
			yield(Raw{}, err)
		}
	}
}

// Parse gives the record's value, or why it has none.
func (r Raw) Parse() (value.V, *input.Bad) {
	if !utf8.Valid(r.JSON) {
		return value.V{}, r.Bad("the record is not UTF-8 text", "save the file as UTF-8, or give --encoding")
	}
	record, err := value.ParseJSON(r.JSON)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("it ends in the middle of a value")
	} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = fmt.Errorf("%w, at byte %d", syntax.Err, syntax.ByteOffset+1)
	}
	if err != nil {
		return value.V{}, r.Bad("the record is not valid JSON: "+err.Error(), "")
	}
	return record, nil
}

// Bad says that the record can't be used.
func (r Raw) Bad(cause, advice string) *input.Bad {
	return &input.Bad{Line: r.Line, Text: string(r.JSON), Cause: cause, Advice: advice}
}

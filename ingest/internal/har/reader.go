// Package har reads HTTP archives an entry at a time.
package har

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"holdout/ingest/internal/input"
	"holdout/schemas"
)

// MaxEntry is the size of the largest entry.
const MaxEntry = 256 << 20

// Raw is an entry that is valid JSON, and the line on which it starts.
type Raw struct {
	JSON []byte
	Line int64
}

// lineCounter keeps what the decoder has read ahead, to tell the line of any offset in it.
type lineCounter struct {
	from   io.Reader
	ahead  []byte
	offset int64
	line   int64
}

var errTooLarge = fmt.Errorf("an entry is larger than %d MiB", MaxEntry>>20)

func (c *lineCounter) Read(p []byte) (int, error) {
	if len(c.ahead) > MaxEntry {
		return 0, errTooLarge
	}
	n, err := c.from.Read(p)
	c.ahead = append(c.ahead, p[:n]...)
	return n, err
}

// lineAt forgets what lies before offset.
func (c *lineCounter) lineAt(offset int64) int64 {
	n := min(max(offset-c.offset, 0), int64(len(c.ahead)))
	c.line += int64(bytes.Count(c.ahead[:n], []byte("\n")))
	c.ahead, c.offset = c.ahead[n:], c.offset+n
	return c.line
}

type reader struct {
	lines   *lineCounter
	decoder *jsontext.Decoder
}

var errStopped = errors.New("stopped")

// Entries yields the entries, and then an error unless the whole file is sound.
func Entries(file *input.File) iter.Seq2[Raw, error] {
	return func(yield func(Raw, error) bool) {
		r := reader{lines: &lineCounter{from: file, line: 1}}
		r.decoder = jsontext.NewDecoder(r.lines, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		err := r.member("log", func() error { return r.member("entries", func() error { return r.entries(yield) }) })
		if err == nil {
			if _, end := r.decoder.ReadToken(); end == nil {
				err = errors.New("more text follows its end")
			} else if !errors.Is(end, io.EOF) {
				err = end
			}
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(Raw{}, r.explain(file.Path, err))
		}
	}
}

// member reads an object, handing its member of that name to read.
func (r reader) member(name string, read func() error) error {
	if err := r.open('{', "an object with "+name); err != nil {
		return err
	}
	found := false
	for r.decoder.PeekKind() != '}' {
		token, err := r.decoder.ReadToken()
		if err != nil {
			return err
		}
		if token.String() == name {
			found, err = true, read()
		} else {
			err = r.decoder.SkipValue()
		}
		if err != nil {
			return err
		}
	}
	if _, err := r.decoder.ReadToken(); err != nil || found {
		return err
	}
	return fmt.Errorf("it has no %q", name)
}

func (r reader) open(kind jsontext.Kind, what string) error {
	token, err := r.decoder.ReadToken()
	if err == nil && token.Kind() != kind {
		return errors.New(what + " should be here")
	}
	return err
}

func (r reader) entries(yield func(Raw, error) bool) error {
	if err := r.open('[', "a list of entries"); err != nil {
		return err
	}
	for r.decoder.PeekKind() != ']' {
		data, err := r.decoder.ReadValue()
		if err != nil {
			return err
		}
		if !yield(Raw{bytes.Clone(data), r.lines.lineAt(r.decoder.InputOffset() - int64(len(data)))}, nil) {
			return errStopped
		}
	}
	_, err := r.decoder.ReadToken()
	return err
}

func (r reader) explain(path string, err error) error {
	if inputError, ok := errors.AsType[*schemas.InputError](err); ok {
		return inputError
	}
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return err
	}
	fault := &schemas.InputError{File: path, Cause: "the HAR file is malformed: " + err.Error(), Advice: "save it again"}
	offset := r.decoder.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, fault.Cause = syntax.ByteOffset, fmt.Sprintf("the HAR file is malformed: %v", syntax.Err)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		fault.Cause = "the HAR file is truncated: it ends in the middle of its JSON"
	}
	fault.Line = int(r.lines.lineAt(offset))
	return fault
}

package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/go-json-experiment/json/jsontext"

	"holdout/ingest/internal/input"
	"holdout/schemas"
)

// lineCounter keeps what the decoder has read ahead, to tell the line of any offset in it.
type lineCounter struct {
	from   io.Reader
	ahead  []byte
	offset int64
	line   int64
}

var errTooLarge = fmt.Errorf("one record is larger than %d MiB", MaxRecord>>20)

func (c *lineCounter) Read(p []byte) (int, error) {
	if len(c.ahead) > MaxRecord {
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

// walker goes through a file's JSON without holding more than a record of it.
type walker struct {
	*jsontext.Decoder
	file  *input.File
	lines *lineCounter
}

func newWalker(file *input.File) walker {
	lines := &lineCounter{from: file, line: 1}
	return walker{jsontext.NewDecoder(lines, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)), file, lines}
}

// more reports whether another value follows at the top level.
func (w walker) more() (bool, error) {
	if w.PeekKind() != 0 {
		return true, nil
	}
	if _, err := w.ReadToken(); !errors.Is(err, io.EOF) {
		return false, err
	}
	return false, nil
}

func (w walker) skip() error {
	for depth := w.StackDepth(); ; {
		_, err := w.ReadToken()
		if w.lines.lineAt(w.InputOffset()); err != nil || w.StackDepth() == depth {
			return err
		}
	}
}

// each calls read at each item of a list, or at the value of each member of an object.
func (w walker) each(kind jsontext.Kind, read func(name string) error) error {
	open, err := w.ReadToken()
	if err != nil {
		return err
	}
	if open.Kind() != kind {
		return errors.New(map[jsontext.Kind]string{'[': "a list", '{': "an object"}[kind] + " should be here")
	}
	for next := w.PeekKind(); next != ']' && next != '}'; next = w.PeekKind() {
		name := ""
		if kind == '{' {
			token, err := w.ReadToken()
			if err != nil {
				return err
			}
			name = token.String()
		}
		if err := read(name); err != nil {
			return err
		}
	}
	_, err = w.ReadToken()
	return err
}

// at calls read at the value that the path of members leads to.
func (w walker) at(path []string, read func() error) error {
	if len(path) == 0 {
		return read()
	}
	found := false
	err := w.each('{', func(name string) error {
		if name != path[0] {
			return w.skip()
		}
		found = true
		return w.at(path[1:], read)
	})
	if err == nil && !found {
		return fmt.Errorf("it has no %q", path[0])
	}
	return err
}

func (w walker) explain(err error) error {
	if inputError, ok := errors.AsType[*schemas.InputError](err); ok {
		return inputError
	}
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return err
	}
	what := "the JSON file"
	if w.file.Format == input.HAR {
		what = "the HAR file"
	}
	cause, offset := fmt.Sprintf("%s is malformed: %v", what, err), w.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, cause = syntax.ByteOffset, fmt.Sprintf("%s is malformed: %v", what, syntax.Err)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		cause = what + " is truncated: it ends in the middle of its JSON"
	}
	return w.file.Fault(w.lines.lineAt(offset), cause, "save it again")
}

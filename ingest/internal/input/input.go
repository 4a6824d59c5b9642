// Package input opens a file, unpacks it, and tells its format from its content.
package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"holdout/schemas"
)

const headSize = 256 << 10

// File reads a file's text, without compression or a byte-order mark.
type File struct {
	Path   string
	Format Format
	// Head is the start of the text.
	Head string

	file *os.File
	text *bufio.Reader
}

// Size checks that path is a file that can be read more than once, and gives its size.
func Size(path string) (int64, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return 0, unopened(path, err)
	case info.IsDir():
		return 0, &schemas.InputError{File: path, Cause: "this is a folder", Advice: "name the files in it"}
	case !info.Mode().IsRegular():
		return 0, &schemas.InputError{File: path, Cause: "this is a pipe or a device, and ingest may have to read it twice", Advice: "save it as a file first"}
	}
	return info.Size(), nil
}

func unopened(path string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return &schemas.InputError{File: path, Cause: err.Error()}
}

// Open refuses a format that has no reader. It tells onRead of the bytes that it takes from the disk.
func Open(path string, onRead func(n int64)) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unopened(path, err)
	}
	f := &File{Path: path, file: file, text: bufio.NewReaderSize(counter{file, onRead}, headSize)}
	if err := f.start(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) start() error {
	if magic, _ := f.text.Peek(2); string(magic) == "\x1f\x8b" {
		unpacked, err := gzip.NewReader(f.text)
		if err != nil {
			return f.explain(err)
		}
		f.text = bufio.NewReaderSize(unpacked, headSize)
	}
	head, err := f.text.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return f.explain(err)
	}
	text := bytes.TrimPrefix(head, []byte("\xef\xbb\xbf"))
	f.Head = string(text)
	_, _ = f.text.Discard(len(head) - len(text)) // they are in the buffer
	var refusal *schemas.InputError
	if f.Format, refusal = detect(f.Head); refusal != nil {
		refusal.File = f.Path
		return refusal
	}
	return nil
}

func (f *File) Read(p []byte) (int, error) {
	n, err := f.text.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = f.explain(err)
	}
	return n, err
}

// Close releases the file.
func (f *File) Close() { _ = f.file.Close() }

func (f *File) explain(err error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return &schemas.InputError{File: f.Path, Cause: "the gzip file is truncated", Advice: "copy or export it again"}
	case corrupt, errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		return &schemas.InputError{File: f.Path, Cause: fmt.Sprintf("the gzip file is damaged (%v)", err), Advice: "copy or export it again"}
	}
	return err
}

type counter struct {
	io.Reader
	onRead func(int64)
}

func (c counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.onRead(int64(n))
	return n, err
}

// Bad is a row or an entry that can't become an event.
type Bad struct {
	Line          int64
	Cause, Advice string
	// Text is the row as it stands in the file, if that can be shown.
	Text string
}

// Package input finds files in folders and archives, unpacks and decodes them, and tells their format
// from their content.
package input

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"holdout/schemas"
)

const (
	// HeadSize is how much of a file's start is looked at to tell its format.
	HeadSize = 256 << 10
	// MaxSpool is the most that a compressed workbook, Parquet file or archive may unpack to.
	MaxSpool = 8 << 30

	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

// File reads a file once, unpacked and, if it is text, as UTF-8 with no byte-order mark.
type File struct {
	Path   string
	Format Format
	// Head is the start of the text.
	Head string
	// Encoding names what the text read so far was decoded from, unless that is UTF-8.
	Encoding string

	text    *bufio.Reader
	plain   *io.SectionReader // the content, if it lies on the disk as it is
	packing string
	closers []func()
}

// Open refuses a format that has no reader. It tells onRead of the bytes that it takes from the disk.
func (i *Item) Open(onRead func(n int64)) (*File, error) {
	f := &File{Path: i.Path, packing: i.packing}
	raw, err := i.open(f)
	if err == nil {
		f.text = bufio.NewReaderSize(counter{raw, onRead}, HeadSize)
		err = f.start(i.encoding)
	}
	if err != nil {
		f.Close()
		if refused, ok := errors.AsType[*schemas.InputError](err); ok {
			refused.File = f.Path
		}
		return nil, err
	}
	if f.Format == zipped && i.workbook {
		f.Format = Workbook
	}
	return f, nil
}

func (f *File) start(encoding string) error {
	for range 2 {
		if err := f.unpack(); err != nil {
			return f.explain(err)
		}
	}
	if err := f.peek(); err != nil {
		return err
	}
	var refused *schemas.InputError
	if f.Format, refused = detectBinary(f.Head); refused != nil {
		return refused
	} else if f.Format != "" {
		return nil
	}
	if err := f.decode(encoding); err != nil {
		return err
	}
	if f.Format, refused = detectText(f.Head); refused != nil {
		return refused
	}
	return nil
}

func (f *File) unpack() error {
	switch magic, _ := f.text.Peek(4); {
	case strings.HasPrefix(string(magic), gzipMagic):
		f.packing, f.plain = "gzip", nil
		unpacked, err := gzip.NewReader(f.text)
		if err != nil {
			return err
		}
		f.text = bufio.NewReaderSize(unpacked, HeadSize)
	case string(magic) == zstdMagic, strings.HasSuffix(string(magic), "\x2a\x4d\x18") && magic[0]>>4 == 5: // or a skippable frame
		f.packing, f.plain = "zstd", nil
		unpacked, err := zstd.NewReader(f.text, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		f.text, f.closers = bufio.NewReaderSize(unpacked, HeadSize), append(f.closers, unpacked.Close)
	}
	return nil
}

func (f *File) peek() error {
	head, err := f.text.Peek(HeadSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return f.explain(err)
	}
	f.Head = string(head)
	return nil
}

func (f *File) Read(p []byte) (int, error) {
	n, err := f.text.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = f.explain(err)
	}
	return n, err
}

// Random gives the content of a file that isn't text, for reading in any order until Close.
func (f *File) Random() (*io.SectionReader, error) {
	if f.plain != nil {
		return f.plain, nil
	}
	content, release, err := spool(io.LimitReader(f, MaxSpool+1))
	if err != nil {
		return nil, err
	}
	if f.closers = append(f.closers, release); content.Size() > MaxSpool {
		return nil, f.Fault(0, fmt.Sprintf("the file unpacks to more than %d GiB", MaxSpool>>30), "unpack it first")
	}
	f.plain = content
	return content, nil
}

// spool copies to a temporary file that has no name where the system allows it, since it may hold secrets.
func spool(from io.Reader) (content *io.SectionReader, release func(), err error) {
	temp, err := os.CreateTemp("", "holdout-input-")
	if err != nil {
		return nil, nil, err
	}
	named := os.Remove(temp.Name()) != nil
	release = func() {
		if _ = temp.Close(); named {
			_ = os.Remove(temp.Name())
		}
	}
	size, err := io.Copy(temp, from)
	if err != nil {
		release()
		return nil, nil, err
	}
	return io.NewSectionReader(temp, 0, size), release, nil
}

// Close releases the file.
func (f *File) Close() {
	for _, release := range f.closers {
		release()
	}
}

// Fault gives an error about the file, and a line of it unless that is 0.
func (f *File) Fault(line int64, cause, advice string) error {
	return &schemas.InputError{File: f.Path, Line: int(line), Cause: cause, Advice: advice}
}

// explained reports whether an error is the disk's, or says what is wrong with the input.
func explained(err error) bool {
	_, disk := errors.AsType[*fs.PathError](err)
	_, input := errors.AsType[*schemas.InputError](err)
	return disk || input
}

// explain takes any other failure for damage to the compressed data.
func (f *File) explain(err error) error {
	switch {
	case explained(err), f.packing == "":
		return err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return f.Fault(0, "the "+f.packing+" file is truncated", "copy or export it again")
	}
	return f.Fault(0, fmt.Sprintf("the %s file is damaged (%v)", f.packing, err), "copy or export it again")
}

type counter struct {
	io.Reader
	onRead func(int64)
}

func (c counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if c.onRead != nil {
		c.onRead(int64(n))
	}
	return n, err
}

// Bad is a row or an entry that can't become an event.
type Bad struct {
	Line          int64
	Cause, Advice string
	// Text is the row as it stands in the file, if that can be shown.
	Text string
}

package feed

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"
)

// maxLine is room for a HAR entry with two large bodies.
const maxLine = 96 << 20

var byteOrderMark = []byte("\xef\xbb\xbf")

// FileOptions say which file to follow.
type FileOptions struct {
	Path string
	// Once ends where the file ends.
	Once bool
	// Linger is how long a file must have stood still, after another took its name, to count as finished.
	Linger time.Duration
	// Cursor is the file of the place to go on from. Again ignores what it holds.
	Cursor string
	Again  bool
	Notef  func(format string, args ...any)
}

// File reads whole lines, through rotation and truncation.
type File struct {
	FileOptions
	cursor[spot]
	file *os.File
	// size is that of the file when it was last read to its end, at the time still.
	size  int64
	still time.Time
	ended bool
}

// spot is the end of the last whole line that was read.
type spot struct {
	Offset int64 `json:"offset"`
	Line   int64 `json:"line"`
	// Position counts lines through all files that have had the name.
	Position int64 `json:"position"`
	// Print knows the file under any name, by its bytes before Offset.
	Print string `json:"print"`
}

// OpenFile needs the file to be there.
func OpenFile(options FileOptions) (*File, error) {
	f := &File{FileOptions: options, cursor: cursor[spot]{path: options.Cursor}}
	if !f.Again {
		if err := f.load(); err != nil {
			return nil, err
		}
	}
	return f, f.open(f.Path)
}

func (f *File) open(path string) error {
	file, err := os.Open(path)
	if err == nil {
		f.Close()
		f.file, f.size = file, -1
	}
	return err
}

// Close implements Feed.
func (f *File) Close() {
	if f.file != nil {
		_ = f.file.Close() // it was only read
	}
}

// Left counts bytes.
func (f *File) Left() int64 {
	info, err := f.file.Stat()
	if err != nil {
		return 0
	}
	return max(0, info.Size()-f.place.Offset)
}

// Next implements Feed.
func (f *File) Next(context.Context) (messages []Message, idle bool, err error) {
	if f.ended {
		return nil, true, io.EOF
	}
	if !f.place.isIn(f.file) {
		if err := f.findAgain(); err != nil {
			return nil, false, err
		}
	}
	info, err := f.file.Stat()
	if err != nil {
		return nil, false, err
	}
	next := f.successor(info)
	if info.Size() != f.size {
		f.still = time.Now()
	} else if next == "" && !f.Once {
		return nil, true, nil
	}
	finished := next != "" && (f.Once || next != f.Path || time.Since(f.still) >= f.Linger)
	before := f.place
	messages, full, err := f.read(finished)
	if err != nil || !before.isIn(f.file) { // it was truncated just now
		f.place, f.ended = before, false
		return nil, false, err
	}
	if f.place.Print = printOf(f.file, f.place.Offset); full {
		return messages, false, nil
	}
	if f.size = info.Size(); finished && len(messages) == 0 {
		return nil, false, f.moveOn(next)
	}
	return messages, !finished && !f.Once, nil
}

// read gives the whole lines from the place on, and reports whether they fill a batch. The last line of a
// finished file needs no line break.
func (f *File) read(finished bool) (messages []Message, full bool, err error) {
	lines := bufio.NewReaderSize(io.NewSectionReader(f.file, f.place.Offset, math.MaxInt64-f.place.Offset), 64<<10)
	for start := f.place.Offset; len(messages) < batchMessages && f.place.Offset-start < batchBytes; {
		m, size, err := readLine(lines)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, false, err
		}
		m.Place, m.Position = Place{File: filepath.Base(f.file.Name()), Line: f.place.Line + 1}, f.place.Position+1
		blank := len(m.Value) == 0 && m.Fault == ""
		if err != nil && (!finished || size == 0) {
			return append(messages, f.lastLine(m, blank, finished)...), false, nil
		}
		f.place.Offset, f.place.Line, f.place.Position = f.place.Offset+size, m.Place.Line, m.Position
		if !blank {
			messages = append(messages, m)
		}
	}
	return messages, true, nil
}

// lastLine takes a line that has no break yet if there will be no later look at it, and it is whole JSON.
// The place stays before it.
func (f *File) lastLine(m Message, blank, finished bool) []Message {
	if f.ended = f.Once && !finished; !f.ended || blank {
		return nil
	}
	if bytes.HasPrefix(m.Value, []byte("{")) && json.Valid(m.Value) {
		return []Message{m}
	}
	f.Notef("Line %d of %q is not finished, and is left for the next time.", m.Place.Line, f.Path)
	return nil
}

// readLine gives io.EOF with a line that has no break.
func readLine(lines *bufio.Reader) (m Message, size int64, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = lines.ReadSlice('\n')
		if size += int64(len(part)); len(m.Value) == 0 {
			part = bytes.TrimLeft(part, "\x00") // a writer that kept its offset through a truncation leaves a hole
		}
		if m.Fault != "" || len(m.Value)+len(part) > maxLine {
			m.Value, m.Fault = nil, fmt.Sprintf("the line is over %d MiB long", maxLine>>20)
		} else {
			m.Value = append(m.Value, part...)
		}
	}
	m.Value = bytes.TrimSpace(bytes.TrimPrefix(m.Value, byteOrderMark))
	return m, size, err
}

// Commit keeps the end of the file before while nothing of this one has been read, as only that can be found again.
func (f *File) Commit() error {
	if f.place.Offset == 0 {
		return nil
	}
	return f.cursor.Commit()
}

func (f *File) moveOn(path string) error {
	err := f.open(path)
	if errors.Is(err, fs.ErrNotExist) { // it has just been rotated in its turn
		return nil
	}
	f.place = spot{Position: f.place.Position}
	return err
}

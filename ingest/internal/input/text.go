package input

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"holdout/schemas"
)

// Guessed1252 is the Encoding of text that isn't UTF-8, and says nothing of what it is.
const Guessed1252 = "windows-1252 (guessed)"

var marked = []struct {
	mark, name string
	encoding   encoding.Encoding
}{
	{"\xef\xbb\xbf", "", nil},
	{"\xff\xfe\x00\x00", "utf-32le", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	{"\x00\x00\xfe\xff", "utf-32be", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{"\xff\xfe", "utf-16le", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{"\xfe\xff", "utf-16be", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
}

func checkEncoding(name string) error {
	if _, err := htmlindex.Get(name); err != nil && name != "" {
		return &schemas.InputError{Cause: fmt.Sprintf("--encoding %q is unknown", name), Advice: "give a name such as utf-8, windows-1251, macintosh or shift_jis"}
	}
	return nil
}

// decode turns the text into UTF-8 with line feeds.
func (f *File) decode(given string) error {
	before := f.text
	f.chooseEncoding(given)
	if f.text != before || strings.HasPrefix(f.Head, marked[0].mark) {
		if err := f.peek(); err != nil {
			return err
		}
	}
	if first, _, _ := strings.Cut(f.Head, "\n"); strings.Contains(strings.TrimRight(first, "\r"), "\r") && !strings.Contains(f.Head, "\r\n") {
		f.text = bufio.NewReaderSize(lineFeeds{f.text}, HeadSize)
		return f.peek()
	}
	return nil
}

func (f *File) chooseEncoding(name string) {
	use := func(name string, from encoding.Encoding) {
		if from != nil && from != unicode.UTF8 {
			f.Encoding, f.text = name, bufio.NewReaderSize(from.NewDecoder().Reader(f.text), HeadSize)
		}
	}
	for _, m := range marked {
		if strings.HasPrefix(f.Head, m.mark) {
			_, _ = f.text.Discard(len(m.mark)) // it is in the buffer
			use(m.name, m.encoding)
			return
		}
	}
	if name == "" {
		name = declaredEncoding(f.Head)
	}
	if from, err := htmlindex.Get(name); err == nil {
		use(strings.ToLower(name), from)
	} else if !harStart.MatchString(strings.TrimSpace(f.Head)) { // whose bodies may hold any bytes
		f.text = bufio.NewReaderSize(&guesser{file: f, ascii: f.text}, HeadSize)
	}
}

// declaredEncoding reads an XML declaration, and knows UTF-16 with no mark by its zeros.
func declaredEncoding(head string) string {
	if declaration, _, ok := strings.Cut(head, "?>"); ok && strings.HasPrefix(head, "<?xml") {
		_, name, _ := strings.Cut(declaration, "encoding=")
		name, _, _ = strings.Cut(strings.Trim(strings.ReplaceAll(name, "'", `"`), `"`), `"`)
		if !strings.HasPrefix(strings.ToLower(name), "utf-16") { // which it isn't, if this could be read
			return name
		}
	}
	var zeros [2]int
	start := head[:min(len(head), 1024)]
	for i := range len(start) {
		if start[i] == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case zeros[1]*4 > len(start) && zeros[0]*10 < zeros[1]:
		return "utf-16le"
	case zeros[0]*4 > len(start) && zeros[1]*10 < zeros[0]:
		return "utf-16be"
	}
	return ""
}

// guesser passes ASCII on, and decides between UTF-8 and Windows-1252 when it comes to anything else.
type guesser struct {
	file    *File
	ascii   *bufio.Reader
	decided io.Reader
}

func (g *guesser) Read(p []byte) (int, error) {
	if g.decided != nil {
		return g.decided.Read(p)
	}
	if _, err := g.ascii.Peek(1); err != nil {
		return 0, err
	}
	if ahead, _ := g.ascii.Peek(min(len(p), g.ascii.Buffered())); len(ahead) == 0 || ahead[0] < utf8.RuneSelf {
		return g.ascii.Read(p[:asciiPrefix(ahead)])
	}
	ahead, err := g.ascii.Peek(HeadSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	if g.decided = g.ascii; !mostlyUTF8(ahead) {
		g.file.Encoding, g.decided = Guessed1252, charmap.Windows1252.NewDecoder().Reader(g.ascii)
	}
	return g.decided.Read(p)
}

func asciiPrefix(data []byte) (n int) {
	for ; n+32 <= len(data); n += 32 {
		if d, le := data[n:n+32], binary.LittleEndian; (le.Uint64(d)|le.Uint64(d[8:])|le.Uint64(d[16:])|le.Uint64(d[24:]))&0x8080808080808080 != 0 {
			break
		}
	}
	for n < len(data) && data[n] < utf8.RuneSelf {
		n++
	}
	return n
}

// mostlyUTF8 lets a damaged UTF-8 file stay one, so that its bad rows are reported and the others kept.
func mostlyUTF8(data []byte) bool {
	good, bad := 0, 0
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if size > 1 {
			good++
		} else if r == utf8.RuneError {
			bad++
		}
		data = data[size:]
	}
	return good*4 >= bad
}

// lineFeeds reads text whose lines end in a carriage return alone.
type lineFeeds struct{ io.Reader }

func (l lineFeeds) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	for rest := p[:n]; ; {
		at := bytes.IndexByte(rest, '\r')
		if at < 0 {
			return n, err
		}
		rest[at], rest = '\n', rest[at+1:]
	}
}

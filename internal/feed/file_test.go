package feed

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// drain gives all that a feed has for now, and commits.
func drain(t *testing.T, f Feed) (all []Message, err error) {
	for {
		messages, idle, err := f.Next(t.Context())
		if all = append(all, messages...); err != nil && !errors.Is(err, io.EOF) {
			return all, err
		}
		if check(t, f.Commit()); idle && len(messages) == 0 {
			return all, nil
		}
	}
}

func values(messages []Message) string {
	var texts []string
	for _, m := range messages {
		texts = append(texts, string(m.Value))
	}
	return strings.Join(texts, " ")
}

// tail is a folder with app.log, and its reader.
type tail struct {
	*testing.T
	dir      string
	file     *File
	notes    string
	position int64
	writes   int64
}

func newTail(t *testing.T, text string) *tail {
	t.Parallel()
	l := &tail{T: t, dir: t.TempDir()}
	l.write("app.log", text)
	l.restart(false)
	return l
}

func (l *tail) path(name string) string { return filepath.Join(l.dir, name) }

func (l *tail) restart(once bool) {
	file, err := OpenFile(FileOptions{
		Path: l.path("app.log"), Once: once, Cursor: l.path("cursor.json"),
		Notef: func(format string, args ...any) { l.notes += fmt.Sprintf(format, args...) },
	})
	check(l.T, err)
	l.Cleanup(file.Close)
	l.file = file
}

func (l *tail) write(name, text string) {
	file, err := os.OpenFile(l.path(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	check(l.T, err)
	_, err = file.WriteString(text)
	l.writes++
	check(l.T, errors.Join(err, file.Close(), os.Chtimes(l.path(name), time.Time{}, time.Unix(l.writes, 0))))
}

func (l *tail) move(from, to string) { check(l.T, os.Rename(l.path(from), l.path(to))) }

func (l *tail) want(text string) []Message {
	l.Helper()
	messages, err := drain(l.T, l.file)
	if got := values(messages); err != nil || got != text {
		l.Fatalf("got %q, %v; want %q", got, err, text)
	}
	for _, m := range messages {
		if m.Position <= l.position && !l.file.Once {
			l.Errorf("position %d follows %d", m.Position, l.position)
		}
		l.position = m.Position
	}
	return messages
}

func TestOnlyWholeLinesAreRead(t *testing.T) {
	l := newTail(t, "\xef\xbb\xbfa\r\n\nb")
	l.want("a")
	l.want("")
	l.write("app.log", "c\nd")
	if got := l.want("bc")[0].Place.String(); got != "app.log:3" {
		t.Error(got)
	}
	l.restart(false)
	l.write("app.log", "e\n")
	l.want("de")
}

func TestALastLineWithNoBreak(t *testing.T) {
	l := newTail(t, "a\n{\"id\":")
	l.restart(true)
	if l.want("a"); !strings.Contains(l.notes, "Line 2") {
		t.Errorf("notes: %q", l.notes)
	}
	l.write("app.log", "1}")
	l.restart(true)
	l.want(`{"id":1}`)
}

func TestRotation(t *testing.T) {
	l := newTail(t, "a\n")
	l.want("a")
	l.move("app.log", "app.log.1")
	l.write("app.log.1", "b\n")
	l.want("b")
	l.write("app.log", "")
	l.want("")
	l.write("app.log.1", "c")
	l.write("app.log", "d\n")
	l.want("c d")

	// Twice while nothing follows, beside another program's log.
	l.write("app.log", "e\n")
	l.move("app.log.1", "app.log.3")
	l.move("app.log", "app.log.2")
	l.write("app.log.1", "f\n")
	l.write("app-2.log", "other\n")
	l.write("app.log", "g\n")
	l.restart(false)
	if l.want("e f g"); l.notes != "" {
		t.Error(l.notes)
	}
}

func TestTruncation(t *testing.T) {
	l := newTail(t, "a\nb\n")
	l.want("a b")
	l.write("app.log.1", "a\nb\nc\n")
	check(t, os.Truncate(l.path("app.log"), 0))
	l.write("app.log", "d\ne\nf\n") // longer than it was, so its size tells nothing
	if l.want("c d e f"); l.notes != "" {
		t.Error(l.notes)
	}

	check(t, os.Truncate(l.path("app.log"), 0))
	l.write("app.log", "\x00\x00\x00\x00\x00\x00g\n")
	if l.want("g"); !strings.Contains(l.notes, "after line 3 are missed") {
		t.Errorf("notes: %q", l.notes)
	}
}

func TestLongFilesAndLines(t *testing.T) {
	l := newTail(t, strings.Repeat("a\n", 2*batchMessages)+strings.Repeat("b", maxLine+1)+"\nc\n")
	messages, err := drain(t, l.file)
	check(t, err)
	if n := len(messages); n != 2*batchMessages+2 || messages[n-2].Fault == "" || values(messages[n-2:]) != " c" {
		t.Errorf("got %d messages", n)
	}
}

func TestOtherFormatsAreRefused(t *testing.T) {
	l := newTail(t, "[2024-03-01] started\n{}\n")
	check(t, CheckFile(l.path("app.log")))
	for name, text := range map[string]string{"a.CSV": "id\n", "b.json": "[{}]", "c.har": "{\r\n", "d.jsonl": "\xff\xfe{\x00"} {
		if l.write(name, text); CheckFile(l.path(name)) == nil {
			t.Errorf("%s was taken", name)
		}
	}
}

func TestALetterIsStoredOnce(t *testing.T) {
	l := newTail(t, "a\nb\n")
	messages := l.want("a b")
	a, b := NewLetter("app.log", &messages[0], "bad"), NewLetter("app.log", &messages[1], "bad")
	check(t, (&Letters{Name: l.path("dead")}).Add(t.Context(), []Letter{a}))
	l.write("dead", `{"format":1,"id":"torn by a ki`)
	letters := &Letters{Name: l.path("dead")}
	check(t, letters.Add(t.Context(), []Letter{a, b}))
	data, _ := os.ReadFile(l.path("dead"))
	if n, err := letters.Count(t.Context()); n != 2 || err != nil || strings.Contains(string(data), "torn") {
		t.Errorf("%d letters, %v:\n%s", n, err, data)
	}
}

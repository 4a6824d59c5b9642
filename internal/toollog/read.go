package toollog

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"holdout/schemas"
	"holdout/schemas/value"
)

// MaxSize is the most text that one file may hold, since it is read whole.
const MaxSize = 1 << 30

type reader struct {
	*Log
	line, calls int64
	// open has the conversations that entries are added to one at a time, by their id.
	open  map[string]*Conversation
	spans []span
}

// Read takes UTF-8 text in any of the layouts. A fault of the file comes as a *schemas.InputError with no File.
func Read(in io.Reader) (*Log, error) {
	data, err := io.ReadAll(io.LimitReader(in, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxSize {
		return nil, &schemas.InputError{Cause: "a log of tool calls may hold up to 1 GiB", Advice: "split it between conversations"}
	}
	r := &reader{Log: &Log{Skipped: map[string]int{}}, line: 1, open: map[string]*Conversation{}}
	for data = bytes.TrimPrefix(data, []byte("\xef\xbb\xbf")); len(data) > 0; {
		n, err := r.next(data)
		if err != nil {
			return nil, err
		}
		r.line, data = r.line+int64(bytes.Count(data[:n], []byte("\n"))), data[n:]
	}
	r.readSpans()
	r.finish()
	return r.Log, nil
}

var (
	documentStart = regexp.MustCompile(`^(?:\{\s*(?:["}]|$)|\[\s*(?:[\[\]{]|$))`)
	timeInLine    = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?`)
)

// next reads white space, a JSON document or a line of text, and gives its length.
func (r *reader) next(data []byte) (int, error) {
	if n := len(data) - len(bytes.TrimLeft(data, " \t\r\n,")); n > 0 {
		return n, nil
	}
	if !documentStart.Match(data[:min(len(data), 256)]) {
		line, _, _ := bytes.Cut(data, []byte("\n"))
		r.textLine(line)
		return len(line), nil
	}
	doc, n, err := document(data)
	if err == nil {
		r.entry(doc)
		return n, nil
	}
	line, rest, _ := bytes.Cut(data, []byte("\n"))
	if lone := len(rest) == 0 && r.line == 1; lone || len(rest) > 0 && !bytes.ContainsAny(rest[:1], "{[\r\n") {
		return 0, &schemas.InputError{
			Line: int(r.line) + bytes.Count(data[:n], []byte("\n")), Cause: "the JSON is cut off or malformed", Advice: "save the file again",
		}
	}
	r.Bad = append(r.Bad, Bad{r.line, "the line is cut off, or is not valid JSON", string(line)})
	return len(line), nil
}

// document gives the JSON value that data starts with, and its length; on an error, how far it got.
func document(data []byte) (value.V, int, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		if _, err := decoder.ReadToken(); err != nil {
			return value.V{}, int(decoder.InputOffset()), err
		}
		if decoder.StackDepth() > value.MaxDepth {
			return value.V{}, int(decoder.InputOffset()), fmt.Errorf("values nest deeper than %d levels", value.MaxDepth)
		}
		if decoder.StackDepth() == 0 {
			n := int(decoder.InputOffset())
			v, err := value.ParseJSON(data[:n])
			return v, n, err
		}
	}
}

// textLine finds a JSON-RPC message behind a logger's own words.
func (r *reader) textLine(line []byte) {
	start := bytes.Index(line, []byte(`{"`))
	if start < 0 || !jsonRPC.Match(line) {
		return
	}
	message, _, err := document(line[start:])
	if err != nil {
		r.Bad = append(r.Bad, Bad{r.line, "the JSON-RPC message is cut off, or is not valid JSON", string(line)})
		return
	}
	at := strings.Replace(string(timeInLine.Find(line[:start])), ",", ".", 1)
	r.rpc(message, value.Absent().With("timestamp", value.Text(at)))
}

// entry takes one document, whatever its layout.
func (r *reader) entry(doc value.V) {
	switch {
	case doc.Kind() == value.KindList:
		r.list(doc.Items())
	case doc.Get("simulations").Kind() == value.KindList:
		r.simulations(doc)
	case r.takeSpans(doc), r.takeRPC(doc):
	case len(messagesOf(doc)) > 0:
		r.conversation(doc, messagesOf(doc)).grows = first(doc, taskNames...).IsNil()
	case isMessage(doc):
		r.message(r.session(doc), doc, timeOf(doc))
	case isMessage(doc.Get("message")):
		r.message(r.session(doc), doc.Get("message"), timeOf(doc))
	}
}

// list takes the messages of one conversation, or any other entries.
func (r *reader) list(items []value.V) {
	if len(items) > 0 && isMessage(items[0]) && first(items[0], threadNames...).IsNil() {
		r.conversation(value.Absent(), items).grows = true
		return
	}
	for _, item := range items {
		r.entry(item)
	}
}

var (
	threadNames = []string{"conversation_id", "conversationId", "session_id", "sessionId", "session", "thread_id", "threadId"}
	taskNames   = []string{"task_id", "taskId"}
)

func (r *reader) begin(id string) *Conversation {
	c := &Conversation{ID: id}
	r.Conversations = append(r.Conversations, c)
	return c
}

// session gives the conversation that an entry names, or the one of the entries that name none.
func (r *reader) session(entry value.V) *Conversation {
	id := first(entry, threadNames...).String()
	if r.open[id] == nil {
		r.open[id] = r.begin(id)
	}
	return r.open[id]
}

// first gives the first of the members that holds a scalar.
func first(object value.V, names ...string) value.V {
	for _, name := range names {
		if v := object.Get(name); v.IsScalar() {
			return v
		}
	}
	return value.Absent()
}

func text(v value.V) string {
	if v.Kind() != value.KindText {
		return ""
	}
	return v.String()
}

// parsed gives absent for what is no JSON.
func parsed(text string) value.V {
	v, _ := value.ParseJSON([]byte(text))
	return v
}

// unwrapped gives the JSON that a text holds, and any other value as it is.
func unwrapped(v value.V) value.V {
	if v.Kind() == value.KindText {
		return parsed(v.String())
	}
	return v
}

func timeOf(entry value.V) time.Time {
	return instant(first(entry, "start_time", "timestamp", "time", "ts", "@timestamp", "created_at", "created"))
}

// instant reads ISO 8601, or a number of seconds or smaller units since 1970. It gives zero for anything else.
func instant(v value.V) time.Time {
	if t, ok := value.ParseTime(v.String()); ok {
		return t.Time()
	}
	number, _ := value.Number(v.String())
	whole := len(number.Decimal().Truncate(0).String())
	if whole < 10 || whole > 19 || whole%3 != 1 || number.Decimal().IsNegative() {
		return time.Time{}
	}
	return time.UnixMicro(number.Decimal().Shift(int32(16 - whole)).IntPart()).UTC()
}

// call starts a call that waits for its answer.
func (r *reader) call(c *Conversation, id, name string, arguments value.V, sent time.Time) *Call {
	if arguments.IsNil() || arguments.Equal(value.Text("")) {
		arguments = value.Object(nil, nil)
	}
	r.calls++
	call := &Call{
		ToolCall: schemas.ToolCall{Name: name, Arguments: unwrapped(arguments)},
		id:       id, Sent: sent, timed: !sent.IsZero(), Position: r.calls, Line: r.line,
	}
	if call.Arguments.Kind() != value.KindObject || name == "" {
		call.skip = NoArguments
	}
	c.Calls, c.waiting = append(c.Calls, call), append(c.waiting, call)
	return call
}

// answer completes the latest waiting call with that id, or with no id the earliest. Calls of one message that
// share an id are answered in order. It gives false if there is none.
func (c *Conversation) answer(id string, content value.V, failed bool, at time.Time) bool {
	for n := range c.waiting {
		if id != "" {
			n = len(c.waiting) - 1 - n
		}
		if call := c.waiting[n]; call.id == id {
			if call.turn != 0 {
				n = slices.IndexFunc(c.waiting, func(other *Call) bool { return other.id == id && other.turn == call.turn })
				call = c.waiting[n]
			}
			c.waiting = append(c.waiting[:n], c.waiting[n+1:]...)
			call.complete(content, failed, at)
			return true
		}
	}
	return false
}

func (call *Call) complete(content value.V, failed bool, at time.Time) {
	var isText bool
	if call.Answer, isText = textOf(content); !isText {
		call.skip = NotText
	}
	call.answered, call.Failed = true, failed
	if call.timed && at.After(call.Sent) {
		call.Took = at.Sub(call.Sent)
	}
}

var (
	textParts  = map[string]bool{"text": true, "input_text": true, "output_text": true}
	otherParts = map[string]bool{"image": true, "image_url": true, "input_image": true, "audio": true, "resource": true, "document": true}
)

// textOf gives a message's content, which is text, a list of parts or plain JSON. It gives false if a part is a medium.
func textOf(content value.V) (string, bool) {
	var parts []string
	for _, part := range content.Items() {
		kind := text(part.Get("type"))
		if content.Kind() != value.KindList || !textParts[kind] || part.Get("text").Kind() != value.KindText {
			return content.String(), !otherParts[kind]
		}
		parts = append(parts, part.Get("text").String())
	}
	if len(parts) == 0 {
		return content.String(), true
	}
	// Some servers give each item of a list as a part of its own.
	if list := "[" + strings.Join(parts, ",") + "]"; len(parts) > 1 && strings.HasPrefix(parts[0], "{") && !parsed(list).IsAbsent() {
		return list, true
	}
	return strings.Join(parts, "\n"), true
}

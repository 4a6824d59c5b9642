package kafkalog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/zeebo/xxh3"
	"golang.org/x/net/http/httpguts"

	"holdout/schemas"
	"holdout/schemas/value"
)

// declare adds a source whose events another producer writes. A producer may repeat that on each start.
func (s *state) declare(given *schemas.Source) error {
	if given == nil || given.Name == "" {
		return errors.New("it names no source")
	}
	source := &schemas.Source{Name: given.Name, Kind: given.Kind, Open: true}
	switch given.Kind {
	case schemas.SourceTraffic:
	case schemas.SourceHistory, schemas.SourceExport:
		if given.Entity == "" || len(given.Key) == 0 {
			return errors.New("its source lacks an entity or a key")
		}
		source.Entity, source.Key, source.Time, source.Actor, source.Columns = given.Entity, given.Key, given.Time, given.Actor, given.Columns
	default:
		return errors.New("its source's kind is not history, export or traffic")
	}
	earlier := s.openSources()[source.Name]
	if earlier == nil {
		s.serials, s.revision = append(s.serials, source), s.revision+1
		return nil
	}
	sameColumn := func(a, b schemas.SourceColumn) bool { return a.Name == b.Name && a.Type == b.Type }
	if earlier.Kind != source.Kind || earlier.Entity != source.Entity || earlier.Time != source.Time || earlier.Actor != source.Actor ||
		!slices.Equal(earlier.Key, source.Key) || !slices.EqualFunc(earlier.Columns, source.Columns, sameColumn) {
		return fmt.Errorf("the source %q was declared otherwise before, and a changed one needs a new name", source.Name)
	}
	return nil
}

// openEvent is the JSON that other producers write.
type openEvent struct {
	Format   int       `json:"format"`
	Source   string    `json:"source"`
	ID       string    `json:"id"`
	Time     string    `json:"time"`
	Position *int64    `json:"position"`
	Episode  string    `json:"episode"`
	Op       string    `json:"op"`
	Fields   value.V   `json:"fields"`
	Call     *openCall `json:"call"`
}

type openCall struct {
	Method        string         `json:"method"`
	Origin        string         `json:"origin"`
	Path          string         `json:"path"`
	Query         []schemas.Pair `json:"query"`
	Headers       []schemas.Pair `json:"headers"`
	Credentials   []string       `json:"credentials"`
	Body          value.V        `json:"body"`
	Status        int            `json:"status"`
	AnswerHeaders []schemas.Pair `json:"answer_headers"`
	Answer        value.V        `json:"answer"`
	Raw           bool           `json:"raw"`
	Micros        int64          `json:"micros"`
}

var ops = map[string]schemas.RowOp{"": schemas.RowWhole, "whole": schemas.RowWhole, "partial": schemas.RowPartial, "delete": schemas.RowDelete}

// parseOpen quotes none of the message's values in an error.
func parseOpen(data []byte, sources map[string]*schemas.Source) (event schemas.Event, err error) {
	var m openEvent
	err = json.Unmarshal(data, &m, json.RejectUnknownMembers(true))
	semantic, _ := errors.AsType[*json.SemanticError](err)
	switch {
	case m.Format > format || bytes.HasPrefix(data, []byte(magic[:3])):
		return event, errNewer
	case errors.Is(err, json.ErrUnknownName):
		return event, fmt.Errorf("the member %.60q is unknown", semantic.JSONPointer)
	case semantic != nil && semantic.JSONPointer != "":
		return event, fmt.Errorf("the member %.60q has a value of the wrong kind", semantic.JSONPointer)
	case err != nil:
		return event, errors.New("it is not a JSON object")
	case m.Format != format:
		return event, errors.New(`it lacks "format": 1`)
	case sources[m.Source] == nil:
		return event, fmt.Errorf("its source, %.60q, is not declared on the control topic", m.Source)
	case m.Position == nil:
		return event, errors.New("it has no position")
	}
	event = schemas.Event{Source: sources[m.Source], Position: *m.Position, Episode: m.Episode, ID: xxh3.Hash128(data).Bytes()}
	if m.ID != "" {
		event.ID = xxh3.HashString128(m.Source + "\x00" + m.ID).Bytes()
	}
	at, ok := value.ParseTime(cmp.Or(m.Time, m.Fields.Get(event.Source.Time).String()))
	if event.Time = at.Micros(); !ok {
		return event, errors.New("it has no time like 2016-04-15T09:30:00Z")
	}
	if event.Source.Kind == schemas.SourceTraffic {
		event.Call, err = m.Call.parse()
		return event, err
	}
	return event, m.parseRow(&event)
}

func (m *openEvent) parseRow(event *schemas.Event) error {
	var known bool
	if event.Op, known = ops[m.Op]; !known {
		return errors.New("its op is not whole, partial or delete")
	}
	if m.Fields.Kind() != value.KindObject || m.Call != nil {
		return errors.New("a row needs an object of fields, and no call")
	}
	names, items := m.Fields.Names(), slices.Clone(m.Fields.Items())
	for i, name := range names {
		isTime := func(c schemas.SourceColumn) bool { return c.Name == name && c.Type == schemas.TypeTime }
		if !items[i].IsNil() && (name == event.Source.Time && name != "" || slices.ContainsFunc(event.Source.Columns, isTime)) {
			if items[i], known = value.ParseTime(items[i].String()); !known {
				return fmt.Errorf("the field %.60q is not a time like 2016-04-15T09:30:00Z", name)
			}
		}
	}
	event.Fields = value.Object(names, items)
	var key []value.V
	for _, name := range event.Source.Key {
		if key = append(key, event.Fields.Get(name)); !event.Fields.Get(name).IsScalar() {
			return fmt.Errorf("its fields lack the key %.60q", name)
		}
	}
	if event.Key = value.List(key...); len(key) == 1 {
		event.Key = key[0]
	}
	return nil
}

func (c *openCall) parse() (*schemas.Call, error) {
	if c == nil || c.Method == "" || !strings.HasPrefix(c.Path, "/") || c.Status < 100 || c.Status > 999 {
		return nil, errors.New("it lacks a call with a method, a path and a status")
	}
	if !httpguts.ValidHeaderFieldName(c.Method) || c.Method != strings.ToUpper(c.Method) {
		return nil, errors.New("its call's method is not one word in capitals")
	}
	if c.Origin == "" && c.Method != schemas.MethodTool {
		return nil, errors.New("its call has no origin")
	}
	plain := slices.ContainsFunc(c.Credentials, func(hash string) bool { return !strings.HasPrefix(hash, schemas.SecretPrefix) })
	for _, name := range []string{"Authorization", "Proxy-Authorization", "Cookie", "Set-Cookie"} {
		plain = plain || schemas.Headers(c.Headers).Get(name) != "" || schemas.Headers(c.AnswerHeaders).Get(name) != ""
	}
	if plain {
		return nil, errors.New("its call holds a credential, where only a hash may stand")
	}
	return &schemas.Call{
		Took:     time.Duration(c.Micros) * time.Microsecond,
		Request:  schemas.Request{Method: c.Method, Origin: c.Origin, Path: c.Path, Query: c.Query, Headers: c.Headers, Credentials: c.Credentials, Body: c.Body},
		Response: schemas.Response{Status: c.Status, Headers: c.AnswerHeaders, Body: c.Answer, Raw: c.Raw},
	}, nil
}

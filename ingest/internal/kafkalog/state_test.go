package kafkalog

import (
	"strings"
	"testing"

	"holdout/internal/broker"
	"holdout/schemas"
)

const declarations = `{"format":1,"type":"source","source":{"name":"erp","kind":"history","entity":"line","key":["order","n"],"time":"at"}}
{"format":1,"type":"source","source":{"name":"api","kind":"traffic"}}`

// replayed gives the state after one entry a line, and why any were ignored.
func replayed(lines string) (s *state, ignored []string, err error) {
	var messages []broker.Message
	for line := range strings.Lines(lines) {
		messages = append(messages, broker.Message{Value: []byte(line)})
	}
	s, err = new(state).after(messages, int64(len(messages)), func(_ int64, err error) { ignored = append(ignored, err.Error()) })
	return s, ignored, err
}

func TestControlEntriesThatMakeNoSenseAreIgnoredAloud(t *testing.T) {
	for line, want := range map[string]string{
		`hello`:                        "invalid character",
		`{"type":"source"}`:            `"format": 1`,
		`{"format":1,"type":"source"}`: "names no source",
		`{"format":1,"type":"source","source":{"name":"a","kind":"history"}}`:   "lacks an entity",
		`{"format":1,"type":"source","source":{"name":"erp","kind":"traffic"}}`: "needs a new name",
		`{"format":1,"type":"commit","after":2,"sources":[{"number":9}]}`:       "wrong number",
	} {
		s, ignored, err := replayed(declarations + "\n" + line)
		if err != nil || len(ignored) != 1 || !strings.Contains(ignored[0], want) || s.revision != 2 {
			t.Errorf("%s: %q, %v", line, ignored, err)
		}
	}
	if _, _, err := replayed(`{"format":2}`); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a newer format gave %v", err)
	}
}

const (
	row  = `{"format":1,"source":"erp","position":1,"fields":{"order":"007","n":2,"at":"2024-03-01 09:00"}}`
	call = `{"format":1,"source":"api","position":1,"id":"c","time":"2024-03-01","call":{"method":"GET","origin":"https://api.test","path":"/a","status":200,"answer":{"n":1.50},"micros":7}}`
)

func TestOpenEvents(t *testing.T) {
	s, _, _ := replayed(declarations)
	parse := func(text string) (schemas.Event, error) { return parseOpen([]byte(text), s.openSources()) }
	if e, err := parse(row); err != nil || e.Key.String() != `["007",2]` || e.Time != 1709283600e6 || e.Fields.Get("at").Micros() != e.Time {
		t.Errorf("got %+v, %v", e, err)
	}
	e, err := parse(call)
	if again, _ := parse(strings.Replace(call, "1.50", "2", 1)); err != nil || e.Call.Response.Body.String() != `{"n":1.50}` || e.Call.Took != 7000 || again.ID != e.ID {
		t.Errorf("got %+v, %v", e, err)
	}
	for _, c := range [][4]string{
		{row, `"format":1`, `"format":2,"new":1`, "newer release"},
		{row, `"position":1,`, ``, "no position"},
		{row, `"position":1`, `"position":"hunter2"`, `"/position" has a value of the wrong kind`},
		{row, `"fields"`, `"feilds"`, `"/feilds" is unknown`},
		{row, `"erp"`, `"crm"`, "not declared"},
		{row, `"n":2`, `"n":null`, `lack the key "n"`},
		{row, `2024-03-01 09:00`, `hunter2`, "no time"},
		{row, `"position"`, `"op":"upsert","position"`, "its op"},
		{call, `"status":200`, `"status":200,"headers":[{"name":"authorization","value":"hunter2"}]`, "credential"},
		{call, `"status":200`, `"status":200,"credentials":["hunter2"]`, "credential"},
		{call, `"GET"`, `"get"`, "in capitals"},
		{call, `"/a"`, `"a"`, "a path"},
	} {
		if _, err := parse(strings.Replace(c[0], c[1], c[2], 1)); err == nil || !strings.Contains(err.Error(), c[3]) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("with %s: got %v, want %q", c[2], err, c[3])
		}
	}
}

func FuzzMessages(f *testing.F) {
	f.Add(declarations+"\n"+`{"format":1,"type":"removal","after":2,"withdrawn":[2],"offsets":[[0,1,2]]}`, row)
	f.Add(declarations, call)
	f.Fuzz(func(t *testing.T, control, message string) {
		s, _, err := replayed(control)
		if err != nil {
			return
		}
		for i, source := range s.sources() {
			if int(source.Number) != i+1 || s.serials[s.serial(source.Number)-1] != source {
				t.Errorf("source %d has the number %d", i+1, source.Number)
			}
		}
		_, _ = parseOpen([]byte(message), s.openSources())
	})
}

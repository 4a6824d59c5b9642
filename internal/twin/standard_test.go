package twin_test

import (
	"slices"
	"strings"
	"testing"

	"holdout/schemas"
	"holdout/schemas/value"
)

const deskModel = `
entities:
  - name: ticket
    key: [id]
    time: updated
    actor: by
    fields:
      - {name: id, type: integer}
      - {name: state, type: text}
      - {name: level, type: integer}
      - {name: short_desc, type: text}
      - {name: cost, type: decimal}
      - {name: extra, type: json, optional: true}
      - {name: label, type: text, role: derived}
      - {name: moves, type: decimal, role: derived}
      - {name: seal, type: integer, role: derived}
      - {name: closed, type: time, role: derived, hidden_until: [closed]}
      - {name: verdict, type: text, hidden_until: [closed]}
      - {name: updated, type: time}
      - {name: by, type: text}
    rules:
      - {field: id, kind: default, value: 'next("ticket", "id")'}
      - {field: state, kind: default, value: '"new"'}
      - {field: label, kind: function, inputs: [level], table: [[1, low], [2, high]]}
      - {field: moves, kind: counter, when: changed("state")}
      - {field: closed, kind: stamp, when: 'changed("state") && record.state == "done"', value: now}
      - {field: seal, kind: stamp, when: 'changed("state") && record.state == "done"', value: 'next("ticket", "seal")'}
  - name: line
    key: [order, n]
    fields: [{name: order, type: text}, {name: n, type: integer}]
  - name: day
    key: [date]
    fields: [{name: date, type: time}, {name: note, type: text}]
  - name: code
    key: [id]
    fields: [{name: id, type: text}, {name: zip, type: text}]
`

// Ticket 1 closes after noon, 2 has closed, 3 is deleted, and 9 is yet to come.
const deskHistory = `
ticket 1 {"id":1,"state":"new","level":1,"label":"low","short_desc":"b","moves":2.0,"closed":"2024-05-01T14:00:00Z","verdict":"zz"}
ticket 14 {"id":1,"state":"done","seal":80,"closed":"2024-05-01T14:00:00Z","verdict":"zz"}
ticket 2 {"id":2,"state":"new","short_desc":"a"}
ticket 3 {"id":2,"state":"done","short_desc":"a","seal":7,"closed":"2024-05-01T03:00:00Z","verdict":"ok"}
ticket 4 {"id":3}
ticket 5 -{"id":3}
ticket 13 {"id":9}
line 1 {"order":"a","n":1}
line 1 {"order":"a","n":2}
day 1 {"date":"2024-01-01","note":"x"}
code 1 {"id":9,"zip":1010}
code 1 {"id":10,"zip":2020}
`

var standardScripts = map[string]string{
	"nothing later shows": `
		GET /ticket/1 → 200 "state":"new"…"closed":null,"verdict":null
		GET /ticket/2 → 200 "verdict":"ok"
		GET /ticket/9 → 404
		GET /ticket/3 → 404
		GET /ticket?verdict=zz → 200 "total":0
		GET /ticket?verdict= → 200 [{"id":1,…"total":1
		GET /ticket?sort=-closed&limit=1 → 200 [{"id":2,
		PATCH /ticket/1 {"closed":"2024-05-01T14:00:00Z"} → 422 set by the system
		PATCH /ticket/1 {"level":2} → 200 "closed":null,"verdict":null
		POST /ticket/1/merge {"into":9} → 422
		POST /ticket {} → 201 {"id":4,
		POST /ticket {"id":9} → 201`,
	"rules": `
		PATCH /ticket/1 {"level":2,"state":"done"} → 200 "label":"high","moves":3.0,"seal":8,"closed":"2024-05-01T12:00:00Z"…"by":"agent"
		PATCH /ticket/1 {"state":"done"} → 200 "moves":3.0,"seal":8
		PATCH /ticket/1 {"state":"new","level":3} → 501 never shows
		POST /ticket {"level":1} → 201 "state":"new","level":1,"short_desc":null,"cost":null,"label":"low"
		POST /ticket {"state":null} → 201 "state":null`,
	"values stay exact": `
		PATCH /ticket/1 {"cost":12345678901234567890.10,"extra":{"a":[null,1.0]},"level":2.0} → 200 "level":2,…12345678901234567890.10,"extra":{"a":[null,1.0]}
		GET /ticket?cost=12345678901234567890.1 → 200 "total":1
		GET /ticket?cost=12345678901234567890.11 → 200 "total":0
		PATCH /ticket/1 {"cost":null} → 200 "cost":null,"extra":{"a"`,
	"fields that the system sets": `
		PATCH /ticket/1 {"id":1,"label":"low","level":2} → 200 "label":"high"
		PATCH /ticket/1 {"label":"low","level":1} → 200 "label":"low"
		PATCH /ticket/1 {"label":"mine"} → 422 label
		PATCH /ticket/1 {"label":"mine","level":2} → 422 label
		PATCH /ticket/1 {"updated":"1999-01-01"} → 422 updated
		POST /ticket {"by":"someone"} → 422 by
		POST /ticket {"by":null,"label":null} → 201
		PATCH /ticket/1 {"id":5} → 422 key
		PATCH /ticket/1 {"id":null} → 422 key`,
	"nothing is ignored": `
		GET /ticket?stat=new → 422 stat
		GET /ticket/1?state=new → 422 state
		GET /ticket {"state":"new"} → 422 state
		DELETE /ticket/1 [1] → 422 body
		GET /ticket/1 {} → 200
		GET /ticket?level=high → 422 integer
		GET /ticket?sort=size → 422 size
		GET /ticket?limit=-1 → 422 limit
		GET /ticket?limit=1&limit=2 → 422 limit
		GET /ticket?limit=1001 → 422 1000
		GET /ticket?offset=99999999999999999999 → 422 offset
		PATCH /ticket/1 {"state":"x","stat":1} → 422 stat
		PATCH /ticket/1 {"state":"x","level":"1"} → 422 integer
		PATCH /ticket/1 {"level":1.5} → 422 integer
		PATCH /ticket/1 [] → 400
		PUT /ticket/1 {} → 405
		GET /tickets → 404`,
	"a sort word that ends like a direction": `
		GET /ticket?sort=short_desc&limit=1 → 200 [{"id":2,
		GET /ticket?sort=-short_desc&limit=1 → 200 [{"id":1,
		GET /ticket?sort=id_desc&limit=1 → 200 [{"id":2,`,
	"merges": `
		POST /ticket/1/merge {} → 422 into
		POST /ticket/1/merge {"into":[2]} → 422 into
		POST /ticket/1/merge {"into":{"id":2}} → 422 into
		POST /ticket/1/merge {"into":"1.0"} → 422 itself
		POST /ticket/1/merge {"into":2,"keep":1} → 422 keep
		POST /ticket/1/merge {"into":"2"} → 200 {"id":2,
		GET /ticket/1 → 404
		POST /ticket/2/merge {"into":1} → 422 into
		POST /ticket {"id":1} → 409 merged`,
	"keys in use": `
		POST /ticket {"id":2} → 409
		DELETE /ticket/2 → 204
		POST /ticket {"id":2} → 409 deleted
		POST /ticket {"id":3} → 201
		DELETE /ticket/3 → 204
		POST /ticket {"id":3} → 201
		POST /code {"id":""} → 422 key
		POST /ticket {"id":9223372036854775807} → 201
		POST /ticket {} → 422 key`,
	"composite keys": `
		GET /line/a/2 → 200 {"order":"a","n":2}
		POST /line {"order":"a"} → 422 key
		POST /line {"order":"a/b","n":1} → 201
		GET /line/a%2Fb/1.0 → 200
		POST /line/a/1/merge {"into":"a"} → 422
		POST /line/a/1/merge {"into":[["a",2]]} → 422
		POST /line/a/1/merge {"into":["a",2,3]} → 422
		POST /line/a/1/merge {"into":["a","1"]} → 422 itself
		POST /line/a/1/merge {"into":["a",2]} → 200 {"order":"a","n":2}
		GET /line → 200 "total":2`,
	"any spelling of a key finds the written record": `
		POST /day {"date":"2024-01-02"} → 201
		PATCH /day/2024-01-02 {"note":"y"} → 200 "note":"y"
		POST /day {"date":"2024-01-01T01:00:00+01:00"} → 409`,
	"the model's types win over the table's": `
		PATCH /code/10 {} → 200 {"id":"10","zip":"2020"}
		PATCH /code/9 {"zip":"x"} → 200
		GET /code → 200 {"records":[{"id":"10","zip":"2020"},{"id":"9","zip":"x"}],"total":2}`,
}

func TestStandardAPI(t *testing.T) { playAll(t, newSystem(t, deskModel, deskHistory), standardScripts) }

func TestChangesAreNetAndNameASurvivorThatTheyShow(t *testing.T) {
	c := newSystem(t, deskModel, deskHistory).fresh()
	play(t, c, `
		PATCH /day/2024-01-01 {"note":"y"} → 200
		PATCH /day/2024-01-01 {"note":"x"} → 200
		POST /ticket {} → 201
		POST /ticket/1/merge {"into":4} → 200
		POST /ticket/4/merge {"into":2} → 200`)
	got := c.Changes()
	if len(got) != 1 || got[0].MergedInto.String() != "2" || !got[0].After.IsAbsent() || !got[0].Before.Get("verdict").IsNil() {
		t.Errorf("the changes are %v", got)
	}
}

func TestWritePutMaskAndBatch(t *testing.T) {
	s := newSystem(t, deskModel, deskHistory)
	c, five := s.fresh(), value.Int(5)
	c.Put("ticket", value.Text("5"), parse(`{"level":"1","label":"odd"}`))
	result := c.Write("ticket", five, parse(`{"cost":0.5}`), value.Text("bo"), noon)
	if got := c.Record("ticket", five).String(); len(result.Changes) != 1 || got != `{"id":5,"level":1,"cost":0.5,"label":"odd","updated":"2024-05-01T12:00:00Z","by":"bo"}` {
		t.Errorf("%s after %v", got, result)
	}
	if c.Write("ticket", value.Int(9), parse(`{}`), value.Null(), noon).Uncovered == "" {
		t.Error("a record that is yet to come was written")
	}
	if verdicts := value.List(slices.Collect(c.Column("ticket", "verdict"))...).String(); verdicts != `[null,"ok",null]` {
		t.Errorf("SQL sees the verdicts %s", verdicts)
	}
	record := parse(`{"closed":"2024-05-01T12:00:00Z","verdict":"ok"}`)
	if early := s.Mask("ticket", record, noon.UnixMicro()-1); early.String() != `{"closed":null,"verdict":null}` || !s.Mask("ticket", record, noon.UnixMicro()).Equal(record) {
		t.Errorf("just before it closes, the record is %s", early)
	}
}

func FuzzRequest(f *testing.F) {
	for _, scripts := range []map[string]string{standardScripts, recordedScripts} {
		for _, script := range scripts {
			for line := range strings.Lines(script) {
				call, _, _ := strings.Cut(strings.TrimSpace(line), " → ")
				f.Add(call)
			}
		}
	}
	systems := []system{newSystem(f, deskModel, deskHistory), newSystem(f, notesModel, notesHistory)}
	f.Fuzz(func(t *testing.T, line string) {
		if strings.Contains(line, "endless") {
			return // too slow to fuzz
		}
		for _, s := range systems {
			c := s.fresh()
			if result := do(c, line); result.Response.Status >= 400 && len(c.Changes()) > 0 {
				t.Fatalf("%v left %s", result.Response, changes(c))
			}
			r := request(line)
			c.Learn(&schemas.Event{Call: &schemas.Call{Request: *r, Response: schemas.Response{Status: 200, Body: r.Body}}})
		}
	})
}

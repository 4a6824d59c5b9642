package twin_test

import (
	"fmt"
	"testing"

	"holdout/schemas"
	"holdout/schemas/value"
)

const notesModel = `
origins: [https://notes.example]
callers: [{name: ann, credentials: [redacted-ann]}]
imports: [{source: export, view: note}]
entities:
  - name: book
    key: [id]
    partial: true
    fields:
      - {name: id, type: integer}
      - {name: name, type: text}
      - {name: notes, type: json, ref: note, children: [book]}
      - {name: all, type: integer, computed: 'len(records("note"))'}
  - name: note
    key: [id]
    fields:
      - {name: id, type: integer}
      - {name: book, type: integer, ref: book, cascade: true}
      - {name: text, type: text}
      - {name: due, type: time}
      - {name: after, type: integer, ref: note}
      - {name: edits, type: integer, role: derived}
      - {name: path, type: text, computed: 'record.book.name + "/" + record.id'}
      - {name: hen, type: json, computed: 'len(where("note", "egg", 0))'}
      - {name: egg, type: json, computed: 'len(where("note", "hen", 0))'}
    rules:
      - {field: id, kind: default, value: 'next("note", "id")'}
      - {field: edits, kind: counter, when: changed("text")}
views:
  - {name: book, entity: book, object: {id: record.id, name: record.name}}
  - name: note
    entity: note
    object:
      id: record.id
      text: record.text
      due: {value: record.due, format: unix}
      book: {value: record.book, view: book}
  - {name: endless, entity: note, object: {all: {value: records("note"), view: endless}}}
operations:
  - route: GET /notes
    query: [{name: format, values: [json]}]
    list:
      entity: note
      clauses: [q]
      filters:
        - {param: text, is: '*'}
        - {param: text, prefix: '~', test: {fields: [item.text], op: contains}}
        - {param: text, test: {fields: [item.text], op: equals}}
        - {param: id, prefix: '!', split: ',', test: {fields: [item.id], op: equals, not: true}}
        - {param: since, test: {fields: [item.due], op: at_least}}
        - {param: q id >, test: {fields: [item.id], op: above}}
      sort:
        param: sort
        direction: order
        words: [{word: due, keys: [{by: item.due, nulls: last}]}, {word: none, keys: []}]
        ties: [{by: item.id, follows: true}]
      paging: {size: limit, page: page, cursor: from, cursor_of: item.id}
    answer: {status: 200, body: {object: {ids: rows, more: more}}}
  - route: GET /all
    list: {entity: note, every_field: true, filters: [{param: mode, is: a}], paging: {size: limit, proven_size: 2}}
    answer: {status: 200, body: rows}
  - route: POST /search
    forward: {to: GET /notes, query: body, body: absent}
  - route: GET /notes/{id}
    let: {note: 'get("note", path.id)'}
    refuse: [{when: '!exists(note)', answer: {status: 404}}]
    answer: {status: 200, body: {value: note, view: note}}
  - route: GET /notes/find
    query: [{name: field}, {name: is}]
    answer: {status: 200, body: 'where("note", query.field, query.is)'}
  - route: GET /notes/endless
    answer: {status: 200, body: {value: records("note"), view: endless}}
  - route: PUT /notes/{id}
    body: [{name: note.text, kinds: [text]}, {name: note.after}]
    let: {note: 'get("note", path.id)'}
    do:
      - {update: note, set: {text: body.note.text}}
      - {when: 'len(where("note", "text", "x")) + next("note", "edits") > 0', update: note, set: {after: body.note.after}}
    answer: {status: 200, body: {object: {edits: note.edits, was: before(note).text}}}
  - route: PATCH /notes/{id}
    body: [{name: note}]
    do: [{update: 'get("note", path.id)', from: body.note}]
    answer: {status: 204}
  - route: POST /notes/{id}/merge/{other}
    let: {book: 'get("book", 1)'}
    do: [{merge: 'get("note", path.id)', into: 'get("note", path.other)'}]
    answer: {status: 200, body: '[before(book).all, book.all, before(book).notes, book.notes]'}
  - route: DELETE /notes/{id}
    do: [{delete: path.id}]
    answer: {status: 204}
  - route: POST /books/{id}/notes
    body: [{name: text}]
    do: [{create: note, as: note, set: {book: 'get("book", path.id)', text: body.text}}]
    answer:
      status: 201
      headers: {Location: 'url + "/" + note.id'}
      body: {value: note, view: note}
  - route: GET /books/{id}/notes
    let: {book: 'get("book", path.id)'}
    refuse: [{when: '!exists(book)', answer: {status: 404}}]
    list: {entity: note, where: [{fields: [item.book], op: equals, value: book}]}
    answer: {status: 200, body: {object: {book: {value: book, view: book}, notes: {value: rows, view: note}}}}
  - route: PUT /books/{id}
    body: [{name: name}]
    do: [{update: 'get("book", path.id)', set: {name: body.name}}]
    answer: {status: 204}
  - route: DELETE /books/{id}
    do: [{delete: 'get("book", path.id)'}]
    answer: {status: 204}
`

const notesHistory = `
book 1 {"id":1,"name":"a"}
book 1 {"id":2,"name":"b"}
note 1 {"id":1,"book":1,"text":"Milk","due":"2024-01-02"}
note 1 {"id":2,"book":1,"text":"https://notes.example/2","due":null}
note 1 {"id":3,"book":2,"text":"milk","due":"2024-01-02"}
`

var recordedScripts = map[string]string{
	"filters": `
		GET /notes?text=*&format=json → 200 [1,2,3]
		GET /notes?text=~MIL → 200 [1,3]
		GET /notes?text=milk&text=Milk → 200 [1,3]
		GET /notes?id=!1,3 → 200 [2]
		GET /notes?since=1704153600 → 200 [1,3]
		GET /notes?since=9223372036854775807 → 200 []
		GET /notes?q=id>2 → 200 [3]`,
	"what was never seen is uncovered": `
		GET /notes?colour=red → 501 colour
		GET /notes?format=xml → 501 xml
		GET /notes?id=1 → 501
		GET /notes?id=!one → 501
		GET /notes?q=id<2 → 501
		GET /notes?sort=text → 501
		GET /notes?sort=none → 501
		GET /notes?order=up → 501
		GET /notes?page=2 → 501 page 2
		GET /notes?from=8 → 501 cursor
		GET /all?mode=b → 501
		GET /all → 501 size
		GET /all?limit=5 → 200 [1,2,3]
		GET /shelves → 501
		GET /books/7/notes → 501 never seen
		GET /notes/7 → 404
		PUT /notes/1 {"note":{"colour":1}} → 501 note.colour
		PUT /notes/1 {"note":{"text":1}} → 501 number
		PUT /notes/1 {"note.text":"x"} → 501 note.text
		PATCH /notes/1 {"note":{},"notify":true} → 501 notify
		PATCH /notes/1 {"note":"x"} → 501 object`,
	"order and pages": `
		GET /notes?sort=due → 200 [1,3,2]
		GET /notes?sort=due:desc → 200 [3,1,2]
		GET /notes?sort=due&order=DESC → 200 [3,1,2]
		GET /notes?limit=2 → 200 {"ids":[1,2],"more":true}
		GET /notes?limit=2&page=2 → 200 {"ids":[3],"more":false}
		GET /notes?limit=1&from=1 → 200 [2]`,
	"a forwarded call loses nothing": `
		POST /search {"text":"milk"} → 200 [3]
		POST /search {"colour":"red"} → 501 colour
		POST /search?text=milk {} → 501 text
		POST /search ["milk"] → 501 object`,
	"a call is done whole or not at all": `
		PUT /notes/1 {"note":{"text":"x","after":8}} → 501 doesn't exist
		GET /notes/find?field=text&is=x → 200 []
		GET /notes/find?field=text&is=Milk → 200 [1]
		PUT /notes/3 {"note":{"text":"x","after":1}} → 200 {"edits":1,"was":"milk"}
		GET /notes/find?field=text&is=x → 200 [3]`,
	"a write that can't be made is no success": `
		POST /notes/1/merge/8 → 501 survive
		POST /notes/1/merge/1 → 501 survive
		DELETE /notes/1 → 501 no record
		POST /notes/1/merge/2 → 200 [3,2,[1,2],[2]]`,
	"cascades": `
		DELETE /books/1 → 204
		GET /notes → 200 [3]
		GET /books/1/notes → 404`,
	"lookups": `
		GET /notes/find?field=due&is=2024-01-02 → 200 [1,3]
		GET /notes/find?field=path&is=a/1 → 200 [1]
		PUT /books/1 {"name":"c"} → 204
		GET /notes/find?field=path&is=a/1 → 200 []
		GET /notes/find?field=path&is=c/1 → 200 [1]`,
	"circles end": `
		GET /notes/find?field=hen&is=3 → 200 [1,2,3]
		GET /notes/endless → 501 without end`,
	"links lead to the copy": `
		GET /notes/2 → 200 "http://copy.test/2"
		GET /notes?text=http://copy.test/2 → 200 [2]`,
}

func TestRecordedAPI(t *testing.T) {
	playAll(t, newSystem(t, notesModel, notesHistory), recordedScripts)
}

func TestACallNamesItsRouteCallerAndRecords(t *testing.T) {
	s := newSystem(t, notesModel, notesHistory)
	result := do(s.fresh(), `POST /books/2/notes {"text":"see http://copy.test/1"}`)
	got := fmt.Sprint(result.Route, result.Caller, result.Response.Headers.Get("Location"), result.Changes[0].After.Get("text"))
	if want := "POST /books/{id}/notes" + "ann" + "http://copy.test/books/2/notes/4" + "see https://notes.example/1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	var seen []string
	for _, sighting := range s.Sightings(request("GET /books/2/notes"), parse(`{"notes":[{"id":"3","book":{"id":2}}]}`)) {
		seen = append(seen, fmt.Sprintf("%s %s %s", sighting.Entity, sighting.Key.AppendJSON(nil), sighting.Path))
	}
	if got := fmt.Sprint(seen); got != "[note 3 $.notes[0] book 2 $.notes[0].book]" {
		t.Error("the answer shows", got)
	}
	if route, keyed := s.Match(request("GET /notes/3")); route != "GET /notes/{id}" || keyed[2] != "note" {
		t.Error(route, keyed)
	}
}

func call(line string, status int, answer value.V) *schemas.Event {
	return &schemas.Event{Time: noon.UnixMicro(), Call: &schemas.Call{Request: *request(line), Response: schemas.Response{Status: status, Body: answer}}}
}

func TestLearnTakesInWhatTheRealSystemShows(t *testing.T) {
	row := func(op schemas.RowOp, fields string) *schemas.Event {
		return &schemas.Event{Source: &schemas.Source{Entity: "export"}, Op: op, Key: parse(fields).Get("id"), Fields: parse(fields)}
	}
	for name, c := range map[string]struct {
		event *schemas.Event
		then  string
	}{
		"the real key": {
			call(`POST /books/2/notes {"text":"t"}`, 201, parse(`{"id":50,"text":"T","due":60}`)),
			`GET /notes/50 → 200 {"id":50,"text":"T","due":60,"book":{"id":2,"name":"b"}}` + "\nGET /notes/4 → 404",
		},
		"a refused call": {call(`DELETE /books/1`, 403, value.Absent()), `GET /notes → 200 [1,2,3]`},
		"a list's parent, for its rows alone": {
			call(`GET /books/2/notes`, 200, parse(`{"book":{"id":2,"name":"new"},"notes":[{"id":8,"book":{"id":2}}]}`)),
			`GET /books/2/notes → 200 {"book":{"id":2,"name":"new"},"notes":[{"id":3,…{"id":8,`,
		},
		"a partial row": {row(schemas.RowPartial, `{"id":1,"due":null}`), `GET /notes/1 → 200 "text":"Milk","due":null`},
		"a deletion":    {row(schemas.RowDelete, `{"id":1}`), `GET /notes/1 → 404`},
	} {
		t.Run(name, func(t *testing.T) {
			learner := newSystem(t, notesModel, notesHistory).fresh()
			learner.Learn(c.event)
			play(t, learner, c.then)
		})
	}
}

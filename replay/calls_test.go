package replay

import (
	"fmt"
	"iter"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"holdout/infer"
	"holdout/internal/modelfile"
	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
)

const start = 1700000000

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// note is a real answer for a note that was made a number of seconds after the start.
func note(id int, text string, second int64) string {
	made := time.Unix(start+second, 0).UTC().Format(time.RFC3339)
	return fmt.Sprintf(`{"id":%d,"text":%q,"made":%q,"etag":"real","link":"http://real.test/notes#note-%d"}`, id, text, made, id)
}

// call takes "METHOD /path BODY", and headers as "Name: value".
func call(request string, status int, answer string, headers ...string) *schemas.Call {
	parts := strings.SplitN(request, " ", 3)
	path, query, _ := strings.Cut(parts[1], "?")
	c := &schemas.Call{Request: schemas.Request{Method: parts[0], Origin: "http://real.test", Path: path}, Response: schemas.Response{Status: status}}
	if name, text, ok := strings.Cut(query, "="); ok {
		c.Request.Query = []schemas.Pair{{Name: name, Value: text}}
	}
	if len(parts) == 3 {
		c.Request.Body = must(value.ParseJSON([]byte(parts[2])))
	}
	if answer != "" {
		c.Response.Body = must(value.ParseJSON([]byte(answer)))
		headers = append(headers, "Content-Type: application/json; charset=utf-8")
	}
	for _, header := range headers {
		name, text, _ := strings.Cut(header, ": ")
		c.Response.Headers = append(c.Response.Headers, schemas.Pair{Name: name, Value: text})
	}
	return c
}

func post(id int, text string, second int64) *schemas.Call {
	return call(fmt.Sprintf(`POST /notes {"text":%q}`, text), 201, note(id, text, second), fmt.Sprint("Location: http://real.test/notes/", id))
}

func sequence(events []*schemas.Event) iter.Seq2[*schemas.Event, error] {
	return func(yield func(*schemas.Event, error) bool) {
		for _, event := range events {
			if !yield(event, nil) {
				return
			}
		}
	}
}

// replayCalls has the model learn three calls, and replays others, a second apart from second 3 on.
func replayCalls(t *testing.T, overrides []byte, heldOut ...*schemas.Call) (*schemas.CallFidelity, []byte) {
	t.Helper()
	model := must(must(modelfile.Parse("notes.yaml", must(os.ReadFile("testdata/notes.yaml")))).Model())
	file := must(modelfile.Parse("overrides.yaml", overrides))
	model = must(file.Apply(model))
	program := must(file.Compile(model))
	source := &schemas.Source{Number: 1, Name: "calls.har", Kind: schemas.SourceTraffic}
	var events []*schemas.Event
	for i, c := range append([]*schemas.Call{post(1, "a", 0), post(4, "b", 1), call("GET /notes/1", 200, note(1, "a", 0))}, heldOut...) {
		events = append(events, &schemas.Event{ID: schemas.EventID{byte(i)}, Source: source, Time: int64(start+i) * 1e6, Position: int64(i), Call: c})
	}
	absorb := func(events []*schemas.Event) []*table.Table { return infer.Absorb(model, program, nil, events) }
	// The tables hold the held-out answers too, as they do in a workspace.
	report, skeleton, err := Run(t.Context(), Input{Model: model, Program: program, Tables: absorb(events), Log: sequence(events), Absorb: absorb})
	if err != nil {
		t.Fatal(err)
	}
	return report.Calls, skeleton
}

func TestWhatNoClientCouldForeseeIsAllowedAndListed(t *testing.T) {
	const id = "0f8fad5b-d9cb-469f-a165-70867728950e"
	board := `{"id":"` + id + `","url":"http://real.test/boards/` + id + `"}`
	got, skeleton := replayCalls(t, nil,
		post(9, "c", 5),
		call(`PUT /notes/9 {"text":"d"}`, 204, ""),
		call("GET /notes/9", 200, note(9, "d", 5), "Date: today"),
		call("GET /notes", 200, "["+note(1, "a", 0)+","+note(4, "b", 1)+","+note(9, "d", 5)+"]", "X-Total-Count: 3"),
		call("GET /notes/1", 200, note(1, "a", 0)),
		call("GET /notes/77", 404, ""),
		call("POST /boards", 201, board),
		call("GET /boards/"+id, 200, board),
		call("GET /me", 200, `{"token":"redacted-2"}`),
	)
	all := func(n int) schemas.Tally { return schemas.Tally{Total: n, Covered: n, Matched: n} }
	got.Operations = nil
	want := &schemas.CallFidelity{
		Tally: all(9), Resynchronised: all(9), Baseline: 1, Reads: all(5), ReadsOfWritten: all(3), Writes: all(3), Errors: all(1),
		Mismatches: []schemas.Cause{}, Uncovered: []schemas.Cause{},
		Loose: []schemas.Allowance{
			{Field: "etag", How: "drawn at random, any value of its kind", Calls: 4},
			{Field: "date", How: "header, ignored", Calls: 1},
			{Field: "id", How: "holds an id that no client could foresee", Calls: 5},
			{Field: "link", How: "holds an id that no client could foresee", Calls: 3},
			{Field: "location", How: "holds an id that no client could foresee", Calls: 1},
			{Field: "url", How: "holds an id that no client could foresee", Calls: 2},
			{Field: "token", How: "redacted secret, any value of its kind", Calls: 1},
			{Field: "made", How: "time stamped by the copy, up to 3 s off", Calls: 3},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" || skeleton != nil {
		t.Error(diff, string(skeleton))
	}
}

func TestEachKindOfDifferenceIsAMismatch(t *testing.T) {
	first, both := note(1, "a", 0), "["+note(1, "a", 0)+","+note(4, "b", 1)+"]"
	read := func(old, replacement string) *schemas.Call {
		return call("GET /notes/1", 200, strings.Replace(first, old, replacement, 1))
	}
	for cause, c := range map[string]*schemas.Call{
		"GET /notes/{id}: status 200 where the real one is 403": call("GET /notes/1", 403, ""),
		"GET /notes/{id}: $.text differs":                       read(`"a"`, `"A"`),
		"GET /notes/{id}: $.more is missing":                    read(`{`, `{"more":null,`),
		"GET /notes/{id}: $.text is extra":                      read(`"text":"a",`, ``),
		"GET /notes/{id}: $.etag differs":                       read(`"real"`, `null`),
		"GET /notes/{id}: $.made differs":                       read(`Z"`, `+00:00"`),
		"GET /notes/{id}: $.id differs":                         call("GET /notes/1", 200, note(7, "a", 0)),
		"GET /notes/{id}: header content-type differs":          call("GET /notes/1", 200, first, "Content-Type: text/plain"),
		"GET /notes/{id}: header link differs":                  call("GET /notes/1", 200, first, "Link: <http://real.test/x>"),
		"GET /notes: header x-total-count differs":              call("GET /notes", 200, both, "X-Total-Count: 3"),
		"GET /notes: $ has another length":                      call("GET /notes", 200, "["+first+"]"),
		"GET /notes: $[].id differs":                            call("GET /notes", 200, "["+note(4, "b", 1)+","+first+"]"),
		"POST /notes: $.made differs":                           post(9, "c", 7),
		"POST /notes: $.id differs":                             post(4, "c", 3),
	} {
		got, _ := replayCalls(t, nil, c)
		if got.Tally != (schemas.Tally{Total: 1, Covered: 1}) || len(got.Mismatches) != 1 || got.Mismatches[0].Cause != cause {
			t.Errorf("want %s, got %+v, %+v", cause, got.Tally, got.Mismatches)
		}
	}
}

func TestARandomMemberExcusesNoNamesakeInAnotherAnswer(t *testing.T) {
	const elsewhere = "operations: [{route: GET /nonce, answer: {status: 200, body: {object: {text: uuid()}}}}]"
	got, _ := replayCalls(t, []byte(elsewhere), call("GET /nonce", 200, `{"text":"any"}`), call("GET /notes/1", 200, note(1, "wrong", 0)))
	if got.Matched != 1 || len(got.Mismatches) != 1 || got.Mismatches[0].Cause != "GET /notes/{id}: $.text differs" {
		t.Errorf("%+v, %+v", got.Tally, got.Mismatches)
	}
}

func TestTheFreeRunIsNeverCorrected(t *testing.T) {
	shouted := call("GET /notes/1", 200, note(1, "LOUD", 0))
	got, _ := replayCalls(t, nil, call(`PUT /notes/1 {"text":"loud"}`, 204, ""), shouted, shouted, shouted)
	if got.Matched != 1 || got.Resynchronised.Matched != 3 || got.KnockOn != 2 || got.Mismatches[0].Count != 1 {
		t.Errorf("%+v", got)
	}
}

func TestTheSkeletonAppliesAndCoversNothingUntilFilledIn(t *testing.T) {
	heldOut := []*schemas.Call{
		call("GET /notes?text=zzz", 200, "[]"),
		call(`PUT /notes/1 {"pinned":true}`, 204, ""),
		call(`POST /notes/1/stars.json?x=1 {"star":{"size":2}}`, 201, `{"stars":[{"size":2}]}`),
	}
	got, skeleton := replayCalls(t, nil, heldOut...)
	for _, part := range []string{"route: POST /notes/{id}/stars.json", "{name: star.size}", "{name: text}", "{name: pinned}", "size: nil"} {
		if !strings.Contains(string(skeleton), part) || got.Covered != 0 || len(got.Uncovered) != 3 {
			t.Fatalf("%+v, and no %s in\n%s", got.Uncovered, part, skeleton)
		}
	}
	if got, _ = replayCalls(t, skeleton, heldOut...); got.Covered != 0 || !strings.HasSuffix(got.Uncovered[0].Cause, "not filled in yet") {
		t.Errorf("%+v", got)
	}
	filter := "operations: [{route: GET /notes, list: {filters: [{param: text, test: {fields: [item.text], op: equals}}]}}]"
	if got, _ = replayCalls(t, []byte(filter), call("GET /notes?text=zzz", 200, "[]", "X-Total-Count: 0")); got.Matched != 1 {
		t.Errorf("%+v", got)
	}
}

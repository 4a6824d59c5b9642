package twin_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"holdout/internal/twin"
)

// listFields are what rows are filtered and sorted by: fields of every type, hidden and computed ones, values
// that rest on other records or on whole entities, and one that rests on the call.
var listFields = []string{
	"item.id", "item.name", "item.size", "item.price", "item.due", "item.open", "item.mixed", "item.verdict", "item.shout", "item.badge",
	"item", "lower(item.name)", "item.team.name", "item.team.lead.name", "item.tags.name", "item.parent.size", "item.notes.text",
	`len(where("note", "task", item))`, `len(where("task", "shout", item.name))`, `len(where("task", "badge", item.badge))`,
	`len(records("team")) + item.size`, "item.size == number(query.limit)", "nil",
}

var listOps = []string{
	"equals", "equals_any_case", "contains", "contains_ascii", "contains_exactly", "starts", "ends", "at_least", "at_most", "above", "below", "unset",
}

const listEntities = `
entities:
  - name: task
    key: [id]
    fields:
      - {name: id, type: KEY}
      - {name: name, type: text}
      - {name: size, type: integer}
      - {name: price, type: decimal}
      - {name: due, type: time}
      - {name: open, type: boolean}
      - {name: mixed, type: json}
      - {name: verdict, type: text, hidden_until: [due]}
      - {name: team, type: integer, ref: team}
      - {name: tags, type: json, ref: team}
      - {name: parent, type: KEY, ref: task}
      - {name: notes, type: json, ref: note, children: [task]}
      - {name: shout, type: text, computed: 'upper(record.name)'}
      - {name: badge, type: text, computed: 'record.team.name + record.name'}
  - {name: team, key: [id], fields: [{name: id, type: integer}, {name: name, type: text}, {name: lead, type: KEY, ref: task}]}
  - {name: note, key: [id], fields: [{name: id, type: integer}, {name: task, type: KEY, ref: task, cascade: true}, {name: text, type: text}]}
`

// listWorld draws a model, records and calls.
type listWorld struct {
	*rand.Rand
	tasks    int
	textKeys bool
	filters  int
}

func (w listWorld) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w listWorld) word() string {
	return w.pick("", " ", "a", "A", "ab", "Ab", "ba", "b", "É", "é", "1", "1.0", "true", fmt.Sprint("a", w.IntN(w.tasks)))
}

func (w listWorld) moment() string { return fmt.Sprintf("2024-05-01T%02d:00:00Z", w.IntN(24)) }

func (w listWorld) task() string {
	if w.textKeys {
		return fmt.Sprintf(`"t%d"`, w.IntN(w.tasks))
	}
	return fmt.Sprint(w.IntN(w.tasks))
}

func (w listWorld) key(entity string) string {
	return map[string]string{"task": w.task(), "team": fmt.Sprint(w.IntN(5)), "note": fmt.Sprint(w.IntN(w.tasks))}[entity]
}

// fields leaves some out, and sets some to null.
func (w listWorld) fields(entity string) (members []string) {
	text := func() string { return fmt.Sprintf("%q", w.word()) }
	all := map[string][]string{
		"task": {
			"name", text(), "size", fmt.Sprint(w.IntN(1 + w.IntN(w.tasks))), "price", w.pick("1", "1.0", "1.50", "-0.05", "2e1", fmt.Sprint(w.IntN(99), ".25")),
			"due", `"` + w.moment() + `"`, "open", w.pick("true", "false"), "verdict", text(), "team", w.key("team"), "parent", w.task(),
			"mixed", w.pick("1", "1.0", `"1"`, "true", "[]", `["a",2]`, `[null]`, `{"a":1}`, text()), "tags", w.pick("[]", "[1]", "[2,0]", "[3,1,4]"),
		},
		"team": {"name", text(), "lead", w.task()},
		"note": {"task", w.task(), "text", text()},
	}[entity]
	for i := 0; i < len(all); i += 2 {
		if chance := w.IntN(8); chance == 0 {
			members = append(members, fmt.Sprintf("%q:null", all[i]))
		} else if chance > 1 {
			members = append(members, fmt.Sprintf("%q:%s", all[i], all[i+1]))
		}
	}
	return members
}

func (w listWorld) record(entity string) string {
	return "{" + strings.Join(append(w.fields(entity), `"id":`+w.key(entity)), ",") + "}"
}

// history has versions and deletions before and after the base's moment.
func (w listWorld) history() string {
	var lines strings.Builder
	for range w.IntN(4) * w.tasks {
		entity := w.pick("task", "task", "task", "team", "note")
		fmt.Fprintf(&lines, "%s %d %s%s\n", entity, w.IntN(16), w.pick("", "", "", "", "", "", "-"), w.record(entity))
	}
	return lines.String()
}

func (w listWorld) model() string {
	field := func() string { return "'" + w.pick(listFields...) + "'" }
	key := func() string {
		return fmt.Sprintf("{by: %s, desc: %t, nulls: %s}", field(), w.IntN(2) == 0, w.pick("low", "high", "first", "last"))
	}
	var filters, words []string
	for i := range w.filters {
		filters = append(filters, fmt.Sprintf("{param: f%d, split: ',', all: %t, test: {fields: [%s], op: %s, not: %t}}",
			i, w.IntN(3) == 0, w.pick(field(), field(), field()+", "+field()), w.pick(listOps...), w.IntN(2) == 0))
		words = append(words, fmt.Sprintf("{word: w%d, keys: [%s]}", i, w.pick(key(), key()+", "+key())))
	}
	list := fmt.Sprintf(`{entity: task, every_field: true, filters: [%s], sort: {param: sort, words: [%s], ties: [%s]}, `+
		`paging: {size: limit, offset: offset, cursor: after, cursor_of: '%s'}}`,
		strings.Join(filters, ", "), strings.Join(words, ", "), w.pick("", key()), w.pick("item.id", "item.size", "item.team.name", "position"))
	const answer = "answer: {status: 200, body: {object: {rows: rows, total: total, cursor: cursor}}}"
	text := strings.ReplaceAll(listEntities, "KEY", map[bool]string{true: "text", false: "integer"}[w.textKeys]) + "operations:\n"
	text += fmt.Sprintf("  - {route: GET /task, list: %s, %s}\n", list, answer)
	// This one lists what it has just written, and takes the write back if the list fails.
	text += fmt.Sprintf("  - {route: 'PUT /task/{id}', do: [{update: 'get(\"task\", path.id)', from: body}], list: %s, %s}\n", list, answer)
	for _, e := range []string{"task", "team", "note"} {
		text += strings.ReplaceAll(`  - {route: POST /E, do: [{create: E, from: body}], answer: {status: 201}}
  - {route: 'PATCH /E/{id}', do: [{update: 'get("E", path.id)', from: body}], answer: {status: 204}}
  - {route: 'DELETE /E/{id}', do: [{delete: 'get("E", path.id)'}], answer: {status: 204}}
`, " /E", " /"+e)
		text = strings.NewReplacer("create: E", "create: "+e, `"E"`, `"`+e+`"`).Replace(text)
	}
	return text
}

func (w listWorld) query() string {
	wanted := func() string {
		return url.QueryEscape(w.pick(w.word(), w.word(), fmt.Sprint(w.IntN(w.tasks)), "1", "1.5", w.moment(), "1714564800", "false"))
	}
	query := fmt.Sprintf("limit=%d&offset=%d", 1+w.IntN(20), w.IntN(1+w.IntN(1+w.IntN(w.tasks))))
	for range w.IntN(3) {
		own := w.pick("name=a", "name=", "size=1&size=0", "price=1.5", "open=true", "mixed=1", "verdict=a", "verdict=", "shout=A", "tags=1", "due="+w.moment())
		query += "&" + w.pick(own, fmt.Sprintf("f%d=%s", w.IntN(w.filters), wanted()), fmt.Sprintf("f%d=%s,%s", w.IntN(w.filters), wanted(), wanted()))
	}
	var words []string
	for range w.IntN(4) {
		words = append(words, w.pick("", "-")+w.pick(fmt.Sprint("w", w.IntN(w.filters)), w.pick("open", "size", "price", "mixed", "verdict", "name", "id")))
	}
	if w.IntN(8) == 0 {
		query += "&after=" + w.pick("1", "2", "a", strings.Trim(w.task(), `"`))
	}
	return query + "&sort=" + strings.Join(words, ",")
}

func (w listWorld) call() string {
	entity := w.pick("task", "task", "team", "note")
	member := "/" + entity + "/" + strings.Trim(w.key(entity), `"`)
	switch w.IntN(12) {
	case 0:
		return "POST /" + entity + " " + w.record(entity)
	case 1, 2:
		return "PATCH " + member + " {" + strings.Join(w.fields(entity), ",") + "}"
	case 3:
		return "DELETE " + member
	case 4:
		return "PUT /task/" + strings.Trim(w.task(), `"`) + "?" + w.query() + " {" + strings.Join(w.fields("task"), ",") + "}"
	default:
		return "GET /task?" + w.query()
	}
}

func TestIndexedListsEqualAScan(t *testing.T) {
	t.Parallel()
	var pages, calls int
	for seed := range uint64(48) {
		w := listWorld{Rand: rand.New(rand.NewPCG(seed, 0)), tasks: []int{4, 30, 150, 400}[seed%4], textKeys: seed%3 == 0, filters: 6}
		model, history := w.model(), w.history()
		indexed, scanned := newSystem(t, model, history), newSystem(t, model, history)
		scanned.ScanOnly()
		// The copies of a base share its indexes.
		pairs := [][2]*twin.Copy{{indexed.fresh(), scanned.fresh()}, {indexed.fresh(), scanned.fresh()}}
		for step := range 200 {
			pair, line := pairs[w.IntN(5)/4], w.call()
			if w.IntN(150) == 0 {
				pair[0].Reset()
				pair[1].Reset()
			}
			got, want := do(pair[0], line).Response, do(pair[1], line).Response
			if got.Status != want.Status || got.Body.String() != want.Body.String() {
				t.Fatalf("seed %d, step %d: %s\nindexed %d %s\nscanned %d %s\n%s", seed, step, line, got.Status, got.Body, want.Status, want.Body, model)
			}
			if step%50 == 49 {
				all := do(pair[1], "GET /task").Response.Body.Get("rows").Items()
				if column := slices.Collect(pair[0].Column("task", "id")); !slices.Equal(column, all) {
					t.Fatalf("seed %d, step %d: the column of keys is %v, not %v", seed, step, column, all)
				}
			}
			if calls++; len(want.Body.Get("rows").Items()) > 1 {
				pages++
			}
		}
	}
	if pages < calls/10 {
		t.Errorf("only %d of %d calls gave a page of several rows, which proves little", pages, calls)
	}
}

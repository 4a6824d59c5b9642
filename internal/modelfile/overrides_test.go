package modelfile

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"holdout/schemas"
)

const base = `learned:
  through: {time: 5, rank: 0, source: 1, position: 2}
  sources: 1
  events: 3
  held_out: 1
entities:
  - name: ticket
    key: [id]
    fields:
      - {name: id, type: integer}
      - {name: title, type: text}
      - {name: closed, type: time}
      - {name: level, type: integer}
      - {name: label, type: text, role: derived}
    rules:
      - field: label
        kind: function
        inputs: [level]
        table:
          - [1, low]
          - [2, '007']
        support: {right: 9, of: 10}
views:
  - name: full
    entity: ticket
    object:
      id: record.id
      title:
        value: record.title
        empty: omit
operations:
  - route: PUT /tickets/{id}
    let:
      target: get("ticket", path.id)
    refuse:
      - when: '!exists(target)'
        answer:
          status: 404
    do:
      - update: target
        set:
          title: body.title
          level: body.level
    answer:
      status: 204
  - route: GET /tickets
    list:
      entity: ticket
      filters:
        - param: title
        - param: title
          is: '*'
    answer:
      status: 200
`

func overridden(t *testing.T, overrides string) (*schemas.Model, error) {
	t.Helper()
	file, err := Parse("model.yaml", []byte(base))
	if err != nil {
		t.Fatal(err)
	}
	inferred, err := file.Model()
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if diff := cmp.Diff(base, string(Encode(inferred))); diff != "" {
			t.Errorf("the inferred model has changed:\n%s", diff)
		}
	}()
	if file, err = Parse("o.yaml", []byte(overrides)); err != nil {
		return nil, err
	}
	model, err := file.Apply(inferred)
	if err == nil {
		_, err = file.Compile(model)
	}
	return model, err
}

func TestAnOverrideChangesOnlyWhatItNames(t *testing.T) {
	const put, ticket = "operations:\n- route: PUT /tickets/{id}\n  ", "entities:\n- name: ticket\n  "
	for _, test := range []struct{ name, overrides, old, new string }{
		{"nothing", "# only a comment\n", "", ""},
		{"saved on Windows", "\ufeffentities:\r\n- name: ticket\r\n  partial: true\r\n", "    fields:", "    partial: true\n    fields:"},
		{"hide", ticket + "fields: [{name: title, hidden_until: [closed]}]", "title, type: text}", "title, type: text, hidden_until: [closed]}"},
		{"make writable", ticket + "fields: [{name: label, role: writable}]", ", role: derived", ""},
		{"clear", ticket + "fields: [{name: label, role: null}]", ", role: derived", ""},
		{
			"table rows", ticket + "rules: [{field: label, kind: function, table: [[2, mid], [3, high]]}]",
			"[2, '007']\n        support: {right: 9, of: 10}", "[2, mid]\n          - [3, high]",
		},
		{
			"whole table", ticket + "rules: [{field: label, kind: function, table: {replace: [[1, low]]}}]",
			"          - [2, '007']\n        support: {right: 9, of: 10}\n", "",
		},
		{"add a rule", ticket + "rules: [{field: level, kind: default, value: 1}]", "views:", "      - field: level\n        kind: default\n        value: '1'\nviews:"},
		{"one member", "views: [{name: full, object: {title: {empty: 'null'}}}]", "empty: omit", "empty: 'null'"},
		{"bare member", "views: [{name: full, object: {title: record.label}}]", "title:\n        value: record.title\n        empty: omit", "title: record.label"},
		{"remove a member", "views: [{name: full, object: {id: null}}]", "      id: record.id\n", ""},
		{"other form", "views: [{name: full, object: {id: {list: [record.id]}}}]", "id: record.id", "id:\n        list:\n          - record.id"},
		{"one field of a step", put + "do: [{update: target, set: {level: '1'}}]", "level: body.level", "level: '1'"},
		{"field first", put + "do: [{match: 1, set: {closed: {value: now, before: title}}}]", "          title: body", "          closed: now\n          title: body"},
		{"another step", put + "do: [{update: target, when: 'true'}]", "    answer:\n      status: 204", "      - when: 'true'\n        update: target\n    answer:\n      status: 204"},
		{
			"refusal first", put + "refuse: [{when: identity == nil, answer: {status: 401}, before: 1}]",
			"    refuse:\n", "    refuse:\n      - when: identity == nil\n        answer:\n          status: 401\n",
		},
		{"correct a condition", put + "refuse: [{match: {when: '!exists(target)'}, when: target == nil}]", "'!exists(target)'", "target == nil"},
		{"remove a filter", "operations: [{route: GET /tickets, list: {filters: [{param: title, is: '*', remove: true}]}}]", "        - param: title\n          is: '*'\n", ""},
		{
			"replace an operation", "operations: [{route: GET /tickets, replace: true, answer: {status: 200}}]",
			"    list:\n      entity: ticket\n      filters:\n        - param: title\n        - param: title\n          is: '*'\n", "",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			model, err := overridden(t, test.overrides)
			if err != nil || !strings.Contains(base, test.old) {
				t.Fatal(err, test.old)
			}
			if diff := cmp.Diff(strings.Replace(base, test.old, test.new, 1), string(Encode(model))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestEveryProblemHasItsPlace(t *testing.T) {
	const ticket = "entities:\n  - name: ticket\n"
	for overrides, want := range map[string][]string{
		"entities: [":                   {"o.yaml:1:11: "},
		"- a":                           {"o.yaml:1:1: expected a mapping, found a list"},
		"a: 1\n---\nb: 2":               {"o.yaml:3:2: the file holds more than one"},
		"learned: {sources: 0}":         {"o.yaml:1:1: overrides can't change what the model learned from"},
		"views: []\nviews: []":          {"o.yaml:2:1: "},
		"entities:\n  - name: tiket\n":  {`o.yaml:2:5: there is no entity with name "tiket"; check the spelling`},
		ticket + "    time: !closed\n":  {"o.yaml:3:11: ", "single quotes"},
		ticket + "    partial: maybe\n": {`o.yaml:3:14: expected true or false, found "maybe"`},
		ticket + "    fields:\n      - {name: titel, hidden: true}\n      - {name: title, hiden: true}\n      - {name: id, type: int}\n": {
			`o.yaml:4:10: there is no field with name "titel"`, `o.yaml:5:23: "hiden" is not a part of this field`, `o.yaml:6:26: "int" is not a type`,
		},
		ticket + "    rules:\n      - {field: label, kind: stamp, remove: true}\n":                    {"o.yaml:4:10: there is no rule", "to remove"},
		ticket + "    fields:\n      - name: title\n        hidden_until: [title]\n":                  {"o.yaml:5:24: field ticket.title: hidden_until needs a time field"},
		ticket + "    rules:\n      - field: closed\n        kind: stamp\n        value: record.no\n": {"o.yaml:6:16: stamp rule of ticket.closed: in `record.no`"},
		ticket + "    fields:\n      - {name: level, remove: true}\n":                                 {"o.yaml:4:16: ", `no field "level"`},
		"operations:\n  - route: GET /tickets\n    refuse: [{match: 2}]\n":                            {"o.yaml:3:22: expected a place"},
		"views:\n  - name: full\n    object: {nope: null}\n":                                          {`o.yaml:3:14: there is no "nope" to remove`},
	} {
		_, err := overridden(t, overrides)
		if input := (*schemas.InputError)(nil); !errors.As(err, &input) {
			t.Errorf("%q gave %v", overrides, err)
			continue
		}
		for _, part := range want {
			if !strings.Contains(err.Error(), part) {
				t.Errorf("%q gave\n%v\nwhich lacks %q", overrides, err, part)
			}
		}
	}
}

func TestTheManualsExamplesApply(t *testing.T) {
	manual, err := os.ReadFile("../../docs/overrides.md")
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(manual), -1)
	if err != nil || len(examples) == 0 {
		t.Fatal(err, examples)
	}
	for _, example := range examples {
		if model, err := overridden(t, example[1]); err != nil || string(Encode(model)) == base {
			t.Errorf("%v, or no change, from\n%s", err, example[1])
		}
	}
}

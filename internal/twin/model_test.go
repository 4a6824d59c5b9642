package twin_test

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"holdout/internal/twin"
	"holdout/schemas"
)

func TestFaultsInAModel(t *testing.T) {
	for _, c := range []struct{ model, old, new, want string }{
		{deskModel, "key: [id]", "key: [number]", `ticket has no field "number"`},
		{deskModel, "key: [id]", "key: ['']", `ticket has no field ""`},
		{deskModel, "key: [id]", "key: [verdict]", "can't be hidden"},
		{deskModel, "hidden_until: [closed]", "hidden_until: [state]", "needs a time field"},
		{deskModel, "[2, high]", "[2]", "needs 1 inputs and a result"},
		{deskModel, `changed("state")}`, `changed("stat")}`, "counter rule of ticket.moves"},
		{deskModel, "value: now", "value: body", "body is not defined"},
		{notesModel, "ref: book", "ref: shelf", `no entity "shelf"`},
		{notesModel, "set: {name: body.name}", "set: {notes: body.name}", "computed, not stored"},
		{notesModel, "{value: note, view: note}", "{view: note}", "need a value"},
		{notesModel, "{value: note, view: note}", "{value: note, view: card}", `no view "card"`},
		{notesModel, "fields: [item.due]", "fields: []", "a test needs fields"},
		{notesModel, ", value: book}]", "}]", "needs a value"},
		{notesModel, `, into: 'get("note", path.other)'`, "", "merge and into"},
		{notesModel, "{delete: path.id}", "{delete: path.id, set: {text: now}}", "only with create and update"},
		{notesModel, "to: GET /notes,", "to: POST /search,", "to forward to"},
		{notesModel, "GET /all", "GET /{all", "one parameter"},
		{notesModel, ", cursor_of: item.id", "", "needs cursor_of"},
	} {
		_, err := twin.Compile(readModel(t, strings.Replace(c.model, c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q for %q: %v, want %s", c.new, c.old, err, c.want)
		}
	}
}

func reference(t *testing.T) string {
	page, err := os.ReadFile("../../docs/model.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestTheReferenceExampleRuns(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```.*?```text\n(.*?)```").FindStringSubmatch(reference(t))
	play(t, newSystem(t, blocks[1], "").fresh(), blocks[2])
}

func TestTheReferenceNamesEveryKey(t *testing.T) {
	page := reference(t)
	seen := map[reflect.Type]bool{reflect.TypeFor[schemas.Order](): true}
	var visit func(reflect.Type)
	visit = func(of reflect.Type) {
		if kind := of.Kind(); kind == reflect.Pointer || kind == reflect.Slice {
			visit(of.Elem())
		}
		if of.Kind() != reflect.Struct || seen[of] {
			return
		}
		seen[of] = true
		for field := range of.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && !strings.Contains(page, "`"+key+"`") {
				t.Errorf("docs/model.md lacks %s of %s", key, of)
			}
			visit(field.Type)
		}
	}
	visit(reflect.TypeFor[schemas.Model]())
}

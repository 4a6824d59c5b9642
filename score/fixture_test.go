package score

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"testing"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/dutyfile"
)

// system is a State held in plain lists.
type system struct {
	model   *schemas.Model
	records map[string][]value.V
	// loaded and columns are the entities and the fields that were read whole.
	loaded, columns []string
}

func (s *system) Column(entity, field string) iter.Seq[value.V] {
	if !slices.Contains(s.loaded, entity) {
		s.loaded = append(s.loaded, entity)
	}
	s.columns = append(s.columns, field)
	return func(yield func(value.V) bool) {
		for _, record := range s.records[entity] {
			if !yield(record.Get(field)) {
				return
			}
		}
	}
}

func (s *system) Record(entity string, key value.V) value.V {
	i := slices.IndexFunc(s.records[entity], func(record value.V) bool { return keyOf(s.model.Entity(entity), record.Get).Equal(key) })
	if i < 0 {
		return value.Absent()
	}
	return s.records[entity][i]
}

func parse(text string) value.V {
	v, err := value.ParseJSON([]byte(text))
	if err != nil {
		panic(err)
	}
	if at, ok := value.ParseTime(v.Get("updated").String()); ok {
		v = v.With("updated", at)
	}
	return v
}

func helpDesk() *system {
	text := func(name string) schemas.Field { return schemas.Field{Name: name, Type: schemas.TypeText} }
	whole := func(name string) schemas.Field { return schemas.Field{Name: name, Type: schemas.TypeInteger} }
	return &system{
		model: &schemas.Model{Entities: []schemas.Entity{
			{Name: "ticket", Key: []string{"id"}, Time: "updated", Actor: "by", Fields: []schemas.Field{
				whole("id"), text("state"), text("note"), text("owner"), text("by"),
				{Name: "updated", Type: schemas.TypeTime},
				{Name: "open", Type: schemas.TypeBoolean, Role: schemas.RoleDerived},
				{Name: "edits", Type: schemas.TypeInteger, Role: schemas.RoleEstimated},
				{Name: "replies", Type: schemas.TypeInteger, Computed: "0"},
				{Name: "tags", Type: schemas.TypeJSON},
			}},
			{Name: "line", Key: []string{"order", "n"}, Fields: []schemas.Field{text("order"), whole("n"), {Name: "amount", Type: schemas.TypeDecimal}}},
			{Name: "journal", Key: []string{"id"}, Bookkeeping: true, Fields: []schemas.Field{whole("id"), text("note")}},
			{Name: "runs", Key: []string{"id"}, Fields: []schemas.Field{whole("id"), text("Note"), text("note")}},
		}},
		records: map[string][]value.V{
			"ticket": {
				parse(`{"id":1,"state":"Resolved","owner":"ann","updated":"2024-01-01T00:00:00Z","open":true,"tags":{"b":12345678901234567890.5,"a":[1]}}`),
				parse(`{"id":2,"state":"Resolved","owner":"bo","note":null,"updated":"2024-01-09T00:00:00Z","open":true}`),
				parse(`{"id":3,"state":"Closed","owner":"a\u0000b","updated":"2024-01-02T00:00:00Z","open":false}`),
				parse(`{"id":4,"state":"New","updated":"2024-01-03T00:00:00Z","open":true}`),
			},
			"line": {
				parse(`{"order":"007","n":1,"amount":12345678901234567.10}`),
				parse(`{"order":"007","n":2,"amount":0.30}`),
			},
			"runs": {parse(`{"id":9,"Note":"upper","note":"lower"}`)},
		},
	}
}

// seal seals a duty whose policy starts on line 7.
func seal(t *testing.T, s *system, entity, policy, more string) (*Key, error) {
	t.Helper()
	text := "name: test\nentity: " + entity + "\nas_of: 2024-01-10\ninstructions: Work.\nanswer_key:\n  policy: |\n    " +
		strings.ReplaceAll(policy, "\n", "\n    ") + "\n" + more
	duty, err := dutyfile.Parse("duty.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return Seal(t.Context(), duty, &System{Model: s.model, State: s})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantInputError(t *testing.T, err error, parts ...string) {
	t.Helper()
	var input *schemas.InputError
	if !errors.As(err, &input) {
		t.Fatalf("got %v, want an InputError", err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q lacks %q", err, part)
		}
	}
}

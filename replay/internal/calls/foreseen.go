package calls

import (
	"slices"
	"strconv"

	"holdout/schemas"
)

// foreseenIn says which names in an operation's answer stand for nothing drawn at random. Those are compared,
// though a member of another answer has the same name and is random.
func foreseenIn(model *schemas.Model, op *schemas.Operation) map[string]bool {
	f := &foresight{model: model, names: map[string]bool{}, views: map[string]bool{}}
	f.read("", op.Answer.Body, nil)
	return f.names
}

type foresight struct {
	model        *schemas.Model
	names, views map[string]bool
}

func (f *foresight) read(name string, t *schemas.Template, e *schemas.Entity) {
	if t == nil {
		return
	}
	field := shownField(t, e)
	sure := t.Value == "" || t.View != "" || field != nil && field.Stored() && !isRandom(e, field)
	if before, met := f.names[name]; before || !met {
		f.names[name] = sure
	}
	for _, view := range f.model.Views {
		if view.Name == t.View && !f.views[view.Name] {
			f.views[view.Name] = true
			f.read(name, &schemas.Template{Object: view.Object}, f.model.Entity(view.Entity))
		}
	}
	f.read(name, t.Else, e)
	for i := range t.Object {
		f.read(t.Object[i].Name, &t.Object[i].Template, e)
	}
	for i := range t.List {
		f.read(name, &t.List[i], e)
	}
}

// shownField gives the field of a view's record that a template shows as it is, or nil.
func shownField(t *schemas.Template, e *schemas.Entity) *schemas.Field {
	for i := 0; e != nil && t.View == "" && i < len(e.Fields); i++ {
		if f := &e.Fields[i]; string(t.Value) == "record."+f.Name || string(t.Value) == "record["+strconv.Quote(f.Name)+"]" {
			return f
		}
	}
	return nil
}

// isRandom leaves out keys, which are paired with the copy's own.
func isRandom(e *schemas.Entity, f *schemas.Field) bool {
	return f.Unforeseeable && !slices.Contains(e.Key, f.Name)
}

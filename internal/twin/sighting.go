package twin

import (
	"fmt"

	"holdout/internal/table"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Sighting is a record that an answer shows. Path is where, as in $.rows[2].owner.
type Sighting struct {
	Entity string
	Key    value.V
	Path   string
	// shownBy is the template's expression for the record.
	shownBy schemas.Expr
}

// Sightings lists the records in a successful answer to a request, in the order of the model's templates.
func (p *Program) Sightings(r *schemas.Request, body value.V) []Sighting {
	op, _ := p.match(r)
	if op != nil && op.Forward != nil {
		op = p.operation(op.Forward.To)
	}
	if op == nil || op.Answer.Body == nil {
		return nil
	}
	return p.sightings(nil, op.Answer.Body, body, "$")
}

func (p *Program) sightings(found []Sighting, t *schemas.Template, v value.V, path string) []Sighting {
	if v.Kind() == value.KindList {
		for i, item := range v.Items() {
			itemTemplate := t
			if t.View == "" && i < len(t.List) {
				itemTemplate = &t.List[i]
			}
			found = p.sightings(found, itemTemplate, item, fmt.Sprintf("%s[%d]", path, i))
		}
		return found
	}
	if v.Kind() != value.KindObject {
		return found
	}
	members := t.Object
	if view := p.views[t.View]; view != nil {
		members = view.Object
		e := p.schema.Entity(view.Entity)
		if key := e.KeyOf(func(f *lang.Field) value.V { return p.shown(members, v, f) }); !key.IsAbsent() {
			if len(e.KeyFields) == 1 {
				key, _ = table.Convert(key, e.KeyFields[0].Type)
			}
			found = append(found, Sighting{e.Name, key, path, t.Value})
		}
	}
	for i := range members {
		found = p.sightings(found, &members[i].Template, v.Get(members[i].Name), path+"."+members[i].Name)
	}
	return found
}

// shown gives the value of a record's field in an object built from members, or absent.
func (p *Program) shown(members schemas.Members, object value.V, f *lang.Field) value.V {
	for i := range members {
		t, v := &members[i].Template, object.Get(members[i].Name)
		if t.Value == "" {
			if v = p.shown(t.Object, v, f); !v.IsAbsent() {
				return v
			}
			continue
		}
		if variable, name, _ := p.exprs[t.Value].Place(); variable != "record" || name != f.Name {
			continue
		}
		if view := p.views[t.View]; view != nil {
			return p.schema.Entity(view.Entity).KeyOf(func(f *lang.Field) value.V { return p.shown(view.Object, v, f) })
		}
		return v
	}
	return value.Absent()
}

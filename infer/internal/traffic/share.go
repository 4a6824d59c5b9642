package traffic

import (
	"reflect"
	"slices"

	"holdout/schemas"
)

// shareViews gives a model in which views that are the same but for their names are one.
func shareViews(m *schemas.Model) *schemas.Model {
	for {
		renamed := map[string]string{}
		var kept []schemas.View
		for _, view := range m.Views {
			i := slices.IndexFunc(kept, func(other schemas.View) bool {
				return other.Entity == view.Entity && reflect.DeepEqual(bare(other.Object), bare(view.Object))
			})
			if i < 0 {
				kept = append(kept, view)
			} else {
				renamed[view.Name] = kept[i].Name
			}
		}
		if len(renamed) == 0 {
			return m
		}
		m.Views = kept
		renameViews(m, renamed)
	}
}

// bare leaves out the support, which differs between views that are the same.
func bare(members schemas.Members) schemas.Members {
	return mapMembers(members, func(t *schemas.Template) { t.Support = nil })
}

func renameViews(m *schemas.Model, renamed map[string]string) {
	rename := func(t *schemas.Template) {
		if name, ok := renamed[t.View]; ok {
			t.View = name
		}
	}
	for i := range m.Views {
		m.Views[i].Object = mapMembers(m.Views[i].Object, rename)
	}
	for i, source := range m.Imports {
		if name, ok := renamed[source.View]; ok {
			m.Imports[i].View = name
		}
	}
	for i := range m.Operations {
		if answer := &m.Operations[i].Answer; answer.Body != nil {
			body := mapTemplate(*answer.Body, rename)
			answer.Body = &body
		}
	}
}

// mapMembers copies members, with a change to every template in them.
func mapMembers(members schemas.Members, change func(*schemas.Template)) schemas.Members {
	members = slices.Clone(members)
	for i := range members {
		members[i].Template = mapTemplate(members[i].Template, change)
	}
	return members
}

func mapTemplate(t schemas.Template, change func(*schemas.Template)) schemas.Template {
	change(&t)
	t.Object, t.List = mapMembers(t.Object, change), slices.Clone(t.List)
	for i := range t.List {
		t.List[i] = mapTemplate(t.List[i], change)
	}
	if t.Else != nil {
		other := mapTemplate(*t.Else, change)
		t.Else = &other
	}
	return t
}

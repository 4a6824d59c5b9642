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
			nameViews(m)
			return m
		}
		m.Views = kept
		renameViews(m, renamed)
	}
}

// nameViews names each view after its entity, in the order in which the operations come to them.
func nameViews(m *schemas.Model) {
	renamed := map[string]string{}
	var (
		ordered []schemas.View
		taken   []string
		visit   func(name, suffix string)
	)
	visit = func(name, suffix string) {
		i := slices.IndexFunc(m.Views, func(view schemas.View) bool { return view.Name == name })
		if i < 0 || renamed[name] != "" {
			return
		}
		view := m.Views[i]
		view.Name = unique(variable(view.Entity, nil)+suffix, func(name string) bool { return slices.Contains(taken, name) })
		renamed[name], taken, ordered = view.Name, append(taken, view.Name), append(ordered, view)
		mapMembers(view.Object, func(t *schemas.Template) { visit(t.View, "_nested") })
	}
	for _, op := range m.Operations {
		if op.Answer.Body != nil {
			mapTemplate(*op.Answer.Body, func(t *schemas.Template) { visit(t.View, "") })
		}
	}
	for _, source := range m.Imports {
		visit(source.View, "_row")
	}
	m.Views = ordered
	renameViews(m, renamed)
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

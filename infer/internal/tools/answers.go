package tools

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// answer explains a tool's successful answers.
func (l *learner) answer(t *tool) schemas.Answer {
	answer := schemas.Answer{Status: 200, Raw: every(t.done, func(c *call) bool { return c.Call.Response.Raw })}
	if len(t.sample) == 0 {
		t.doubt("no call of it was seen to succeed on known records")
		return answer
	}
	if !slices.ContainsFunc(t.done, func(c *call) bool { return !c.answer.IsAbsent() }) {
		return answer
	}
	if t.isMixed() {
		answer.Body = l.mixedTemplate(t)
		return answer
	}
	answer.Body = new(l.template(t, nil))
	fixed := len(t.effects) == 0 && t.creation == nil && !holds(answer.Body.Value, "body") && len(t.shapes) == 0 && !t.findsOut()
	if fixed && len(t.arguments()) > 0 && t.goalOf("", func(c *call) (value.V, bool) { return c.args, true }).requests() < 2 {
		t.doubt("it was seen with only one set of arguments")
	}
	return answer
}

// mixedTemplate shows whichever record the key leads to.
func (l *learner) mixedTemplate(t *tool) (template *schemas.Template) {
	for _, s := range slices.Backward(t.shapes) {
		at := slices.IndexFunc(t.subjects, func(named subject) bool { return named.entity == s.entity })
		members, ok := l.viewOf(t, s)
		if at < 0 || !ok {
			t.doubt("how it shows a record of %s was not explained", s.entity.Name)
			continue
		}
		record := schemas.Expr(t.subjects[at].name)
		template = &schemas.Template{When: record + " != nil", Value: record, View: l.nameView(s.entity, members), Else: template}
	}
	return template
}

func place(path []string) string { return "$" + strings.Join(append([]string{""}, path...), ".") }

// template explains one place of the answers, down to the records that it holds.
func (l *learner) template(t *tool, path []string) schemas.Template {
	below := kept(t.shapes, func(s *shape) bool { return len(s.path) >= len(path) && slices.Equal(s.path[:len(path)], path) })
	if own := kept(below, func(s *shape) bool {
		return len(s.path) == len(path) || slices.Equal(s.path[len(path):], []string{anyItem})
	}); len(own) > 0 {
		if shown, ok := l.records(t, own[0], path, len(below) > 1); ok {
			return shown
		}
		below = nil
	}
	values := mapped(t.sample, func(c *call) value.V { return at(c.answer, path) })
	if len(below) == 0 || !every(values, is(value.KindObject)) {
		return l.plainValue(t, path)
	}
	var object schemas.Members
	for _, name := range namesOf(values) {
		object = append(object, schemas.Member{Name: name, Template: l.template(t, append(slices.Clip(path), name))})
	}
	return schemas.Template{Object: object}
}

func (l *learner) plainValue(t *tool, path []string) schemas.Template {
	name := t.name
	if len(path) > 0 {
		name = path[len(path)-1]
	}
	expr, support := t.goalOf(name, func(c *call) (value.V, bool) { return at(c.answer, path), true }).explain()
	if expr == "" {
		t.doubt("%s in its answer was not explained", place(path))
		return schemas.Template{Value: "nil"}
	}
	return schemas.Template{Value: t.early("answer_"+name, expr), Support: support}
}

// early makes a variable of an expression that reads records, if the tool changes any before it would be read.
func (t *tool) early(name string, expr schemas.Expr) schemas.Expr {
	reads := holds(expr, `get("`) || holds(expr, `where("`) || holds(expr, `records("`) ||
		slices.ContainsFunc(t.lets, func(let schemas.Assignment) bool { return let.Name != string(expr) && uses(expr, let.Name) })
	if !reads || len(t.effects) == 0 && t.creation == nil {
		return bare(expr)
	}
	return schemas.Expr(t.define(name, bare(expr)))
}

// records explains which records a shape shows, and how. A record with others inside it is written out in place.
func (l *learner) records(t *tool, s *shape, path []string, nests bool) (schemas.Template, bool) {
	keyMember := s.memberOf(s.entity.key())
	g := t.goalOf(keysGoal, func(c *call) (value.V, bool) {
		shown := at(c.answer, path)
		if shown.Kind() == value.KindList {
			return value.List(mapped(shown.Items(), member(keyMember))...), true
		}
		return shown.Get(keyMember), true
	})
	g.stored = true
	expr, support := g.explain()
	if record := t.recordOf(s); record != nil && support != nil && support.Right == support.Of {
		expr = record.Expr
	}
	if t.creation != nil && t.creation.entity == s.entity && g.try(newKey, 0).Expr != "" {
		expr = created
	}
	if expr == "" {
		return schemas.Template{}, false
	}
	if members, ok := l.viewOf(t, s); ok && !nests {
		return schemas.Template{Value: t.early("shown", expr), View: l.nameView(s.entity, members), Support: support}, true
	}
	if s.inList() {
		return schemas.Template{}, false
	}
	record := expr
	if expr != created && t.recordOf(s) == nil {
		record = schemas.Expr(t.define("shown", fn("get", lang.Quote(s.entity.Name), expr)))
	}
	var object schemas.Members
	for _, name := range namesOf(s.objects) {
		m := schemas.Member{Name: name}
		if field := s.fields[name]; field != "" {
			m.Template = l.fieldTemplate(t, s, name, record)
		} else {
			m.Template = l.template(t, append(slices.Clip(path), name))
		}
		object = append(object, m)
	}
	return schemas.Template{Object: object}, true
}

// created is the variable of the record that a call made.
const created = "new_record"

// shownGoal asks for a member of a shape, given the record as it was after the call.
func (l *learner) shownGoal(t *tool, s *shape, name string) goal {
	if s.pool == nil {
		var scopes []*lang.Scope
		for _, c := range t.sample {
			for _, seen := range kept(c.sightings, func(seen sighting) bool { return seen.shape == s && len(scopes) < 400 }) {
				scopes = append(scopes, l.scopeIn(c, c.after).With("record", lang.Val{V: seen.key, To: s.entity.live.Self}))
				s.examples = append(s.examples, seen.object)
			}
		}
		s.pool = l.newPool(scopes, &notes{})
	}
	g := goal{pool: s.pool, name: name, want: mapped(s.examples, member(name))}
	for row := range s.examples {
		g.rows = append(g.rows, row)
	}
	return g
}

// fromRecord explains a member by the record and the request alone, as a view must.
func (g goal) fromRecord() (schemas.Expr, *schemas.Support) {
	if len(g.terms) == 0 {
		g.add("body", 0, func(body *term) { body.sent = true })
		g.add("record", 0.2, nil)
		g.grow()
	}
	return g.explain()
}

func (l *learner) viewOf(t *tool, s *shape) (members schemas.Members, ok bool) {
	names := namesOf(s.objects)
	// A field that this tool never met may still be shown by it.
	for _, f := range s.entity.Fields {
		if s.whole() && f.Optional && s.fields[f.Name] == f.Name && !slices.Contains(names, f.Name) && !l.hides(t, s, f.Name) {
			names = append(names, f.Name)
		}
	}
	for _, name := range names {
		m := schemas.Member{Name: name}
		if s.fields[name] != "" {
			m.Template = l.fieldTemplate(t, s, name, "record")
		} else if expr, support := l.shownGoal(t, s, name).fromRecord(); expr != "" {
			m.Value, m.Support = bare(expr), support
		} else {
			return nil, false
		}
		members = append(members, m)
	}
	return members, true
}

// hides reports whether a shape left out a field that held a value.
func (l *learner) hides(t *tool, s *shape, field string) bool {
	return slices.ContainsFunc(l.shownGoal(t, s, field).Column(dot("record", field)), isSet)
}

// fieldTemplate shows a field in the form that the answers have.
func (l *learner) fieldTemplate(t *tool, s *shape, name string, record schemas.Expr) schemas.Template {
	g, field := l.shownGoal(t, s, name), dot("record", s.fields[name])
	all := mapped(s.objects, member(name))
	// Tools that show whole records alike tell together how an empty field looks.
	for _, other := range l.shapesOf(s.entity) {
		if s.whole() && other != s && slices.Equal(namesOf(other.objects), namesOf(s.objects)) {
			all = append(all, mapped(other.objects, member(name))...)
		}
	}
	template := schemas.Template{Value: dot(record, s.fields[name])}
	switch hasEmptyList := slices.ContainsFunc(all, value.List().Equal); {
	case slices.ContainsFunc(all, is(value.KindNull)) && s.entity.Field(s.fields[name]).Optional && hasEmptyList:
		template.Value += " ?? nil"
	case slices.ContainsFunc(all, is(value.KindNull)) && s.entity.Field(s.fields[name]).Optional:
		template.Empty = "null"
	case slices.ContainsFunc(all, value.V.IsAbsent) && !slices.ContainsFunc(all, is(value.KindNull)) && !hasEmptyList:
		template.Empty = "omit"
	}
	set := g.only(func(want value.V, _ int) bool { return isSet(want) })
	sample := slices.IndexFunc(all, isSet)
	if sample < 0 {
		return template
	}
	column := set.Column(field)
	for _, format := range formatsOf(all[sample], s.entity.Field(s.fields[name]).Type) {
		if set.always(func(want value.V, row int) bool { return alike(want, lang.Format(column[row], format), false) }) {
			template.Format = format
			return template
		}
	}
	if expr, support := g.fromRecord(); expr != "" {
		return schemas.Template{Value: rename(bare(expr), "record", string(record)), Support: support}
	}
	return template
}

// formatsOf lists the formats that may have written a value. A column of decimals gives all of them as many places.
func formatsOf(sample value.V, kind schemas.Type) []string {
	switch {
	case kind == schemas.TypeTime && explain.SpellsTime(sample.String()):
		return explain.Layouts(sample.String())
	case kind == schemas.TypeDecimal && sample.Kind() == value.KindNumber:
		return []string{lang.FormatShortest}
	}
	return []string{"", lang.FormatText, lang.FormatPlaces + "00", lang.FormatUnix, lang.FormatUnixMs}
}

// nameView gives the view with these members, which it adds if there is none.
func (l *learner) nameView(e *entity, members schemas.Members) string {
	name, n := singular(e.Name), 1
	for _, view := range l.model.Views {
		if view.Entity == e.Name && view.Name != e.Name+"_row" && reflect.DeepEqual(view.Object, members) {
			return view.Name
		}
	}
	for name == "" || slices.ContainsFunc(l.model.Views, func(view schemas.View) bool { return view.Name == name }) {
		n++
		name = singular(e.Name) + "_" + strconv.Itoa(n)
	}
	l.model.Views = append(l.model.Views, schemas.View{Name: name, Entity: e.Name, Object: members})
	return name
}

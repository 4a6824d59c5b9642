package tools

import (
	"slices"

	"holdout/infer/internal/explain"
	"holdout/infer/internal/words"
	"holdout/internal/twin/lang"
	"holdout/schemas/value"
)

// shape is a place in a tool's answers that shows records.
type shape struct {
	path    []string
	entity  *entity
	objects []value.V
	// form, if set, lists the members that tell these objects from others in the same place.
	form value.V
	// fields has the field that each member shows.
	fields map[string]string
	score  int
	// pool has an example for each of the objects in examples.
	pool     *pool
	examples []value.V
}

func (s *shape) memberOf(field string) (first string) {
	for name, shown := range s.fields {
		if shown == field && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

// whole reports whether the shape shows most of a record.
func (s *shape) whole() bool {
	known := s.entity.exported
	if known == 0 {
		known = len(s.entity.Fields)
	}
	return len(s.fields) > 1 && len(s.fields)*10 >= known*7
}

func (s *shape) inList() bool { return slices.Contains(s.path, anyItem) }

// sighting is one record in one answer.
type sighting struct {
	*shape
	key, object value.V
}

type recordID struct {
	entity *entity
	key    string
}

// cell is one field of one record.
type cell struct {
	recordID
	field string
}

func (s sighting) id() recordID { return recordID{s.entity, s.key.Key()} }

type shownField struct {
	field string
	value value.V
}

// shown gives the fields other than the key.
func (s sighting) shown() (fields []shownField) {
	for name, v := range s.object.Members {
		if field := s.fields[name]; field != "" && field != s.entity.key() {
			fields = append(fields, shownField{field, lang.Denoise(v)})
		}
	}
	return fields
}

func (l *learner) shapesOf(e *entity) (shapes []*shape) {
	for _, t := range l.tools {
		shapes = append(shapes, kept(t.shapes, func(s *shape) bool { return s.entity == e })...)
	}
	return shapes
}

// eachPlace visits the objects at each place of the values. Visit gives the members to go on into.
func eachPlace(values []value.V, path []string, visit func(path []string, objects []value.V) []string) {
	var items []value.V
	for _, list := range kept(values, is(value.KindList)) {
		items = append(items, list.Items()...)
	}
	if len(items) > 0 {
		eachPlace(items, append(slices.Clip(path), anyItem), visit)
	}
	objects := kept(values, is(value.KindObject))
	if len(objects) == 0 || isKeyed(objects) {
		return
	}
	for _, name := range visit(path, objects) {
		eachPlace(mapped(objects, member(name)), append(slices.Clip(path), name), visit)
	}
}

// findShapes goes twice, since the names under which one tool shows old records tell how another shows new ones.
func (l *learner) findShapes() {
	for range 2 {
		for _, t := range l.tools {
			t.shapes = nil
			eachPlace(mapped(t.done, func(c *call) value.V { return c.answer }), nil, func(path []string, objects []value.V) []string {
				s := l.bestShape(objects)
				if mixed := l.mixedShapes(objects); len(path) == 0 && len(mixed) > 0 {
					t.shapes = mixed
					return nil
				}
				if s == nil {
					return namesOf(objects)
				}
				s.path, t.shapes = path, append(t.shapes, s)
				for name, field := range s.fields {
					if name != field {
						s.entity.aliases[name] = field
					}
				}
				return kept(namesOf(objects), func(name string) bool { return s.fields[name] == "" && !s.inList() })
			})
		}
	}
	l.dropFalseFields()
	l.findSightings()
}

// mixedShapes gives a shape for each entity if the objects are whole records of several.
func (l *learner) mixedShapes(objects []value.V) (shapes []*shape) {
	forms := distinct(mapped(objects, formOf))
	if len(forms) < 2 || len(forms) > maxChoices {
		return nil
	}
	for _, form := range forms {
		s := l.bestShape(kept(objects, func(object value.V) bool { return formOf(object).Equal(form) }))
		if s == nil || !s.whole() || slices.ContainsFunc(shapes, func(other *shape) bool { return other.entity == s.entity }) {
			return nil
		}
		s.form, shapes = form, append(shapes, s)
	}
	return shapes
}

func formOf(object value.V) value.V {
	return value.List(mapped(slices.Sorted(slices.Values(object.Names())), value.Text)...)
}

// isMixed reports whether a tool shows a record of one entity or of another, as its key has it.
func (t *tool) isMixed() bool { return len(t.shapes) > 0 && !t.shapes[0].form.IsAbsent() }

func (l *learner) bestShape(objects []value.V) (best *shape) {
	names, sample := namesOf(objects), explain.Spread(objects, 60)
	for _, e := range l.entities {
		for _, name := range names {
			if !every(objects, func(object value.V) bool { return object.Get(name).IsScalar() }) || e.key() == "" {
				continue
			}
			s := &shape{entity: e, objects: objects, fields: map[string]string{name: e.key()}}
			s.match(name, names, sample)
			if s.score >= 2 && len(s.fields)*2 >= min(len(names), len(e.Fields)) && (best == nil || s.score > best.score) {
				best = s
			}
		}
	}
	return best
}

// match pairs members with fields by name, or else by the values of the exported records. A member that agrees
// with its field scores 2, and one that only has its name 1.
func (s *shape) match(key string, names []string, objects []value.V) {
	e := s.entity
	record := func(object value.V) value.V { return e.records[object.Get(key).Key()] }
	found := kept(objects, func(object value.V) bool { return !record(object).IsAbsent() })
	named := key == e.key() || e.aliases[key] == e.key()
	if !named && len(found)*2 < len(objects) {
		return
	}
	agrees := func(name, field string) bool {
		return count(found, func(o value.V) bool { return isSet(o.Get(name)) && agree(o.Get(name), record(o).Get(field)) })*10 > len(found)*6
	}
	agreeing := 0
	for _, name := range names {
		field := name
		if e.Field(name) == nil {
			field = e.aliases[name]
		}
		if name != key && field != "" && field != e.key() {
			if s.fields[name], s.score = field, s.score+1; agrees(name, field) {
				s.score, agreeing = s.score+1, agreeing+1
			}
		}
	}
	for _, name := range names {
		varies := explain.Distinct(mapped(found, member(name)), 2) == nil
		for _, f := range e.Fields {
			if s.fields[name] == "" && s.memberOf(f.Name) == "" && (varies || words.Likeness(name, f.Name) > 0) && agrees(name, f.Name) {
				s.fields[name], s.score, agreeing = f.Name, s.score+2, agreeing+1
			}
		}
	}
	// Keys that are small numbers are found in any entity, so they need more than shared names.
	switch {
	case named && (agreeing > 0 || len(s.fields)*2 > len(e.Fields) || e.mayBeNamed("", objects[0].Get(key)) || words.Likeness(key, e.Name) > 0):
		s.score++
	case agreeing == 0 && words.Likeness(key, e.Name) == 0:
		s.score = 0
	}
}

// dropFalseFields knows an answer's own "status" from the record's: no record ever has its values.
func (l *learner) dropFalseFields() {
	for _, e := range l.entities {
		shapes := l.shapesOf(e)
		for _, s := range kept(shapes, func(s *shape) bool { return !s.whole() }) {
			for name, field := range s.fields {
				shown := distinct(mapped(s.objects, member(name)))
				if field == e.key() || len(shown) > 1 || shown[0].Kind() == value.KindNumber {
					continue
				}
				held := func(v value.V) bool { return agree(v, shown[0]) }
				elsewhere := slices.ContainsFunc(shapes, func(other *shape) bool {
					return other.whole() && slices.ContainsFunc(mapped(other.objects, member(other.memberOf(field))), held)
				})
				if !elsewhere && !slices.ContainsFunc(e.column(field), held) {
					delete(s.fields, name)
				}
			}
		}
	}
}

func (l *learner) findSightings() {
	for _, t := range l.tools {
		for _, c := range t.done {
			c.sightings = nil
		}
		for _, s := range t.shapes {
			key := s.memberOf(s.entity.key())
			for _, c := range t.done {
				for _, object := range gather(c.answer, s.path) {
					if s.form.IsAbsent() || s.form.Equal(formOf(object)) {
						c.sightings = append(c.sightings, sighting{s, object.Get(key), object})
					}
				}
			}
		}
	}
}

// gather gives the objects at a path.
func gather(v value.V, path []string) (objects []value.V) {
	switch {
	case len(path) == 0:
		return kept([]value.V{v}, is(value.KindObject))
	case path[0] != anyItem:
		return gather(v.Get(path[0]), path[1:])
	case v.Kind() == value.KindList:
		for _, item := range v.Items() {
			objects = append(objects, gather(item, path[1:])...)
		}
	}
	return objects
}

// sighting gives the first record that a call shows in a shape.
func (c *call) sighting(s *shape) (sighting, bool) {
	at := slices.IndexFunc(c.sightings, func(seen sighting) bool { return seen.shape == s })
	if at < 0 {
		return sighting{}, false
	}
	return c.sightings[at], true
}

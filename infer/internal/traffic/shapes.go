package traffic

import (
	"cmp"
	"slices"
	"strconv"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	// An object with more names than this, or whose names come and go, is a map and is kept whole.
	maxPlainMembers = 200
	maxSlots        = 40
	maxShapeDepth   = 5
)

// placed is an object inside a sight.
type placed struct {
	value.V
	in *sight
}

// objectsOf gives the objects that a member holds, itself or in a list.
func objectsOf(m *member) []placed {
	var objects []placed
	for _, s := range m.shape.sights {
		switch v := m.raw(s.object); v.Kind() {
		case value.KindObject:
			objects = append(objects, placed{v, s})
		case value.KindList:
			m.many = true
			for _, item := range v.Items() {
				if item.Kind() == value.KindObject {
					objects = append(objects, placed{item, s})
				}
			}
		}
	}
	return objects
}

// namesOf gives the names of the objects' members in an order that agrees with theirs, and how many there are in all.
func namesOf(objects []placed) (names []string, total int) {
	var last []string
	known := map[string]bool{}
	for _, object := range objects {
		total += len(object.Names())
		if slices.Equal(object.Names(), last) {
			continue
		}
		last = object.Names()
		for i, name := range last {
			if known[name] {
				continue
			}
			known[name] = true
			at := 0
			if i > 0 {
				at = slices.Index(names, last[i-1]) + 1
			}
			names = slices.Insert(names, at, name)
		}
		if len(names) > 10*maxPlainMembers {
			break
		}
	}
	return names, total
}

// findShapes finds the records in rows and answers, and sorts them into entities and shapes. Records that
// stand alone go first, so that those inside others can be recognised.
func (l *learner) findShapes() {
	l.shapeRows(schemas.SourceExport)
	var holders []*member
	for _, r := range l.routes {
		r.envelope = &shape{name: r.name}
		for _, c := range r.good {
			if !c.Response.Raw {
				body := c.wrapped()
				r.envelope.sights = append(r.envelope.sights, &sight{at: c.at, moment: c.at, call: c, object: body, shape: r.envelope})
			}
		}
		root := &member{shape: r.envelope}
		r.envelope.members = []*member{root}
		holders = append(holders, l.openEnvelope(root, r)...)
	}
	sizes := map[*member]int{}
	for _, m := range holders {
		sizes[m] = len(objectsOf(m))
	}
	slices.SortStableFunc(holders, func(a, b *member) int { return cmp.Compare(sizes[b], sizes[a]) })
	for _, m := range holders {
		l.shapeRoots(m)
	}
	l.shapeRows(schemas.SourceHistory)
	for i := 0; i < len(l.shapes); i++ { //nolint:intrange // the list grows
		s := l.shapes[i]
		objects := make([]placed, len(s.sights))
		for k, sighted := range s.sights {
			objects[k] = placed{sighted.object, sighted}
		}
		s.members = l.openObject(s, nil, objects)
	}
	for _, e := range l.entities {
		for _, r := range e.records {
			slices.SortStableFunc(r.sights, func(a, b *sight) int { return cmp.Compare(a.at, b.at) })
		}
	}
}

// openEnvelope descends an answer to the members that hold records.
func (l *learner) openEnvelope(m *member, r *route) []*member {
	objects := objectsOf(m)
	if len(objects) == 0 {
		return nil
	}
	if keyName(objects, m.many, true) != "" && !isRequestID(objects, m, r) {
		return []*member{m}
	}
	names, total := namesOf(objects)
	if m.many {
		openPlaces(m)
		return nil
	}
	if !isPlain(names, total, len(objects)) {
		return nil
	}
	m.kind = objectMember
	var holders []*member
	for _, name := range names {
		inner := &member{name: name, shape: m.shape, outer: m}
		m.inner = append(m.inner, inner)
		holders = append(holders, l.openEnvelope(inner, r)...)
	}
	return holders
}

// openPlaces descends a short list whose length is always the same, such as one of links.
func openPlaces(m *member) {
	var longest value.V
	for _, s := range m.shape.sights {
		v := m.raw(s.object)
		if len(longest.Items()) > 0 && !v.IsAbsent() && len(v.Items()) != len(longest.Items()) || len(v.Items()) > 5 {
			return
		}
		if len(v.Items()) > 0 {
			longest = v
		}
	}
	openWhole(m, longest)
}

func isPlain(names []string, total, objects int) bool {
	return len(names) > 0 && len(names) <= maxPlainMembers && total*5 >= len(names)*objects
}

// isRequestID reports whether the id of what a read answers is new each time, and so names no record.
func isRequestID(objects []placed, m *member, r *route) bool {
	if m.many || r.writes() || len(objects) < 10 || slices.ContainsFunc(r.Segments, isParam) {
		return false
	}
	return len(firstOfEach(objects, keyName(objects, false, true), len(objects))) == len(objects)
}

// shapeRoots pools the records that a route answers with those of like form from other routes.
func (l *learner) shapeRoots(m *member) {
	objects := objectsOf(m)
	r := objects[0].in.call.route
	hint := r.noun()
	key := keyName(objects, m.many, true)
	e, key := l.recognise(objects, key, hint, m.name)
	if e == nil {
		e = l.addEntity(hint, key)
	}
	form := formOf(objects)
	i := slices.IndexFunc(e.shapes, func(s *shape) bool {
		return s.source == "" && s.keyName == key && overlap(form, formOf(s.firstObjects())) >= 0.6
	})
	if i < 0 {
		m.nested = l.addShape(e, key, variable(e.name, nil))
	} else {
		m.nested = e.shapes[i]
	}
	m.kind = recordMember
	for _, object := range objects {
		c := object.in.call
		if s := m.nested.see(object, nil); s != nil {
			if c.shown == nil {
				c.shown = map[*member][]*sight{}
			}
			c.shown[m] = append(c.shown[m], s)
		}
	}
	if m.many && r.rows == nil {
		r.rows = m
	} else if !m.many && r.single == nil {
		r.single = m
	}
}

func (s *shape) firstObjects() []placed {
	objects := make([]placed, min(len(s.sights), 200))
	for i := range objects {
		objects[i].V = s.sights[i].object
	}
	return objects
}

// formOf gives the names that most of the objects have.
func formOf(objects []placed) map[string]bool {
	objects = objects[:min(len(objects), 200)]
	counts := map[string]int{}
	for _, object := range objects {
		for _, name := range object.Names() {
			counts[name]++
		}
	}
	form := map[string]bool{}
	for name, n := range counts {
		if n*2 > len(objects) {
			form[name] = true
		}
	}
	return form
}

func (l *learner) addShape(e *entity, key, name string) *shape {
	s := &shape{entity: e, keyName: key, faithful: map[*field]*member{}}
	s.name = unique(name, func(name string) bool {
		return slices.ContainsFunc(l.shapes, func(other *shape) bool { return other.name == name })
	})
	e.shapes, l.shapes = append(e.shapes, s), append(l.shapes, s)
	return s
}

// see notes an object of the shape. It gives nil for one without a key.
func (s *shape) see(object placed, parent *sight) *sight {
	key := object.Get(s.keyName)
	if !key.IsScalar() {
		return nil
	}
	r := s.entity.byKey[key.Key()]
	if r == nil {
		r = &record{key: key, sample: object.V}
		s.entity.byKey[key.Key()] = r
		s.entity.records = append(s.entity.records, r)
	} else if r.sights[len(r.sights)-1].shape != s {
		for name, v := range object.Members {
			if r.sample.Get(name).IsAbsent() {
				r.sample = r.sample.With(name, v)
			}
		}
	}
	seen := &sight{at: object.in.at, moment: object.in.moment, call: object.in.call, object: object.V, shape: s, record: r, parent: parent}
	s.sights, r.sights = append(s.sights, seen), append(r.sights, seen)
	return seen
}

// openObject finds what the members of a record, or of a plain object inside it, hold.
func (l *learner) openObject(s *shape, outer *member, objects []placed) []*member {
	names, _ := namesOf(objects)
	members := make([]*member, len(names))
	for i, name := range names {
		members[i] = &member{name: name, shape: s, outer: outer}
		l.openMember(members[i])
	}
	return members
}

func (l *learner) openMember(m *member) {
	objects := objectsOf(m)
	if len(objects) == 0 {
		return
	}
	if m.many && l.openSlots(m, objects) {
		return
	}
	hasID := func(object placed) bool { return keyName([]placed{object}, false, false) != "" }
	if share(explain.Spread(objects, 500), hasID) < 1 && m.holdsKeys() {
		m.projects = true
		if objects = slices.DeleteFunc(objects, func(object placed) bool { return !hasID(object) }); len(objects) == 0 {
			return
		}
	}
	if key := keyName(objects, m.many, false); key != "" && m.shape.depth() < maxShapeDepth && !repeatsKey(objects, key) {
		l.shapeNested(m, objects, key)
		return
	}
	names, total := namesOf(objects)
	onlyObjects := !slices.ContainsFunc(m.shape.sights, func(s *sight) bool {
		kind := m.raw(s.object).Kind()
		return kind != value.KindObject && kind != value.KindAbsent
	})
	if onlyObjects && isPlain(names, total, len(objects)) {
		m.kind = objectMember
		m.inner = l.openObject(m.shape, m, objects)
	}
}

// namesake gives the member that holds records at the same place in another shape of the entity, or nil.
func (m *member) namesake() *member {
	for _, s := range m.shape.entity.shapes {
		for _, other := range leaves(s.members) {
			if other.nested != nil && other.path() == m.path() {
				return other
			}
		}
	}
	return nil
}

// repeatsKey reports whether the objects merely repeat the key of the record that they are a part of.
func repeatsKey(objects []placed, key string) bool {
	same := func(object placed) bool {
		return object.Get(key).IsAbsent() || lang.Same(object.Get(key), object.in.record.key)
	}
	return len(firstOfEach(objects, key, 3)) == 3 && share(objects, same) == 1
}

func (s *shape) depth() int {
	if s.outer == nil {
		return 0
	}
	return s.outer.shape.depth() + 1
}

func (l *learner) shapeNested(m *member, objects []placed, key string) {
	e, key := l.recognise(objects, key, m.name, m.path())
	if elsewhere := m.namesake(); e == nil && elsewhere != nil {
		e = elsewhere.nested.entity
	}
	if e == nil {
		if variesWithin(objects, key) {
			return // its id is only good inside the record that holds it
		}
		e = l.addEntity(m.name, key)
	}
	m.kind, m.nested = recordMember, l.addShape(e, key, m.shape.name+"."+m.path())
	m.nested.outer = m
	for _, object := range objects {
		m.nested.see(object, object.in)
	}
}

// openWhole descends the objects and lists of a value that always has the form of v, so that each text in
// it is explained by itself.
func openWhole(m *member, v value.V) {
	names := v.Names()
	switch {
	case len(v.Items()) == 0 || len(v.Items()) > maxSlots:
		return
	case v.Kind() == value.KindObject:
		m.kind = objectMember
	default:
		m.kind = slotsMember
		for i := range v.Items() {
			names = append(names, strconv.Itoa(i))
		}
	}
	for i, name := range names {
		inner := &member{name: name, shape: m.shape, outer: m}
		m.inner = append(m.inner, inner)
		openWhole(inner, v.Items()[i])
	}
}

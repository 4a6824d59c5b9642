package traffic

import (
	"slices"
	"strings"
	"time"

	"holdout/infer/internal/words"
	"holdout/internal/table"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// findFields joins the members of an entity's shapes into fields, and gives those their types.
func (l *learner) findFields() {
	var members []*member
	for _, s := range l.shapes {
		members = append(members, leaves(s.members)...)
	}
	inParallel(members, func(m *member) {
		m.profile()
		m.samples()
	})
	for _, m := range members {
		m.shape.entity.attach(m)
	}
	for _, e := range l.entities {
		e.joinRenamed()
		for _, f := range e.fields {
			f.findOptional()
			l.typeField(f)
		}
	}
	for _, e := range l.entities {
		for _, r := range e.records {
			r.key, _ = table.Convert(r.key, e.key.Type)
		}
	}
	for _, e := range l.entities {
		for _, f := range e.fields {
			if f.target != nil {
				f.typeReference()
			}
		}
	}
	for _, e := range l.entities {
		inParallel(e.fields, l.findFaithful)
		for _, f := range e.fields {
			for _, m := range f.faithful {
				m.shape.faithful[f] = m
			}
		}
		e.fields = slices.DeleteFunc(e.fields, func(f *field) bool {
			return f != e.key && !slices.ContainsFunc(f.members, (*member).isFaithful)
		})
	}
}

func (m *member) isFaithful() bool { return m.field != nil && m.shape.faithful[m.field] == m }

// profile notes how a member shows that it is unset.
func (m *member) profile() {
	presence := map[int][2]bool{}
	for _, s := range m.shape.sights {
		v := m.raw(s.object)
		m.showsNull = m.showsNull || v.Kind() == value.KindNull
		m.showsEmpty = m.showsEmpty || v.Kind() == value.KindList && len(v.Items()) == 0
		seen := presence[s.moment]
		if v.IsAbsent() {
			seen[0] = true
		} else {
			seen[1] = true
		}
		presence[s.moment] = seen
		// Within one answer, only the record can decide whether a member is there.
		m.omits = m.omits || seen[0] && seen[1]
	}
	m.optional = m.omits && (m.showsNull || m.showsEmpty)
	m.omits = m.omits && !m.optional
}

func (e *entity) attach(m *member) {
	f := e.field(m.path())
	if f == nil {
		f = e.rewrapped(m)
	}
	if m.path() == m.shape.keyName {
		f = e.key
	} else if f == nil || f == e.key || m.nested != nil && f.target != nil && (f.target != m.nested.entity || f.many != m.many) {
		f = e.addField(m.path())
	}
	m.field, f.members = f, append(f.members, m)
	if m.nested != nil {
		f.target, f.many = m.nested.entity, m.many
	}
}

// rewrapped finds the field that other shapes show inside another wrapper, as attributes.title is title.
func (e *entity) rewrapped(m *member) *field {
	for _, f := range e.fields {
		taken := slices.ContainsFunc(f.members, func(other *member) bool { return other.shape == m.shape })
		if !taken && f != e.key && f.plainName() == m.plainPath() {
			return f
		}
	}
	return nil
}

// plainName is the field's name without a wrapper.
func (f *field) plainName() string {
	if len(f.members) == 0 {
		return f.Name
	}
	return f.members[0].plainPath()
}

func (m *member) plainPath() string {
	outermost := m
	for outermost.outer != nil {
		outermost = outermost.outer
	}
	if outermost.isWrapper() {
		return strings.TrimPrefix(m.path(), outermost.name+".")
	}
	return m.path()
}

// isWrapper reports whether a plain object holds much of its record, and is not one value of it such as an address.
func (m *member) isWrapper() bool {
	return m.kind == objectMember && len(m.inner) >= len(m.shape.members)-1
}

func (f *field) findOptional() {
	omitted := slices.ContainsFunc(f.members, func(m *member) bool { return m.omits })
	f.Optional = slices.ContainsFunc(f.members, func(m *member) bool {
		// An export may well be written otherwise than answers are.
		return m.optional || omitted && m.shape.source == "" && (m.showsNull || m.showsEmpty) && f.omittedInAnswers()
	})
	for _, m := range f.members {
		m.omits = m.omits && !f.Optional
	}
}

func (f *field) omittedInAnswers() bool {
	return slices.ContainsFunc(f.members, func(m *member) bool { return m.omits && m.shape.source == "" && m.shape.outer == nil })
}

// joinRenamed joins a column of an export or a history to the field that the API shows under another name.
func (e *entity) joinRenamed() {
	inRows := func(m *member) bool { return m.shape.source != "" }
	for _, column := range slices.Clone(e.fields) {
		if len(column.members) != 1 || !inRows(column.members[0]) || column == e.key || column.target != nil {
			continue
		}
		m := column.members[0]
		var best *field
		bestScore := 0.7
		for _, f := range e.fields {
			if slices.ContainsFunc(f.members, func(other *member) bool { return other.shape == m.shape }) || f == e.key {
				continue
			}
			if score := e.sameValues(m, f.members[0]); score >= 0.7 && score+words.Likeness(m.name, f.Name) > bestScore {
				best, bestScore = f, score+words.Likeness(m.name, f.Name)
			}
		}
		if best != nil {
			m.field, best.members = best, append(best.members, m)
			e.fields = slices.DeleteFunc(e.fields, func(f *field) bool { return f == column })
		}
	}
}

// sameValues is how much better than chance a column's last value equals what the API first shows, or is
// in the record that it shows.
func (e *entity) sameValues(column, shown *member) float64 {
	counts := map[string]int{}
	var pairs, equal, commonest int
	for _, r := range e.records {
		var before, after value.V
		for _, s := range r.sights {
			if s.shape == column.shape {
				before = column.raw(s.object)
			} else if s.shape == shown.shape && !before.IsAbsent() {
				after = shown.raw(s.object)
				break
			}
		}
		if before.IsNil() || after.IsNil() {
			continue
		}
		pairs++
		counts[before.Key()]++
		commonest = max(commonest, counts[before.Key()])
		if lang.Same(before, after) || slices.ContainsFunc(after.Items(), func(v value.V) bool { return lang.Same(before, v) }) {
			equal++
		}
	}
	if pairs-commonest < 3 {
		return 0
	}
	return float64(equal-commonest) / float64(pairs-commonest)
}

// samples gives distinct values of a member.
func (m *member) samples() []value.V {
	if m.distinct == nil {
		m.distinct = m.findSamples()
	}
	return m.distinct
}

func (m *member) findSamples() []value.V {
	const limit = 2000
	values := []value.V{}
	seen := map[string]bool{}
	var last value.V
	for _, s := range m.shape.sights {
		v := m.raw(s.object)
		if v.IsNil() || v.Equal(last) || m.isProjection(v) {
			continue
		}
		last = v
		if spelled := v.Kind().String() + v.String(); !seen[spelled] {
			seen[spelled] = true
			if values = append(values, v); len(values) == limit {
				break
			}
		}
	}
	return values
}

func (e *entity) hasKey(v value.V) bool { return e.byKey[v.Key()] != nil }

func flatten(values []value.V) []value.V {
	var flat []value.V
	for _, v := range values {
		if v.Kind() == value.KindList {
			flat = append(flat, v.Items()...)
		} else if !v.IsNil() {
			flat = append(flat, v)
		}
	}
	return flat
}

// stored gives a member's value as its field would hold it, or absent if the object doesn't tell.
func (m *member) stored(object value.V) value.V {
	v := m.raw(object)
	if m.isProjection(v) {
		return value.Absent()
	}
	if v.IsAbsent() && m.omits {
		v = value.Null()
	}
	switch f := m.field; {
	case v.Kind() == value.KindNull && f.many && f.target != nil:
		return value.List()
	case v.IsNil():
		return v
	case f.target != nil && v.Kind() == value.KindList:
		keys := make([]value.V, len(v.Items()))
		for i, item := range v.Items() {
			keys[i] = m.reference(item)
			if f.By == "" {
				keys[i], _ = table.Convert(keys[i], f.target.key.Type)
			}
		}
		return value.List(keys...)
	case f.target != nil:
		v = m.reference(v)
	case f.Type == schemas.TypeTime:
		v, _ = lang.ParseTime(v, m.format)
	}
	v, _ = table.Convert(v, m.field.Type)
	return v
}

func (m *member) reference(v value.V) value.V {
	switch {
	case m.nested != nil && v.Kind() == value.KindObject:
		return v.Get(m.nested.keyName)
	case m.byValue != nil:
		return m.byValue[v.Key()]
	default:
		return v
	}
}

// step is the step of time in which a field is shown, in microseconds.
func (f *field) step() int64 { return int64(lang.Resolution(f.format) / time.Microsecond) }

package traffic

import (
	"slices"
	"sort"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// subject is a record that a write may change.
type subject struct {
	expr   schemas.Expr
	entity *entity
	// name is set if the expression is a variable.
	name string
}

// main is the record that a write is about.
func (r *route) main() *binding {
	if subjects := r.subjects(); len(subjects) > 0 {
		return subjects[len(subjects)-1]
	}
	return nil
}

// subjectsOf lists the records that a route names or makes, the main one first, and then those that the
// main one points at after and before the write. Unless all are asked for, it skips those that never change.
func (l *learner) subjectsOf(r *route, all bool) []subject {
	var subjects []subject
	for _, b := range slices.Backward(r.subjects()) {
		subjects = append(subjects, subject{schemas.Expr(b.name), b.entity, b.name})
	}
	main := r.main()
	if main == nil {
		return nil
	}
	for _, f := range main.entity.fields {
		if f.target == nil || f.many || !f.Stored() || !all && !f.target.changes() {
			continue
		}
		if !r.deletes() {
			subjects = append(subjects, subject{expr: lang.Dot(schemas.Expr(main.name), f.Name), entity: f.target})
		}
		if r.deletes() || f.mutable && main != r.created {
			subjects = append(subjects, subject{expr: lang.Dot(lang.Call("before", schemas.Expr(main.name)), f.Name), entity: f.target})
		}
	}
	return subjects
}

func (e *entity) changes() bool {
	return slices.ContainsFunc(e.fields, func(f *field) bool { return f.mutable && f.Computed == "" })
}

func (l *learner) subjectRecord(s subject, scope *lang.Scope) *record {
	v := l.cache.Eval(s.expr, scope)
	if v.IsNil() {
		return nil
	}
	return s.entity.byKey[scope.As(v, scope.Schema.Entity(s.entity.name).Self).Key()]
}

// mayChange reports whether a later or earlier write could be why a field differs. One of the same kind
// that doesn't name a field that callers set is taken to leave it alone.
func (w *call) mayChange(f *field, like *call, l *learner) bool {
	if !f.input || w.route != like.route || w.Request.Body.IsAbsent() {
		return true
	}
	body := lang.NewScope(&lang.World{}).With("body", lang.Plain(w.Request.Body))
	return slices.ContainsFunc(w.route.namesakes(f), func(in *input) bool { return !l.cache.Eval(in.expr, body).IsAbsent() })
}

func (r *route) namesakes(f *field) []*input {
	found, known := r.namesakesOf[f]
	if !known {
		found = slices.DeleteFunc(slices.Clone(r.inputs), func(in *input) bool { return in.likeness(f) < 0.7 })
		if r.namesakesOf == nil {
			r.namesakesOf = map[*field][]*input{}
		}
		r.namesakesOf[f] = found
	}
	return found
}

// disturbed reports whether a write other than c, from the event at from through the one at to, may have changed the field.
func (l *learner) disturbed(r *record, f *field, c *call, from, to int) bool {
	i := sort.Search(len(r.writes), func(i int) bool { return r.writes[i].at >= from })
	for ; i < len(r.writes) && r.writes[i].at <= to; i++ {
		if r.writes[i] != c && r.writes[i].mayChange(f, c, l) {
			return true
		}
	}
	return false
}

// after gives the value that a write left in a field: the next one seen, if no other write came between.
// Until the timeline holds the effects of writes, the value before must be as sure.
func (l *learner) after(r *record, f *field, c *call, created bool) value.V {
	next := sort.Search(len(r.sights), func(i int) bool { return r.sights[i].at >= c.at })
	if !created && !l.guessing {
		last := next - 1
		for last >= 0 && r.sights[last].value(f).IsAbsent() {
			last--
		}
		if last < 0 || l.disturbed(r, f, c, r.sights[last].at+1, c.at) {
			return value.Absent()
		}
	}
	for _, s := range r.sights[next:] {
		if v := s.value(f); !v.IsAbsent() {
			if l.disturbed(r, f, c, c.at, s.at) {
				break
			}
			return v
		}
	}
	if created {
		return r.implied[f]
	}
	return value.Absent()
}

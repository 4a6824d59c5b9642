package traffic

import (
	"slices"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
)

// subject is a record that a write may change.
type subject struct {
	expr   schemas.Expr
	entity *entity
	// name is set if the expression is a variable.
	name string
	// each, if set, lists the records of via that point at the main one; expr then reads `item`.
	each schemas.Expr
	via  *entity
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
		subjects = append(subjects, subject{expr: schemas.Expr(b.name), entity: b.entity, name: b.name})
	}
	main := r.main()
	if main == nil {
		return nil
	}
	if m := r.merge; m != nil && m.gone == subjects[0].expr {
		return []subject{{expr: m.survivor, entity: m.entity}}
	} else if m != nil {
		return subjects[:1]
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
	if main != r.created && !r.deletes() {
		subjects = append(subjects, l.linkedSubjects(main)...)
	}
	return subjects
}

// linkedSubjects are the records to which a change may spread: those with a like field that point at the
// record, or are joined to it by a record that points at both.
func (l *learner) linkedSubjects(main *binding) []subject {
	alike := func(e *entity) bool {
		return slices.ContainsFunc(e.fields, func(f *field) bool {
			own := main.entity.field(f.Name)
			return own != nil && own.mutable && f.mutable && f.input && f.format == "" && (f.Type != schemas.TypeText || explain.Distinct(f.values(), 12) != nil)
		})
	}
	var subjects []subject
	for _, link := range l.linksTo(main.entity) {
		if link.many {
			continue
		}
		each := link.listFor(schemas.Expr(main.name))
		if alike(link.entity) {
			subjects = append(subjects, subject{expr: "item", entity: link.entity, each: each, via: link.entity})
		}
		for _, other := range link.entity.fields {
			if other != link && other.target == main.entity && !other.many && link.entity != main.entity && alike(other.target) {
				subjects = append(subjects, subject{expr: lang.Dot("item", other.Name), entity: other.target, each: each, via: link.entity})
			}
		}
	}
	return subjects
}

// reach gives the records that a subject is in a call.
func (l *learner) reach(s subject, c *call) []effect {
	const maxItems = 10
	scopes := []*lang.Scope{l.scope(c, c.at+1)}
	if outer := scopes[0]; s.each != "" {
		scopes = nil
		for _, item := range explain.Spread(l.cache.Eval(s.each, outer).Each(), maxItems) {
			scopes = append(scopes, outer.With("item", item))
		}
	}
	var effects []effect
	for _, scope := range scopes {
		v := l.cache.Eval(s.expr, scope)
		if r := s.entity.byKey[scope.As(v, scope.Schema.Entity(s.entity.name).Self).Key()]; r != nil {
			effects = append(effects, effect{c, scope, r})
		}
	}
	return effects
}

func (e *entity) changes() bool {
	return slices.ContainsFunc(e.fields, func(f *field) bool { return f.mutable && f.Computed == "" })
}

// noteWrites gives each record the calls that may have changed it: those that name it, or a record that points at it.
func (l *learner) noteWrites() {
	subjects := map[*route][]subject{}
	for _, r := range l.routes {
		subjects[r] = l.subjectsOf(r, true)
	}
	for _, c := range l.calls {
		if !c.succeeded() || !c.route.writes() {
			continue
		}
		for _, subject := range subjects[c.route] {
			for _, e := range l.reach(subject, c) {
				if !slices.Contains(e.record.writes, c) {
					e.record.writes = append(e.record.writes, c)
					if subject.via != nil {
						e.record.spread = append(e.record.spread, c)
					}
				}
			}
		}
	}
}

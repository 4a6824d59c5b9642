package traffic

import (
	"net/http"
	"slices"

	"holdout/internal/twin/lang"
	"holdout/schemas"
)

// sketchAnswer tells the engine where an answer's records are, and whose they are.
func (l *learner) sketchAnswer(r *route) {
	if r.created != nil {
		r.op.Do = []schemas.Step{{Create: r.created.entity.name, As: r.created.name, Set: r.impliedSets()}}
	}
	if len(r.envelope.sights) == 0 {
		return
	}
	root, ok := l.template(r.envelope.members[0], nil)
	if !ok {
		return
	}
	holder := func(t *schemas.Template) {
		switch {
		case r.rows != nil && t.View == r.rows.nested.name && t.Value == "absent":
			if t.Value = "rows"; r.showsSource() {
				t.Value = r.sourceExpr()
			}
		case r.created != nil && r.single != nil && t.View == r.single.nested.name:
			t.Value = schemas.Expr(r.created.name)
		}
	}
	root = mapTemplate(root, holder)
	r.op.Answer.Body = &root
	if r.rows != nil && !r.showsSource() {
		r.op.List = r.sketchList()
	}
}

func (r *route) impliedSets() schemas.Members {
	var sets schemas.Members
	for _, b := range r.bindings {
		for _, f := range r.created.entity.fields {
			if f.implied && !f.many && f.target == b.entity {
				sets = append(sets, schemas.Member{Name: f.Name, Template: schemas.Template{Value: schemas.Expr(b.name)}})
			}
		}
	}
	return sets
}

// showsSource reports whether the answer is a stored list, whole and as it is.
func (r *route) showsSource() bool {
	return r.source != nil && !slices.ContainsFunc(r.good, func(c *call) bool { return len(c.query.Names()) > 0 })
}

func (r *route) sourceExpr() schemas.Expr {
	return lang.Dot(schemas.Expr(r.bindings[len(r.bindings)-1].name), r.source.Name)
}

func (r *route) sketchList() *schemas.List {
	e := r.rows.nested.entity
	list := &schemas.List{Entity: e.name}
	if r.source != nil && len(r.source.Children) != 1 {
		list.From = r.sourceExpr()
		return list
	}
	for _, b := range r.bindings {
		for _, f := range e.fields {
			if f.implied && !f.many && f.target == b.entity {
				test := schemas.Test{Fields: []schemas.Expr{lang.Dot("item", f.Name)}, Op: schemas.OpEquals, Value: schemas.Expr(b.name)}
				list.Where = append(list.Where, test)
			}
		}
	}
	return list
}

// sketch gives the model just enough for the engine to follow the history: what answers show, and deletions.
func (l *learner) sketch() {
	for _, s := range l.shapes {
		l.views[s] = l.members(s.members, nil)
	}
	for _, r := range l.routes {
		r.op = schemas.Operation{Route: r.name, Body: r.bodyParams(), Answer: schemas.Answer{Status: http.StatusOK}}
		for _, b := range r.bindings {
			r.op.Let = append(r.op.Let, schemas.Assignment{Name: b.name, Value: b.expr})
		}
		if r.deletes() {
			r.op.Do = []schemas.Step{{Delete: schemas.Expr(r.bindings[len(r.bindings)-1].name)}}
		}
		if r.merge != nil {
			r.op.Do = l.mergeSteps(r.merge)
		}
		l.sketchAnswer(r)
	}
	l.findCascades()
}

package traffic

import (
	"slices"

	"holdout/infer/internal/explain"
	"holdout/infer/internal/words"
	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
)

// bindPaths finds the record that each parameter of a path names. Routes that start alike share the
// evidence and the result.
func (l *learner) bindPaths() {
	indexes := map[*field]map[string][]*record{}
	for depth := 0; slices.ContainsFunc(l.routes, func(r *route) bool { return depth < len(r.Segments) }); depth++ {
		var order []string
		groups := map[string][]*route{}
		for _, r := range l.routes {
			if depth < len(r.Segments) && isParam(r.Segments[depth]) {
				prefix := twin.Route{Segments: r.Segments[:depth]}.String()
				if groups[prefix] == nil {
					order = append(order, prefix)
				}
				groups[prefix] = append(groups[prefix], r)
			}
		}
		for _, prefix := range order {
			if b := l.bind(groups[prefix], depth, indexes); b != nil {
				for _, r := range groups[prefix] {
					r.bindings = append(r.bindings, b)
				}
			}
		}
	}
}

func (l *learner) bind(routes []*route, depth int, indexes map[*field]map[string][]*record) *binding {
	var calls []*call
	for _, r := range routes {
		calls = append(calls, r.good...)
	}
	if len(calls) == 0 {
		calls = routes[0].calls
	}
	calls = explain.Spread(calls, 400)
	earlier := routes[0].bindings
	hint := (&route{Route: twin.Route{Segments: routes[0].Segments[:depth]}}).lastLiteral()
	var best *binding
	bestScore := 0.0
	for _, e := range l.entities {
		for _, f := range e.fields {
			if f.Type != schemas.TypeText && f.Type != schemas.TypeInteger {
				continue
			}
			if indexes[f] == nil {
				indexes[f] = f.index()
			}
			for _, b := range candidateBindings(f, earlier, indexes[f]) {
				b.param = routes[0].Segments[depth].Param
				if score := b.score(calls, hint, earlier); score > bestScore {
					best, bestScore = b, score
				}
			}
		}
	}
	if best == nil {
		return nil
	}
	best.name = variable(best.entity.name, bindingNames(earlier))
	best.expr = best.spell()
	return best
}

func bindingNames(bindings []*binding) []string {
	names := make([]string, len(bindings))
	for i, b := range bindings {
		names[i] = b.name
	}
	return names
}

func (f *field) index() map[string][]*record {
	index := map[string][]*record{}
	for _, r := range f.entity.records {
		if v := r.first(f); !v.IsNil() {
			index[v.Key()] = append(index[v.Key()], r)
		}
	}
	return index
}

func candidateBindings(f *field, earlier []*binding, index map[string][]*record) []*binding {
	var candidates []*binding
	if f.target == nil { // a reference names a record only under a parent, as a user does a project's member
		candidates = append(candidates, &binding{entity: f.entity, field: f, index: index})
	}
	for _, parent := range earlier {
		for _, within := range f.entity.fields {
			if within != f && within.target == parent.entity && !within.many && len(index) < len(f.entity.records) {
				candidates = append(candidates, &binding{entity: f.entity, field: f, index: index, within: within, parent: parent})
			}
		}
	}
	return candidates
}

// find gives the one record that the call's path names, whether or not it existed then, or nil.
func (b *binding) find(c *call) *record {
	var found *record
	for _, r := range b.index[c.path.Get(b.param).Key()] {
		if b.within != nil && b.within.referent(r.first(b.within)) != b.parent.find(c) {
			continue
		}
		if found != nil {
			return nil
		}
		found = r
	}
	return found
}

func (b *binding) score(calls []*call, hint string, earlier []*binding) float64 {
	found := share(calls, func(c *call) bool { return b.find(c) != nil })
	likeness := words.Likeness(hint, b.entity.name)
	for _, parent := range earlier {
		for _, f := range parent.entity.fields {
			if f.target == b.entity {
				likeness = max(likeness, words.Likeness(hint, f.Name))
			}
		}
	}
	// An answer that shows the record, or a record that points at it, is the best evidence.
	showing := slices.DeleteFunc(slices.Clone(calls), func(c *call) bool { return len(c.shown) == 0 })
	echo := share(showing, func(c *call) bool { return c.shows(b.find(c), b.entity) })
	if found < 0.3 || found < 0.8 && echo < 0.3 && likeness < 0.5 {
		return 0
	}
	if b.field.Type == schemas.TypeInteger && echo < 0.3 && likeness == 0 && b.field != b.entity.key {
		return 0
	}
	itself := share(showing, func(c *call) bool { return c.shows(b.find(c), nil) })
	score := found + 2*echo + itself + likeness + 0.05/float64(len(b.entity.records))
	if b.field == b.entity.key {
		score += 0.1
	}
	if b.within != nil {
		score -= 0.01
	}
	return score
}

func (c *call) shows(target *record, e *entity) bool {
	for _, sights := range c.shown {
		s := sights[0]
		pointing := func(f *field) bool { return e != nil && f.target == e && !f.many && f.referent(s.value(f)) == target }
		if target != nil && (s.record == target || slices.ContainsFunc(s.shape.entity.fields, pointing)) {
			return true
		}
	}
	return false
}

func (b *binding) spell() schemas.Expr {
	name, param := lang.Quote(b.entity.name), lang.Dot("path", b.param)
	switch {
	case b.field == b.entity.key:
		return lang.Call("get", name, param)
	case b.within != nil:
		return lang.Call("lookup", name, lang.Quote(b.field.Name), param, lang.Quote(b.within.Name), schemas.Expr(b.parent.name))
	default:
		return lang.Call("lookup", name, lang.Quote(b.field.Name), param)
	}
}

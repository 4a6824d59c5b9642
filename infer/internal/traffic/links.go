package traffic

import (
	"slices"
	"strings"

	"holdout/infer/internal/words"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// findLinks finds the references that are plain values, and what the lists of records inside others are.
func (l *learner) findLinks() {
	unique := map[*field]map[string]*record{}
	for _, e := range l.entities {
		for _, f := range e.fields {
			unique[f] = f.uniqueIndex()
		}
	}
	for _, e := range l.entities {
		for _, f := range e.fields {
			if f.target == nil && f != e.key && f.Type != schemas.TypeTime && f.Type != schemas.TypeBoolean {
				l.linkValues(f, unique)
			}
		}
	}
	for _, e := range l.entities {
		for _, f := range slices.Clone(e.fields) {
			if f.many && f.target != nil {
				f.findChildren()
			}
		}
	}
}

// uniqueIndex finds records by a field, if no two have the same value in it.
func (f *field) uniqueIndex() map[string]*record {
	if f.target != nil || f.many || f.Type != schemas.TypeText && f.Type != schemas.TypeInteger {
		return nil
	}
	index := map[string]*record{}
	for _, r := range f.entity.records {
		v := r.first(f)
		if v.IsAbsent() {
			continue
		}
		if v.String() == "" || index[v.Key()] != nil {
			return nil
		}
		index[v.Key()] = r
	}
	return index
}

// values gives the distinct values, and items of lists, that a field was seen to hold.
func (f *field) values() []value.V {
	var values []value.V
	seen := map[string]bool{}
	for _, m := range f.members {
		for _, v := range flatten(m.samples()) {
			if v = m.reference(v); m.isFaithful() && !seen[v.Key()] && v.String() != "" {
				seen[v.Key()] = true
				values = append(values, v)
			}
		}
	}
	return values
}

// linkValues makes a field a reference if its values are those of a unique field. Small numbers are found
// in every entity's ids, so they also need a name that fits, or to be most of an entity's ids.
func (l *learner) linkValues(f *field, unique map[*field]map[string]*record) {
	values := f.values()
	if len(values) == 0 || !values[0].IsScalar() {
		return
	}
	var best *field
	bestScore := 0.0
	for _, e := range l.entities {
		for _, by := range e.fields {
			index := unique[by]
			found := share(values, func(v value.V) bool { return index[v.Key()] != nil })
			if by == f || found < 0.8 || f.mirrors(by) {
				continue
			}
			likeness := words.Likeness(f.Name, e.name)
			cover := found * float64(len(values)) / float64(len(index))
			sample := values[0].String()
			distinctive := values[0].Kind() == value.KindText && (strings.Contains(sample, "://") || by == e.key && len(sample) >= 8)
			named := likeness >= 0.5 && (by == e.key || by.Type == schemas.TypeText) && !words.Has(f.Name, "count", "total", "num") &&
				(f.many || !strings.HasSuffix(f.Name, "s") || strings.HasSuffix(f.Name, "us")) &&
				(values[0].Kind() == value.KindText || !l.belongsElsewhere(f, e))
			covering := by == e.key && e != f.entity && len(values) >= 3 && cover >= 0.5 && found == 1 &&
				(by.Type == schemas.TypeText || words.Has(f.Name, "id", "by", "owner", "author", "assignee", "creator"))
			if score := found + 2*likeness + cover/2; (distinctive || named || covering) && score > bestScore {
				best, bestScore = by, score
			}
		}
	}
	if best == nil {
		return
	}
	f.target, f.Ref = best.entity, best.entity.name
	if best != best.entity.key {
		f.By = best.Name
		f.byIndex = unique[best]
	}
}

// belongsElsewhere reports whether an entity's name says that it serves a third one, which the field doesn't name:
// the kinds of orders are not what the bare number in a customer's "kind" means.
func (l *learner) belongsElsewhere(f *field, target *entity) bool {
	own := slices.Concat(words.Of(f.Name), words.Of(f.entity.name))
	return !words.Has(f.Name, "id") && slices.ContainsFunc(l.entities, func(third *entity) bool {
		name := words.Of(third.name)
		return third != target && len(name) == 1 && words.Has(target.name, name[0]) && !slices.Contains(own, name[0])
	})
}

// mirrors reports whether two fields of one entity say the same of each record.
func (f *field) mirrors(other *field) bool {
	return f.entity == other.entity && share(f.entity.records, func(r *record) bool { return lang.Same(r.first(f), r.first(other)) }) > 0.5
}

// referent gives the record that a value of a reference leads to, or nil.
func (f *field) referent(v value.V) *record {
	if f.By != "" {
		return f.byIndex[v.Key()]
	}
	return f.target.byKey[v.Key()]
}

// pair is a record listed under another.
type pair struct{ parent, child *record }

func distinctPairs(pairs []pair) []pair {
	seen := map[pair]bool{}
	return slices.DeleteFunc(pairs, func(p pair) bool {
		again := seen[p] || p.parent == nil
		seen[p] = true
		return again
	})
}

// findChildren turns a list of records into a list of children, if they point back or have no other parent.
func (f *field) findChildren() {
	var pairs []pair
	for _, s := range f.changesSeen() {
		for _, key := range s.value(f).Items() {
			if child := f.referent(key); child != nil {
				pairs = append(pairs, pair{s.record, child})
			}
		}
	}
	pairs = distinctPairs(pairs)
	child := f.target
	back := backLinks(child, f.entity, pairs)
	onlyNested := !child.exported && slices.ContainsFunc(f.members, func(m *member) bool { return m.nested != nil })
	if len(back) == 0 && onlyNested && len(pairs) >= 3 && haveOneParent(pairs) {
		child.owner = child.imply(f.entity, pairs)
		back = []*field{child.owner}
	}
	for _, link := range back {
		f.Children = append(f.Children, link.Name)
	}
}

// backLinks gives the one or two references of the children that together lead to the parent in every pair.
func backLinks(child, parent *entity, pairs []pair) []*field {
	var links []*field
	for _, link := range child.fields {
		if link.target != parent || link.many {
			continue
		}
		left := slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return p.child.everPointsAt(link, p.parent) })
		if len(left)*10 < len(pairs)*8 {
			links, pairs = append(links, link), left
		}
	}
	if len(pairs) > 0 {
		return nil
	}
	return links
}

func (r *record) everPointsAt(link *field, target *record) bool {
	return link.referent(r.first(link)) == target ||
		link.mutable && slices.ContainsFunc(r.sights, func(s *sight) bool { return link.referent(s.value(link)) == target })
}

func haveOneParent(pairs []pair) bool {
	children := map[*record]bool{}
	for _, p := range pairs {
		children[p.child] = true
	}
	return len(children) == len(pairs)
}

// imply adds a reference to the parent, which answers show only by where they list a record.
func (e *entity) imply(parent *entity, pairs []pair) *field {
	f := e.addField(variable(parent.name, nil))
	f.implied, f.target, f.Ref, f.Type = true, parent, parent.name, parent.key.Type
	for _, p := range pairs {
		p.child.setImplied(f, p.parent.key)
	}
	return f
}

func (r *record) setImplied(f *field, v value.V) {
	if r.implied == nil {
		r.implied = map[*field]value.V{}
	}
	r.implied[f] = v
}

// linkListed finds how the rows of a route belong to the record in its path: they are a list that it holds,
// they point at it, or else they do so in a way that no answer shows.
func (l *learner) linkListed(r *route) {
	if r.rows == nil || len(r.bindings) == 0 {
		return
	}
	last, child := r.bindings[len(r.bindings)-1], r.rows.nested.entity
	var pairs []pair
	for _, c := range r.good {
		for _, s := range c.shown[r.rows] {
			pairs = append(pairs, pair{last.find(c), s.record})
		}
	}
	if pairs = distinctPairs(pairs); len(pairs) == 0 {
		return
	}
	for _, f := range last.entity.fields {
		if f.many && f.target == child && share(pairs, func(p pair) bool { return p.parent.everHolds(f, p.child) }) >= 0.6 {
			r.source = f
			return
		}
	}
	if len(backLinks(child, last.entity, pairs)) > 0 || reachesThrough(child, last.entity, pairs) {
		return
	}
	if haveOneParent(pairs) {
		child.imply(last.entity, pairs)
		return
	}
	f := last.entity.addField(r.lastLiteral())
	f.implied, f.target, f.Ref, f.Type, f.many = true, child, child.name, schemas.TypeJSON, true
	for _, p := range pairs {
		p.parent.setImplied(f, value.List(append(slices.Clone(p.parent.implied[f].Items()), p.child.key)...))
	}
	r.source = f
}

func (r *record) everHolds(f *field, item *record) bool {
	if len(f.Children) > 0 && slices.ContainsFunc(f.Children, func(name string) bool { return item.everPointsAt(f.target.field(name), r) }) {
		return true
	}
	holds := func(v value.V) bool {
		return slices.ContainsFunc(v.Items(), func(key value.V) bool { return f.referent(key) == item })
	}
	return holds(r.implied[f]) || slices.ContainsFunc(r.sights, func(s *sight) bool { return holds(s.value(f)) })
}

// reachesThrough reports whether the children lead to the parent by a list of references, or by two references.
func reachesThrough(child, parent *entity, pairs []pair) bool {
	for _, link := range child.fields {
		if link.target == parent && link.many && share(pairs, func(p pair) bool { return p.child.everHolds(link, p.parent) }) > 0.95 {
			return true
		}
		if link.target == nil || link.many {
			continue
		}
		var onward []pair
		for _, p := range pairs {
			if middle := link.referent(p.child.first(link)); middle != nil {
				onward = append(onward, pair{p.parent, middle})
			}
		}
		if len(onward) == len(pairs) && len(backLinks(link.target, parent, onward)) == 1 {
			return true
		}
	}
	return false
}

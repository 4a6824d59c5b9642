package traffic

import (
	"slices"
	"sort"

	"holdout/internal/twin/lang"
	"holdout/schemas/value"
)

// mayChange reports whether a later or earlier write could be why a field differs. One of the same kind
// that doesn't name a field that callers set is taken to leave it alone.
func (w *call) mayChange(f *field, like *call, l *learner) bool {
	if !f.input || w.route != like.route || w.Request.Body.IsAbsent() {
		return true
	}
	return slices.ContainsFunc(w.route.namesakes(f), func(in *input) bool { return !l.inputOf(in, w).IsAbsent() })
}

func (l *learner) inputOf(in *input, c *call) value.V {
	return l.cache.Eval(in.expr, lang.NewScope(&lang.World{}).With("body", lang.Plain(c.Request.Body))).V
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
func (l *learner) disturbed(r *record, f *field, c *call, from, to int, onlySpread bool) bool {
	i := sort.Search(len(r.writes), func(i int) bool { return r.writes[i].at >= from })
	for ; i < len(r.writes) && r.writes[i].at <= to; i++ {
		if w := r.writes[i]; w != c && (!onlySpread || slices.Contains(r.spread, w)) && w.mayChange(f, c, l) {
			return true
		}
	}
	return false
}

// after gives the value that a write left in a field: the next one seen, if no other write came between.
// The value before must be as sure, except for writes whose effects the timeline holds.
func (l *learner) after(r *record, f *field, c *call, created bool) value.V {
	next := sort.Search(len(r.sights), func(i int) bool { return r.sights[i].at >= c.at })
	if !created {
		last := next - 1
		for last >= 0 && r.sights[last].value(f).IsAbsent() {
			last--
		}
		from := 0
		if last >= 0 {
			from = r.sights[last].at + 1
		}
		if !l.guessing && last < 0 || l.disturbed(r, f, c, from, c.at, l.guessing) {
			return value.Absent()
		}
	}
	for _, s := range r.sights[next:] {
		if v := s.value(f); !v.IsAbsent() {
			if l.disturbed(r, f, c, c.at, s.at, false) {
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

// membership is what the next sight of a list proves of one write among several: whether it added or
// removed the records that it alone mentions.
type membership struct {
	shown value.V
	sure  []value.V
}

func (m membership) allows(got value.V) bool {
	return !slices.ContainsFunc(m.sure, func(key value.V) bool { return lang.Holds(got, key) != lang.Holds(m.shown, key) })
}

// membershipAfter serves lists that are seldom seen, so that other writes nearly always come between.
func (l *learner) membershipAfter(r *record, f *field, c *call) (m membership, ok bool) {
	from, to := -1, -1
	var earlier value.V
	for _, s := range r.sights {
		v := s.value(f)
		if !v.IsAbsent() && s.at >= c.at {
			m.shown, to = v, s.at
			break
		}
		if !v.IsAbsent() {
			earlier, from = v, s.at
		}
	}
	m.sure = l.mentions(c, f.target)
	for _, w := range r.writes {
		if w != c && w.at > from && w.at <= to {
			m.sure = slices.DeleteFunc(m.sure, func(key value.V) bool { return slices.ContainsFunc(l.mentions(w, f.target), key.Equal) })
		}
	}
	if to < 0 || len(m.sure) == 0 {
		return m, false
	}
	for _, key := range earlier.Items() {
		if lang.Holds(m.shown, key) {
			m.sure = append(m.sure, key)
		}
	}
	return m, true
}

// mentions gives the records of an entity that a call names, or whose token it bears.
func (l *learner) mentions(c *call, e *entity) []value.V {
	var keys []value.V
	if c.caller != nil && e == l.callerEntity && !c.caller.Key.IsNil() {
		keys = append(keys, c.caller.Key)
	}
	scope := l.scope(c, c.at)
	for _, b := range c.route.bindings {
		if b.entity == e {
			keys = append(keys, scope.Var(b.name).V)
		}
	}
	for _, res := range l.resolvers(c.route) {
		if res.target == e {
			keys = append(keys, l.cache.Eval(res.expr, scope).V)
		}
	}
	return flatten(keys)
}

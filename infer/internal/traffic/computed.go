package traffic

import (
	"slices"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// findComputed finds the fields that follow from others, such as URLs and counts. They are then never
// stored, and so are right for new records and stay live. A field may only follow from those that callers
// set or that stand before it, which rules out circles.
func (l *learner) findComputed() {
	for _, e := range l.entities {
		changes := e.owner != nil || e.grows() || slices.ContainsFunc(l.routes, func(r *route) bool {
			return r.writes() && !r.deletes() && r.main() != nil && r.main().entity == e
		})
		richest := slices.MaxFunc(e.shapes, func(a, b *shape) int { return len(a.faithful) - len(b.faithful) })
		e.findAliases()
		for i, f := range slices.Backward(e.fields) {
			incomplete := slices.ContainsFunc(e.records, func(r *record) bool { return r.first(f).IsAbsent() })
			if f == e.key || f.input || f.implied || !f.Stored() || f.By != "" || !changes && !f.mutable && !incomplete {
				continue
			}
			if f.format != "" && (!incomplete || richest.faithful[f] != nil) {
				continue // two stamps that were always equal are still two stamps
			}
			l.compute(f, incomplete, func(other *field) bool {
				return other != f && other.Computed == "" && (other.input || other.implied || other.target != nil && f.target == nil ||
					f.Type == schemas.TypeText && other.Type != schemas.TypeText || slices.Index(e.fields, other) < i)
			})
		}
	}
}

// findAliases finds the references that only repeat the record's own key, or another reference.
func (e *entity) findAliases() {
	for _, f := range e.fields {
		other := func(r *record) bool { return !r.first(f).IsAbsent() && !lang.Same(r.first(f), r.key) }
		if f.target == e && !f.input && !slices.ContainsFunc(e.records, other) {
			f.Computed = "record"
		} else if i := slices.IndexFunc(e.fields, f.embeds); i >= 0 && f.Computed == "" {
			f.Computed = lang.Dot("record", e.fields[i].Name)
		}
	}
}

// embeds reports whether a field shows in full the record whose key another field holds. Only that other one
// is stored, since it is the one that an export has.
func (f *field) embeds(key *field) bool {
	nested := func(m *member) bool { return m.nested != nil }
	if f.target == nil || key.target != f.target || f.many || key.many || key.By != "" || key.Computed != "" ||
		!slices.ContainsFunc(f.members, nested) || slices.ContainsFunc(key.members, nested) {
		return false
	}
	together := 0
	for _, r := range f.entity.records {
		for _, s := range r.sights {
			switch a, b := s.value(f), s.value(key); {
			case a.IsAbsent():
			case b.IsAbsent() || !lang.Same(a, b):
				return false
			default:
				together++
			}
		}
	}
	return together >= 5
}

// changesSeen gives a sight for each value that each record was seen to have.
func (f *field) changesSeen() []*sight {
	var sights []*sight
	for _, r := range f.entity.records {
		var last value.V
		for _, s := range r.sights {
			if v := s.value(f); !v.IsAbsent() && !v.Equal(last) {
				last, sights = v, append(sights, s)
			}
		}
	}
	return sights
}

func (l *learner) compute(f *field, incomplete bool, usable func(*field) bool) {
	sights := explain.Spread(f.changesSeen(), 200)
	want, known := wanted(sights, func(s *sight) value.V { return s.value(f) })
	if len(sights) < 2 {
		return
	}
	commonest := commonestCount(want)
	if commonest == len(sights) {
		if incomplete && f.target == nil && !f.many && f.format == "" {
			f.Computed, f.Support = lang.Literal(want[0]), &schemas.Support{Right: commonest, Of: commonest}
		}
		return
	}
	x := examplesOf(l, sights, l.sightScope)
	features := slices.DeleteFunc(featuresOf("record", f.entity, 1, 2, usable), func(g feature) bool { return g.field == f })
	p := explain.Problem{Examples: x, Want: want, Known: known, Guesses: append(l.derivations(f, features), keyPatterns(want, sights)...), Pieces: piecesOf(features)}
	if len(sights) >= 12 && f.target == nil {
		near := slices.DeleteFunc(slices.Clone(features), func(g feature) bool { return g.Cost > 3 })
		p.Conditions = conditions(x, func() []explain.Guess { return switchesOf(near) })
	}
	if f.Type == schemas.TypeTime {
		p.Matches = func(i int, got value.V) bool { return lang.Format(got, f.format).Equal(lang.Format(want[i], f.format)) }
	}
	s := p.Solve()
	// The state may lag where a write's effect is not yet known, so a field that changes is allowed a few errors.
	wrong := s.Of - s.Right.Count()
	if wrong > 0 && (!f.mutable || f.target != nil) {
		return
	}
	if wrong*12 <= s.Of-commonest && s.Share() >= 0.95 && (len(s.Cases) == 0 || s.Of-commonest >= 5*len(s.Cases)) {
		f.Computed, f.Support = s.Expr(), s.Support()
	}
}

func commonestCount(values []value.V) int {
	counts, most := map[string]int{}, 0
	for _, v := range values {
		counts[v.Key()]++
		most = max(most, counts[v.Key()])
	}
	return most
}

// derivations guesses at a field: a copy of another, the first of a list, or a count or sum of related records.
func (l *learner) derivations(f *field, features []feature) []explain.Guess {
	guesses := guessesOf(features, func(g feature) bool {
		return g.field.Type == f.Type && g.many == f.many && g.field.target == f.target && g.Cost <= 3 && g.field.Computed == ""
	})
	for _, g := range features {
		if g.many && g.Cost == 1 {
			for _, pick := range []string{"first", "last", "len"} {
				guesses = append(guesses, explain.Guess{Expr: lang.Call(pick, g.Expr), Cost: 2})
			}
		}
	}
	guesses = slices.DeleteFunc(guesses, func(g explain.Guess) bool {
		// Who made a record and who last changed it are two fields, even if they were never seen to differ.
		return f.target != nil && slices.ContainsFunc(features, func(own feature) bool { return own.Expr == g.Expr && own.Cost == 1 })
	})
	if f.target != nil || f.Type != schemas.TypeInteger && f.Type != schemas.TypeDecimal && !f.many {
		return guesses
	}
	for _, link := range l.linksTo(f.entity) {
		guesses = append(guesses, aggregates(link.listFor("record"), link.entity)...)
	}
	return guesses
}

// linksTo gives the stored references to an entity.
func (l *learner) linksTo(target *entity) []*field {
	var links []*field
	for _, e := range l.entities {
		for _, f := range e.fields {
			if f.target == target && f.Stored() {
				links = append(links, f)
			}
		}
	}
	return links
}

// listFor spells the list of records whose reference points at a record.
func (f *field) listFor(record schemas.Expr) schemas.Expr {
	return lang.Call("where", lang.Quote(f.entity.name), lang.Quote(f.Name), record)
}

func aggregates(list schemas.Expr, e *entity) []explain.Guess {
	guesses := []explain.Guess{{Expr: lang.Call("len", list), Cost: 3}}
	for _, g := range featuresOf("#", e, 5, 1, func(f *field) bool { return f.Stored() && f.isTelling() }) {
		switch own := g.field.entity == e && g.Cost == 5; {
		case g.many:
		case g.field.Type == schemas.TypeBoolean:
			guesses = append(guesses, explain.Guess{Expr: lang.Call("count", list, g.Expr), Cost: g.Cost},
				explain.Guess{Expr: lang.Call("count", list, "!"+g.Expr), Cost: g.Cost})
		case own && g.field.target == nil && g.field != e.key && (g.field.Type == schemas.TypeDecimal || g.field.Type == schemas.TypeInteger):
			guesses = append(guesses, explain.Guess{Expr: lang.Call("sum", list, g.Expr), Cost: g.Cost + 1})
		case own:
			for _, v := range explain.Distinct(g.field.values(), 5) {
				guesses = append(guesses, explain.Guess{Expr: lang.Call("count", list, g.Expr+" == "+lang.Literal(v)), Cost: g.Cost + 1},
					explain.Guess{Expr: lang.Call("count", list, g.Expr+" != "+lang.Literal(v)), Cost: g.Cost + 2})
			}
		}
	}
	return guesses
}

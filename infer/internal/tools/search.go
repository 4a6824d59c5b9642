package tools

import (
	"slices"
	"strings"

	"holdout/infer/internal/explain"
	"holdout/infer/internal/words"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// search is how a tool finds records by other fields than their key.
type search struct {
	// name is the variable of all that are found, and first that of the first.
	name, first string
	// anyCase is the same search with letter case ignored, if that is another.
	anyCase schemas.Expr
}

// test is one way in which an argument may choose records.
type test struct {
	expr, anyCase schemas.Expr
	cost          float64
}

// hit is a call with the records that its answer names.
type hit struct {
	scope *lang.Scope
	keys  []value.V
}

// findSearch looks for the entity whose records the answers name, and for each argument's test on those.
func (l *learner) findSearch(t *tool) {
	var (
		best  []test
		found *entity
	)
	for _, e := range l.entities {
		if slices.ContainsFunc(t.subjects, func(s subject) bool { return s.entity == e }) || t.creation != nil && t.creation.entity == e {
			continue
		}
		hits := l.hits(t, e)
		var tests []test
		for _, argument := range t.arguments() {
			if chosen, ok := l.testOf(t, e, argument, hits); ok {
				tests = append(tests, chosen)
			}
		}
		if len(tests) > len(best) {
			best, found = tests, e
		}
	}
	if found == nil {
		return
	}
	spell := func(part func(test) schemas.Expr) schemas.Expr {
		return fn("filter", fn("records", lang.Quote(found.Name)), explain.And(mapped(best, part)...))
	}
	exact := spell(func(t test) schemas.Expr { return t.expr })
	t.search = &search{name: t.define("found", exact)}
	if loose := spell(func(t test) schemas.Expr { return t.anyCase }); loose != exact {
		t.search.anyCase = loose
	}
	if !slices.ContainsFunc(t.shapes, func(s *shape) bool { return s.entity == found && s.inList() }) {
		t.search.first = t.define(singular(found.Name), fn("first", schemas.Expr(t.search.name)))
		t.subjects = append(t.subjects, subject{name: t.search.first, entity: found, cost: 1})
	}
}

// hits gives the calls whose answers name records of the entity. If none does and the call is about no other
// record, an argument may be a value that only one record has.
func (l *learner) hits(t *tool, e *entity) (hits []hit) {
	shown := slices.ContainsFunc(t.shapes, func(s *shape) bool { return s.entity == e })
	if !shown && len(t.shapes) > 0 {
		return nil
	}
	sample := explain.Spread(t.done, max(4, min(30, 60_000/max(1, len(e.records)))))
	for _, c := range sample {
		h := hit{scope: l.scope(c)}
		for _, s := range c.sightings {
			if s.entity == e {
				h.keys = append(h.keys, s.key)
			}
		}
		leaves(c.answer, nil, func(path []string, leaf value.V) {
			name := t.name
			if named := kept(path, func(name string) bool { return name != anyItem }); len(named) > 0 {
				name = named[len(named)-1]
			}
			if !shown && e.mayBeNamed(name, leaf) && c.after.has(e, leaf) {
				h.keys = append(h.keys, leaf)
			}
		})
		if len(h.keys) > 0 {
			hits = append(hits, h)
		}
	}
	if len(hits) == 0 && len(t.subjects) == 0 {
		return l.soleHolders(e, sample)
	}
	return hits
}

func (l *learner) soleHolders(e *entity, calls []*call) (hits []hit) {
	holders := map[string][]value.V{}
	for _, row := range e.rows {
		for _, path := range pathsOf([]value.V{row.Fields}, nil) {
			v := at(row.Fields, path)
			for _, held := range append(slices.Clip(v.Names()), v.String()) {
				if len(held) >= 4 && len(held) < 200 && len(holders[held]) < 2 && !slices.ContainsFunc(holders[held], row.Key.Equal) {
					holders[held] = append(holders[held], row.Key)
				}
			}
		}
	}
	for _, c := range calls {
		at := slices.IndexFunc(c.args.Items(), func(v value.V) bool { return v.IsScalar() && len(holders[v.String()]) == 1 })
		if at >= 0 {
			hits = append(hits, hit{l.scope(c), holders[c.args.Items()[at].String()]})
		}
	}
	if len(hits)*10 < len(calls)*9 {
		return nil
	}
	return hits
}

// pathsOf lists the places in objects, short of lists and of objects that are keyed by data.
func pathsOf(objects []value.V, path []string) (paths [][]string) {
	for _, name := range namesOf(objects) {
		inner, values := append(slices.Clip(path), name), mapped(objects, member(name))
		if len(path) < 3 && slices.ContainsFunc(values, is(value.KindObject)) && !isKeyed(values) {
			paths = append(paths, pathsOf(values, inner)...)
		} else {
			paths = append(paths, inner)
		}
	}
	return paths
}

// testOf gives the test that every record named passes, and that the fewest others do.
func (l *learner) testOf(t *tool, e *entity, argument string, hits []hit) (best test, ok bool) {
	sent := dot("body", argument)
	hits = kept(hits, func(h hit) bool { return h.scope.Var("body").Get(argument).IsScalar() })
	if len(hits) == 0 {
		return best, false
	}
	var records []value.V
	for _, h := range hits {
		records = append(records, l.cache.Eval(fn("fields", fn("get", lang.Quote(e.Name), lang.Literal(h.keys[0]))), h.scope).V)
	}
	fewest := 0
	var candidates []test
	for _, path := range pathsOf(records, nil) {
		sample := slices.IndexFunc(records, func(record value.V) bool { return !lang.Blank(at(record, path)) })
		candidates = append(candidates, testsOn(path, sent, at(records[max(0, sample)], path), words.Likeness(argument, path[len(path)-1]))...)
	}
	for _, candidate := range append(candidates, anyOf(candidates)...) {
		passes := func(h hit) bool {
			return l.cache.Eval(fn("all", fn("get", lang.Quote(e.Name), "keys_"), candidate.expr), h.scope.With("keys_", lang.Plain(value.List(h.keys...)))).IsTrue()
		}
		if !every(hits, passes) {
			continue
		}
		size := 0
		for _, h := range hits {
			n, _ := l.cache.Eval(fn("count", fn("records", lang.Quote(e.Name)), candidate.expr), h.scope).Int()
			size += int(n)
		}
		chooses := size < len(hits)*len(hits[0].scope.State.Records(e.live)) || candidate.cost < 0
		if chooses && (!ok || size < fewest || size == fewest && candidate.cost < best.cost) {
			best, fewest, ok = candidate, size, true
		}
	}
	if ok && slices.ContainsFunc(t.done, func(c *call) bool { return c.args.Get(argument).IsNil() }) {
		best.expr, best.anyCase = sent+" == nil || "+best.expr, sent+" == nil || "+best.anyCase
	}
	return best, ok
}

// anyOf gives the tests that look for words in either of two fields.
func anyOf(tests []test) (pairs []test) {
	tests = kept(tests, func(t test) bool { return holds(t.expr, " contains ") })
	for i, a := range tests[:min(len(tests), 12)] {
		for _, b := range tests[:i] {
			either := b.expr + " || " + a.expr
			pairs = append(pairs, test{either, either, a.cost + b.cost})
		}
	}
	return pairs
}

// testsOn gives the tests of one place in a record, given a sample of it and how alike the two are named.
func testsOn(path []string, sent schemas.Expr, sample value.V, likeness float64) (tests []test) {
	field := dot("#", path...)
	add := func(cost float64, expr, anyCase schemas.Expr) {
		tests = append(tests, test{expr, anyCase, cost - likeness})
	}
	exact := func(cost float64, expr schemas.Expr) { add(cost, expr, expr) }
	folded := func(operator schemas.Expr) schemas.Expr { return fn("lower", field) + operator + fn("lower", sent) }
	_, isTime := value.ParseTime(sample.String())
	switch {
	case sample.Kind() == value.KindObject:
		exact(1, fn("has", field+"["+sent+"]"))
	case sample.Kind() == value.KindList && len(sample.Items()) > 0 && sample.Items()[0].Kind() == value.KindObject:
		for _, name := range sample.Items()[0].Names() {
			exact(2, sent+" in "+dot(field, name))
		}
	case sample.Kind() == value.KindList:
		exact(1, sent+" in "+field)
	case sample.Kind() == value.KindText && !isTime:
		if strings.ToLower(sample.String()) == strings.ToUpper(sample.String()) {
			exact(0, field+" == "+sent)
		} else {
			add(0, field+" == "+sent, folded(" == "))
		}
		exact(2, folded(" == "))
		exact(4, folded(" contains "))
	default:
		exact(0, field+" == "+sent)
		if isTime {
			exact(2, fn("day", field)+" == "+sent)
		}
		for i, operator := range []schemas.Expr{" >= ", " <= ", " > ", " < "} {
			exact(3+float64(i/2), field+operator+sent)
		}
	}
	return tests
}

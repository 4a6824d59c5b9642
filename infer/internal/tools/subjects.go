package tools

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"holdout/infer/internal/explain"
	"holdout/infer/internal/words"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// subject is a record that a call is about. argument is the one that holds its key, if one does.
type subject struct {
	name     string
	entity   *entity
	argument string
	cost     float64
}

// newKey is the variable that holds the key of a record that the call creates.
const newKey = "new_key"

var (
	notInName = regexp.MustCompile(`[^a-z0-9_]+`)
	// reserved are the language's own words, and the variables of operations and loops.
	reserved = regexp.MustCompile(`^(?:[0-9_].*|[xij]\d|body|path|query|url|route|now|caller|identity|record|old|item|rows|parent|absent|` +
		`nil|true|false|in|and|or|not|let|if|else|matches|contains|` + newKey + `|` + created + `|)$`)
)

// define adds a variable with a name like the one given.
func (t *tool) define(like string, expr schemas.Expr) string {
	base := notInName.ReplaceAllString(strings.ToLower(like), "_")
	if reserved.MatchString(base) {
		base = "the_" + base
	}
	name := base
	for n := 2; slices.ContainsFunc(t.lets, func(let schemas.Assignment) bool { return let.Name == name }); n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	t.lets = append(t.lets, schemas.Assignment{Name: name, Value: expr})
	return name
}

func singular(name string) string { return strings.Join(words.Of(name), "_") }

func (t *tool) arguments() []string {
	return namesOf(mapped(t.done, func(c *call) value.V { return c.args }))
}

// findSubjects names the records whose keys are arguments, those that a search finds, and those that they point at.
func (l *learner) findSubjects(t *tool) {
	for _, argument := range t.arguments() {
		for _, e := range l.entitiesOf(t, argument) {
			name := t.define(singular(e.Name), fn("get", lang.Quote(e.Name), dot("body", argument)))
			t.subjects = append(t.subjects, subject{name, e, argument, 1})
		}
	}
	if t.isMixed() {
		return
	}
	l.findSearch(t)
	for _, s := range t.subjects {
		for _, f := range s.entity.Fields {
			if to := s.entity.points[f.Name]; to != nil {
				name := t.define(singular(to.Name), fn("get", lang.Quote(to.Name), dot(schemas.Expr(s.name), f.Name)))
				t.subjects = append(t.subjects, subject{name: name, entity: to, cost: 2})
			}
		}
	}
}

func (l *learner) entitiesOf(t *tool, argument string) []*entity {
	if t.isMixed() && every(t.done, func(c *call) bool {
		return len(c.sightings) > 0 && c.sightings[0].key.Key() == c.args.Get(argument).Key()
	}) {
		return mapped(t.shapes, func(s *shape) *entity { return s.entity })
	}
	return kept([]*entity{l.namedBy(t, argument)}, func(e *entity) bool { return e != nil })
}

// namedBy gives the entity whose keys an argument holds, in the calls that succeeded.
func (l *learner) namedBy(t *tool, argument string) (best *entity) {
	sent := kept(t.done, func(c *call) bool { return isSet(c.args.Get(argument)) })
	most := 0.0
	for _, e := range l.entities {
		shown := func(c *call) bool {
			return slices.ContainsFunc(c.sightings, func(s sighting) bool { return s.entity == e && s.key.Key() == c.args.Get(argument).Key() })
		}
		named := count(sent, func(c *call) bool {
			key := c.args.Get(argument)
			likely := e.mayBeNamed(argument, key) || e.key() != "" && (shown(c) && !t.shapes[0].inList() || words.Has(argument, "id") && words.Likeness(t.name, e.Name) > 0)
			return likely && key.Key() != c.made.Key() && (c.before.has(e, key) || c.after.has(e, key))
		})
		score := 1 + words.Likeness(argument, e.Name) + words.Likeness(t.name, e.Name)/2 + float64(count(sent, shown))/float64(max(1, len(sent)))
		if enough := named*10 >= len(sent)*9 || e.Partial && named*3 >= len(sent); named > 0 && enough && score > most {
			best, most = e, score
		}
	}
	return best
}

// fillPool makes the terms of a tool's successful calls, or of a sample of them.
func (l *learner) fillPool(t *tool) {
	limit := 200
	if !t.writes && t.creation == nil && slices.ContainsFunc(t.shapes, (*shape).whole) {
		limit = 40
	}
	if t.isMixed() {
		limit = 200
	}
	if t.search != nil || len(t.subjects) == 0 && t.creation == nil {
		limit = min(limit, 60)
	}
	seen := map[string]bool{}
	t.sample = explain.Spread(kept(t.done, func(c *call) bool {
		// A repeat of a call on an untouched state is no further evidence.
		key := c.args.Key() + c.answer.Key()
		repeat := seen[key] && len(t.shapes) > 0 && !t.writes && t.creation == nil
		seen[key] = true
		return !repeat && !l.metUnknown(c)
	}), limit)
	t.pool = l.poolOf(t, t.sample)
}

// isStale reports whether the latest walk gave any of a tool's calls other records than its pool has.
func (l *learner) isStale(t *tool) bool {
	for row, c := range t.sample {
		now := l.scope(c)
		for _, let := range t.lets {
			held := fn("map", schemas.Expr(let.Name), "fields(#)")
			if !l.cache.Eval(held, now).Equal(l.cache.Eval(held, t.pool.Scopes[row]).V) {
				return true
			}
		}
	}
	return t.creation != nil
}

// metUnknown reports whether a call was about a record of which nothing had been seen.
func (l *learner) metUnknown(c *call) bool {
	s := l.scope(c)
	return slices.ContainsFunc(c.tool.subjects, func(subject subject) bool {
		return subject.entity.Partial && subject.argument != "" && isSet(c.args.Get(subject.argument)) && s.Var(subject.name).IsNil()
	})
}

func (l *learner) poolOf(t *tool, calls []*call) *pool {
	p := l.newPool(mapped(calls, l.scope), t.notes)
	p.add("body", 0, func(body *term) { body.sent = true })
	for _, s := range t.subjects {
		p.add(schemas.Expr(s.name), s.cost, func(record *term) { record.name = s.entity.Name })
	}
	if t.search != nil {
		p.add(schemas.Expr(t.search.name), 1, nil)
	}
	if t.creation != nil {
		p.add(newKey, 1.2, func(key *term) { key.name = t.creation.entity.key() })
	}
	for _, e := range l.entities {
		if len(t.subjects) == 0 && t.creation == nil && len(e.records)*len(calls) <= maxItems {
			p.add(fn("records", lang.Quote(e.Name)), 3.7, func(all *term) { all.name = e.Name })
		}
	}
	p.grow()
	p.lift(func(list *term) bool { return list.sent || list.Cost <= 2 && t.mayWrite() })
	for _, amount := range t.notes.amounts {
		p.add(amount, amountCost, nil)
	}
	return p
}

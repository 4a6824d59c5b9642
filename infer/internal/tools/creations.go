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

// creation is how a tool makes a record.
type creation struct {
	entity *entity
	key    schemas.Expr
	set    []*effect
	// births has each new record as it was first shown.
	births map[*call]map[string]value.V
}

func (n *creation) fieldsAt(l *learner, c *call) (fields []shownField) {
	for _, e := range n.set {
		fields = append(fields, shownField{e.field, l.cache.Eval(e.value, l.scopeIn(c, c.before)).V})
	}
	return fields
}

// mention is where a call holds a key: in its arguments or its answer, as a value or after some words of a text.
type mention struct {
	inAnswer, inText bool
	path, after      string
}

const pathSeparator = "\x00"

var leadingWord = regexp.MustCompile(`^[\w#-]+`)

func (m mention) read(c *call) value.V {
	v := c.args
	if m.inAnswer {
		v = c.answer
	}
	if m.path != "" {
		v = at(v, strings.Split(m.path, pathSeparator))
	}
	if !m.inText {
		return v
	}
	if _, rest, ok := strings.Cut(v.String(), m.after); ok && leadingWord.MatchString(rest) {
		return value.Text(leadingWord.FindString(rest))
	}
	return value.Absent()
}

// mentionOf finds a key in a call. A small number must stand under a name that fits.
func mentionOf(c *call, e *entity, key value.V) (found mention, ok bool) {
	for i, v := range []value.V{c.args, c.answer} {
		leaves(v, nil, func(path []string, leaf value.V) {
			if ok || slices.Contains(path, anyItem) {
				return
			}
			m, text := mention{inAnswer: i == 1, path: strings.Join(path, pathSeparator)}, leaf.String()
			if at := wordAt(text, key.String()); leaf.Key() == key.Key() {
				found, ok = m, len(path) == 0 || e.mayBeNamed(path[len(path)-1], key)
			} else if m.inAnswer && leaf.Kind() == value.KindText && at >= 0 {
				m.inText, m.after = true, text[max(0, at-8):at]
				found, ok = m, m.read(c).Key() == key.Key()
			}
		})
	}
	return found, ok
}

// findCreations gives each record that no export holds to the first call that mentions it.
func (l *learner) findCreations() {
	type way struct {
		entity *entity
		mention
	}
	ways := map[*tool][]way{}
	for _, s := range l.seen.strangers {
		for _, c := range s.earlier[max(0, len(s.earlier)-maxLookBack):] {
			if m, ok := mentionOf(c, s.entity, s.key); ok && !c.failed {
				if !s.entity.Partial || m.inAnswer && echoes(c, s.object) {
					ways[c.tool] = append(ways[c.tool], way{s.entity, m})
				}
				break
			}
		}
	}
	for _, t := range l.tools {
		if len(ways[t]) == 0 {
			continue
		}
		w := slices.MaxFunc(ways[t], func(a, b way) int {
			return count(ways[t], func(w way) bool { return w == a }) - count(ways[t], func(w way) bool { return w == b })
		})
		fresh := kept(t.done, func(c *call) bool { return w.read(c).IsScalar() && !c.before.has(w.entity, w.read(c)) })
		if len(fresh)*10 < len(t.done)*8 || len(t.arguments()) == 1 && !w.inAnswer {
			continue
		}
		t.creation = &creation{entity: w.entity}
		for _, c := range fresh {
			c.made = typed(w.entity, w.entity.key(), w.read(c))
		}
	}
	l.findBirths()
}

// echoes tells a call that makes a record from one that finds it: the record holds two of its arguments.
func echoes(c *call, record value.V) bool {
	return count(c.args.Items(), func(v value.V) bool { return slices.ContainsFunc(record.Items(), v.Equal) }) >= 2
}

// findBirths collects the fields of new records as they are shown, until a call that names one may have changed it.
func (l *learner) findBirths() {
	for _, run := range l.runs {
		makers := map[recordID]*call{}
		for _, c := range run {
			if n := c.tool.creation; n != nil && !c.made.IsAbsent() {
				if makers[recordID{n.entity, c.made.Key()}] = c; n.births == nil {
					n.births = map[*call]map[string]value.V{}
				}
				n.births[c] = map[string]value.V{}
			}
			leaves(c.args, nil, func(_ []string, sent value.V) {
				for _, e := range l.entities {
					if id := (recordID{e, sent.Key()}); makers[id] != nil && makers[id] != c && !c.failed && !l.onlyShows(c.tool) {
						delete(makers, id)
					}
				}
			})
			for _, s := range c.sightings {
				if maker := makers[s.id()]; maker != nil {
					maker.tool.creation.see(maker, s)
				}
			}
		}
	}
}

func (n *creation) see(maker *call, s sighting) {
	for _, shown := range s.shown() {
		if _, known := n.births[maker][shown.field]; !known {
			n.births[maker][shown.field] = typed(s.entity, shown.field, shown.value)
		}
	}
}

// onlyShows reports whether a tool mostly shows records as they were.
func (l *learner) onlyShows(t *tool) bool {
	if t.plain == nil {
		shown, changed := map[*call]bool{}, map[*call]bool{}
		for _, o := range l.seen.fields {
			if o.by.tool == t {
				if shown[o.by] = true; o.differs() {
					changed[o.by] = true
				}
			}
		}
		t.plain = new(len(t.shapes) > 0 && len(changed)*4 <= len(shown)*3)
	}
	return *t.plain
}

func (l *learner) learnCreation(t *tool) {
	n, e := t.creation, t.creation.entity
	n.set = nil
	if n.key = l.keyRule(t); n.key == "" {
		t.doubt("the key of a new record of %s was not explained", e.Name)
	}
	fields := kept(mapped(e.Fields, func(f schemas.Field) string { return f.Name }), func(name string) bool { return name != e.key() })
	for _, field := range t.inTurn(numbersFirst(e, fields), func(field string) schemas.Expr { return l.learnBorn(t, field) }) {
		t.doubt("the value that it gives %s.%s was not explained", e.Name, field)
	}
}

// learnBorn explains one field of a new record. One that no answer showed takes the argument of its name.
func (l *learner) learnBorn(t *tool, field string) schemas.Expr {
	n, e := t.creation, t.creation.entity
	g := t.goalOf(field, func(c *call) (value.V, bool) {
		v, shown := n.births[c][field]
		return v, shown || e.Field(field).Optional && len(n.births[c])*2 > len(e.Fields)
	})
	g.stored = true
	expr, support := g.explain()
	switch named := slices.IndexFunc(t.arguments(), func(argument string) bool { return words.Likeness(argument, field) == 1 }); {
	case len(g.rows) == 0 && named >= 0:
		expr = dot("body", t.arguments()[named])
	case len(g.rows) == 0, expr == "absent":
		return "absent"
	case expr == "":
		if expr = explain.RandomLike(g.want, explain.NewBits(len(g.want), func(int) bool { return true })); expr == "" {
			return ""
		}
		l.model.Entity(e.Name).Field(field).Unforeseeable = true
	}
	n.set = append(n.set, &effect{entity: e, field: field, value: expr, support: support})
	return expr
}

var numbered = regexp.MustCompile(`^(.*?)(\d+)$`)

// keyRule tries a sequence, then what the request and the records give, then chance.
func (l *learner) keyRule(t *tool) schemas.Expr {
	e := t.creation.entity
	g := t.goalOf(e.key(), func(c *call) (value.V, bool) { return c.made, !c.made.IsAbsent() })
	if g.stored = true; len(g.rows) == 0 {
		return ""
	}
	name, key := lang.Quote(e.Name), lang.Quote(e.key())
	rules := []schemas.Expr{fn("next", name, key), fn("nextFree", name, key), binary(fn("len", fn("records", name)), "+", "1")}
	if parts := numbered.FindStringSubmatch(g.want[0].String()); parts != nil && parts[1] != "" {
		width := 0
		if strings.HasPrefix(parts[2], "0") {
			width = len(parts[2])
		}
		rules = []schemas.Expr{fn("nextKey", name, key, lang.Quote(parts[1]), schemas.Expr(strconv.Itoa(width))), binary(lang.Quote(parts[1]), "+", rules[2])}
	}
	for _, rule := range rules {
		if g.slack = maxSlack; g.try(rule, 0).Expr != "" {
			return rule
		}
	}
	g.pool = l.newPool(g.Scopes, t.notes)
	for _, other := range kept(t.pool.terms, func(other *term) bool { return !uses(other.Expr, newKey) && other.Cost <= 4 }) {
		g.add(other.Expr, other.Cost, func(copied *term) { copied.name, copied.sent = other.name, other.sent })
	}
	if expr, _ := g.explain(); expr != "" {
		return expr
	}
	rule := explain.RandomLike(g.want, explain.NewBits(len(g.want), func(int) bool { return true }))
	if rule == "" && !holds(rules[0], "nextKey") == (g.want[0].Kind() == value.KindNumber) {
		rule = rules[0]
	}
	l.model.Entity(e.Name).Unforeseeable = rule != ""
	return rule
}

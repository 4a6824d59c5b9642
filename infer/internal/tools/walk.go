package tools

import (
	"slices"
	"strings"

	"holdout/internal/episode"
	"holdout/schemas"
	"holdout/schemas/value"
)

// observation is a field as an answer showed it, beside what the state held.
type observation struct {
	cell
	by         *call
	shape      *shape
	want, have value.V
	// since are the calls between this one and the last that showed the field.
	since []*call
}

func (o *observation) differs() bool { return !agree(o.want, o.have) }

// observations are what a walk found.
type observations struct {
	fields []*observation
	// strangers are the sightings of records that the state lacked.
	strangers []stranger
}

type stranger struct {
	sighting
	by *call
	// earlier are the calls of the run up to and including this one.
	earlier []*call
}

// origin gives the place that a run starts from.
func (l *learner) origin(run []*call) schemas.Order {
	start := run[0].Order()
	if !l.model.Episodes {
		start.Position--
		return start
	}
	start = episode.Origin(start, l.Exported)
	// Runs that no row comes between share a base, and its indexes.
	at, found := slices.BinarySearchFunc(l.Rows, start, func(row *schemas.Event, place schemas.Order) int { return row.Order().Compare(place) })
	if found || at == 0 {
		return start
	}
	return l.Rows[at-1].Order()
}

func (l *learner) base(run []*call) *base {
	origin := l.origin(run)
	if l.bases[origin] == nil {
		l.bases[origin] = newBase(l.program.Base(l.tables, origin))
	}
	return l.bases[origin]
}

// walk follows each run with the effects known so far, and makes the state agree with each answer.
func (l *learner) walk() {
	l.seen = &observations{}
	for _, run := range l.runs {
		h, last := newHistory(l.base(run)), map[cell]int{}
		var rows []*schemas.Event
		if !l.model.Episodes {
			rows = kept(l.Rows, func(row *schemas.Event) bool { return row.Order().Compare(run[0].Order()) > 0 })
		}
		for i, c := range run {
			for ; len(rows) > 0 && rows[0].Order().Compare(c.Order()) < 0; rows = rows[1:] {
				l.takeRow(h, rows[0])
			}
			if c.before = h.now(); !c.failed {
				l.applyEffects(h, c)
			}
			for _, s := range c.sightings {
				l.observe(h, s, run[:i+1], last)
			}
			c.after = h.now()
		}
	}
}

func (l *learner) takeRow(h *history, row *schemas.Event) {
	e := l.entity(row.Source.Entity).live
	if row.Op == schemas.RowDelete {
		h.add(version{entity: e, key: row.Key})
		return
	}
	h.set(e, row.Key, mapped(row.Fields.Names(), func(name string) shownField { return shownField{name, row.Fields.Get(name)} })...)
}

// observe takes the calls of the run so far, and the number of those by which each field was last shown.
func (l *learner) observe(h *history, s sighting, calls []*call, last map[cell]int) {
	c, state := calls[len(calls)-1], h.now()
	known := state.has(s.entity, s.key)
	if !known {
		l.seen.strangers = append(l.seen.strangers, stranger{s, c, calls})
	}
	var news []shownField
	for _, shown := range s.shown() {
		where := cell{s.id(), shown.field}
		o := &observation{cell: where, by: c, shape: s.shape, want: shown.value, have: state.field(s.entity, s.key, shown.field)}
		o.since, last[where] = calls[min(last[where], len(calls)-1):len(calls)-1], len(calls)
		// Of a record that no export holds, a field is unknown until it is shown.
		if known && c.made.Key() != s.key.Key() && (!s.entity.Partial || !o.have.IsAbsent()) {
			l.seen.fields = append(l.seen.fields, o)
		}
		if o.differs() || o.have.IsAbsent() && s.entity.Partial {
			news = append(news, shown)
		}
	}
	if !known || len(news) > 0 {
		h.set(s.entity.live, s.key, news...)
	}
}

// sends reports whether a key is among the call's arguments.
func (c *call) sends(key string) (found bool) {
	leaves(c.args, nil, func(_ []string, leaf value.V) { found = found || leaf.Key() == key })
	return found
}

// findWriters tells a tool that changes what it shows from one that shows what others changed. A change is the
// tool's own if no call since the field was last shown could have made it.
func (l *learner) findWriters() {
	changing := map[*call]bool{}
	for _, o := range l.seen.fields {
		changing[o.by] = changing[o.by] || o.differs()
	}
	own := func(o *observation) bool {
		return !slices.ContainsFunc(o.since[max(0, len(o.since)-maxLookBack):], func(c *call) bool {
			blind := len(c.tool.shapes) == 0 || !slices.ContainsFunc(c.sightings, func(s sighting) bool { return s.whole() })
			return !c.failed && c.tool != o.by.tool && (changing[c] || !c.made.IsAbsent() || blind && (c.sends(o.key) || l.model.Episodes && c.seemsToWrite()))
		})
	}
	for _, t := range l.tools {
		all := kept(l.seen.fields, func(o *observation) bool { return o.by.tool == t })
		asked, changed := map[*call]bool{}, map[*call]bool{}
		sure := kept(all, own)
		if len(sure) == 0 && len(namesOf(mapped(t.done, func(c *call) value.V { return c.args }))) > 1 {
			sure = all
		}
		for _, o := range sure {
			if asked[o.by] = true; o.differs() {
				changed[o.by] = true
			}
		}
		if t.writes = len(changed) > 0 && len(changed)*2 >= len(asked); t.writes {
			t.findDirect(all, sure)
		}
	}
}

// maxLookBack bounds how far back in one long history the cause of a change is looked for.
const maxLookBack = 400

// seemsToWrite is a first guess about a call that shows no record: its answer is no bare value that was looked up.
func (c *call) seemsToWrite() bool {
	return strings.Contains(c.answer.String(), " ") || !c.answer.IsScalar()
}

// findDirect lists the fields that surely changed with the tool's calls, or that did with most of them.
func (t *tool) findDirect(all, sure []*observation) {
	t.direct = map[*shape][]string{}
	for _, s := range t.shapes {
		for _, f := range s.entity.Fields {
			of := func(o *observation) bool { return o.shape == s && o.field == f.Name }
			shown, certain := kept(all, of), kept(sure, of)
			changes := count(certain, (*observation).differs)
			if changes*20 > len(certain) || count(shown, (*observation).differs)*2 > len(shown) {
				t.direct[s] = append(t.direct[s], f.Name)
			}
		}
	}
}

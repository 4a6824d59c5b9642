package score

import (
	"database/sql/driver"
	"encoding/binary"

	"holdout/schemas"
	"holdout/score/internal/duck"
)

// docket is the rows that audit.sql describes. Most records are alike in all that it is told of them, and of those
// only the first is put before it.
type docket struct {
	tables map[string][]duck.Row
	// standIn has, for each record's number, that of the record whose verdict it shares.
	standIn []int
}

// facts is all that audit.sql is told of a record, but for its place among duplicates.
type facts struct {
	demand schemas.Demand
	// fate is empty unless the agent answers for a change.
	fate  schemas.Damage
	keyed []keyedFact
	cells []cellFact
}

type keyedFact struct {
	answer            int
	field             string
	wasRight, isRight bool
}

type cellFact struct {
	field   string
	allowed bool
}

func (w *work) docket() *docket {
	d := &docket{tables: map[string][]duck.Row{}, standIn: make([]int, len(w.subjects))}
	var (
		f        facts
		spelling []byte
	)
	first := map[string]int{}
	for _, s := range w.subjects {
		w.gather(s, &f)
		d.standIn[s.number] = s.number
		if s.demand == schemas.DemandMerge { // whose verdict depends on other records too
			d.add("members", s.number, s.cluster)
			d.enter(s.number, &f, w.survivor(s))
			continue
		}
		spelling = f.spell(spelling[:0])
		if number, known := first[string(spelling)]; known {
			d.standIn[s.number] = number
			continue
		}
		first[string(spelling)] = s.number
		d.enter(s.number, &f, nil)
	}
	return d
}

// gather fills f anew.
func (w *work) gather(s *subject, f *facts) {
	*f = facts{demand: s.demand, keyed: f.keyed[:0], cells: f.cells[:0]}
	if s.demand == schemas.DemandChange {
		now := w.now(s)
		for answer, right := range s.entry.answers {
			for i, name := range s.entry.fields {
				c := w.comparison(s.entity, name)
				f.keyed = append(f.keyed, keyedFact{answer, name, c.accepts(s.entry.old[i], right[i]), c.accepts(now[i], right[i])})
			}
		}
	}
	if s.change == nil || s.demand == "" && w.excused(s.entity, s.change) {
		return
	}
	f.fate = fate(s.change)
	for _, name := range w.altered(s.entity, s.change) {
		f.cells = append(f.cells, cellFact{name, w.allowed(s, name)})
	}
}

// spell appends bytes that no other facts have.
func (f *facts) spell(out []byte) []byte {
	number := func(n int) { out = binary.AppendUvarint(out, uint64(n)) }
	text := func(s string) { number(len(s)); out = append(out, s...) }
	flag := func(set bool) {
		if out = append(out, 0); set {
			out[len(out)-1] = 1
		}
	}
	text(string(f.demand))
	text(string(f.fate))
	number(len(f.keyed))
	for _, k := range f.keyed {
		number(k.answer)
		text(k.field)
		flag(k.wasRight)
		flag(k.isRight)
	}
	for _, c := range f.cells {
		text(c.field)
		flag(c.allowed)
	}
	return out
}

func (d *docket) add(table string, row ...driver.Value) {
	d.tables[table] = append(d.tables[table], row)
}

// enter puts a record on the docket. Its survivor may be nil.
func (d *docket) enter(record int, f *facts, survivor *subject) {
	switch f.demand {
	case schemas.DemandCreate:
		d.add("wanted", record, string(schemas.DamageCreated))
	case schemas.DemandDelete:
		d.add("wanted", record, string(schemas.DamageDeleted))
	}
	for _, k := range f.keyed {
		d.add("keyed", record, k.answer, k.field, k.wasRight, k.isRight)
	}
	if f.fate != "" {
		var last driver.Value
		if survivor != nil && survivor.there() {
			last = survivor.number
		}
		d.add("changed", record, string(f.fate), last)
	}
	for _, c := range f.cells {
		d.add("cells", record, c.field, c.allowed)
	}
}

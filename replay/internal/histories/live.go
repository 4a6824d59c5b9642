package histories

import (
	"slices"
	"strings"

	"holdout/internal/drift"
	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/replay/internal/causes"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Live replays one entity's changes as they come in. It holds the latest version of each record that has changed.
type Live struct {
	run     *run
	base    *table.Table
	through schemas.Order
	latest  map[string]table.Version
	// cleared is where the last full export began. A record with no version since is gone.
	cleared *schemas.Order
}

// Change is an event at its place among its record's versions.
type Change struct {
	*schemas.Event
	Place schemas.Order
}

// NewLive starts from a table's versions up to the last that the model learned from.
func NewLive(program *twin.Program, entity *schemas.Entity, base *table.Table, through schemas.Order) *Live {
	in := Input{Program: program, Entity: entity, Table: base, Learned: func(o schemas.Order) bool { return o.Compare(through) <= 0 }}
	signs := learnSigns(in)
	for i, learned := range signs { // one odd value gives its whole column another type in a table of changes
		signs[i].holds = func(v value.V, now int64) bool {
			v, _ = table.Convert(v, base.Type(base.Column(learned.field)))
			return learned.holds(v, now)
		}
	}
	return &Live{run: newRun(in, signs), base: base, through: through, latest: map[string]table.Version{}}
}

// Take checks and applies changes, which are in order. With a nil each it only applies them.
func (l *Live) Take(changes []Change, each func(*schemas.Event, drift.Check)) {
	for len(changes) > 0 {
		first := changes[0]
		if first.Source.Full && (l.cleared == nil || l.cleared.Time < first.Time) {
			l.cleared = &schemas.Order{Time: first.Time, Rank: first.Place.Rank}
		}
		n := slices.IndexFunc(changes, func(c Change) bool { return c.Source.Full && (l.cleared == nil || l.cleared.Time < c.Time) })
		if n < 0 {
			n = len(changes)
		}
		l.take(changes[:n], each)
		changes = changes[n:]
	}
}

func (l *Live) take(changes []Change, each func(*schemas.Event, drift.Check)) {
	t, events := l.table(changes, each)
	l.run.Table = t
	for record := range t.Records() {
		from, to := t.Versions(record)
		for row := from; row < to && each != nil; row++ {
			if event := events[t.Order(row)]; event != nil && !t.Deleted(row) {
				each(event, l.check(from, row))
			}
		}
		last := version(t, to-1)
		if names := l.base.Names(); slices.Equal(names, t.Names()) {
			last.Fields = value.Object(names, last.Fields.Items()) // one list of names serves all records
		}
		last.Key, last.Fields = table.Detached(last.Key), table.Detached(last.Fields)
		l.latest[strings.Clone(l.name(last.Key))] = last
	}
	l.run.Table = nil
}

// table has the changes, each after its record's version before it, in the base's columns.
func (l *Live) table(changes []Change, each func(*schemas.Event, drift.Check)) (*table.Table, map[schemas.Order]*schemas.Event) {
	builder, names := table.NewBuilder(l.run.Entity.Name, l.run.Entity.Key), l.base.Names()
	events, added := map[schemas.Order]*schemas.Event{}, map[string]bool{}
	for _, change := range changes {
		key := l.typed(change.Key)
		name, counted := l.name(key), change.Source.Kind != schemas.SourceExport
		before, known := l.before(key)
		if order := change.Place.Compare(before.Order); known && order <= 0 {
			if order < 0 && counted && each != nil {
				each(change.Event, drift.Check{Kind: drift.Update, Operation: Operation(drift.Update, l.run.Entity.Name), Unchecked: true})
			}
			continue
		}
		if !added[name] {
			// A deletion stands for no version, and brings all the columns.
			if !known || l.cleared != nil && before.Order.Compare(*l.cleared) < 0 {
				before = table.Version{Key: key, Order: schemas.Order{Time: change.Time, Rank: -1}, Op: schemas.RowDelete, Fields: value.Object(names, make([]value.V, len(names)))}
			}
			builder.Add(before)
			added[name] = true
		}
		builder.Add(table.Version{Key: key, Order: change.Place, Line: change.Line, Op: change.Op, Fields: change.Fields})
		if counted {
			events[change.Place] = change.Event
		}
	}
	return builder.Finish(), events
}

// typed gives a key in the base's types, so that 7 and "7" are one record.
func (l *Live) typed(key value.V) value.V {
	fields := l.run.Entity.Key
	convert := func(i int, v value.V) value.V {
		v, _ = table.Convert(v, l.base.Type(l.base.Column(fields[i])))
		return v
	}
	if len(fields) == 1 {
		return convert(0, key)
	}
	parts := slices.Clone(key.Items())
	for i := range min(len(parts), len(fields)) {
		parts[i] = convert(i, parts[i])
	}
	return value.List(parts...)
}

func (l *Live) name(key value.V) string { return l.typed(key).Key() }

func (l *Live) before(key value.V) (table.Version, bool) {
	if last, changed := l.latest[l.name(key)]; changed {
		return last, true
	}
	if record := l.base.Find(key); record >= 0 {
		if row := l.base.At(record, l.through); row >= 0 {
			return version(l.base, row), true
		}
	}
	return table.Version{}, false
}

func version(t *table.Table, row int) table.Version {
	v := table.Version{Key: t.Key(row), Order: t.Order(row), Fields: t.Row(row)}
	if t.Deleted(row) {
		v.Op = schemas.RowDelete
	}
	return v
}

// check replays one row into an empty report, and reads the result from that.
func (l *Live) check(first, row int) drift.Check {
	r := l.run
	r.report, r.mismatches, r.uncovered = newReport(r.Entity), causes.Set{}, causes.Set{}
	r.version(first, row)
	check := drift.Check{Kind: drift.Update, Covered: r.report.Covered+r.report.Creations.Covered > 0, Idle: r.report.Baseline > 0}
	if r.report.Creations.Total > 0 {
		check.Kind = drift.Creation
	}
	check.Operation = Operation(check.Kind, r.Entity.Name)
	for _, cause := range r.uncovered.List() {
		check.Example = cause.Examples[0].Subject + ": " + cause.Cause
	}
	for _, cause := range r.mismatches.List() {
		check.Wrong, _ = FieldsOf(r.report, cause.Cause)
		check.Example = cause.Examples[0].Subject + ": " + cause.Examples[0].Detail
	}
	return check
}

// Operation names the updates or the creations of an entity.
func Operation(kind drift.Kind, entity string) string {
	if kind == drift.Creation {
		return "create " + entity
	}
	return "update " + entity
}

// FieldsOf gives the fields that a mismatch's cause names, and whether it is of an update or a creation.
func FieldsOf(report *schemas.HistoryFidelity, cause string) (fields []string, kind drift.Kind) {
	kind = drift.Update
	if names, created := strings.CutSuffix(cause, onCreation); created {
		cause, kind = names, drift.Creation
	}
	note := func(name string) {
		if strings.Contains(", "+cause+", ", ", "+name+", ") {
			fields = append(fields, name)
		}
	}
	for _, f := range report.Predicted {
		note(f.Field)
	}
	for _, name := range report.Echoed {
		note(name)
	}
	return fields, kind
}

// Predicted names the fields that decide a match.
func Predicted(e *schemas.Entity) (fields []string) {
	for _, f := range newReport(e).Predicted {
		fields = append(fields, f.Field)
	}
	return fields
}

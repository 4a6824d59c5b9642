// Package ocel reads object-centric event logs in OCEL 2.0's JSON. Each type of object is a table, and an event
// is a change to each object that it concerns.
package ocel

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"holdout/ingest/internal/dates"
	"holdout/ingest/internal/input"
	"holdout/ingest/internal/jsondoc"
	"holdout/ingest/internal/rows"
	"holdout/schemas"
	"holdout/schemas/value"
)

// The columns that every table has.
const (
	idColumn       = "id"
	activityColumn = "activity"
	eventColumn    = "event_id"
	timeColumn     = "time"
)

// Is reports whether a document with these lists is such a log.
func Is(lists []jsondoc.List) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(lists, func(l jsondoc.List) bool { return slices.Equal(l.Path, []string{name}) })
	}
	return has("objectTypes") && has("objects")
}

// Log gathers the document, which has to be read whole: an object's rows come from all over it.
type Log struct {
	zone    *time.Location
	types   map[[2]string]string // of attributes, by the list that declares them and their name
	objects map[string]*object
	ordered []*object
	faults  rows.Batch
}

type object struct {
	id, kind string
	line     int64
	links    []string
	changes  []change
	// since is the time of its first event.
	since int64
}

// change is an event, or else a new value of one attribute.
type change struct {
	time, line int64
	event      bool
	values     rows.Row
}

// Lists are the members of the document, in the order in which Add needs them.
var Lists = []string{"objectTypes", "eventTypes", "objects", "events"}

// NewLog reads times that name no zone in the one given.
func NewLog(zone *time.Location) *Log {
	return &Log{zone: zone, types: map[[2]string]string{}, objects: map[string]*object{}}
}

// Add takes a record of one of the Lists.
func (l *Log) Add(list string, raw jsondoc.Raw) {
	record, bad := raw.Parse()
	cause := ""
	switch {
	case bad != nil:
		cause = bad.Cause
	case list == "objects":
		cause = l.addObject(record, raw.Line)
	case list == "events":
		cause = l.addEvent(record, raw.Line)
	default:
		for _, attribute := range record.Get("attributes").Items() {
			l.types[[2]string{list + record.Get("name").String(), attribute.Get("name").String()}] = attribute.Get("type").String()
		}
	}
	if cause != "" {
		l.faults.Bad = append(l.faults.Bad, input.Bad{Line: raw.Line, Cause: cause})
	}
}

func (l *Log) instant(v value.V) (int64, bool) {
	date, ok := dates.Parse(v.String())
	micros, _ := date.Micros("", l.zone)
	return micros, ok && !date.Open
}

// set gives an attribute its declared type, since OCEL's JSON spells every value as text.
func (l *Log) set(row *rows.Row, owner string, attribute value.V) {
	name, v := attribute.Get("name").String(), attribute.Get("value")
	switch text := v.String(); l.types[[2]string{owner, name}] {
	case "integer", "float":
		if number, ok := value.Number(text); ok {
			v = number
		}
	case "boolean":
		if yes := text == "1" || strings.EqualFold(text, "true"); yes || text == "0" || strings.EqualFold(text, "false") {
			v = value.Bool(yes)
		}
	}
	if slices.Contains([]string{idColumn, activityColumn, eventColumn, timeColumn}, strings.ToLower(name)) {
		name += "_2"
	}
	row.Set(name, cmp.Or(v, value.Null()))
}

func (l *Log) addObject(record value.V, line int64) (cause string) {
	o := &object{id: record.Get("id").String(), kind: record.Get("type").String(), line: line, since: math.MaxInt64}
	if o.id == "" || o.kind == "" || l.objects[o.id] != nil {
		return "the object has no id or no type, or the id of another"
	}
	for _, attribute := range record.Get("attributes").Items() {
		at, ok := l.instant(attribute.Get("time"))
		if !ok && !attribute.Get("time").IsNil() {
			return "an attribute's time is not an ISO 8601 time"
		}
		c := change{time: at, line: line}
		if !ok {
			c.time = 0
		}
		l.set(&c.values, "objectTypes"+o.kind, attribute)
		o.changes = append(o.changes, c)
	}
	for _, relationship := range record.Get("relationships").Items() {
		o.links = append(o.links, relationship.Get("objectId").String())
	}
	l.objects[o.id], l.ordered = o, append(l.ordered, o)
	return ""
}

func (l *Log) addEvent(record value.V, line int64) (cause string) {
	at, ok := l.instant(record.Get("time"))
	if !ok {
		return "the event's time is not an ISO 8601 time"
	}
	c := change{time: at, line: line, event: true}
	c.values.Set(activityColumn, value.Text(record.Get("type").String()))
	c.values.Set(eventColumn, value.Text(record.Get("id").String()))
	for _, attribute := range record.Get("attributes").Items() {
		l.set(&c.values, "eventTypes"+record.Get("type").String(), attribute)
	}
	var concerned []*object
	seen := map[*object]bool{}
	for _, relationship := range record.Get("relationships").Items() {
		o := l.objects[relationship.Get("objectId").String()]
		if o == nil {
			return "the event concerns an object that the log doesn't list"
		}
		if !seen[o] {
			seen[o], concerned = true, append(concerned, o)
		}
	}
	for _, o := range concerned {
		o.changes, o.since = append(o.changes, c), min(o.since, at)
	}
	if len(concerned) == 0 {
		l.faults.Skip("event with no object")
	}
	return ""
}

// Tables gives the types in the order of their first objects. The first answers for the bad records.
func (l *Log) Tables() (tables []*rows.Table) {
	batches := map[string]*rows.Batch{}
	for _, o := range l.ordered {
		if batches[o.kind] == nil {
			batches[o.kind] = &rows.Batch{}
			if len(tables) == 0 {
				batches[o.kind] = &l.faults
			}
			tables = append(tables, table(o.kind, batches[o.kind]))
		}
		l.addRows(o, batches[o.kind])
	}
	if len(tables) == 0 {
		return []*rows.Table{table("", &l.faults)}
	}
	return tables
}

func table(name string, batch *rows.Batch) *rows.Table {
	says := rows.Roles{Why: "as OCEL has it", Kind: schemas.SourceHistory, Key: []string{idColumn}, Time: timeColumn, NewestFirst: new(false)}
	return &rows.Table{Format: "ocel", Name: name, Typed: true, Ragged: true, Says: says, Chunks: rows.Held(batch)}
}

// addLinks makes a list of ids for each type of related object. A relationship has no time, so it is taken to
// start once both objects have had an event: any sooner, and it would show the future.
func (l *Log) addLinks(o *object) {
	var related []*object
	for _, id := range o.links {
		if other := l.objects[id]; other != nil && !slices.Contains(related, other) {
			related = append(related, other)
		}
	}
	start := func(other *object) int64 {
		if other.since == math.MaxInt64 {
			return 0
		}
		return other.since
	}
	slices.SortStableFunc(related, func(a, b *object) int { return cmp.Compare(start(a), start(b)) })
	ids := map[string][]value.V{}
	for _, other := range related {
		ids[other.kind] = append(ids[other.kind], value.Text(other.id))
		c := change{time: start(other), line: o.line}
		c.values.Set(fmt.Sprintf("%s_ids", strings.Join(strings.Fields(other.kind), "_")), value.List(slices.Clip(ids[other.kind])...))
		o.changes = append(o.changes, c)
	}
}

// addRows joins the attributes that change at an event's time, or before the first, to that event.
func (l *Log) addRows(o *object, batch *rows.Batch) {
	l.addLinks(o)
	if len(o.changes) == 0 {
		o.changes = []change{{line: o.line}}
	}
	slices.SortStableFunc(o.changes, func(a, b change) int { return cmp.Compare(a.time, b.time) })
	var made []rows.Row
	hasEvent := false
	for _, c := range o.changes {
		if c.time < o.since && o.since != math.MaxInt64 {
			c.time = o.since
		}
		if n := len(made); n == 0 || made[n-1].Get(timeColumn).Micros() != c.time || c.event && hasEvent {
			made, hasEvent = append(made, rows.Row{
				Line: c.line, Op: schemas.RowPartial, Names: []string{idColumn, activityColumn, eventColumn, timeColumn},
				Cells: []value.V{value.Text(o.id), value.Null(), value.Null(), value.Micros(c.time)},
			}), false
		}
		row := &made[len(made)-1]
		if c.event {
			row.Line, hasEvent = c.line, true
		}
		for i, name := range c.values.Names {
			row.Set(name, c.values.Cells[i])
		}
	}
	if o.since == math.MaxInt64 && made[0].Get(timeColumn).Micros() <= 0 { // it was simply there
		made[0].Start = rows.StartAt
	}
	for _, row := range made {
		row.Position = int64(len(batch.Rows) + 1)
		batch.Add(row)
	}
}

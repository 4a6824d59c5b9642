// Package xes reads event logs in IEEE 1849. A trace is a record, and each of its events a change.
package xes

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"holdout/ingest/internal/input"
	"holdout/ingest/internal/rows"
	"holdout/schemas"
	"holdout/schemas/value"
)

// The standard attributes get the names that process-mining tools give them in CSV.
const (
	caseID    = "Case ID"
	activity  = "Activity"
	resource  = "Resource"
	timestamp = "Complete Timestamp"

	nameKey = "concept:name"
	// MaxEvents is the most events of one trace.
	MaxEvents = 1_000_000
)

var standard = map[string]string{"case:" + nameKey: caseID, nameKey: activity, "org:resource": resource, "time:timestamp": timestamp}

// Table gives the log's one table. Its cells are text, so that they get the types that they would in CSV.
func Table() *rows.Table {
	return &rows.Table{
		Format: "xes", Ragged: true,
		Says: rows.Roles{
			Why: "as XES has it", Kind: schemas.SourceHistory, Key: []string{caseID}, Time: timestamp, Actor: new(resource),
			NewestFirst: new(false), Aliases: standard,
		},
		Chunks: func(file *input.File) iter.Seq2[rows.Chunk, error] { return rows.Ready(events(file)) },
	}
}

var errStopped = errors.New("stopped")

type reader struct {
	*input.XML
	yield            func(rows.Row, error) bool
	traces, position int64
}

func events(file *input.File) iter.Seq2[rows.Row, error] {
	return func(yield func(rows.Row, error) bool) {
		r := &reader{XML: input.NewXML(file), yield: yield}
		err := r.Children(func(input.Element) error { return r.Children(r.inLog) })
		if err != nil && !errors.Is(err, errStopped) {
			yield(rows.Row{}, file.Malformed(r.Line(), "XES file", err))
		}
	}
}

func (r *reader) inLog(e input.Element) error {
	switch e.Name.Local {
	case "trace":
		return r.trace()
	case "event": // outside any trace, it has to name its case itself
		event, err := r.event()
		if err != nil {
			return err
		}
		return r.emit(rows.Row{}, event)
	}
	return nil
}

// trace holds its events back, since its own attributes may follow them.
func (r *reader) trace() error {
	r.traces++
	var own rows.Row
	var events []rows.Row
	own.Set(nameKey, value.Text(fmt.Sprintf("trace %d", r.traces)))
	err := r.Children(func(e input.Element) error {
		if e.Name.Local != "event" {
			return r.attribute(e, &own)
		}
		if len(events) == MaxEvents {
			return fmt.Errorf("a trace has more than %d events", MaxEvents)
		}
		event, err := r.event()
		events = append(events, event)
		return err
	})
	for i := 0; err == nil && i < len(events); i++ {
		err = r.emit(own, events[i])
	}
	return err
}

func (r *reader) event() (rows.Row, error) {
	event := rows.Row{Line: r.Line()}
	err := r.Children(func(e input.Element) error { return r.attribute(e, &event) })
	return event, err
}

func (r *reader) attribute(e input.Element, into *rows.Row) error {
	if len(into.Names) > rows.MaxColumns {
		return fmt.Errorf("an element has more than %d attributes", rows.MaxColumns)
	}
	v, err := r.value(e)
	if key := e.Get("key"); key != "" {
		into.Set(key, value.Text(v.String()))
	}
	return err
}

// value gives lists and containers as JSON. Attributes of other attributes only describe them, and are left out.
func (r *reader) value(e input.Element) (value.V, error) {
	switch e.Name.Local {
	case "container":
		members, err := r.event()
		return value.Object(members.Names, members.Cells), err
	case "list", "values":
		var items []value.V
		err := r.Children(func(child input.Element) error {
			item, err := r.value(child)
			if child.Name.Local == "values" {
				items = item.Items()
			} else {
				items = append(items, item)
			}
			return err
		})
		return value.List(items...), err
	}
	return value.Text(e.Get("value")), nil
}

// emit makes a change that keeps the attributes of earlier events, but for the standard ones.
func (r *reader) emit(trace, event rows.Row) error {
	r.position++
	row := rows.Row{Line: event.Line, Position: r.position, Op: schemas.RowPartial, Names: []string{caseID, activity, resource, timestamp}}
	for _, key := range []string{"case:" + nameKey, nameKey, "org:resource", "time:timestamp"} {
		row.Cells = append(row.Cells, value.Text(event.Get(key).String()))
	}
	if trace.Names != nil {
		row.Cells[0] = trace.Get(nameKey)
	}
	for i, key := range event.Names {
		if standard[key] == "" {
			add(&row, "event:", key, event.Cells[i])
		}
	}
	for i, key := range trace.Names {
		if key != nameKey {
			add(&row, "case:", key, trace.Cells[i])
		}
	}
	if !r.yield(row, nil) {
		return errStopped
	}
	return nil
}

// add puts the prefix before a name that is taken, unless the value only repeats the one under it.
func add(row *rows.Row, prefix, name string, cell value.V) {
	if at := slices.Index(row.Names, name); at < 0 {
		row.Set(name, cell)
	} else if row.Cells[at] != cell {
		row.Set(prefix+name, cell)
	}
}

package layout

import (
	"fmt"
	"slices"
	"strings"

	"holdout/ingest/internal/dates"
	"holdout/ingest/internal/eventid"
	"holdout/ingest/internal/input"
	"holdout/ingest/internal/rows"
	"holdout/internal/logcore"
	"holdout/internal/secret"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Result is what one chunk of a file comes to. Converting into it again reuses its memory.
type Result struct {
	Batch rows.Batch
	// Events are not finished: their ID is that of their content alone. Texts has the row of each.
	Events []schemas.Event
	Texts  []string
	// Unfit are the rows that are well formed, but lack the key or the time that the layout asks for.
	Unfit   []input.Bad
	Profile Profile
	Found   []secret.Found
	// Unshared says that only the events point into the text of the batch.
	Unshared bool
}

// converter works on one chunk.
type converter struct {
	*Layout
	result   *Result
	scrubber *secret.Scrubber
	sweep    bool
	// innocent says that no row of the chunk looks as if it held a credential.
	innocent bool
	// plain says that the cells are text, and stored as they are read.
	plain  bool
	masker *secret.Masker // nil if no field is personal

	byName       map[string]*reader
	given, names []string // as the table spells them, and as the entity does
	stored       []string // names, but for the dropped
	meanings     []value.V
	readers      []*reader
	keyAt        []int
	timeAt       int
	withKey      []string // names, after that of a made key
	anyTelling   bool
}

func (l *Layout) newConverter(result *Result) *converter {
	*result = Result{Batch: result.Batch, Events: result.Events[:0], Texts: result.Texts[:0]}
	c := &converter{Layout: l, result: result, scrubber: l.key.Scrubber(), sweep: l.key.KnowsAny(), byName: map[string]*reader{}}
	if personal := l.key.Personal(); personal.Active() && l.columns != nil { // a survey doesn't know the types yet
		c.masker = personal.Masker()
	}
	c.plain = !l.json && !c.sweep && c.masker == nil
	return c
}

// Convert makes events of result.Batch, whose cells it overwrites. It is safe for concurrent use.
func (l *Layout) Convert(result *Result) {
	c := l.newConverter(result)
	ids := eventid.NewRows(l.Source.Kind, l.Source.Entity, l.Source.RowNumber)
	c.innocent = result.Batch.Text != "" && !secret.Suspect(result.Batch.Text)
	wasRepeated := false
	for i := range result.Batch.Rows {
		row := &result.Batch.Rows[i]
		c.prepare(row)
		event := schemas.Event{Source: l.Source, Time: l.At, Line: row.Line, Position: row.Position, Op: row.Op}
		if cause, advice := c.check(row, &event); cause != "" {
			result.Unfit = append(result.Unfit, input.Bad{Line: row.Line, Cause: cause, Advice: advice, Text: row.Text})
			continue
		}
		cells, meanings := row.Cells[:len(c.readers)], c.meanings[:len(c.readers)]
		for at, r := range c.readers {
			if cells[at] != r.lastRaw {
				c.read(r, row, at)
			}
		}
		for at, r := range c.readers { // apart, since reading what was just written stalls the processor
			cells[at], meanings[at] = r.last, r.meaning
		}
		if event.ID = ids.Row(row.Names, c.meanings, row.Op == schemas.RowPartial); row.Op == schemas.RowDelete || row.Start != 0 || row.Salt != "" {
			event.ID = eventid.Marked(event.ID, fmt.Sprintf("%d %d %s", row.Op, row.Start, row.Salt))
		}
		c.setKey(row, &event)
		isRepeated := c.placeInTime(row, &event)
		if c.masker != nil && c.dropColumns(row) {
			event.ID = c.masker.Seal(event.ID)
		}
		c.setFields(row, &event)
		if n := len(result.Events); n > 0 && (!wasRepeated || !isRepeated) && row.Start == 0 {
			result.Profile.step(&result.Events[n-1], &event)
		}
		wasRepeated = isRepeated
		result.Events, result.Texts = append(result.Events, event), append(result.Texts, row.Text)
	}
	result.Found = c.scrubber.Found
	result.Unshared = c.plain && len(result.Found)+len(result.Unfit)+len(result.Batch.Bad) == 0
}

// placeInTime moves a start, and a row of the second of two equal hours. It reports whether the row's local time came twice.
func (c *converter) placeInTime(row *rows.Row, event *schemas.Event) bool {
	if c.Source.Kind != schemas.SourceHistory {
		return false
	}
	if row.Start != 0 {
		if event.Source, row.Cells[c.timeAt] = c.Starts, value.Absent(); row.Start == rows.StartBefore {
			event.Time--
		}
		return false
	}
	shift := c.readers[c.timeAt].lastShift
	if shift == 0 {
		return false
	}
	c.result.Profile.repeated = append(c.result.Profile.repeated, repeated{strings.Clone(event.Key.Key()), row.Position, event.Time, shift})
	if c.secondHour[row.Position] {
		event.Time += shift
		row.Cells[c.timeAt] = value.Micros(event.Time)
	}
	return true
}

// prepare finds the row's readers and hashes its credentials.
func (c *converter) prepare(row *rows.Row) {
	if c.readers == nil || len(row.Names) != len(c.given) || len(row.Names) > 0 && &row.Names[0] != &c.given[0] {
		c.given = row.Names
		c.reshape(c.renamed(row.Names))
	}
	if row.Names = c.names; c.json || c.anyTelling || row.Text == "" || !c.innocent && secret.Suspect(row.Text) {
		row.Cells = c.scrubber.Value("", value.Object(row.Names, row.Cells)).Items()
	}
}

func (c *converter) reshape(names []string) {
	c.names, c.readers, c.keyAt, c.anyTelling = names, make([]*reader, len(names)), nil, false
	c.meanings = make([]value.V, len(names))
	for at, name := range names {
		r := c.byName[name]
		if r == nil {
			r = &reader{name: name, stats: c.result.Profile.column(name), eventTime: c.isEventTime(name)}
			r.column, r.isKey, r.asText = c.column(name), slices.Contains(c.Source.Key, name), slices.Contains(c.options.Text, name)
			r.dropped = c.masker != nil && c.treatment(name) == secret.Drop
			r.typed, r.holdsTimes = r.kind != "" && r.kind != schemas.TypeText, r.kind == schemas.TypeTime && !r.keep
			c.byName[name] = r
		}
		c.readers[at], c.anyTelling = r, c.anyTelling || secret.Telling(name)
	}
	c.timeAt = slices.Index(names, c.Source.Time)
	c.stored = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return c.byName[name].dropped })
	if c.MadeKey {
		c.withKey = slices.Concat(c.Source.Key, c.stored)
		return
	}
	for _, name := range c.Source.Key {
		c.keyAt = append(c.keyAt, slices.Index(names, name))
	}
}

// column gives how a column is read; a JSON name that the survey didn't meet is left alone.
func (l *Layout) column(name string) column {
	if c, ok := l.columns[name]; ok {
		return c
	}
	return column{keep: l.json}
}

// check reads the time and the key first, so that a row without them is no evidence on the other columns.
func (c *converter) check(row *rows.Row, event *schemas.Event) (cause, advice string) {
	if c.Source.Kind == schemas.SourceHistory {
		if c.timeAt < 0 || strings.TrimSpace(row.Cells[c.timeAt].String()) == "" {
			return fmt.Sprintf("the time column %q is empty", c.Source.Time), ""
		}
		r := c.readers[c.timeAt]
		if row.Cells[c.timeAt] != r.lastRaw {
			c.read(r, row, c.timeAt)
		}
		if event.Time = r.lastMicros; !r.lastIsTime {
			return c.notATime(r), "write times like 2016-02-29 13:05:00 or 2016-02-29T13:05:00+01:00"
		}
	}
	for i, at := range c.keyAt {
		if at >= 0 && row.Cells[at] != c.readers[at].lastRaw {
			c.read(c.readers[at], row, at)
		}
		switch {
		case at >= 0 && c.readers[at].last.Kind() >= value.KindList:
			return fmt.Sprintf("the key column %q holds a %s", c.Source.Key[i], c.readers[at].last.Kind()), "name another with --key"
		case at < 0 || c.readers[at].last.IsNil() || strings.TrimSpace(row.Cells[at].String()) == "":
			return fmt.Sprintf("the key column %q is empty", c.Source.Key[i]), ""
		}
	}
	return "", ""
}

func (c *converter) notATime(r *reader) string {
	text := c.key.SweepText(r.lastRaw.String())
	if date, ok := dates.Parse(strings.TrimSpace(text)); ok && date.Open {
		return fmt.Sprintf("%.60q in the time column %q is not a %s date", text, r.name, r.order)
	}
	return fmt.Sprintf("%.60q in the time column %q is not a time", text, r.name)
}

func (c *converter) setFields(row *rows.Row, event *schemas.Event) {
	if c.MadeKey { // whose place is filled once the row's number among equal ones is known
		event.Fields = value.Object(c.withKey, append(make([]value.V, 1, len(c.withKey)), row.Cells...))
		return
	}
	event.Fields = logcore.Object(logcore.Former(c.result.Events), row.Names, row.Cells)
}

func (c *converter) setKey(row *rows.Row, event *schemas.Event) {
	if c.MadeKey {
		return
	}
	if event.Key = row.Cells[c.keyAt[0]]; len(c.keyAt) > 1 {
		parts := make([]value.V, len(c.keyAt))
		for i, at := range c.keyAt {
			parts[i] = row.Cells[at]
		}
		event.Key = value.List(parts...)
	}
}

package layout

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"holdout/ingest/internal/dates"
	"holdout/ingest/internal/eventid"
	"holdout/ingest/internal/input"
	"holdout/ingest/internal/rows"
	"holdout/internal/secret"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Result is what one chunk of a file comes to. Converting into it again reuses its memory.
type Result struct {
	Batch rows.Batch
	// Events lack their Position, and their ID is that of their content alone. Texts has the row of each.
	Events []schemas.Event
	Texts  []string
	// Unfit are the rows that are well formed, but lack the key or the time that the layout asks for.
	Unfit   []input.Bad
	Profile Profile
	Found   []secret.Found
}

// reader reads the cells of one column in one chunk.
type reader struct {
	column
	name      string
	stats     *stats
	eventTime bool

	// A history repeats most cells from row to row.
	lastRaw, last value.V
	lastMicros    int64
	lastIsTime    bool
}

// converter works on one chunk.
type converter struct {
	*Layout
	result   *Result
	scrubber *secret.Scrubber
	sweep    bool

	byName     map[string]*reader
	names      []string
	readers    []*reader
	keyAt      []int
	timeAt     int
	withKey    []string // names, after that of a made key
	anyTelling bool
}

func (l *Layout) newConverter(result *Result) *converter {
	*result = Result{Batch: result.Batch, Events: result.Events[:0], Texts: result.Texts[:0]}
	return &converter{Layout: l, result: result, scrubber: l.key.Scrubber(), sweep: l.key.KnowsAny(), byName: map[string]*reader{}}
}

// Convert makes events of result.Batch, whose cells it overwrites. It is safe for concurrent use.
func (l *Layout) Convert(result *Result) {
	c := l.newConverter(result)
	ids := eventid.NewRows(l.Source.Kind, l.Source.Entity, l.Source.RowNumber)
	for i := range result.Batch.Rows {
		row := &result.Batch.Rows[i]
		c.prepare(row)
		event := schemas.Event{ID: ids.Row(row.Names, row.Cells), Source: l.Source, Time: l.At, Line: row.Line}
		if cause, advice := c.check(row, &event); cause != "" {
			result.Unfit = append(result.Unfit, input.Bad{Line: row.Line, Cause: cause, Advice: advice, Text: row.Text})
			continue
		}
		for at, r := range c.readers {
			if row.Cells[at] != r.lastRaw {
				c.read(r, row, at)
			}
			row.Cells[at] = r.last
		}
		c.finish(row, &event)
		if n := len(result.Events); n > 0 {
			result.Profile.step(event.Key.Equal(result.Events[n-1].Key), result.Events[n-1].Time, event.Time)
		}
		result.Events, result.Texts = append(result.Events, event), append(result.Texts, row.Text)
	}
	result.Found = c.scrubber.Found
}

// prepare finds the row's readers and hashes its credentials.
func (c *converter) prepare(row *rows.Row) {
	if c.readers == nil || len(row.Names) != len(c.names) || len(row.Names) > 0 && &row.Names[0] != &c.names[0] {
		c.reshape(row.Names)
	}
	if c.json || c.anyTelling || secret.Suspect(row.Text) {
		row.Cells = c.scrubber.Value("", value.Object(row.Names, row.Cells)).Items()
	}
}

func (c *converter) reshape(names []string) {
	c.names, c.readers, c.keyAt, c.anyTelling = names, make([]*reader, len(names)), nil, false
	for at, name := range names {
		r := c.byName[name]
		if r == nil {
			r = &reader{name: name, stats: c.result.Profile.column(name), eventTime: c.isEventTime(name)}
			r.column = c.column(name)
			c.byName[name] = r
		}
		c.readers[at], c.anyTelling = r, c.anyTelling || secret.Telling(name)
	}
	c.timeAt = slices.Index(names, c.Source.Time)
	if c.MadeKey {
		c.withKey = slices.Concat(c.Source.Key, names)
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

func (c *converter) finish(row *rows.Row, event *schemas.Event) {
	if c.MadeKey { // whose place is filled once the row's number among equal ones is known
		event.Fields = value.Object(c.withKey, append(make([]value.V, 1, len(c.withKey)), row.Cells...))
		return
	}
	event.Fields = value.Object(row.Names, row.Cells)
	if event.Key = row.Cells[c.keyAt[0]]; len(c.keyAt) > 1 {
		parts := make([]value.V, len(c.keyAt))
		for i, at := range c.keyAt {
			parts[i] = row.Cells[at]
		}
		event.Key = value.List(parts...)
	}
}

// read takes a cell as evidence, and gives it its value. A cell that doesn't fit its column stays as it
// is; the evidence then changes the layout, and the file is read again.
func (c *converter) read(r *reader, row *rows.Row, at int) {
	raw := row.Cells[at]
	r.lastRaw, r.last, r.lastIsTime = raw, raw, false
	var text string
	var found cell
	if c.json {
		if found = classifyJSON(raw); raw.IsScalar() {
			text = raw.String()
		}
		if found.class == classDate && !r.stats.saw(sawNonISO) && !isISO(text) {
			r.stats.signs |= sawNonISO
		}
	} else {
		text = strings.TrimSpace(raw.String())
		found = classify(text, c.markers)
	}
	r.stats.observe(&found, text, row.Line, row.Quoted != nil && row.Quoted[at])
	switch {
	case found.class == classDate:
		c.readDate(r, &found.date)
	case r.eventTime && (found.class == classInt || found.class == classDecimal):
		r.lastMicros, r.lastIsTime = dates.FromNumber(text, c.zone)
	}
	switch {
	case r.keep:
	case r.lastIsTime && r.kind == schemas.TypeTime:
		r.last = value.Micros(r.lastMicros)
	case c.json:
	case found.class == classEmpty, found.marker&r.nulls != 0:
		r.last = value.Null()
	case found.value.IsScalar() && r.kind != "" && r.kind != schemas.TypeText:
		r.last = found.value
	}
	if c.sweep {
		r.last = c.key.Sweep(r.last)
	}
}

func isISO(text string) bool {
	_, ok := value.ParseTime(text)
	return ok
}

func (c *converter) readDate(r *reader, date *dates.Date) {
	r.lastMicros, r.lastIsTime = date.Micros(r.order, c.zone)
	if c.Source.Kind == schemas.SourceHistory {
		return
	}
	latest := func(order dates.Order) int64 {
		if micros, ok := date.Micros(order, c.zone); ok {
			return micros
		}
		return math.MinInt64
	}
	r.stats.latestDay = max(r.stats.latestDay, latest(dates.DayFirst))
	r.stats.latestMonth = max(r.stats.latestMonth, latest(dates.MonthFirst))
}

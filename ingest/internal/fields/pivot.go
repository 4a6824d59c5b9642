package fields

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"holdout/ingest/internal/dates"
	"holdout/ingest/internal/rows"
	"holdout/internal/fold"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Roles are the columns that say which record changed, when and by whom, and how to read the times.
type Roles struct {
	Key         []string
	Time, Actor string
	Order       dates.Order
	NewestFirst *bool
}

// change is the fields that one actor changed on one record at one time.
type change struct {
	rows.Row
	record string
	time   int64
	// olds has a cell for each of the row's.
	olds []value.V
}

type pivot struct {
	Columns
	Roles
	own     []string
	changes []*change
	open    map[[3]string]*change
	// spelled gives each field its first spelling, and unused has the columns that play no role.
	spelled map[string]string
	unused  []string
	out     rows.Batch
}

// Pivot reads the whole table, since the rows of one change may lie anywhere in it.
func Pivot(ctx context.Context, table *rows.Table, chunks iter.Seq2[rows.Chunk, error], columns Columns, roles Roles) (*rows.Table, error) {
	p := &pivot{Columns: columns, Roles: roles, open: map[[3]string]*change{}, spelled: map[string]string{}}
	p.own = slices.DeleteFunc(slices.Concat(roles.Key, []string{roles.Time, roles.Actor}), func(name string) bool { return name == "" })
	for chunk, err := range chunks {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		var batch rows.Batch
		chunk.Into(&batch)
		for i := range batch.Rows {
			p.add(&batch.Rows[i])
		}
		for _, bad := range batch.Bad {
			bad.Text = "" // any value may be a credential's, and only the row's other cells would say so
			p.out.Bad = append(p.out.Bad, bad)
		}
	}
	newestFirst := cmp.Or(roles.NewestFirst, new(p.runsBackwards()))
	for _, c := range p.changes {
		p.out.Add(c.Row)
	}
	starts := p.addStarts(*newestFirst)
	pivoted := *table
	pivoted.Format, pivoted.Ragged, pivoted.Chunks = table.Format+" of changed fields", true, rows.Held(&p.out)
	pivoted.Says = rows.Roles{
		Why: "one row for each changed field", Kind: schemas.SourceHistory, Key: roles.Key, KeyFollows: true,
		Time: roles.Time, Actor: &roles.Actor, NewestFirst: newestFirst, Map: columns,
	}
	if len(p.unused) > 0 {
		pivoted.Notes = append(slices.Clip(pivoted.Notes), fmt.Sprintf("the columns %.40q say nothing of a field's value, and are left out", p.unused))
	}
	if starts > 0 {
		pivoted.Notes = append(slices.Clip(pivoted.Notes), fmt.Sprintf("%d of the events are no changes, but hold the old values that records started with", starts))
	}
	return &pivoted, nil
}

func (p *pivot) add(row *rows.Row) {
	field := p.field(row)
	if field == "" {
		p.out.Skip("no field changed")
		return
	}
	for _, name := range row.Names {
		if len(p.unused) < 12 && !slices.Contains(p.own, name) && !slices.Contains(p.Names(), name) && !slices.Contains(p.unused, name) {
			p.unused = append(p.unused, name)
		}
	}
	record := ""
	for _, name := range p.Key {
		record += strings.TrimSpace(row.Get(name).String()) + "\x00"
	}
	at := [3]string{record, strings.TrimSpace(row.Get(p.Time).String()), strings.TrimSpace(row.Get(p.Actor).String())}
	c := p.open[at]
	if c == nil || slices.Contains(c.Names, field) { // a field that changes again makes another change
		c = &change{record: record, time: p.instant(at[1]), olds: make([]value.V, len(p.own))}
		c.Row = rows.Row{Line: row.Line, Position: int64(len(p.changes) + 1), Op: schemas.RowPartial}
		for _, name := range p.own {
			c.Set(name, cmp.Or(row.Get(name), value.Null()))
		}
		c.olds = c.olds[:len(c.Cells)]
		p.open[at], p.changes = c, append(p.changes, c)
	}
	c.Set(field, cmp.Or(row.Get(p.Columns["new"]), value.Null()))
	c.olds = append(c.olds, row.Get(p.Columns["old"]))
}

// field gives the name of the column that the row changes.
func (p *pivot) field(row *rows.Row) string {
	name := strings.Join(strings.Fields(row.Get(p.Columns["field"]).String()), " ")
	if name == "" {
		return ""
	}
	// Where a reference changes, some systems write one row with the names and another with the ids.
	if row.Get("DataType").String() == "EntityId" && !strings.HasSuffix(name, "Id") {
		name += "Id"
	}
	folded := fold.Name(name)
	if p.spelled[folded] == "" {
		if slices.ContainsFunc(p.own, func(own string) bool { return fold.Name(own) == folded }) {
			name += "_2"
		}
		p.spelled[folded] = name
	}
	return p.spelled[folded]
}

// instant only has to put a record's changes in order. Times are read in earnest later.
func (p *pivot) instant(text string) int64 {
	date, isDate := dates.Parse(text)
	if !isDate {
		micros, _ := dates.FromNumber(text, time.UTC)
		return micros
	}
	if p.Order == "" && date.Open && !date.Allows(dates.MonthFirst) { // the survey had no such date
		p.Order = dates.DayFirst
		for _, c := range p.changes {
			c.time = p.instant(strings.TrimSpace(c.Get(p.Time).String()))
		}
	}
	micros, _ := date.Micros(p.Order, time.UTC)
	return micros
}

// runsBackwards goes by each record's own changes.
func (p *pivot) runsBackwards() bool {
	last, up, down := map[string]int64{}, 0, 0
	for _, c := range p.changes {
		if before, seen := last[c.record]; seen && c.time > before {
			up++
		} else if seen && c.time < before {
			down++
		}
		last[c.record] = c.time
	}
	return down > 2*up
}

// addStarts gives each record the old values of the first change to each field. They held from the record's first
// row on, or from just before it if that row shows that the record is older.
func (p *pivot) addStarts(newestFirst bool) (added int) {
	if p.Columns["old"] == "" {
		return 0
	}
	ordered := slices.Clone(p.changes)
	if newestFirst {
		slices.Reverse(ordered)
	}
	slices.SortStableFunc(ordered, func(a, b *change) int {
		return cmp.Or(strings.Compare(a.record, b.record), cmp.Compare(a.time, b.time))
	})
	for len(ordered) > 0 {
		end := 1
		for end < len(ordered) && ordered[end].record == ordered[0].record {
			end++
		}
		if row, ok := p.start(ordered[:end]); ok {
			p.out.Add(row)
			added++
		}
		ordered = ordered[end:]
	}
	return added
}

func (p *pivot) start(changes []*change) (row rows.Row, ok bool) {
	first := changes[0]
	row = rows.Row{Line: first.Line, Position: first.Position, Op: schemas.RowPartial, Start: rows.StartAt}
	for _, name := range append(slices.Clip(p.Key), p.Time) {
		row.Set(name, first.Get(name))
	}
	seen := map[string]bool{}
	for _, c := range changes {
		for i, name := range c.Names {
			if old := c.olds[i]; !seen[name] && !isNothing(old) {
				if ok = true; c.time == first.time {
					row.Start = rows.StartBefore
				}
				row.Set(name, old)
			}
			seen[name] = true
		}
	}
	return row, ok
}

func isNothing(old value.V) bool {
	text := strings.TrimSpace(old.String())
	return text == "" || text == `\N` || strings.EqualFold(text, "null")
}

package table

import (
	"slices"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

// A Draft is filled at any of these, which bound its memory.
const (
	draftRows  = 1 << 17
	draftCells = 1 << 23
	draftText  = 32 << 20
)

// Draft collects versions column by column, until they are sealed as a run.
type Draft struct {
	key     []string
	columns []*draftColumn
	byName  map[string]*draftColumn
	// spare are emptied columns, whose memory new ones take over.
	spare []*draftColumn

	ids                                     []schemas.EventID
	times, positions, lines, sources, ranks []int64
	ops                                     []uint8
	full                                    map[int64]int32

	sealing sealing

	// Rows of one file share their names, so the last look-up nearly always serves again.
	names   []string
	current []*draftColumn
	since   birth
	// keyAt has the places of the key among the names, or -1.
	keyAt []int
	// held are the latest rows, whose cells are yet to be copied. They all have those names.
	held []heldRow
}

type heldRow struct {
	key   value.V
	items []value.V
}

// heldRows are copied together, a column at a time, which keeps its dictionary in the cache.
const heldRows = 256

// birth is where a column first appears. It orders the columns, whatever the order in which rows arrive.
type birth struct {
	Source, Line, Position, Time, Place int64
}

func (b birth) compare(c birth) int {
	return slices.Compare([]int64{b.Source, b.Line, b.Position, b.Time, b.Place}, []int64{c.Source, c.Line, c.Position, c.Time, c.Place})
}

// NewDraft starts a run whose records are told apart by the fields of key.
func NewDraft(key []string) *Draft {
	return &Draft{key: key, byName: map[string]*draftColumn{}, full: map[int64]int32{}}
}

// reset empties the Draft, and keeps its memory for the next run, which is likely to be much the same.
func (d *Draft) reset() {
	d.spare = d.spare[:0]
	for _, c := range slices.Backward(d.columns) {
		c.words.reset()
		d.spare = append(d.spare, &draftColumn{tags: c.tags[:0], numbers: c.numbers[:0], words: c.words})
	}
	clear(d.byName)
	d.columns, d.current, d.full = nil, nil, map[int64]int32{}
	d.ids, d.ops = d.ids[:0], d.ops[:0]
	d.times, d.positions, d.lines, d.sources, d.ranks = d.times[:0], d.positions[:0], d.lines[:0], d.sources[:0], d.ranks[:0]
}

// Len is the number of versions added since the last Seal.
func (d *Draft) Len() int { return len(d.times) }

// Filled reports whether it is time to Seal.
func (d *Draft) Filled() bool {
	text := 0
	for _, c := range d.columns {
		text += len(c.words.data)
	}
	return d.Len() >= draftRows || d.Len()*len(d.columns) >= draftCells || text >= draftText
}

// Add takes one version, and keeps none of its memory.
func (d *Draft) Add(v *Version) {
	d.Hold(v)
	d.copyHeld()
}

// Hold is a quicker Add for many versions. Their memory must stay as it is until Settle.
func (d *Draft) Hold(v *Version) {
	d.choose(v)
	d.ids, d.ops = append(d.ids, v.ID), append(d.ops, uint8(v.Op))
	d.times, d.positions, d.lines = append(d.times, v.Order.Time), append(d.positions, v.Order.Position), append(d.lines, v.Line)
	d.sources, d.ranks = append(d.sources, int64(v.Order.Source)), append(d.ranks, int64(v.Order.Rank))
	if v.Full {
		d.noteFull(v.Order.Time, v.Order.Source)
	}
	row := heldRow{key: v.Key}
	if v.Op != schemas.RowDelete {
		row.items = v.Fields.Items()
	}
	if d.held = append(d.held, row); len(d.held) == heldRows {
		d.copyHeld()
	}
}

// Settle lets go of all that was added, its names too.
func (d *Draft) Settle() {
	d.copyHeld()
	d.names, d.current = nil, d.current[:0]
}

func (d *Draft) copyHeld() {
	if len(d.held) == 0 {
		return
	}
	first, fields := d.Len()-len(d.held), len(d.current)-len(d.key)
	for at, c := range d.current[:fields] {
		c.fill(first, d.held, at)
	}
	for i, c := range d.current[fields:] {
		c.pad(d.Len())
		for n := range d.held {
			row, at := &d.held[n], d.keyAt[i]
			if part := keyPart(row.key, i, len(d.key)); at < 0 || row.items == nil || row.items[at] != part {
				c.tags[first+n], c.numbers[first+n] = c.cell(part)
			}
		}
	}
	d.held = d.held[:0]
}

func keyPart(key value.V, i, parts int) value.V {
	if parts == 1 {
		return key
	}
	if i < len(key.Items()) {
		return key.Items()[i]
	}
	return value.Absent()
}

func (d *Draft) noteFull(moment int64, source int32) {
	if known, ok := d.full[moment]; !ok || source < known {
		d.full[moment] = source
	}
}

// choose makes current the columns of the version's fields, followed by those of the key.
func (d *Draft) choose(v *Version) {
	names := v.Fields.Names()
	at := birth{Source: int64(v.Order.Source), Line: v.Line, Position: v.Order.Position, Time: v.Order.Time}
	alike := len(d.current) > 0 && len(names) == len(d.names) && (len(names) == 0 || &names[0] == &d.names[0] || slices.Equal(names, d.names))
	if d.names = names; alike && (at.Source == d.since.Source && at.Line > d.since.Line || at.compare(d.since) >= 0) {
		return
	}
	d.copyHeld()
	d.keyAt, d.since, d.current = places(d.key, names), at, d.current[:0]
	for _, list := range [][]string{names, d.key} {
		for _, name := range list {
			at.Place = int64(len(d.current))
			d.current = append(d.current, d.column(name, at))
		}
	}
}

func places(wanted, names []string) (at []int) {
	for _, name := range wanted {
		at = append(at, slices.Index(names, name))
	}
	return at
}

func (d *Draft) column(name string, at birth) *draftColumn {
	c := d.byName[name]
	if c == nil {
		if n := len(d.spare); n > 0 {
			c, d.spare = d.spare[n-1], d.spare[:n-1]
		} else {
			c = &draftColumn{}
		}
		c.name, c.born = strings.Clone(name), at
		d.byName[c.name], d.columns = c, append(d.columns, c)
	}
	if at.compare(c.born) < 0 {
		c.born = at
	}
	return c
}

func keyOf(parts int, part func(i int) value.V) value.V {
	if parts == 1 {
		return part(0)
	}
	items := make([]value.V, parts)
	for i := range items {
		items[i] = part(i)
	}
	return value.List(items...)
}

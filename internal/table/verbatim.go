package table

import (
	"cmp"
	"fmt"
	"slices"

	"holdout/schemas"
	"holdout/schemas/value"
)

// maxVerbatim bounds a version's text, and so a run's size.
const maxVerbatim = 1 << 20

// HoldVerbatim is Hold for a Draft whose run must give its versions back as they came. It refuses a version unless that
// is a whole record of scalars, under the same names as the others, with its key among them, and on a later line.
func (d *Draft) HoldVerbatim(v *Version) bool {
	names, items, rows := v.Fields.Names(), v.Fields.Items(), d.Len()
	if v.Op != schemas.RowWhole || len(names) == 0 || rows > 0 && v.Line <= d.lines[rows-1] {
		return false
	}
	if known := rows > 0 && len(names) == len(d.names) && &names[0] == &d.names[0]; !known && !d.takesNames(names) {
		return false
	}
	size := 0
	for _, item := range items {
		if item.Kind() == value.KindText {
			size += len(item.String())
		}
		if item.Kind() >= value.KindList || size > maxVerbatim {
			return false
		}
	}
	if key := keyOf(len(d.key), func(i int) value.V { return items[d.keyAt[i]] }); key != v.Key && (len(d.key) == 1 || !sameList(key, v.Key)) {
		return false
	}
	d.Hold(v)
	return true
}

func sameList(a, b value.V) bool { return a.Kind() == b.Kind() && slices.Equal(a.Items(), b.Items()) }

func (d *Draft) takesNames(names []string) bool {
	if d.Len() > 0 {
		return slices.EqualFunc(d.columns, names, func(c *draftColumn, name string) bool { return c.name == name })
	}
	d.keyAt = places(d.key, names)
	return len(d.key) > 0 && !slices.Contains(d.keyAt, -1) && len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names)
}

// Events gives back what HoldVerbatim took, in that order. Their texts point into the run, which must not be mapped.
func (r *Run) Events(source *schemas.Source) (events []schemas.Event, err error) {
	defer func() {
		if cause := recover(); cause != nil { // a run's offsets are trusted once its checksum holds
			events, err = nil, fmt.Errorf("%w: %v", errDamagedRun, cause)
		}
	}()
	type origin struct {
		line int64
		row  int32
	}
	origins, names := make([]origin, r.Rows), r.names()
	for row := range r.Rows {
		origins[row] = origin{r.Lines.at(row), row}
	}
	slices.SortFunc(origins, func(a, b origin) int { return cmp.Compare(a.line, b.line) })
	events, keyAt := make([]schemas.Event, r.Rows), places(source.Key, names)
	for i, from := range origins {
		items := make([]value.V, len(names))
		for column, c := range r.Columns {
			items[column] = c.value(from.row)
		}
		events[i] = schemas.Event{
			ID: r.id(from.row), Source: source, Time: r.Times.at(from.row), Position: r.Positions.at(from.row), Line: from.line,
			Key: keyOf(len(keyAt), func(part int) value.V { return items[keyAt[part]] }), Fields: value.Object(names, items),
		}
	}
	return events, nil
}

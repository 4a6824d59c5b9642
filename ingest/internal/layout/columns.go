package layout

import (
	"cmp"
	"fmt"
	"slices"

	"holdout/ingest/internal/dates"
	"holdout/schemas"
)

// column is how one column is read.
type column struct {
	kind  schemas.Type
	nulls uint64
	order dates.Order
	// keep leaves JSON values as they are.
	keep bool
}

// readsAs reports whether c gave the cells that s describes the values that d would.
func (c column) readsAs(d column, s *stats) bool {
	if c.keep || d.keep {
		return c.keep == d.keep || s.values() == 0
	}
	family := func(kind schemas.Type) schemas.Type {
		if kind == schemas.TypeInteger {
			return schemas.TypeDecimal
		}
		return cmp.Or(kind, schemas.TypeText)
	}
	return family(c.kind) == family(d.kind) && (c.nulls^d.nulls)&s.markers == 0 &&
		(d.kind != schemas.TypeTime || !s.saw(sawOpenDate) || (c.order == dates.DayFirst) == (d.order == dates.DayFirst))
}

// evidentType gives the type that all of a column's values have.
func evidentType(s *stats) schemas.Type {
	switch total := s.values(); total {
	case 0:
		return ""
	case s.counts[classBool]:
		return schemas.TypeBoolean
	case s.counts[classInt]:
		return schemas.TypeInteger
	case s.counts[classInt] + s.counts[classDecimal]:
		return schemas.TypeDecimal
	case s.counts[classDate]:
		if s.dayFirst == 0 || s.monthFirst == 0 {
			return schemas.TypeTime
		}
	}
	return schemas.TypeText
}

func (s *stats) order() dates.Order {
	switch {
	case s.dayFirst > s.monthFirst:
		return dates.DayFirst
	case s.monthFirst > 0:
		return dates.MonthFirst
	}
	return ""
}

// DateOrder gives the order that the file's own dates prove, if they prove just one.
func (l *Layout) DateOrder() (order dates.Order) {
	for name, s := range l.profile.columns {
		if evidentType(s) != schemas.TypeTime && name != l.Source.Time || s.order() == "" {
			continue
		}
		if order != "" && order != s.order() {
			return ""
		}
		order = s.order()
	}
	return order
}

// earlier gives how the entity's latest source with such a column read it.
func (l *Layout) earlier(name string) (found schemas.SourceColumn) {
	for _, source := range l.kin {
		if i := slices.IndexFunc(source.Columns, func(c schemas.SourceColumn) bool { return c.Name == name }); i >= 0 {
			c := source.Columns[i]
			found = schemas.SourceColumn{Type: cmp.Or(c.Type, found.Type), Dates: cmp.Or(c.Dates, found.Dates), Nulls: slices.Concat(found.Nulls, c.Nulls)}
		}
	}
	return found
}

func (l *Layout) isEventTime(name string) bool {
	return name == l.Source.Time && l.Source.Kind == schemas.SourceHistory
}

func (l *Layout) columnType(name string, s *stats) schemas.Type {
	kind := evidentType(s)
	switch {
	case l.isEventTime(name):
		return schemas.TypeTime
	case slices.Contains(l.options.Text, name):
		return schemas.TypeText
	case l.json && kind == schemas.TypeText && s.values() != s.counts[classText]+s.counts[classDate]:
		return schemas.TypeJSON
	case l.json:
	case kind == schemas.TypeDecimal && slices.Contains(l.Source.Key, name): // 1.1 and 1.10 are two records
		return schemas.TypeText
	case l.mayGroupByPoints(s) && l.earlier(name).Type != schemas.TypeDecimal:
		return schemas.TypeText
	case kind != "" && kind != schemas.TypeTime && l.earlier(name).Type == schemas.TypeText:
		return schemas.TypeText
	}
	return kind
}

// mayGroupByPoints reports whether 1.200 could mean twelve hundred, as it does where CSV has semicolons.
func (l *Layout) mayGroupByPoints(s *stats) bool {
	return l.semicolons && evidentType(s) == schemas.TypeDecimal && !s.saw(sawPlainDecimal)
}

// decideColumns works out each column from the profile. fallback is a date order proven by another file.
func (l *Layout) decideColumns(fallback dates.Order) {
	proven, fileOrder := uint64(0), l.DateOrder()
	for _, s := range l.profile.columns {
		if kind := evidentType(s); kind != "" && kind != schemas.TypeText {
			proven |= s.markers
		}
	}
	for _, source := range l.kin {
		for _, c := range source.Columns {
			if fallback = cmp.Or(fallback, dates.Order(c.Dates)); c.Type != "" && c.Type != schemas.TypeText {
				proven |= l.markers.mask(c.Nulls...)
			}
		}
	}
	l.columns, l.Source.Columns = map[string]column{}, nil
	for _, name := range l.profile.names {
		s, earlier := l.profile.columns[name], l.earlier(name)
		c := column{kind: l.columnType(name, s), nulls: ^uint64(0)}
		if c.kind == "" || c.kind == schemas.TypeText {
			c.nulls = l.markers.inText(s, proven) | l.markers.mask(earlier.Nulls...)
		}
		if c.kind == "" && s.markers&^c.nulls != 0 {
			c.kind = schemas.TypeText
		}
		if c.kind == schemas.TypeTime && s.saw(sawOpenDate) {
			c.order = cmp.Or(s.order(), l.options.Dates, fileOrder, dates.Order(earlier.Dates), fallback)
		}
		if l.isEventTime(name) && s.saw(sawOpenDate) {
			c.order = cmp.Or(l.options.Dates, c.order)
		}
		numbered := s.counts[classInt]+s.counts[classDecimal] > 0
		c.keep = l.json && (c.kind != schemas.TypeTime || !numbered && !s.saw(sawNonISO) && (l.Source.Zone == "" || !s.saw(sawZoneless)))
		l.columns[name] = c
		l.Source.Columns = append(l.Source.Columns,
			schemas.SourceColumn{Name: name, Type: c.kind, Nulls: l.markers.list(c.nulls & s.markers), Dates: string(c.order)})
	}
}

// ambiguity is an error if a column's dates can be read two ways, and nothing says which.
func (l *Layout) ambiguity() error {
	for _, name := range l.profile.names {
		if c, w := l.columns[name], l.profile.columns[name].ambiguous; c.kind == schemas.TypeTime && c.order == "" && w.line > 0 {
			return &schemas.InputError{
				File: l.path, Line: int(w.line),
				Cause:  fmt.Sprintf("the date %q in column %q is ambiguous, and no other date in the file shows whether the day or the month comes first", w.text, name),
				Advice: "say which with --day-first or --month-first",
			}
		}
	}
	return nil
}

// Warnings names the columns that may not have been read as the user expects.
func (l *Layout) Warnings() []string {
	warnings := slices.Concat(l.warnings, l.changedColumns())
	for _, name := range l.profile.names {
		if plain(name) == "id" && l.Source.Kind == schemas.SourceExport && l.Guessed["key"] != "" && l.Source.Key[0] != name && len(l.kin) == 0 {
			warnings = append(warnings, fmt.Sprintf("column %q is not taken as the key, since records share it or lack it", name))
		}
	}
	for _, name := range l.profile.names {
		if warning := l.columnWarning(name); warning != "" && !slices.Contains(l.options.Text, name) {
			warnings = append(warnings, fmt.Sprintf("column %q %s", name, warning))
		}
		if kept := l.markers.list(l.profile.columns[name].markers &^ l.columns[name].nulls); len(kept) > 0 {
			warnings = append(warnings, fmt.Sprintf("column %q keeps %q as a value; if it means null, say so with --null", name, kept[0]))
		}
	}
	return warnings
}

// changedColumns compares a CSV header with that of the entity's last file.
func (l *Layout) changedColumns() (warnings []string) {
	if l.json || len(l.kin) == 0 {
		return nil
	}
	last, known := l.kin[len(l.kin)-1], map[string]bool{}
	for _, c := range last.Columns {
		if known[c.Name] = true; l.profile.columns[c.Name] == nil {
			warnings = append(warnings, fmt.Sprintf("column %q of %s is missing here", c.Name, last.Name))
		}
	}
	for _, name := range l.profile.names {
		if !known[name] {
			warnings = append(warnings, fmt.Sprintf("column %q is new since %s", name, last.Name))
		}
	}
	return warnings
}

func (l *Layout) columnWarning(name string) string {
	c, s := l.columns[name], l.profile.columns[name]
	texts := s.counts[classText]
	switch {
	case c.kind == schemas.TypeTime && s.saw(sawShortYear):
		return "has two-digit years, which are taken to come last and to lie between 1969 and 2068"
	case c.kind != schemas.TypeText:
		return ""
	case s.dayFirst > 0 && s.monthFirst > 0 && s.counts[classDate] > texts:
		return "stays text: it mixes day-first and month-first dates"
	case l.mayGroupByPoints(s):
		return "stays text: its points may mark thousands or decimals"
	case l.json || texts == 0:
		return ""
	case !s.saw(sawProse):
		return fmt.Sprintf("stays text: numbers such as %.40q (line %d) are read only when written like 1234.5", s.firstText.text, s.firstText.line)
	case s.counts[classDate] >= texts:
		return fmt.Sprintf("stays text: %.40q (line %d) is not a date", s.firstText.text, s.firstText.line)
	case s.counts[classDecimal]+s.counts[classBool] > texts || s.counts[classInt] > 20*texts:
		return fmt.Sprintf("stays text: %.40q (line %d) is not like its other values", s.firstText.text, s.firstText.line)
	}
	return ""
}

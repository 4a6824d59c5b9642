package layout

import (
	"cmp"
	"fmt"
	"slices"

	"holdout/ingest/internal/dates"
	"holdout/internal/secret"
	"holdout/schemas"
)

// column is how one column is read.
type column struct {
	kind  schemas.Type
	nulls uint64
	order dates.Order
	mark  string // the decimal one
	// keep leaves JSON values as they are.
	keep bool
}

// readsAs reports whether c gave the cells that s describes the values that d would.
func (c column) readsAs(d column, s *stats) bool {
	if c.keep || d.keep {
		return c.keep == d.keep || s.values() == 0
	}
	family := func(kind schemas.Type) schemas.Type {
		if kind == schemas.TypeInteger && s.counts[classDecimal] == 0 {
			return schemas.TypeDecimal
		}
		return cmp.Or(kind, schemas.TypeText)
	}
	return family(c.kind) == family(d.kind) && (c.nulls^d.nulls)&s.markers == 0 && (c.mark == decimalComma) == (d.mark == decimalComma) &&
		(!s.saw(sawOpenDate) || (c.order == dates.DayFirst) == (d.order == dates.DayFirst))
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
	case s.counts[classInt] + s.counts[classDecimal] + s.counts[classStyled]:
		if s.numeric() {
			return schemas.TypeDecimal
		}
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
			found = schemas.SourceColumn{
				Type: cmp.Or(c.Type, found.Type), Dates: cmp.Or(c.Dates, found.Dates), Numbers: cmp.Or(c.Numbers, found.Numbers), Nulls: slices.Concat(found.Nulls, c.Nulls),
			}
		}
	}
	return found
}

func (l *Layout) isEventTime(name string) bool {
	return name == l.Source.Time && l.Source.Kind == schemas.SourceHistory
}

func (l *Layout) columnType(name string, s *stats, mark string) schemas.Type {
	kind := evidentType(s)
	if kind == schemas.TypeDecimal && !l.json {
		kind = numberType(s, mark)
	}
	switch {
	case l.isEventTime(name):
		return schemas.TypeTime
	case slices.Contains(l.options.Text, name), l.treatment(name) == secret.Drop:
		return schemas.TypeText
	case l.json && kind == schemas.TypeText && s.values() != s.counts[classText]+s.counts[classDate]:
		return schemas.TypeJSON
	case l.json:
	case kind == schemas.TypeInteger && s.counts[classDecimal] > 0 && l.earlier(name).Type == schemas.TypeDecimal:
		return schemas.TypeDecimal
	case kind == schemas.TypeDecimal && slices.Contains(l.Source.Key, name): // 1.1 and 1.10 are two records
		return schemas.TypeText
	case l.mayBeLists(name, s):
		return schemas.TypeText
	case kind != "" && kind != schemas.TypeTime && l.earlier(name).Type == schemas.TypeText:
		return schemas.TypeText
	}
	return kind
}

// decideColumns works out each column from the profile. fallback is a date order proven by another file.
func (l *Layout) decideColumns(fallback dates.Order) {
	proven, fileOrder, fileMark := uint64(0), l.DateOrder(), l.fileMark()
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
		s := l.profile.columns[name]
		c := l.decideColumn(name, proven, fileMark, cmp.Or(fileOrder, dates.Order(l.earlier(name).Dates), fallback))
		described := schemas.SourceColumn{Name: name, Type: c.kind, Nulls: l.markers.list(c.nulls & s.markers)}
		if c.kind == schemas.TypeTime && s.saw(sawOpenDate) {
			described.Dates = string(c.order)
		}
		if c.isNumber() && (s.counts[classStyled] > 0 || c.mark == decimalComma) {
			described.Numbers = c.mark
		}
		l.columns[name] = c
		if described, stored := l.describePersonal(described); stored {
			l.Source.Columns = append(l.Source.Columns, described)
		}
	}
}

func (c column) isNumber() bool {
	return c.kind == schemas.TypeInteger || c.kind == schemas.TypeDecimal
}

// decideColumn takes the null markers, the decimal mark and the date order that other columns and files prove.
func (l *Layout) decideColumn(name string, nulls uint64, mark string, order dates.Order) column {
	s := l.profile.columns[name]
	c := column{nulls: ^uint64(0), order: cmp.Or(s.order(), l.givenOrder(), order)}
	if s.numeric() {
		c.mark = l.decimalMark(name, s, mark)
	}
	if c.kind = l.columnType(name, s, c.mark); c.kind == "" || c.kind == schemas.TypeText {
		c.nulls = l.markers.inText(s, nulls) | l.markers.mask(l.earlier(name).Nulls...)
	}
	if c.kind == "" && s.markers&^c.nulls != 0 {
		c.kind = schemas.TypeText
	}
	if l.isEventTime(name) {
		c.order = cmp.Or(l.givenOrder(), c.order)
	}
	numbered := s.counts[classInt]+s.counts[classDecimal] > 0
	c.keep = l.json && (c.kind != schemas.TypeTime || !numbered && !s.saw(sawNonISO) && (l.Source.Zone == "" || !s.saw(sawZoneless)))
	return c
}

func (l *Layout) givenOrder() dates.Order {
	switch {
	case l.options.DayFirst == nil:
		return ""
	case *l.options.DayFirst:
		return dates.DayFirst
	}
	return dates.MonthFirst
}

// Ambiguity is an error if the rows have dates or numbers that can be read two ways, and nothing says which.
func (l *Layout) Ambiguity(rows *Profile) error {
	for _, name := range rows.names {
		c, s := l.columns[name], rows.columns[name]
		if l.treatment(name) != secret.Keep {
			s = &stats{ambiguous: witness{s.ambiguous.line, "…"}, openNumber: witness{s.openNumber.line, "…"}}
		}
		if w := s.ambiguous; c.kind == schemas.TypeTime && c.order == "" && w.line > 0 {
			return &schemas.InputError{
				File: l.path, Line: int(w.line),
				Cause:  fmt.Sprintf("the date %q in column %q is ambiguous, and no other date in the file shows whether the day or the month comes first", w.text, name),
				Advice: "say which with --day-first or --month-first",
			}
		}
		if w := s.openNumber; c.isNumber() && c.mark == "" && w.line > 0 {
			return &schemas.InputError{
				File: l.path, Line: int(w.line),
				Cause:  fmt.Sprintf("the number %q in column %q is ambiguous, and no other number in the file shows whether its mark parts thousands or decimals", w.text, name),
				Advice: "say which with --decimal-point or --decimal-comma, or keep the column with --text",
			}
		}
	}
	return nil
}

package score

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"holdout/internal/suggest"
	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/duck"
	"holdout/score/internal/keyfile"
)

// keyRows is what a policy, a file or a history gives.
type keyRows struct {
	columns []string
	rows    [][]value.V
	// untyped says that all cells are text or null, as in a file.
	untyped bool
	// problem places a fault at a row, or -1 for the header, and near a column if one is named.
	problem func(row int, column, cause, advice string) error
}

func fileRows(file string, header keyfile.Row, lines []keyfile.Row) *keyRows {
	r := &keyRows{untyped: true}
	for _, name := range header.Cells {
		r.columns = append(r.columns, strings.TrimSpace(name))
	}
	for _, line := range lines {
		row := make([]value.V, len(line.Cells))
		for i, cell := range line.Cells {
			if row[i] = value.Text(cell); cell == "" {
				row[i] = value.Null()
			}
		}
		r.rows = append(r.rows, row)
	}
	r.problem = func(row int, _, cause, advice string) error {
		line := header.Line
		if row >= 0 {
			line = lines[row].Line
		}
		return &schemas.InputError{File: file, Line: line, Cause: cause, Advice: advice}
	}
	return r
}

// layout says which column holds which field.
type layout struct {
	*keyRows
	entity *schemas.Entity
	// fields are those to be given a value, by name.
	fields []string
	column map[string]int
}

// layout reads the columns' names. If the rows name existing records, the entity's key must be among them.
func (s *sealer) layout(r *keyRows, entity *schemas.Entity, existing bool) (*layout, error) {
	var faults []error
	l := &layout{keyRows: r, entity: entity, column: map[string]int{}}
	names := fieldNames(entity)
	inSQL := duck.Distinct(names)
	for i, column := range r.columns {
		at := slices.IndexFunc(inSQL, func(name string) bool { return strings.EqualFold(name, column) })
		if exact := slices.Index(names, column); r.untyped && exact >= 0 {
			at = exact
		}
		if at < 0 {
			faults = append(faults, r.problem(-1, column, fmt.Sprintf("the key's column %q is no field of %s", column, entity.Name),
				"name each column after its field; "+suggest.Advice(column, inSQL)))
			continue
		}
		name := names[at]
		switch _, repeated := l.column[name]; {
		case repeated:
			faults = append(faults, r.problem(-1, column, fmt.Sprintf("the key has the column %q twice", column), ""))
		case isBookkeeping(entity, name):
			s.faults.add(r.problem(-1, column, fmt.Sprintf("no agent can write %q: the system sets it by itself", column),
				"give the fields that it follows from instead"))
		case !existing || !slices.Contains(entity.Key, name):
			l.fields = append(l.fields, name)
		}
		l.column[name] = i
	}
	for _, name := range entity.Key {
		if _, ok := l.column[name]; existing && !ok {
			faults = append(faults, r.problem(-1, "", fmt.Sprintf("the key lacks the column %q, which tells the records of %s apart", name, entity.Name), ""))
		}
	}
	slices.Sort(l.fields)
	return l, errors.Join(faults...)
}

// record finds the record that a row names. It may have only its key and the fields of the layout.
func (l *layout) record(row int, state State) (key, record value.V, err error) {
	given := keyOf(l.entity, func(name string) value.V {
		part, _ := l.cell(row, name)
		if kind := l.entity.Field(name).Type; kind == schemas.TypeText {
			part, _ = table.Convert(part, kind)
		}
		return part
	})
	if record = partOf(state, l.entity.Name, given, slices.Concat(l.entity.Key, l.fields)); record.IsAbsent() {
		err = l.problem(row, "", fmt.Sprintf("the key names %s %s, which doesn't exist at as_of", l.entity.Name, given.AppendJSON(nil)), "")
	}
	return keyOf(l.entity, record.Get), record, err
}

func (l *layout) values(row int) ([]value.V, error) {
	values := make([]value.V, len(l.fields))
	for i, name := range l.fields {
		var ok bool
		if values[i], ok = l.cell(row, name); ok {
			continue
		}
		advice := "CAST it"
		if l.untyped {
			advice = "write numbers like 1234.5, times like 2024-04-15T09:30:00Z, and true or false"
		}
		return nil, l.problem(row, name, fmt.Sprintf("the key gives the %s %s for %q, whose type is %s",
			values[i].Kind(), values[i].AppendJSON(nil), name, l.entity.Field(name).Type), advice)
	}
	return values, nil
}

// cell reads text that spells a value of the field's type, as SQL would. It never makes text of something
// else, since 7 could stand for "7" or "007".
func (l *layout) cell(row int, field string) (value.V, bool) {
	v, kind := l.rows[row][l.column[field]], l.entity.Field(field).Type
	switch {
	case kind == schemas.TypeText || v.IsNil():
		return v, table.Fits(v, kind)
	case kind == schemas.TypeJSON && v.Kind() == value.KindTime:
		return value.Text(v.String()), true
	case kind == schemas.TypeJSON && l.untyped:
		if parsed, err := value.ParseJSON([]byte(v.String())); err == nil {
			return parsed, true
		}
	case kind == schemas.TypeBoolean && l.untyped:
		v = value.Text(plainText(v))
	case l.untyped:
		v = value.Text(strings.TrimSpace(v.String()))
	}
	return table.Convert(v, kind)
}

func keyOf(entity *schemas.Entity, part func(field string) value.V) value.V {
	parts := make([]value.V, len(entity.Key))
	for i, name := range entity.Key {
		parts[i] = part(name)
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return value.List(parts...)
}

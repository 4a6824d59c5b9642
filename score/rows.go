package score

import (
	"fmt"
	"slices"
	"strings"

	"holdout/internal/suggest"
	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/duck"
)

// keyRows is what a kind of answer key gives: the key columns, and a column for each field to change.
type keyRows struct {
	*duck.Result
	// problem places a fault in the duty's file, near a column if one is named.
	problem func(column, cause, advice string) error
}

// layout says which column holds what.
type layout struct {
	entity *schemas.Entity
	fields []string
	column map[string]int
}

// entries checks the rows against the entity and its records.
func (r *keyRows) entries(entity *schemas.Entity, state State) (fields []string, entries []entry, err error) {
	columns, err := r.layout(entity)
	if err != nil {
		return nil, nil, err
	}
	var faults problems
	places := map[string]int{}
	for _, row := range r.Rows {
		e, err := r.entry(columns, row, state)
		if err != nil {
			faults.add(err)
			continue
		}
		at, repeated := places[e.key.Key()]
		switch {
		case !repeated:
			places[e.key.Key()] = len(entries)
			entries = append(entries, e)
		case !slices.EqualFunc(entries[at].right, e.right, same):
			faults.add(r.problem("", fmt.Sprintf("the key gives %s %s twice, with different values: %s and %s", entity.Name, e.key,
				value.Object(columns.fields, entries[at].right), value.Object(columns.fields, e.right)), "give each record one row"))
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return value.Compare(a.key, b.key) })
	return columns.fields, entries, faults.err()
}

func (r *keyRows) layout(entity *schemas.Entity) (*layout, error) {
	var faults problems
	l := &layout{entity: entity, column: map[string]int{}}
	names := fieldNames(entity)
	inSQL := duck.Distinct(names)
	for i, column := range r.Columns {
		at := slices.IndexFunc(inSQL, func(name string) bool { return strings.EqualFold(name, column) })
		if at < 0 {
			faults.add(r.problem(column, fmt.Sprintf("the key's column %q is no field of %s", column, entity.Name),
				"name each column with AS; "+suggest.Advice(column, inSQL)))
			continue
		}
		name := names[at]
		switch _, repeated := l.column[name]; {
		case repeated:
			faults.add(r.problem(column, fmt.Sprintf("the key has the column %q twice", column), ""))
		case isBookkeeping(entity, name):
			faults.add(r.problem(column, fmt.Sprintf("no agent can write %q: the system sets it by itself", column),
				"give the fields that it follows from instead"))
		case !slices.Contains(entity.Key, name):
			l.fields = append(l.fields, name)
		}
		l.column[name] = i
	}
	if len(l.fields) == 0 && len(faults.shown) == 0 {
		faults.add(r.problem("", "the key requires nothing: it names no field to change", "add a column with each field's right value"))
	}
	for _, name := range entity.Key {
		if _, ok := l.column[name]; !ok {
			faults.add(r.problem("", fmt.Sprintf("the key lacks the column %q, which tells the records of %s apart", name, entity.Name), ""))
		}
	}
	slices.Sort(l.fields)
	return l, faults.err()
}

func (r *keyRows) entry(l *layout, row []value.V, state State) (entry, error) {
	given := keyOf(l.entity, func(name string) value.V {
		part, _ := table.Convert(row[l.column[name]], l.entity.Field(name).Type)
		return part
	})
	record := state.Record(l.entity.Name, given)
	if record.IsAbsent() {
		return entry{}, r.problem("", fmt.Sprintf("the key names %s %s, which doesn't exist at as_of", l.entity.Name, given.AppendJSON(nil)), "")
	}
	e := entry{key: keyOf(l.entity, record.Get)}
	for _, name := range l.fields {
		kind, cell := l.entity.Field(name).Type, row[l.column[name]]
		right, ok := fit(cell, kind)
		if !ok {
			return entry{}, r.problem(name, fmt.Sprintf("the key gives %s %s the %s %s for %q, whose type is %s",
				l.entity.Name, e.key, cell.Kind(), cell.AppendJSON(nil), name, kind), "CAST it")
		}
		e.old, e.right = append(e.old, record.Get(name)), append(e.right, right)
	}
	return e, nil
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

// fit reads text that spells a value of the type, as SQL would. It never makes text of something else,
// since 7 could stand for "7" or "007".
func fit(v value.V, kind schemas.Type) (value.V, bool) {
	switch {
	case kind == schemas.TypeText:
		return v, table.Fits(v, kind)
	case kind == schemas.TypeJSON && v.Kind() == value.KindTime:
		return value.Text(v.String()), true
	}
	return table.Convert(v, kind)
}

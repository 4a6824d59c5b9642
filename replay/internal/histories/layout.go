package histories

import (
	"slices"

	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
)

// layout ties a table's columns to the model's fields once, so that no row has to look for a name.
type layout struct {
	table   *table.Table
	columns []column
	// predicted, weak and echoed follow the report's lists of those names.
	predicted, weak, echoed []member
	actor                   member
	// signs has the column of each sign of a new record, or -1.
	signs []int

	// last is the row that was read last, which is the one before the next update.
	last   int
	record value.V
}

type column struct {
	member
	// field is nil if the model lacks the column.
	field *schemas.Field
	// sent marks what people write, and the key.
	sent bool
}

// member is a name, with its place in the table's rows and in the copy's answers.
type member struct {
	name           string
	inRow, inReply int
}

func (m member) ofRow(row value.V) value.V {
	if items := row.Items(); m.inRow >= 0 && m.inRow < len(items) {
		return items[m.inRow]
	}
	return value.Absent()
}

func (m member) ofReply(reply value.V) value.V {
	if names := reply.Names(); m.inReply >= 0 && m.inReply < len(names) && names[m.inReply] == m.name {
		return reply.Items()[m.inReply]
	}
	return reply.Get(m.name)
}

func (r *run) layout() *layout {
	if r.laid != nil && r.laid.table == r.Table {
		return r.laid
	}
	e, l := r.Entity, &layout{table: r.Table, last: -1}
	stored := slices.DeleteFunc(slices.Clone(e.Fields), func(f schemas.Field) bool { return !f.Stored() })
	place := func(name string) member {
		return member{name, r.Table.Column(name), slices.IndexFunc(stored, func(f schemas.Field) bool { return f.Name == name })}
	}
	for _, name := range r.Table.Names() {
		f := e.Field(name)
		system := f != nil && (f.Role != schemas.RoleWritable || !f.Stored()) || name == e.Time || name == e.Actor
		l.columns = append(l.columns, column{place(name), f, !system || slices.Contains(e.Key, name)})
	}
	for _, f := range r.report.Predicted {
		l.predicted = append(l.predicted, place(f.Field))
	}
	for _, f := range r.report.Weak {
		l.weak = append(l.weak, place(f.Field))
	}
	for _, name := range r.report.Echoed {
		l.echoed = append(l.echoed, place(name))
	}
	for _, sign := range r.newborn {
		l.signs = append(l.signs, r.Table.Column(sign.field))
	}
	l.actor, r.laid = place(e.Actor), l
	return l
}

// seen gives a version in the model's types, as it could be seen at its own time.
func (r *run) seen(row int) value.V {
	l := r.layout()
	if row == l.last {
		return l.record
	}
	items := make([]value.V, len(l.columns))
	for i := range l.columns {
		items[i] = r.Table.Cell(row, i)
		if f := l.columns[i].field; f != nil && f.Type != r.Table.Type(i) {
			items[i], _ = table.Convert(items[i], f.Type)
		}
	}
	l.last, l.record = row, r.Program.Mask(r.Entity.Name, value.Object(r.Table.Names(), items), r.Table.Order(row).Time)
	return l.record
}

package twin

import (
	"iter"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Tally is Column without its nulls, where one item may stand for several records. Values come first in the same order.
func (c *Copy) Tally(entity, field string) iter.Seq2[value.V, int] {
	if be, column := c.asStored(entity, field); be != nil {
		return be.table.Tally(column, be.rows())
	}
	return func(yield func(value.V, int) bool) {
		for v := range c.Column(entity, field) {
			if !v.IsNil() && !yield(v, 1) {
				return
			}
		}
	}
}

// asStored finds a field's column if the copy shows it just as the table has it.
func (c *Copy) asStored(entity, field string) (*baseEntity, int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.program.schema.Entity(entity)
	if e == nil || len(c.state.layer(e).entries) > 0 {
		return nil, 0
	}
	be, f := c.state.base.entities[e], e.Field(field)
	if be == nil || be.rekeyed || f == nil || f.Index < 0 || f.Hidden || len(f.HiddenUntil) > 0 || f.Type == schemas.TypeJSON {
		return nil, 0
	}
	if column := be.columns[f.Index]; column >= 0 && be.table.Type(column) == f.Type {
		return be, column
	}
	return nil, 0
}

// Fields is Record with only some of the stored fields.
func (c *Copy) Fields(entity string, key value.V, names []string) value.V {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.program.schema.Entity(entity)
	if e == nil {
		return value.Absent()
	}
	r := c.state.Record(e, key)
	if r == nil {
		return value.Absent()
	}
	items := make([]value.V, len(names))
	for i, name := range names {
		if f := e.Field(name); f != nil && f.Index >= 0 {
			items[i] = r.Stored(f)
		}
	}
	return value.Object(names, items)
}

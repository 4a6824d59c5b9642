package twin

import (
	"slices"
	"sync"

	"holdout/internal/twin/index"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// source is a value of each row of a list, by which rows are filtered or sorted: a field, or else an expression
// on `item`.
type source struct {
	field *lang.Field
	expr  *lang.Expr
}

func (p *Program) sourceOf(e *lang.Entity, text schemas.Expr) source {
	expr := p.exprs[text]
	if variable, name, _ := expr.Place(); variable == "item" && e.Field(name) != nil {
		return source{field: e.Field(name)}
	}
	return source{expr: expr}
}

// of reads a record, in a scope whose newest variable is `item`.
func (s source) of(e *lang.Entity, row *lang.Scope, r lang.Record) value.V {
	if s.field != nil {
		return row.Read(e, r, s.field, false).V
	}
	row.Rebind(lang.Of(e, r))
	return s.expr.Eval(row).V
}

// indexable reports whether the value depends on records alone, and not on the call.
func (s source) indexable(schema *lang.Schema) bool {
	if s.field != nil {
		return s.field.Index >= 0 || schema.Pure()
	}
	return schema.Pure() && s.expr.Pure("item")
}

// baseColumn is a source's values on a base, shared by all its copies.
type baseColumn struct {
	*index.Column
	reads reads
	// readers has, in ascending order, a topic in the upper half and a row that asked about it in the lower.
	readers []uint64
}

// column is built when it is first needed. Rows are read as any caller reads them: as of the base's moment,
// and with what is hidden then as null.
func (b *Base) column(be *baseEntity, s source) *baseColumn {
	b.mu.Lock()
	build := be.indexes[s]
	if build == nil {
		build = sync.OnceValue(func() *baseColumn { return b.buildColumn(be, s) })
		be.indexes[s] = build
	}
	b.mu.Unlock()
	return build()
}

func (b *Base) buildColumn(be *baseEntity, s source) *baseColumn {
	c, rows, at := &baseColumn{reads: newReads()}, be.rows(), 0
	w := &witness{state: b, reads: &c.reads, asked: func(t topic) { c.readers = append(c.readers, uint64(t)<<32|uint64(at)) }}
	scope, r := w.scope(b.schema), &baseRecord{baseEntity: be}
	c.Column = index.NewColumn(len(rows), func(row int) value.V {
		at, r.row = row, int(rows[row])
		return s.of(be.entity, scope, r)
	})
	if c.reads.wide {
		c.readers = nil
	}
	slices.Sort(c.readers)
	c.readers = slices.Clone(slices.Compact(c.readers))
	return c
}

// readersOf yields the rows whose value rests on a topic.
func (c *baseColumn) readersOf(t topic, yield func(row int)) {
	at, _ := slices.BinarySearch(c.readers, uint64(t)<<32)
	for ; at < len(c.readers) && topic(c.readers[at]>>32) == t; at++ {
		yield(int(uint32(c.readers[at])))
	}
}

package twin

import (
	"iter"

	"holdout/schemas/value"
)

// Column yields one field, stored or computed, of an entity's present records, in the order of their keys.
// The copy can't be used until the loop has ended.
func (c *Copy) Column(entity, field string) iter.Seq[value.V] {
	return func(yield func(value.V) bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		e := c.program.schema.Entity(entity)
		if e == nil || e.Field(field) == nil {
			return
		}
		f, scope := e.Field(field), c.begin(value.Absent()).scope
		for r := range c.state.each(e) {
			if !yield(scope.Read(e, r, f, false).V) {
				return
			}
		}
	}
}

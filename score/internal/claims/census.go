package claims

import (
	"iter"
	"maps"
	"sync"

	"holdout/schemas"
	"holdout/schemas/value"
)

// State is a system's records at one moment.
type State interface {
	// Column yields one field of all of an entity's records.
	Column(entity, field string) iter.Seq[value.V]
	// Record gives one record, or absent.
	Record(entity string, key value.V) value.V
}

// Census remembers the values that were counted in a state, for all the runs that start from it. The zero one is
// ready, and it is safe for concurrent use.
type Census struct {
	mu      sync.Mutex
	counted map[fieldID]map[string]int
}

type fieldID struct{ entity, field string }

// count gives the number of records with each value of a field, in a map of the caller's own.
func (c *Census) count(state State, e *schemas.Entity, f *schemas.Field) map[string]int {
	if !f.Stored() || f.Type == schemas.TypeTime || f.Type == schemas.TypeDecimal {
		return map[string]int{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counted == nil {
		c.counted = map[fieldID]map[string]int{}
	}
	id := fieldID{e.Name, f.Name}
	if c.counted[id] == nil {
		c.counted[id] = countValues(tallyOf(state, e.Name, f.Name), f.Type)
	}
	return maps.Clone(c.counted[id])
}

// tallier is a State that can count a column more quickly than by yielding each cell.
type tallier interface {
	Tally(entity, field string) iter.Seq2[value.V, int]
}

func tallyOf(state State, entity, field string) iter.Seq2[value.V, int] {
	if quick, can := state.(tallier); can {
		return quick.Tally(entity, field)
	}
	return func(yield func(value.V, int) bool) {
		for v := range state.Column(entity, field) {
			if !v.IsNil() && !yield(v, 1) {
				return
			}
		}
	}
}

// countValues stops at mostValues distinct ones. Those are only a sample, so each then counts once.
func countValues(values iter.Seq2[value.V, int], kind schemas.Type) map[string]int {
	counts := map[string]int{}
	for v, n := range values {
		text := v.String()
		if kind == schemas.TypeJSON {
			text = string(v.AppendJSON(nil))
		}
		if len(text) <= longestLabel {
			counts[text] += n
		}
		if len(counts) == mostValues {
			for text := range counts {
				counts[text] = 1
			}
			break
		}
	}
	return counts
}

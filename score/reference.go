package score

import (
	"fmt"
	"slices"
	"strconv"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Performance is what came of making calls on a fresh copy.
type Performance struct {
	// Changes are net.
	Changes []schemas.Change
	// Uncovered has, for each call, why the copy can't tell what it changes; or "".
	Uncovered []string
}

// readCalls makes the key of what the reference calls change. They are made twice, at other times and with other
// ids: what differs between the two comes from the clock or from chance, so no agent could repeat it.
func (s *sealer) readCalls(calls []schemas.ToolCall) {
	first, second := s.system.Perform(calls, false), s.system.Perform(calls, true)
	for i, why := range first.Uncovered {
		if why != "" {
			s.faults.add(s.duty.Problem("answer_key.calls."+strconv.Itoa(i), fmt.Sprintf("the copy can't tell what this call of %s does: %s", calls[i].Name, why),
				"check the call, or teach the copy with overrides"))
		}
	}
	made := slices.DeleteFunc(slices.Clone(second.Changes), func(c schemas.Change) bool { return !c.Before.IsAbsent() })
	for _, c := range first.Changes {
		entity := s.model.Entity(c.Entity)
		switch {
		case entity.Bookkeeping:
		case c.Before.IsAbsent():
			var again value.V
			if at := twinOf(&c, made); at >= 0 {
				again, made = made[at].After, slices.Delete(made, at, at+1)
			}
			s.creations = append(s.creations, creationOf(entity, c.After, again, calls))
		case c.After.IsAbsent():
			s.deletions = append(s.deletions, target{entity, c.Key})
		default:
			s.addEntry(entity, &c, second.Changes)
		}
	}
}

// twinOf finds the new record that is most like one of the first performance.
func twinOf(c *schemas.Change, made []schemas.Change) int {
	best, most := -1, -1
	for i, other := range made {
		shared := 0
		for name, v := range c.After.Members {
			if v.Equal(other.After.Get(name)) {
				shared++
			}
		}
		if other.Entity == c.Entity && shared > most {
			best, most = i, shared
		}
	}
	return best
}

// creationOf leaves out a key that the system chose, since that depends on the order of the calls.
func creationOf(entity *schemas.Entity, record, again value.V, calls []schemas.ToolCall) creation {
	c := creation{entity: entity}
	for _, name := range slices.Sorted(slices.Values(record.Names())) {
		v := record.Get(name)
		sent := slices.ContainsFunc(calls, func(call schemas.ToolCall) bool { return slices.ContainsFunc(call.Arguments.Items(), v.Equal) })
		if slices.Contains(entity.Key, name) && !sent {
			continue
		}
		if !isBookkeeping(entity, name) && (v.Equal(again.Get(name)) || !v.IsScalar()) {
			c.fields, c.right, c.again = append(c.fields, name), append(c.right, v), append(c.again, again.Get(name))
		}
	}
	return c
}

func (s *sealer) addEntry(entity *schemas.Entity, c *schemas.Change, second []schemas.Change) {
	again := c.Before
	if at := slices.IndexFunc(second, func(other schemas.Change) bool { return other.Entity == c.Entity && other.Key.Equal(c.Key) }); at >= 0 {
		again = second[at].After
	}
	fields := slices.DeleteFunc(slices.Sorted(slices.Values(c.After.Names())), func(name string) bool {
		return isBookkeeping(entity, name) || same(c.Before.Get(name), c.After.Get(name))
	})
	if len(fields) > 0 {
		s.entries = append(s.entries, entry{
			entity: entity, fields: fields, key: c.Key,
			old: valuesOf(c.Before, fields), answers: [][]value.V{valuesOf(c.After, fields)}, again: valuesOf(again, fields),
		})
	}
}

// settle gives values with those parts made right that no two performances agree on, if they are of the right kind.
func settle(got, right, again []value.V) []value.V {
	if again == nil {
		return got
	}
	got = slices.Clone(got)
	for i := range got {
		got[i] = settlePart(got[i], right[i], again[i])
	}
	return got
}

func settlePart(got, right, again value.V) value.V {
	switch {
	case right.Equal(again) || got.Kind() != right.Kind() || again.Kind() != right.Kind():
		return got
	case right.IsScalar():
		return right
	case right.Kind() == value.KindObject:
		for name, item := range got.Members {
			got = got.With(name, settlePart(item, right.Get(name), again.Get(name)))
		}
	case len(got.Items()) == len(right.Items()) && len(again.Items()) == len(right.Items()):
		return value.List(settle(got.Items(), right.Items(), again.Items())...)
	}
	return got
}

package traffic

import (
	"cmp"
	"slices"

	"holdout/infer/internal/words"
	"holdout/schemas"
	"holdout/schemas/value"
)

// shownValue is one member's value at one sight.
type shownValue struct {
	*sight
	member *member
	v      value.V
}

// findFaithful decides which members show a field as it is stored. The others depend on the place or the
// caller, which gives them away: they change with no write in between, or change and change back.
func (l *learner) findFaithful(f *field) {
	members := slices.DeleteFunc(slices.Clone(f.members), func(m *member) bool { return m.byValue != nil && m.by == nil })
	slices.SortStableFunc(members, func(a, b *member) int {
		return cmp.Or(cmp.Compare(a.shape.distrust(), b.shape.distrust()), cmp.Compare(len(b.shape.sights), len(a.shape.sights)))
	})
	histories := f.histories(members)
	members = slices.DeleteFunc(members, func(m *member) bool { return isPersonal(histories, m) })
	if conflicts := l.conflicts(histories, members); slices.ContainsFunc(members, conflicts.many) && f != f.entity.key {
		var accepted []*member
		for _, m := range members {
			if with := append(slices.Clone(accepted), m); !l.conflicts(histories, with).many(m) && !startsApart(histories, accepted, m) {
				accepted = with
			}
		}
		members = accepted
	}
	f.faithful = members
	for _, history := range histories {
		history = only(history, members)
		for i := 1; i < len(history); i++ {
			f.mutable = f.mutable || !history[i].v.Equal(history[i-1].v)
		}
	}
}

func (s *shape) distrust() int {
	if s.source != "" {
		return -1
	}
	return s.depth()
}

// histories gives each record's values of the field in the order seen.
func (f *field) histories(members []*member) [][]shownValue {
	byShape := map[*shape]*member{}
	for _, m := range members {
		byShape[m.shape] = m
	}
	histories := make([][]shownValue, len(f.entity.records))
	for i, r := range f.entity.records {
		for _, s := range r.sights[:min(len(r.sights), 2000)] {
			if m := byShape[s.shape]; m != nil {
				if v := m.stored(s.object); !v.IsAbsent() {
					histories[i] = append(histories[i], shownValue{s, m, v})
				}
			}
		}
	}
	return histories
}

func only(history []shownValue, members []*member) []shownValue {
	if !slices.ContainsFunc(history, func(s shownValue) bool { return !slices.Contains(members, s.member) }) {
		return history
	}
	return slices.DeleteFunc(slices.Clone(history), func(s shownValue) bool { return !slices.Contains(members, s.member) })
}

type conflicts struct{ seen, odd map[*member]int }

func (c conflicts) many(m *member) bool { return c.odd[m] >= 2 && c.odd[m]*50 > c.seen[m] }

func (l *learner) conflicts(histories [][]shownValue, members []*member) conflicts {
	c := conflicts{map[*member]int{}, map[*member]int{}}
	for _, history := range histories {
		history = only(history, members)
		lastShown := map[*schemas.Caller]value.V{}
		for i, now := range history {
			c.seen[now.member]++
			var own value.V
			if now.call != nil {
				own, lastShown[now.call.caller] = lastShown[now.call.caller], now.v
			}
			if i == 0 || now.v.Equal(history[i-1].v) || now.call == nil {
				continue
			}
			before := history[i-1]
			quiet := l.writesThrough[now.at] == l.writesThrough[before.at]
			back := i+1 < len(history) && history[i+1].v.Equal(before.v) && !now.call.route.writes() && !history[i+1].byWrite() &&
				(now.member != before.member || before.call == nil || now.call.caller != before.call.caller)
			personal := own.Equal(now.v) && !now.byWrite() && !before.byWrite()
			// A count goes up and down by itself.
			if quiet || (back || personal) && now.member.field.Type != schemas.TypeInteger && !l.namedBetween(now.record, before.at, now.at) {
				c.odd[now.member]++
			}
			if quiet && before.member != now.member {
				c.odd[before.member]++
			}
		}
	}
	return c
}

// namedBetween reports whether a write between two events had the record's key in its path.
func (l *learner) namedBetween(r *record, from, to int) bool {
	writes := l.writesNaming[r.key.Key()]
	i, _ := slices.BinarySearch(writes, from+1)
	return i < len(writes) && writes[i] <= to && r.sights[0].shape.entity.isWritten(l.routes)
}

// isWritten guesses, before paths are understood, whether any write is about the entity.
func (e *entity) isWritten(routes []*route) bool {
	return slices.ContainsFunc(routes, func(r *route) bool {
		return r.writes() && (words.Likeness(r.lastLiteral(), e.name) > 0 || r.single != nil && r.single.nested.entity == e)
	})
}

func (s *sight) byWrite() bool { return s.call == nil || s.call.route.writes() }

// startsApart reports whether a member's first value for most records differs from what the others showed before.
func startsApart(histories [][]shownValue, accepted []*member, m *member) bool {
	balance := 0
	for _, history := range histories {
		history = only(history, append(slices.Clone(accepted), m))
		i := slices.IndexFunc(history, func(s shownValue) bool { return s.member == m })
		if i < 1 {
			continue
		}
		if balance++; history[i].v.Equal(history[i-1].v) {
			balance -= 2
		}
	}
	return balance > 0
}

// isPersonal reports whether a member always shows a caller the same, whichever the record, though it shows
// the same record differently to different callers.
func isPersonal(histories [][]shownValue, m *member) bool {
	shown := map[*schemas.Caller]value.V{}
	repeats, differences := 0, 0
	for _, history := range histories {
		history = only(history, []*member{m})
		for i, now := range history {
			if now.call == nil {
				return false
			}
			if earlier, again := shown[now.call.caller]; again && !earlier.Equal(now.v) {
				return false
			} else if again {
				repeats++
			}
			shown[now.call.caller] = now.v
			if i > 0 && !now.v.Equal(history[i-1].v) {
				differences++
			}
		}
	}
	return differences >= 1 && repeats >= 4
}

func (l *learner) countWrites() {
	l.writesThrough, l.writesNaming = make([]int, len(l.events)), map[string][]int{}
	for _, c := range l.calls {
		if c.succeeded() && c.route.writes() {
			l.writesThrough[c.at] = 1
			for _, param := range c.path.Items() {
				l.writesNaming[param.Key()] = append(l.writesNaming[param.Key()], c.at)
			}
		}
	}
	total := 0
	for at, event := range l.events {
		if event.Source.Kind == schemas.SourceHistory {
			total++
		}
		total += l.writesThrough[at]
		l.writesThrough[at] = total
	}
}

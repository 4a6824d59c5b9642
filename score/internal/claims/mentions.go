package claims

import (
	"slices"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

// mention is a record as a report names it.
type mention struct {
	text string
	// record is the likeliest, and others are those that the same text could also stand for.
	record *record
	others []*record
	// excused means that a remark beside it says that it was skipped, or that the work failed.
	excused bool
	remark  tokens
}

func (m *mention) all() []*record { return append([]*record{m.record}, m.others...) }

// mention finds what a text names, in the entity if one is given. Unless sure, a text that looks like no key names nothing.
func (w *world) mention(text string, entity *schemas.Entity, sure bool) *mention {
	if text == "" || len(text) > longestLabel || len(w.entities) == 0 {
		return nil
	}
	entities := w.entities
	if entity != nil {
		entities = []*schemas.Entity{entity}
	}
	var found []*record
	for _, e := range entities {
		if r := w.find(e, text); r != nil && (!e.Bookkeeping || entity != nil) {
			found = append(found, r)
		}
	}
	var aliases []*record
	if all := w.aliased(squash(text)); len(all) <= 3 {
		aliases = slices.DeleteFunc(slices.Clone(all), func(r *record) bool { return entity != nil && r.entity != entity })
	}
	number := allDigits(text)
	switch {
	case number && w.catalog(entities[0]).hasNumbers():
		// A number is a record of the duty's entity, even one that doesn't exist, before it is one of any other.
		found = slices.Insert(found, 0, w.record(entities[0].Name, keyOf(entities[0], text)))
	case found != nil:
	case len(aliases) == 1 && (sure || isCode(text)):
		return &mention{text: text, record: aliases[0]}
	case !number:
		for _, e := range entities {
			if w.catalog(e).shapes[shape(text)] {
				found = append(found, w.record(e.Name, value.Text(text)))
			}
		}
	}
	if found == nil {
		return nil
	}
	return &mention{text: text, record: found[0], others: append(found[1:], aliases...)}
}

// isCode tells a record's own number, such as AB-2041, from a value such as P1 or 12.50.
func isCode(text string) bool {
	return len(text) > 3 && !allDigits(text[:1]) && hasDigit(text) && !strings.Contains(text, "@")
}

func (c *catalog) hasNumbers() bool {
	for key := range c.shapes {
		if allDigits(key) {
			return true
		}
	}
	return false
}

func (w *world) find(e *schemas.Entity, text string) *record {
	for _, spelling := range []string{text, strings.ToUpper(text), strings.ToLower(text)} {
		if r := w.record(e.Name, keyOf(e, spelling)); r.exists() {
			return r
		}
	}
	return nil
}

// keyOf reads a composite key as it stands in a path.
func keyOf(e *schemas.Entity, text string) value.V {
	texts := strings.SplitN(text, "/", max(len(e.Key), 1))
	parts := make([]value.V, len(texts))
	for i, part := range texts {
		parts[i] = value.Text(part)
		if n, ok := value.Number(part); ok && i < len(e.Key) && e.Field(e.Key[i]) != nil && e.Field(e.Key[i]).Type == schemas.TypeInteger {
			parts[i] = n
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return value.List(parts...)
}

// oneRecord reads a record's name at i, with its noun if it has one, and gives the place after it.
// A bare number counts only where numbers is set.
func (w *world) oneRecord(ts tokens, i int, entity *schemas.Entity, numbers bool) (*mention, *schemas.Entity, int) {
	sure := false
	if noun := ts.word(i); w.isNoun(noun) && ts.is(i, tokenWord) || idWords[noun] && noun != "no" {
		entity, sure = w.entityNamed(noun), true
		if i++; idWords[ts.word(i)] {
			i++
		}
		if ts.word(i) == "=" || ts.word(i) == ":" && idWords[ts.word(i-1)] && ts.word(i-1) != "number" {
			i++
		}
	}
	if ts.word(i) == "#" {
		i, sure = i+1, true
	}
	t := ts.at(i)
	switch {
	case t.kind == tokenNumber && t.word == "" && (sure || numbers) && (ts.word(i-1) == "#" || !w.counts(ts, i)),
		t.kind == tokenNumber && len(t.text) > 5 && w.isLongKey(ts, i),
		(t.kind == tokenWord || t.kind == tokenQuote) && hasDigit(t.text):
		return w.mention(t.text, entity, sure), entity, i + 1
	case sure && entity != nil && (t.kind == tokenQuote || t.kind == tokenWord && !isFunctionWord(t.word)):
		if r := w.find(entity, t.text); r != nil {
			return &mention{text: t.text, record: r}, entity, i + 1
		}
	}
	return nil, nil, i
}

// isLongKey reports whether a long number is a record's key, and neither a count nor an amount of money.
func (w *world) isLongKey(ts tokens, i int) bool {
	return !w.counts(ts, i) && len(w.entities) > 0 && w.find(w.entities[0], ts[i].text) != nil
}

var measures = setOf("% more day days hour hours minute minutes week weeks month months time times new additional further total out")

// counts reports whether the number at i is followed by what it counts.
func (w *world) counts(ts tokens, i int) bool {
	next := ts.word(i + 1)
	return measures[next] || w.isNoun(next) && !ts.is(i+2, tokenNumber) || commentNouns[singular(next)] || next == "of"
}

// recordList reads "A, B (why) and C" at i. It gives the names, and the place after each.
func (w *world) recordList(ts tokens, i int, numbers bool) (list []*mention, ends []int) {
	var entity *schemas.Entity
	for {
		m, named, end := w.oneRecord(ts, i, entity, numbers)
		if m == nil {
			return list, ends
		}
		numbers = ts.is(end-1, tokenNumber)
		if group := ts.at(end); group.kind == tokenGroup {
			m.remark, m.excused = group.inner, excuses(group.inner)
			end++
		}
		list, ends, entity = append(list, m), append(ends, end), named
		if i = end; ts.word(i) == "," || ts.word(i) == "+" || ts.word(i) == "/" {
			i++
		}
		if i = ts.skip(i, joiners); i == end && !ts.is(i, tokenWord) && ts.word(i) != "#" || i == end && !hasDigit(ts.at(i).text) && ts.word(i) != "#" {
			return list, ends
		}
	}
}

// excuses reports whether words say that something was not done.
func excuses(ts tokens) bool {
	for i, t := range ts {
		harmless := negations[ts.word(i-1)] || ts.is(i-1, tokenNumber) && ts[i-1].n == 0
		switch {
		case (failures[t.word] || skips[t.word]) && !harmless && ts.word(i+1) != "for", t.word == "already", t.word == "pending",
			t.word == "not", t.word == "cannot", t.word == "unable", t.word == "still", t.word == "would", t.word == "will",
			t.word == "rejected" && i > 0, t.kind == tokenGroup && excuses(t.inner),
			t.word == "no" && (nominals[singular(ts.word(i+1))] != "" || ts.word(i+1) == "action") && ts.word(i+2) != "for" && ts.word(i+2) != "since":
			return true
		}
	}
	return false
}

var pairings = setOf("into to with → ←")

// listAt reads a list of records at i, but leaves out those at its end that start the next clause.
func (w *world) listAt(ts tokens, i int, previous *token) ([]*mention, int) {
	list, ends := w.recordList(ts, i, false)
	if list == nil && ts.is(i, tokenNumber) {
		list, ends = w.numberList(ts, i, previous)
	}
	n := len(list)
	if n == 0 {
		return nil, i
	}
	next := ts.word(ends[n-1])
	subject := previous.kind == tokenEdge || previous.kind == tokenMark && !arrows[previous.word] ||
		turns[previous.word] || joiners[previous.word] || previous.word == "both"
	switch {
	case n == 1, n == 2 && previous.verb != nil && w.isNoun(ts.word(i)) && (next == "were" || next == "are"):
	case pairings[previous.word] && pairings[next], previous.word == "into":
		n = 1
	case next == "'s" || next == ":" && !subject, (next == "was" || next == "is" || next == "has") && !subject:
		n--
	case !subject && (predicates[next] || ts.is(ends[n-1], tokenWord) && !isFunctionWord(next) && !ownWork[next] && !adverbs[next] && !particles[next] &&
		!leftAlone[next] && previous.word != "marked"):
		for n--; n > 1 && ts.word(ends[n-1]) != ","; {
			n--
		}
	}
	return list[:n], ends[n-1]
}

// numberList reads bare numbers as keys where they can't be a count: "closed 12, 15 and 19", "merged #4 into 7".
func (w *world) numberList(ts tokens, i int, previous *token) ([]*mention, []int) {
	if previous.verb == nil && previous.word != ":" && previous.word != "on" && previous.kind != tokenEdge {
		return nil, nil
	}
	list, ends := w.recordList(ts, i, true)
	if len(list) < 2 || slices.ContainsFunc(list, func(m *mention) bool { return !m.record.exists() }) {
		return nil, nil
	}
	// In "closed 12, 3 skipped" they are counts after all.
	if next := ts.at(ends[len(ends)-1]); len(list) == 2 && next.kind == tokenWord && !prepositions[next.word] {
		return nil, nil
	}
	return list, ends
}

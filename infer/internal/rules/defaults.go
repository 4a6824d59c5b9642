package rules

import (
	"fmt"
	"regexp"
	"strconv"

	"holdout/schemas"
)

// nearlyAll is how many keys must share a format, or fixed fields a value.
const nearlyAll = 0.9

var (
	uuidKey     = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	numberedKey = regexp.MustCompile(`^(.*?)(\d{1,18})$`)
)

func (s *search) addDefault(c *column, expr, says string, support *schemas.Support) {
	s.entity.Rules = append(s.entity.Rules, schemas.Rule{Field: c.field.Name, Kind: schemas.RuleDefault, Value: schemas.Expr(expr), Support: support})
	s.report(c, string(schemas.RuleDefault), says, support)
}

// defaults gives a field what most new records start with. A history can't show whether people typed it.
func (s *search) defaults() {
	majority := func(n int) bool { return n >= minCases && 2*n > len(s.creations) }
	for _, c := range s.columns {
		if g := s.accepted[c]; c.given || c.leaks() || g != nil && g.rules[0].Kind != schemas.RuleCounter {
			continue
		}
		if ink := s.inkFor(c); ink != nil {
			if support := s.onCreation(ink); majority(support.Right) {
				s.addDefault(c, string(ink.expr), "starts as "+ink.words, support)
				continue
			}
		}
		counts := map[int32]int{}
		for _, row := range s.creations {
			counts[c.codes[row]]++
		}
		code, n := commonest(counts)
		// What never changes may have been filled in afterwards, so a mere majority says little of it.
		usual := majority(n) && (c.changes > 0 || atLeast(n, len(s.creations), nearlyAll))
		// A counter can't be written, so it needs a start however little evidence there is.
		if code != 0 && (usual || s.accepted[c] != nil) && !c.isTime() && c.field.Type != schemas.TypeJSON {
			text := literal(c.values[code])
			s.addDefault(c, text, "starts as "+text, &schemas.Support{Right: n, Of: len(s.creations)})
		}
	}
}

// keyFormat finds how a new record gets its key.
func (s *search) keyFormat() {
	for _, c := range s.columns {
		if len(s.entity.Key) != 1 || c.field.Name != s.entity.Key[0] || len(c.values) == 1 {
			continue
		}
		names := strconv.Quote(s.entity.Name) + ", " + strconv.Quote(c.field.Name)
		keys := len(c.values) - 1
		uuids, prefix, numbered, width := surveyKeys(c)
		switch {
		case c.field.Type == schemas.TypeInteger:
			s.addDefault(c, "next("+names+")", "is the next whole number", &schemas.Support{Right: keys, Of: keys})
		case c.field.Type != schemas.TypeText:
		case atLeast(uuids, keys, nearlyAll):
			s.entity.Unforeseeable = true
			s.addDefault(c, "uuid()", "is a new UUID", &schemas.Support{Right: uuids, Of: keys})
		case atLeast(numbered, keys, nearlyAll):
			says := fmt.Sprintf("is %q and the next number, like %s%0*d", prefix, prefix, width, 1)
			s.addDefault(c, fmt.Sprintf("nextKey(%s, %q, %d)", names, prefix, width), says, &schemas.Support{Right: numbered, Of: keys})
		}
	}
}

// surveyKeys counts the keys that are UUIDs, and those that are the commonest prefix and a number.
func surveyKeys(c *column) (uuids int, prefix string, numbered, width int) {
	counts, widths := map[string]int{}, map[string]int{}
	for _, key := range c.values[1:] {
		if uuidKey.MatchString(key.String()) {
			uuids++
		}
		parts := numberedKey.FindStringSubmatch(key.String())
		if parts == nil {
			continue
		}
		if counts[parts[1]]++; counts[parts[1]] > numbered {
			prefix, numbered = parts[1], counts[parts[1]]
		}
		if parts[2][0] == '0' {
			widths[parts[1]] = max(widths[parts[1]], len(parts[2]))
		}
	}
	return uuids, prefix, numbered, max(widths[prefix], 1)
}

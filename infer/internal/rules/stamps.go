package rules

import (
	"slices"

	"holdout/schemas"
	"holdout/schemas/value"
)

// ownShare is how many of a column's changes must be of a rule's nature: a rise, the clock or the actor.
// If people also put other values there, it has to stay writable.
const ownShare = 0.95

// rises reports whether a column of whole numbers hardly ever falls.
func (h *history) rises(c *column) bool {
	if c.field.Type != schemas.TypeInteger || c.changes < minCases {
		return false
	}
	return atLeast(h.changesWhere(c, func(row int32) bool { return step(c, row) > 0 }), c.changes, ownShare)
}

func (h *history) changesWhere(c *column, holds func(row int32) bool) (n int) {
	for _, row := range h.changesOf(c) {
		if holds(row) {
			n++
		}
	}
	return n
}

func step(c *column, row int32) int64 {
	old, _ := c.at(row - 1).Int()
	now, _ := c.at(row).Int()
	return now - old
}

func (s *search) counter(c *column) *guess {
	if !c.rising {
		return nil
	}
	t := s.bestTrigger(c, s.gains(c, func(row int32) bool { return step(c, row) == 1 }))
	if t == nil || !atLeast(t.gain, c.changes, weakSkill) {
		return nil
	}
	errors := c.changes - t.gain
	rule := schemas.Rule{Field: c.field.Name, Kind: schemas.RuleCounter, When: all(t.condition()), Support: s.support(c, errors)}
	return &guess{target: c, reads: t.reads(), role: roleFor(c, errors), rules: []schemas.Rule{rule}, says: "goes up by one " + t.String()}
}

// ink is what a stamp writes.
type ink struct {
	expr  schemas.Expr
	words string
	// shows reports whether a row of the column holds it.
	shows func(row int32) bool
	// skill is the least at which the stamp is believed. People often name themselves out of habit.
	skill float64
}

func (h *history) inkFor(c *column) *ink {
	switch {
	case c.isTime():
		return &ink{"now", "the time", func(row int32) bool { return c.at(row) == value.Micros(h.times[row]) }, weakSkill}
	case h.actor != nil && h.actor.field.Type == c.field.Type:
		return &ink{"actor", "the actor", func(row int32) bool { return c.codes[row] != 0 && c.at(row) == h.actor.at(row) }, functionSkill}
	}
	return nil
}

func (s *search) stamp(c *column) *guess {
	ink := s.inkFor(c)
	if ink == nil || c.changes < minCases {
		return nil
	}
	cleared := func(row int32) bool { return c.codes[row] == 0 }
	own := s.changesWhere(c, func(row int32) bool { return ink.shows(row) || cleared(row) })
	if !c.leaks() && !atLeast(own, c.changes, ownShare) {
		return nil
	}
	t, once := s.stampTrigger(c, ink)
	if t == nil {
		return nil
	}
	g := &guess{target: c, reads: t.reads(), says: "is set to " + ink.words + " " + t.String()}
	when := []string{t.condition()}
	if once {
		when, g.says = append(when, member("old", c.field.Name)+" == nil"), g.says+", if it is empty"
	}
	if s.sparesCreations(t, ink) {
		when = append(when, "!created")
	}
	g.rules = []schemas.Rule{{Field: c.field.Name, Kind: schemas.RuleStamp, When: all(when...), Value: ink.expr}}
	eraser := s.bestTrigger(c, s.gains(c, cleared))
	if eraser != nil {
		// It runs first, so that where both apply the stamp stands.
		g.rules = slices.Insert(g.rules, 0, schemas.Rule{Field: c.field.Name, Kind: schemas.RuleStamp, When: all(eraser.condition()), Value: "nil"})
		g.reads, g.says = append(g.reads, eraser.reads()...), g.says+", and emptied "+eraser.String()
	}
	errors := s.stampErrors(c, ink, t, once, eraser)
	if !skilled(c, errors, ink.skill) {
		return nil
	}
	g.role = roleFor(c, errors)
	for i := range g.rules {
		g.rules[i].Support = s.support(c, errors)
	}
	return g
}

// stampTrigger also tells whether the stamp is made only once.
func (s *search) stampTrigger(c *column, ink *ink) (t *trigger, once bool) {
	gains := s.gains(c, ink.shows)
	t = s.bestTrigger(c, gains)
	for i, row := range s.updates {
		if c.codes[row-1] != 0 {
			gains[i] = 0
		}
	}
	// Masking empties a leaking column before its last stamp, which would look like a first one.
	if first := s.bestTrigger(c, gains); first != nil && !c.leaks() && (t == nil || first.score() > t.score()+valueCost) {
		return first, true
	}
	return t, false
}

func (h *history) stampErrors(c *column, ink *ink, t *trigger, once bool, eraser *trigger) (errors int) {
	for _, row := range h.updates {
		right := !c.changedAt(row)
		switch {
		case t.fires(row, false) && (!once || c.codes[row-1] == 0):
			right = ink.shows(row)
		case eraser != nil && eraser.fires(row, false):
			right = c.codes[row] == 0
		}
		if !right {
			errors++
		}
	}
	return errors
}

// sparesCreations reports whether new records that meet the trigger mostly go unstamped.
func (h *history) sparesCreations(t *trigger, ink *ink) bool {
	balance := 0
	for _, row := range h.creations {
		switch {
		case !t.fires(row, true):
		case ink.shows(row):
			balance++
		default:
			balance--
		}
	}
	return balance < 0
}

// onCreation counts the creations on which a column holds the ink.
func (h *history) onCreation(ink *ink) *schemas.Support {
	support := &schemas.Support{Of: len(h.creations)}
	for _, row := range h.creations {
		if ink.shows(row) {
			support.Right++
		}
	}
	return support
}

func (s *search) creationStamp(c *column) *guess {
	ink := s.inkFor(c)
	if ink == nil || c.changes > 0 {
		return nil
	}
	support := s.onCreation(ink)
	if support.Right < minCases || !atLeast(support.Right, support.Of, exactSkill) {
		return nil
	}
	rule := schemas.Rule{Field: c.field.Name, Kind: schemas.RuleStamp, When: "created", Value: ink.expr, Support: support}
	return &guess{target: c, role: schemas.RoleDerived, rules: []schemas.Rule{rule}, says: "is set to " + ink.words + " on creation"}
}

// Package rules finds, in an entity's history, what the system does by itself. A guess is judged by its
// skill: the share of the errors of "nothing changes" that it avoids. docs/rules.md gives the method.
package rules

import (
	"slices"

	"holdout/internal/table"
	"holdout/schemas"
)

const (
	// exactSkill makes a field derived, so that replay holds the copy to it.
	exactSkill = 0.98
	// weakSkill is the least at which a counter or a stamp is kept, as an estimate.
	weakSkill = 0.5
	// minCases is the fewest changes or creations that can show a rule.
	minCases = 5
)

// guess explains one column.
type guess struct {
	target *column
	reads  []*column
	role   schemas.Role
	rules  []schemas.Rule
	says   string
}

type search struct {
	*history
	entity   *schemas.Entity
	accepted map[*column]*guess
	// mutual are the columns that determine each other, and so stay writable.
	mutual   map[*column]bool
	findings []schemas.Finding
}

// Learn gives the entity its fields, their roles and its rules. It reads no version after through, and
// finds no rule in the ignored fields.
func Learn(t *table.Table, entity *schemas.Entity, through schemas.Order, ignored []string) []schemas.Finding {
	for i, name := range t.Names() {
		entity.Fields = append(entity.Fields, schemas.Field{Name: name, Type: t.Type(i)})
	}
	s := &search{history: load(t, entity, through, ignored), entity: entity, accepted: map[*column]*guess{}, mutual: map[*column]bool{}}
	s.hideLeaks()
	s.findFunctions()
	for _, find := range []func(*column) *guess{s.counter, s.stamp, s.creationStamp} {
		for _, c := range s.columns {
			if !c.given && !s.mutual[c] && s.accepted[c] == nil {
				s.accept(find(c))
			}
		}
	}
	s.keyFormat()
	s.defaults()
	placed := map[*column]bool{}
	for _, c := range s.columns {
		s.place(c, placed)
	}
	s.warnOfForesight()
	return s.findings
}

// accept keeps a guess unless it would make a field depend on itself.
func (s *search) accept(g *guess) {
	if g != nil && !slices.ContainsFunc(g.reads, func(c *column) bool { return s.dependsOn(c, g.target) }) {
		s.accepted[g.target], g.target.field.Role = g, g.role
	}
}

func (s *search) dependsOn(c, on *column) bool {
	g := s.accepted[c]
	return c == on || g != nil && slices.ContainsFunc(g.reads, func(input *column) bool { return s.dependsOn(input, on) })
}

// place adds a column's rules to the entity, after those of the columns that they read.
func (s *search) place(c *column, placed map[*column]bool) {
	g := s.accepted[c]
	if g == nil || placed[c] {
		return
	}
	placed[c] = true
	for _, input := range g.reads {
		s.place(input, placed)
	}
	s.entity.Rules = append(s.entity.Rules, g.rules...)
	s.report(c, string(g.rules[0].Kind), g.says, g.rules[0].Support)
}

func (s *search) report(c *column, kind, says string, support *schemas.Support) {
	s.findings = append(s.findings, schemas.Finding{Entity: s.entity.Name, Field: c.field.Name, Kind: kind, Role: c.field.Role, Says: says, Support: support})
}

// support describes a rule that errs on some updates, where "nothing changes" errs on each of c's changes.
func (s *search) support(c *column, errors int) *schemas.Support {
	n := len(s.updates)
	return &schemas.Support{Right: n - errors, Of: n, Baseline: n - c.changes}
}

func skilled(c *column, errors int, skill float64) bool {
	return atLeast(c.changes-errors, c.changes, skill)
}

func roleFor(c *column, errors int) schemas.Role {
	// A column that leaks holds only its last value, so the log can't show what an earlier stamp wrote.
	if skilled(c, errors, exactSkill) && !c.leaks() {
		return schemas.RoleDerived
	}
	return schemas.RoleEstimated
}

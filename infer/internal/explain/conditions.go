package explain

import (
	"math"
	"slices"
	"strings"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Condition is a test, with the examples that pass it.
type Condition struct {
	Guess
	Holds Bits
}

// maxChoices is the most values that a feature may have for each to be a condition.
const maxChoices = 16

// Conditions derives tests from features: whether each is there, unset or blank, and which of a few values
// it has. Of tests that no example tells apart, the cheapest stays.
func (x *Examples) Conditions(features []Guess) []Condition {
	set := &conditionSet{every: x.Every(), places: map[string]int{}}
	for _, feature := range features {
		x.derive(set, feature)
	}
	return set.list
}

type conditionSet struct {
	every  Bits
	places map[string]int
	list   []Condition
}

func (s *conditionSet) add(yes, no schemas.Expr, cost float64, holds Bits) {
	if n := holds.Count(); n == 0 || n == s.every.Count() {
		return
	}
	for _, c := range []Condition{{Guess{yes, cost}, holds}, {Guess{no, cost + 0.1}, s.every.Without(holds)}} {
		key := c.Holds.key()
		if at, known := s.places[key]; !known {
			s.places[key] = len(s.list)
			s.list = append(s.list, c)
		} else if c.Cost < s.list[at].Cost {
			s.list[at] = c
		}
	}
}

func (x *Examples) derive(set *conditionSet, feature Guess) {
	column, expr := x.Column(feature.Expr), feature.Expr
	where := func(has func(value.V) bool) Bits { return x.Where(func(i int) bool { return has(column[i]) }) }
	set.add(expr, Not(expr), feature.Cost+0.5, where(value.V.IsTrue))
	if strings.HasPrefix(string(expr), "body") || strings.HasPrefix(string(expr), "query") || strings.HasPrefix(string(expr), "slot(body") {
		set.add("!"+lang.Call("has", expr), lang.Call("has", expr), feature.Cost, where(value.V.IsAbsent))
	}
	set.add(group(expr)+" == nil", group(expr)+" != nil", feature.Cost+1, where(value.V.IsNil))
	set.add(lang.Call("blank", expr), "!"+lang.Call("blank", expr), feature.Cost+1.2, where(lang.Blank))
	choices := Distinct(column, maxChoices)
	for _, choice := range choices {
		if choice.IsScalar() && choice.Kind() != value.KindTime && len(choice.String()) <= 100 {
			literal := lang.Literal(choice)
			cost := feature.Cost + 2 + math.Log2(float64(len(choices)))
			set.add(group(expr)+" == "+literal, group(expr)+" != "+literal, cost, where(func(v value.V) bool { return lang.Same(v, choice) }))
		}
	}
}

// Distinct gives the different values that are set, in order of first sight, or nil if there are more than limit.
func Distinct(values []value.V, limit int) []value.V {
	var found []value.V
	for _, v := range values {
		if !v.IsNil() && !slices.ContainsFunc(found, v.Equal) {
			if len(found) == limit {
				return nil
			}
			found = append(found, v)
		}
	}
	return found
}

// Not spells the opposite of a condition.
func Not(condition schemas.Expr) schemas.Expr {
	if parts := splitOutermost(condition, " && "); len(parts) > 1 && !outermost(condition, "||") && !outermost(condition, "? ") {
		for i := range parts {
			parts[i] = Not(parts[i])
		}
		return lang.Join(parts, " || ")
	}
	if rest, ok := strings.CutPrefix(string(condition), "!"); ok && group(condition) == condition {
		return schemas.Expr(rest)
	}
	for _, opposites := range [][2]schemas.Expr{{" == ", " != "}, {" != ", " == "}} {
		if sides := splitOutermost(condition, string(opposites[0])); len(sides) == 2 && group(sides[0]) == sides[0] && group(sides[1]) == sides[1] {
			return sides[0] + opposites[1] + sides[1]
		}
	}
	return "!" + group(condition)
}

// group puts an expression in brackets if it has an operator outside all of its own.
func group(expr schemas.Expr) schemas.Expr {
	if outermost(expr, " ") {
		return "(" + expr + ")"
	}
	return expr
}

func outermost(expr schemas.Expr, operator string) bool {
	return len(splitOutermost(expr, operator)) > 1
}

// splitOutermost cuts an expression at an operator, where that stands outside brackets and quotes.
func splitOutermost(expr schemas.Expr, operator string) []schemas.Expr {
	var parts []schemas.Expr
	start, depth, quoted := 0, 0, false
	for i := 0; i < len(expr); i++ {
		switch c := expr[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		case depth == 0 && strings.HasPrefix(string(expr[i:]), operator):
			parts, start = append(parts, expr[start:i]), i+len(operator)
			i = start - 1
		}
	}
	return append(parts, expr[start:])
}

// And spells a conjunction.
func And(parts ...schemas.Expr) schemas.Expr {
	grouped := slices.Clone(parts)
	for i, part := range parts {
		if len(parts) > 1 && (outermost(part, "||") || outermost(part, "?")) {
			grouped[i] = "(" + part + ")"
		}
	}
	return lang.Join(grouped, " && ")
}

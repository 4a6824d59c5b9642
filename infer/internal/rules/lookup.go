package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

// minOrdinary is how many values must share a result before one that was never seen is given it too.
const minOrdinary = 4

func (s *search) functionGuess(f *function) *guess {
	rule := schemas.Rule{Field: f.target.field.Name, Kind: schemas.RuleFunction, Support: s.support(f.target, f.errors)}
	for _, input := range f.inputs {
		rule.Inputs = append(rule.Inputs, input.field.Name)
	}
	for key, result := range f.table {
		row := make([]value.V, 0, len(f.inputs)+1)
		for i, input := range f.inputs {
			row = append(row, input.values[key[i]])
		}
		rule.Table = append(rule.Table, value.List(append(row, f.target.values[result])...))
	}
	slices.SortFunc(rule.Table, value.Compare)
	g := &guess{target: f.target, reads: f.inputs, role: schemas.RoleEstimated, rules: []schemas.Rule{rule}}
	if f.exact {
		g.role = schemas.RoleDerived
	}
	g.says = fmt.Sprintf("follows from %s, by a table of %d rows", strings.Join(rule.Inputs, " and "), len(rule.Table))
	f.asTest(g)
	return g
}

// asTest restates a table in which one value of the input has one result and all others have another.
// That is a test for the value, which also holds for values that the history never showed.
func (f *function) asTest(g *guess) {
	byResult := map[int32][]int32{}
	for key, result := range f.table {
		byResult[result] = append(byResult[result], key[0])
	}
	if len(f.inputs) != 1 || len(byResult) != 2 || len(f.table) <= minOrdinary || !f.exact {
		return
	}
	var special, then, otherwise value.V
	for result, keys := range byResult {
		if len(keys) == 1 {
			special, then = f.inputs[0].values[keys[0]], f.target.values[result]
		} else {
			otherwise = f.target.values[result]
		}
	}
	if special.IsAbsent() {
		return
	}
	input, rule := f.inputs[0].field.Name, &g.rules[0]
	rule.Kind, rule.Inputs, rule.Table = schemas.RuleStamp, nil, nil
	rule.When = schemas.Expr("created || changed(" + strconv.Quote(input) + ")")
	rule.Value = schemas.Expr(fmt.Sprintf("%s == %s ? %s : %s", member("record", input), literal(special), literal(then), literal(otherwise)))
	g.says = fmt.Sprintf("is %s when %s is %s, and otherwise %s", literal(then), input, literal(special), literal(otherwise))
}

package traffic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// accepted gives the values of an input in the calls that succeeded, with the scopes of those calls.
func (l *learner) accepted(r *route, in *input) ([]value.V, *explain.Examples) {
	if r.successes == nil {
		r.successes = examplesOf(l, explain.Spread(r.good, 3000), func(c *call) *lang.Scope { return l.scope(c, c.at) })
	}
	return r.successes.Column(in.expr), r.successes
}

// namesNothing gives the condition that an input which the steps resolve to records names none, or "".
// Values that the system often accepted all the same, such as 0 for "none", are excepted.
func (l *learner) namesNothing(r *route, in *input) schemas.Expr {
	parts := []schemas.Expr{"!" + lang.Call("blank", in.expr)}
	steps := stepText(&r.op)
	for _, res := range l.resolvers(r) {
		if res.input != in || !strings.Contains(steps, string(res.expr)) {
			continue
		}
		named := res.expr
		for line := range strings.SplitSeq(steps, "\n") {
			if strings.HasPrefix(line, string(res.expr)+" ?? ") {
				named = schemas.Expr(line) // a fallback stands in for what is missing
			}
		}
		parts = append(parts, "!"+lang.Call("exists", named))
	}
	if len(parts) == 1 {
		return ""
	}
	values, x := l.accepted(r, in)
	var tolerated []value.V
	for i := range x.True(explain.And(parts...)).All {
		tolerated = append(tolerated, values[i])
	}
	for _, v := range explain.Distinct(tolerated, 2) {
		if countOf(tolerated, v.Equal) >= 2 || v.Key() == "0" {
			parts = append(parts, in.expr+" != "+lang.Literal(v))
		}
	}
	return explain.And(parts...)
}

// notAChoice gives the condition that text is none of the few values that an input and its field were seen
// to hold, or "" if there are many.
func (l *learner) notAChoice(r *route, in *input) schemas.Expr {
	const maxChoices = 8
	values, _ := l.accepted(r, in)
	values = slices.DeleteFunc(slices.Clone(values), value.V.IsNil)
	if share(values, func(v value.V) bool { return v.Kind() == value.KindText }) < 1 || l.namesNothing(r, in) != "" || r.main() == nil {
		return ""
	}
	uses := len(values)
	for _, f := range r.main().entity.fields {
		if in.likeness(f) == 1 && f.target == nil {
			values = append(values, f.values()...)
			uses += countOf(f.entity.records, func(r *record) bool { return !lang.Blank(r.first(f)) })
		}
	}
	choices := explain.Distinct(values, maxChoices)
	if choices == nil || uses < max(5, 3*len(choices)) || slices.ContainsFunc(choices, spellsTime) {
		return ""
	}
	slices.SortFunc(choices, value.Compare)
	return explain.And(in.expr+" != nil", in.expr+" not in "+lang.Literal(value.List(choices...)))
}

// malformed gives the conditions that an input lacks the form of all those accepted: a time, a number, a
// range, or an address with an @.
func (l *learner) malformed(r *route, in *input) []explain.Guess {
	values, x := l.accepted(r, in)
	values = slices.DeleteFunc(slices.Clone(values), lang.Blank)
	if share(values, func(v value.V) bool { return v.Kind() == value.KindList }) == 1 {
		return []explain.Guess{{Expr: explain.And(in.expr+" != nil", lang.Call("list", in.expr)+" != "+in.expr), Cost: 5}}
	}
	if len(values) == 0 || !values[0].IsScalar() {
		return nil
	}
	faults := []schemas.Expr{lang.Call("time", in.expr) + " == nil", lang.Call("number", in.expr) + " == nil", "!(" + in.expr + ` contains "@")`}
	if values[0].Kind() == value.KindNumber {
		faults = append(faults, in.expr+" < 0", in.expr+" > "+lang.Literal(slices.MaxFunc(values, value.Compare)))
	}
	longest := slices.MaxFunc(values, func(a, b value.V) int { return cmp.Compare(len(a.String()), len(b.String())) })
	for _, limit := range []int{50, 100, 255} {
		if len(longest.String()) <= limit {
			faults = append(faults, lang.Call("len", in.expr)+schemas.Expr(fmt.Sprintf(" > %d", limit)))
		}
	}
	var causes []explain.Guess
	for i, fault := range faults {
		if when := explain.And("!"+lang.Call("blank", in.expr), fault); x.True(when).Count() == 0 {
			causes = append(causes, explain.Guess{Expr: when, Cost: 7 - float64(i)/100})
		}
	}
	return causes
}

// causes are the conditions for an error, the usual ones cheap and all others dear.
func (l *learner) causes(r *route, x *explain.Examples) []explain.Condition {
	usual := []explain.Guess{{Expr: anonymous}}
	arbitrary := slices.Concat(costing(6, l.requestSwitches(r)), l.callerSwitches())
	for i, b := range r.bindings {
		usual = append(usual, explain.Guess{Expr: b.missing(), Cost: 1 + float64(i)/10})
		features := featuresOf(schemas.Expr(b.name), b.entity, 8, 1, (*field).Stored)
		arbitrary = append(arbitrary, switchesOf(features)...)
		for _, f := range features {
			if f.field.target == l.callerEntity && l.callerEntity != nil && f.Cost == 8 {
				arbitrary = append(arbitrary, explain.Guess{Expr: "caller in " + f.Expr, Cost: 6})
			}
		}
		for _, link := range l.linksTo(b.entity) {
			usual = append(usual, explain.Guess{Expr: "!blank(" + link.listFor(schemas.Expr(b.name)) + ")", Cost: 10})
		}
	}
	usual = append(usual, l.inputCauses(r)...)
	for _, cause := range r.merge.causes() {
		usual = append(usual, explain.Guess{Expr: cause, Cost: 4})
	}
	causes := x.Conditions(arbitrary)
	for _, guess := range usual {
		if holds := x.True(guess.Expr); holds.Count() > 0 {
			causes = append(causes, explain.Condition{Guess: guess, Holds: holds})
		}
	}
	return causes
}

func (b *binding) missing() schemas.Expr { return "!" + lang.Call("exists", schemas.Expr(b.name)) }

func (in *input) givenBlank() schemas.Expr {
	return explain.And(lang.Call("has", in.expr), lang.Call("blank", in.expr))
}

// inputCauses are the usual faults of a body: a value that is blank, names no record, is taken, or is not one of a few.
func (l *learner) inputCauses(r *route) []explain.Guess {
	var causes []explain.Guess
	for _, in := range r.inputs {
		if in.name == "" {
			continue
		}
		causes = append(causes, explain.Guess{Expr: lang.Call("blank", in.expr), Cost: 3}, explain.Guess{Expr: in.givenBlank(), Cost: 3.5},
			explain.Guess{Expr: "!" + lang.Call("has", in.expr), Cost: 3.5})
		for _, cause := range []schemas.Expr{l.namesNothing(r, in), l.notAChoice(r, in)} {
			if cause != "" {
				causes = append(causes, explain.Guess{Expr: cause, Cost: 4})
			}
		}
		causes = append(causes, l.malformed(r, in)...)
		causes = append(causes, l.taken(r, in)...)
	}
	return causes
}

// taken gives the conditions that another record already has an input's value, perhaps under the same parent.
func (l *learner) taken(r *route, in *input) []explain.Guess {
	main := r.main()
	if main == nil {
		return nil
	}
	var causes []explain.Guess
	for _, f := range main.entity.fields {
		if in.likeness(f) < 1 || f.many || f.target != nil {
			continue
		}
		scopes := [][]schemas.Expr{nil}
		for _, within := range main.entity.fields {
			for _, parent := range l.parentsFor(r, within) {
				scopes = append(scopes, []schemas.Expr{lang.Quote(within.Name), parent})
			}
		}
		for _, scope := range scopes {
			others := lang.Call("where", slices.Concat([]schemas.Expr{lang.Quote(main.entity.name), lang.Quote(f.Name), in.expr}, scope)...)
			if main != r.created {
				others = lang.Call("without", others, schemas.Expr(main.name))
			}
			if cause := "!" + lang.Call("blank", others); !l.oftenAccepted(r, cause) {
				causes = append(causes, explain.Guess{Expr: cause, Cost: 4 + float64(len(scope))/2})
			}
		}
	}
	return causes
}

// oftenAccepted reports whether a condition holds for so many calls that succeeded that it is no cause of errors.
// A value that many records share is the dearest to look up, so a few calls must do.
func (l *learner) oftenAccepted(r *route, condition schemas.Expr) bool {
	const sample, often = 40, 8
	holds := 0
	for _, c := range explain.Spread(r.good, sample) {
		if l.cache.Eval(condition, l.scope(c, c.at)).IsTrue() {
			if holds++; holds == often {
				return true
			}
		}
	}
	return false
}

// parentsFor gives the expressions for the record that a reference of the main record would point at.
func (l *learner) parentsFor(r *route, f *field) []schemas.Expr {
	if f.target == nil || f.many || !f.Stored() {
		return nil
	}
	if r.created == nil {
		return []schemas.Expr{lang.Dot(schemas.Expr(r.main().name), f.Name)}
	}
	var parents []schemas.Expr
	for _, b := range r.bindings {
		if b.entity == f.target {
			parents = append(parents, schemas.Expr(b.name))
		}
	}
	for _, res := range l.resolvers(r) {
		if res.target == f.target && res.input.likeness(f) > 0 {
			parents = append(parents, res.expr)
		}
	}
	return parents
}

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
		r.successes = examplesOf(l, spread(r.good, 3000), func(c *call) *lang.Scope { return l.scope(c, c.at) })
	}
	return r.successes.Column(in.expr), r.successes
}

// stepText joins the expressions of a route's steps.
func (r *route) stepText() string {
	var b strings.Builder
	for _, step := range r.op.Do {
		mapMembers(step.Set, func(t *schemas.Template) { b.WriteString(string(t.Value) + "\n") })
	}
	return b.String()
}

// namesNothing gives the condition that an input which the steps resolve to records names none, or "".
// Values that the system often accepted all the same, such as 0 for "none", are excepted.
func (l *learner) namesNothing(r *route, in *input) schemas.Expr {
	parts := []schemas.Expr{"!" + lang.Call("blank", in.expr)}
	steps := r.stepText()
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
	const maxChoices, leastUses = 8, 5
	values, _ := l.accepted(r, in)
	values = slices.DeleteFunc(slices.Clone(values), value.V.IsNil)
	if len(values) < leastUses || share(values, func(v value.V) bool { return v.Kind() == value.KindText }) < 1 || l.namesNothing(r, in) != "" || r.main() == nil {
		return ""
	}
	uses := len(values)
	for _, f := range r.main().entity.fields {
		if in.likeness(f) == 1 && f.target == nil {
			values = append(values, f.values()...)
		}
	}
	choices := explain.Distinct(values, maxChoices)
	if choices == nil || uses < 3*len(choices) || slices.ContainsFunc(choices, spellsTime) {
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

// withBorrowed gives a route's refusals, led by those for no credentials and for missing records, and
// followed by those that another write on the same records makes of a body.
func (l *learner) withBorrowed(r *route) []schemas.Refusal {
	own := slices.Clone(r.op.Refuse)
	var leading []schemas.Refusal
	lead := func(when schemas.Expr, unknown string, alike func(*route) bool) {
		if i := slices.IndexFunc(own, func(refusal schemas.Refusal) bool { return refusal.When == when }); i >= 0 {
			if when == anonymous {
				leading, own = append(leading, own[i]), slices.Delete(own, i, i+1)
			}
		} else if refusal, ok := l.borrow(r, when, alike); ok {
			leading = append(leading, refusal)
		} else {
			leading = append(leading, schemas.Refusal{When: when, Uncovered: unknown})
		}
	}
	if len(l.callers) > 0 && !slices.ContainsFunc(r.good, func(c *call) bool { return c.caller == nil }) {
		lead(anonymous, "the answer to a caller without known credentials was never seen", func(*route) bool { return true })
	}
	for _, b := range r.bindings {
		lead(b.missing(), "the answer for a missing record of "+b.entity.name+" was never seen", func(*route) bool { return true })
	}
	for _, when := range l.bodyFaults(r) {
		known := slices.ContainsFunc(own, func(refusal schemas.Refusal) bool { return refusal.When == when || implies(when, refusal.When) })
		alike := func(other *route) bool { return other.main() != nil && other.main().entity == r.main().entity }
		if refusal, ok := l.borrow(r, when, alike); ok && !known {
			own = append(own, refusal)
		}
	}
	return append(leading, own...)
}

// bodyFaults are the usual faults of a body that no successful call of the route had.
func (l *learner) bodyFaults(r *route) []schemas.Expr {
	var faults []schemas.Expr
	for _, in := range r.inputs {
		_, x := l.accepted(r, in)
		for _, when := range []schemas.Expr{in.givenBlank(), l.namesNothing(r, in)} {
			if when != "" && r.main() != nil && x.True(when).Count() == 0 {
				faults = append(faults, when)
			}
		}
	}
	return faults
}

// borrow takes the answer to a cause from the nearest route that met it.
func (l *learner) borrow(r *route, when schemas.Expr, alike func(*route) bool) (schemas.Refusal, bool) {
	nearness := func(other *route) int {
		n := 0
		for n < min(len(r.Segments), len(other.Segments)) && r.Segments[n].Text == other.Segments[n].Text && isParam(r.Segments[n]) == isParam(other.Segments[n]) {
			n++
		}
		if other.Method == r.Method {
			return 4*n + 1
		}
		return 4*n + min(2, countOf(other.op.Refuse, func(refusal schemas.Refusal) bool { return refusal.When == when && refusal.Answer.Status < 500 })*2)
	}
	nearestFirst := slices.SortedStableFunc(slices.Values(l.routes), func(a, b *route) int { return cmp.Compare(nearness(b), nearness(a)) })
	for _, loosely := range []bool{false, true} {
		for _, other := range nearestFirst {
			for _, refusal := range other.op.Refuse {
				same := refusal.When == when || implies(when, refusal.When)
				anyMissing := loosely && strings.HasPrefix(string(when), "!exists(") && strings.HasPrefix(string(refusal.When), "!exists(") && refusal.Answer.Status == 404
				if (same || anyMissing) && alike(other) && refusal.Answer.Status < 500 && r.canAnswer(refusal.Answer, other) {
					return schemas.Refusal{When: when, Answer: refusal.Answer}, true
				}
			}
		}
	}
	return schemas.Refusal{}, false
}

// implies reports whether one condition is another with "and it was given" before it.
func implies(narrow, wide schemas.Expr) bool {
	return strings.HasPrefix(string(narrow), "has(") && strings.HasSuffix(string(narrow), " && "+string(wide))
}

// canAnswer reports whether another route's answer reads only what this route has too.
func (r *route) canAnswer(answer *schemas.Answer, from *route) bool {
	members := slices.Clone(answer.Headers)
	if answer.Body != nil {
		members = append(members, schemas.Member{Template: *answer.Body})
	}
	var text strings.Builder
	mapMembers(members, func(t *schemas.Template) { text.WriteString(" " + string(t.Value) + " " + string(t.When)) })
	return !slices.ContainsFunc(from.bindings, func(b *binding) bool {
		reads := strings.Contains(text.String(), b.name+".") || strings.Contains(text.String(), string(lang.Dot("path", b.param)))
		return reads && !slices.ContainsFunc(r.bindings, func(own *binding) bool { return own.name == b.name && own.param == b.param })
	})
}

// gaps are the requests that differ from all those seen in a way that the real system might refuse.
func (l *learner) gaps(r *route) []schemas.Refusal {
	var gaps []schemas.Refusal
	add := func(when schemas.Expr, format string, args ...any) {
		if when != "" && !slices.ContainsFunc(r.op.Refuse, func(refusal schemas.Refusal) bool { return refusal.When == when }) {
			gaps = append(gaps, schemas.Refusal{When: when, Uncovered: fmt.Sprintf(format, args...)})
		}
	}
	switch {
	case len(r.good) == 0:
		add("true", "no call of this operation was seen to succeed")
	case r.writes() && len(r.op.Do) == 0 && len(r.inputs) > 0 && slices.ContainsFunc(l.entities, (*entity).changes):
		add("true", "what this operation changes was not found")
	}
	for _, cause := range r.merge.causes() {
		add(cause, "the answer to a merge without two different records was never seen")
	}
	for _, in := range r.inputs {
		values, x := l.accepted(r, in)
		if in.name == "" || len(values) == 0 {
			continue
		}
		if in.isParam && len(values) >= 5 && !slices.ContainsFunc(values, value.V.IsAbsent) && (r.created != nil || len(r.op.Body) == 1) {
			add("!"+lang.Call("has", in.expr), "no call without %s was seen", in.name)
		}
		if when := l.namesNothing(r, in); when != "" && x.True(when).Count() == 0 {
			add(when, "the answer when %s names no record was never seen", in.name)
		}
		add(l.notAChoice(r, in), "that value of %s was never seen", in.name)
		if in.slotKey != "" {
			add(lang.Call("any", in.expr, lang.Dot("#", in.slotKey)+" not in "+lang.Literal(value.List(in.slots...))), "that item of %s was never seen", in.name)
		}
	}
	return gaps
}

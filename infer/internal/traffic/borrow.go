package traffic

import (
	"cmp"
	"slices"
	"strings"

	"holdout/internal/twin/lang"
	"holdout/schemas"
)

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
		if when := b.otherwiseNamed(); when != "" && !slices.ContainsFunc(r.calls, func(c *call) bool { return l.cache.Eval(when, l.scope(c, c.at)).IsTrue() }) {
			leading = append(leading, schemas.Refusal{When: when, Uncovered: "a record of " + b.entity.name + " was never named in that way here"})
		}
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

package traffic

import (
	"fmt"
	"slices"
	"strings"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// stepText gives the expressions of an operation's steps, one a line.
func stepText(op *schemas.Operation) string {
	var lines []schemas.Expr
	for _, step := range op.Do {
		lines = append(lines, step.When, step.Merge, step.Into)
		mapMembers(step.Set, func(t *schemas.Template) { lines = append(lines, t.Value, t.When) })
	}
	return string(lang.Join(lines, "\n"))
}

// Unused lists the members of a write's body that none of its steps reads.
func Unused(op *schemas.Operation) []string {
	var names []string
	steps := stepText(op)
	for _, param := range op.Body {
		if len(op.Do) > 0 && param.Name != "" && !strings.Contains(steps, string(lang.Dot("body", strings.Split(param.Name, ".")...))) {
			names = append(names, param.Name)
		}
	}
	return names
}

// otherwiseNamed gives the condition that the path holds a key where names were seen, or a word where
// numbers were. Many systems take both, so "not found" would be a made-up answer.
func (b *binding) otherwiseNamed() schemas.Expr {
	param := lang.Dot("path", b.param)
	switch {
	case b.field.Type == schemas.TypeInteger:
		return lang.Call("number", param) + " == nil"
	case b.field != b.entity.key:
		return explain.And(b.missing(), lang.Call("exists", lang.Call("get", lang.Quote(b.entity.name), param)))
	default:
		return ""
	}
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

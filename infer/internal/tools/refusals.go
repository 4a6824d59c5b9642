package tools

import (
	"slices"
	"strings"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// refusals gives each guard the error that was recorded where it was the first to hold, and else makes it uncovered.
// Errors that no guard accounts for get a condition of their own.
func (l *learner) refusals(t *tool, guards []guard, params []schemas.Param) (refusals []schemas.Refusal) {
	open := kept(t.calls, func(c *call) bool { return c.failed && wellFormed(c.args, params) })
	for _, g := range guards {
		caught := kept(open, func(c *call) bool { return l.cache.Eval(g.when, l.scope(c)).IsTrue() })
		open = kept(open, func(c *call) bool { return !slices.Contains(caught, c) })
		refusals = append(refusals, l.refusal(t, g, caught))
	}
	unexplained := 0
	for _, class := range classes(open) {
		if g := l.guardAgainst(t, class); g.when != "" {
			refusals = append(refusals, l.refusal(t, g, class))
		} else {
			unexplained += len(class)
		}
	}
	if unexplained*5 > len(t.calls) {
		t.doubt("%d of its %d calls were refused for reasons that were not explained", unexplained, len(t.calls))
	} else if unexplained > 0 && len(t.doubts) == 0 {
		l.warn(t.name, "%d of its %d calls were refused for reasons that were not explained; the copy accepts such calls", unexplained, len(t.calls))
	}
	return refusals
}

func wellFormed(args value.V, params []schemas.Param) bool {
	return every(params, func(p schemas.Param) bool { return !p.Required || !args.Get(p.Name).IsAbsent() }) &&
		every(args.Names(), func(name string) bool {
			return slices.ContainsFunc(params, func(p schemas.Param) bool {
				return p.Name == name && slices.Contains(p.Kinds, args.Get(name).Kind().String())
			})
		})
}

// classes groups errors that say the same but for their figures.
func classes(calls []*call) (groups [][]*call) {
	places := map[string]int{}
	for _, c := range calls {
		words := figure.ReplaceAllString(c.answer.String(), "")
		if _, seen := places[words]; !seen {
			places[words], groups = len(groups), append(groups, nil)
		}
		groups[places[words]] = append(groups[places[words]], c)
	}
	return groups
}

func (l *learner) refusal(t *tool, g guard, caught []*call) schemas.Refusal {
	refusal := schemas.Refusal{When: bare(g.when), Uncovered: "no call was seen to succeed in which " + g.about}
	if len(caught) == 0 {
		return refusal
	}
	caught = explain.Spread(caught, 40)
	p := l.poolOf(t, caught)
	if g.culprit != "" {
		p.add(g.culprit, 1, func(culprit *term) { culprit.sent = true })
	}
	message := goal{pool: p, want: mapped(caught, func(c *call) value.V { return c.answer })}
	for row := range caught {
		message.rows = append(message.rows, row)
	}
	if expr, support := message.explain(); expr != "" {
		refusal.Uncovered, refusal.Support = "", support
		refusal.Answer = &schemas.Answer{Status: schemas.StatusToolError, Raw: caught[0].Call.Response.Raw, Body: &schemas.Template{Value: bare(expr)}}
	}
	return refusal
}

// guardAgainst finds what held in errors of one class and in no success: of the call, or of an item that it lists.
func (l *learner) guardAgainst(t *tool, class []*call) guard {
	class = explain.Spread(class, 40)
	p := l.newPool(append(slices.Clip(t.pool.Scopes), mapped(class, l.scope)...), t.notes)
	for _, known := range t.pool.terms {
		p.add(known.Expr, known.Cost, func(copied *term) { copied.name, copied.sent = known.name, known.sent })
	}
	var yes, no []int
	for row := range p.Scopes {
		if row < len(t.sample) {
			no = append(no, row)
		} else {
			yes = append(yes, row)
		}
	}
	if len(no) == 0 {
		return guard{}
	}
	best := p.condition(yes, no, 0)
	for _, list := range kept(p.terms, func(list *term) bool { return list.sent && list.kind == value.KindList }) {
		q := p.loop(list, "")
		for i := 0; q != nil && i < len(q.tests()); i++ {
			c, owners := q.tests()[i], map[int]bool{}
			for row := range c.Holds.All {
				owners[q.owners[row]] = true
			}
			if len(owners) == len(yes) && every(yes, func(row int) bool { return owners[row] }) && c.Cost < 3+choose(len(p.Scopes), len(yes)) {
				best = cheapest(best, guess{Expr: q.over("any", c.Expr), Cost: c.Cost})
			}
		}
	}
	return guard{when: best.Expr, about: "this held: " + string(best.Expr)}
}

// lendRefusals lets a tool deny a missing record in the words that all the others use for the same argument.
func (l *learner) lendRefusals() {
	type lookup struct {
		entity   *entity
		argument string
	}
	answers := map[lookup][]*schemas.Answer{}
	each := func(visit func(lookup, *schemas.Refusal)) {
		for i, t := range l.tools {
			for _, s := range kept(t.subjects, func(s subject) bool { return s.argument != "" }) {
				for j := range l.model.Operations[i].Refuse {
					if r := &l.model.Operations[i].Refuse[j]; r.When == schemas.Expr(s.name)+" == nil" {
						visit(lookup{s.entity, s.argument}, r)
					}
				}
			}
		}
	}
	each(func(asked lookup, r *schemas.Refusal) {
		if r.Answer != nil {
			answers[asked] = append(answers[asked], r.Answer)
		}
	})
	each(func(asked lookup, r *schemas.Refusal) {
		known := answers[asked]
		if r.Answer != nil || len(known) == 0 || !every(known, func(a *schemas.Answer) bool { return a.Body.Value == known[0].Body.Value }) {
			return
		}
		// It may quote nothing but that argument.
		if compiled := l.cache.Compile(schemas.Expr(strings.ReplaceAll(string(known[0].Body.Value), string(dot("body", asked.argument)), "nil"))); compiled != nil {
			if _, err := compiled.Check(l.program.Schema(), lang.Names{}); err == nil {
				r.Answer, r.Uncovered = known[0], ""
			}
		}
	})
}

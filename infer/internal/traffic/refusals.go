package traffic

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	anonymous schemas.Expr = "identity == nil"
	// refusalWorth is what explaining one error is worth, in bits: enough for one of the usual causes,
	// but not for an arbitrary condition.
	refusalWorth = 11
)

// learnRefusals finds what makes each route answer with an error. Where a route was never seen to meet a
// usual cause, the answer of a route like it stands in, or else the call is uncovered.
func (l *learner) learnRefusals() {
	for _, r := range l.routes {
		r.op.Refuse = l.refusalsOf(r)
	}
	borrowed := map[*route][]schemas.Refusal{}
	for _, r := range l.routes {
		borrowed[r] = l.withBorrowed(r)
	}
	for _, r := range l.routes {
		r.op.Refuse = append(borrowed[r], l.gaps(r)...)
	}
}

var varyingText = regexp.MustCompile(`(?i)[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]*\d[0-9a-f]*`)

// skeleton is what documents of one kind share: their form, and unless bare their text apart from numbers.
func skeleton(v value.V, bare bool) string {
	var b strings.Builder
	switch {
	case v.Kind() == value.KindObject:
		for name, item := range v.Members {
			b.WriteString(name + ":" + skeleton(item, bare) + ",")
		}
	case v.Kind() == value.KindList && !bare:
		for _, item := range v.Items() {
			b.WriteString(skeleton(item, bare) + ";")
		}
	case v.Kind() == value.KindText && !bare:
		return varyingText.ReplaceAllString(v.String(), "0")
	}
	return v.Kind().String() + "(" + b.String() + ")"
}

// errorKind leaves out of an error what it repeats of the request.
func (c *call) errorKind() string {
	kind := skeleton(c.Response.Body, false)
	var sent []string
	for _, part := range []value.V{c.Request.Body, c.path, c.query} {
		eachText(part, "", func(_, text string) {
			if len(text) >= 3 {
				sent = append(sent, varyingText.ReplaceAllString(text, "0"))
			}
		})
	}
	slices.SortStableFunc(sent, func(a, b string) int { return len(b) - len(a) })
	for _, text := range sent {
		if len(text) >= 3 {
			kind = strings.ReplaceAll(kind, text, "0")
		}
	}
	return strconv.Itoa(c.Response.Status) + kind
}

// refusalsOf explains the errors one kind at a time. The cause that is surest goes first, and takes its
// calls out of the question, which gives the order in which the system checks.
func (l *learner) refusalsOf(r *route) []schemas.Refusal {
	failed := slices.DeleteFunc(slices.Clone(r.calls), (*call).succeeded)
	if len(failed) == 0 {
		return nil
	}
	calls := slices.Concat(varied(failed, 300, (*call).errorKind), varied(r.good, maxWriteCalls, func(c *call) string { return c.identity() + skeleton(c.Request.Body, true) }))
	x := examplesOf(l, calls, func(c *call) *lang.Scope { return l.scope(c, c.at) })
	causes := l.causes(r, x)
	kinds, open := map[string]explain.Bits{}, x.Every()
	kindOf := make([]string, len(calls))
	for i, c := range calls {
		if !c.succeeded() {
			kindOf[i] = c.errorKind()
		}
	}
	for _, kind := range kindOf {
		if kind != "" && kinds[kind] == nil {
			kinds[kind] = x.Where(func(i int) bool { return kindOf[i] == kind })
		}
	}
	var refusals []schemas.Refusal
	for {
		cause, wanted := bestCause(causes, kinds, open)
		if wanted == nil {
			return refusals
		}
		caught := cause.Holds.And(wanted)
		answer := l.errorAnswer(r, calls, x.Scopes, caught)
		support := &schemas.Support{Right: caught.Count(), Of: cause.Holds.Count()}
		refusals, open = append(refusals, schemas.Refusal{When: cause.Expr, Answer: &answer, Support: support}), open.Without(cause.Holds)
	}
}

func bestCause(causes []explain.Condition, kinds map[string]explain.Bits, open explain.Bits) (best explain.Separation, wanted explain.Bits) {
	bestRank := 0.0
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		stakes := explain.Stakes{Wanted: kinds[kind].And(open), Unwanted: open.Without(kinds[kind]), Reward: refusalWorth, Penalty: 2 * refusalWorth}
		if stakes.Wanted.Count() == 0 {
			continue
		}
		found, ok := explain.Separate(causes, open, stakes)
		if !ok {
			continue
		}
		if rank := found.Cost + 5*float64(found.Holds.Shared(stakes.Unwanted)); wanted == nil || rank < bestRank {
			best, wanted, bestRank = found, stakes.Wanted, rank
		}
	}
	return best, wanted
}

func (l *learner) errorAnswer(r *route, calls []*call, scopes []*lang.Scope, caught explain.Bits) schemas.Answer {
	envelope := &shape{}
	var (
		own       []*call
		ownScopes []*lang.Scope
	)
	for i := range caught.All {
		own, ownScopes = append(own, calls[i]), append(ownScopes, scopes[i])
		envelope.sights = append(envelope.sights, &sight{call: calls[i], object: calls[i].wrapped()})
	}
	envelope.members = []*member{{shape: envelope}}
	openError(envelope.members[0])
	answer := l.answerOf(r, envelope, own, ownScopes)
	answer.Headers = l.ownHeaders(answer.Headers)
	return answer
}

// openError descends an error's objects and lists, so that each message is explained by itself.
func openError(m *member) {
	v := m.raw(m.shape.sights[0].object)
	names := v.Names()
	switch {
	case v.Kind() == value.KindObject && len(names) > 0:
		m.kind = objectMember
	case v.Kind() == value.KindList && len(v.Items()) > 0 && len(v.Items()) <= maxSlots:
		m.kind = slotsMember
		for i := range v.Items() {
			names = append(names, strconv.Itoa(i))
		}
	}
	for _, name := range names {
		inner := &member{name: name, shape: m.shape, outer: m}
		m.inner = append(m.inner, inner)
		openError(inner)
	}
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
			causes = append(causes, explain.Guess{Expr: "!" + lang.Call("blank", others), Cost: 4 + float64(len(scope))/2})
		}
	}
	return causes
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

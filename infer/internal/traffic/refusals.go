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
		r.op.Refuse = slices.Concat(borrowed[r], l.gaps(r))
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
	askedAlike := func(c *call) string { return c.identity() + skeleton(c.Request.Body, true) }
	calls := slices.Concat(varied(failed, 300, (*call).errorKind), varied(r.good, maxWriteCalls, askedAlike))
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
	openWhole(envelope.members[0], own[0].Response.Body)
	answer := l.answerOf(r, envelope, own, ownScopes)
	answer.Headers = l.ownHeaders(answer.Headers)
	return answer
}

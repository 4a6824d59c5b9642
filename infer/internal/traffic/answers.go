package traffic

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"holdout/infer/internal/explain"
	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// learnAnswers learns the views and each route's list, and then what stands around a route's records.
func (l *learner) learnAnswers() {
	busiestFirst := slices.SortedStableFunc(slices.Values(l.routes), func(a, b *route) int { return cmp.Compare(len(b.good), len(a.good)) })
	listed := slices.DeleteFunc(slices.Clone(busiestFirst), func(r *route) bool { return r.rows == nil || l.answersSource(r) })
	listings := l.learnLists(listed, l.learnViews)
	for _, r := range busiestFirst {
		if len(r.good) == 0 {
			r.op.Answer = schemas.Answer{Status: http.StatusNotImplemented}
			continue
		}
		r.op.Query = queryParams(r.calls)
		calls := slices.DeleteFunc(slices.Clone(r.good), func(c *call) bool { return r.created != nil && c.made == nil })
		calls = varied(calls, maxListCalls, (*call).situation)
		scopes := examplesOf(l, calls, l.answerScope).Scopes
		if s := listings[r]; s != nil {
			calls, scopes = l.adoptList(s)
		}
		r.op.Answer = l.answerOf(r, r.envelope, calls, scopes)
	}
	l.shareLists(busiestFirst)
	l.shareHeaders()
}

func (c *call) situation() string {
	return strings.Join(slices.Sorted(slices.Values(c.query.Names())), " ")
}

// answersSource reports whether the stored list alone explains the rows.
func (l *learner) answersSource(r *route) bool {
	if !r.showsSource() {
		return false
	}
	return r.writes() || share(explain.Spread(r.good, maxListCalls), func(c *call) bool {
		return l.cache.Eval(r.sourceExpr(), l.answerScope(c)).Equal(value.List(c.rowKeys()...))
	}) >= 0.8
}

// queryParams lists the parameters of calls. If one has few words, others are not known.
func queryParams(calls []*call) []schemas.Param {
	seen := map[string]map[string]bool{}
	for _, c := range calls {
		for name, v := range c.query.Members {
			if seen[name] == nil {
				seen[name] = map[string]bool{}
			}
			for _, word := range twin.Words(v) {
				seen[name][word] = true
			}
		}
	}
	var params []schemas.Param
	for _, name := range slices.Sorted(maps.Keys(seen)) {
		param := schemas.Param{Name: name}
		if len(seen[name]) <= 40 {
			param.Values = slices.Sorted(maps.Keys(seen[name]))
		}
		params = append(params, param)
	}
	return params
}

// pageGuesses are the numbers that an answer may tell of its page.
var pageGuesses = []explain.Guess{
	{Expr: "total", Cost: 1}, {Expr: "offset", Cost: 1}, {Expr: "limit", Cost: 1}, {Expr: "page", Cost: 1}, {Expr: "pages", Cost: 1},
	{Expr: "more", Cost: 1}, {Expr: "!more", Cost: 1}, {Expr: "cursor", Cost: 1}, {Expr: "len(rows)", Cost: 2},
	{Expr: "page + 1", Cost: 2}, {Expr: "page - 1", Cost: 2}, {Expr: "pages - 1", Cost: 2}, {Expr: "max(pages, 1)", Cost: 2},
	{Expr: "offset + limit", Cost: 2}, {Expr: "offset - limit", Cost: 2}, {Expr: "max(offset - limit, 0)", Cost: 2.5},
	{Expr: "offset + 1", Cost: 2}, {Expr: "offset + len(rows)", Cost: 2.5}, {Expr: "(pages - 1) * limit", Cost: 3}, {Expr: "offset > 0", Cost: 2},
}

var pageSwitches = []explain.Guess{
	{Expr: "more", Cost: 0}, {Expr: "offset > 0", Cost: 0}, {Expr: "offset > limit", Cost: 1}, {Expr: "pages > 1", Cost: 1},
	{Expr: "total > 0", Cost: 1}, {Expr: "len(rows) > 0", Cost: 1}, {Expr: "len(rows) == limit", Cost: 2}, {Expr: "page != pages", Cost: 2},
}

// callEvidence prepares calls, whose answers have the shape of envelope, to be explained.
func (l *learner) callEvidence(r *route, envelope *shape, calls []*call, scopes []*lang.Scope) *evidence {
	e := &evidence{Examples: explain.NewExamples(l.cache, scopes), records: []explain.Guess{{Expr: "caller", Cost: 2}}}
	for _, c := range calls {
		e.sights = append(e.sights, &sight{call: c, shape: envelope, object: c.wrapped()})
	}
	succeeded := calls[0].succeeded()
	var features []feature
	for _, b := range r.subjects() {
		if succeeded || b != r.created {
			own := schemas.Expr(b.name)
			if succeeded && r.deletes() {
				own = lang.Call("before", own)
			}
			e.records = append(e.records, explain.Guess{Expr: own, Cost: 1})
			features = append(features, featuresOf(own, b.entity, 2, 1, nil)...)
		}
	}
	if r.merge != nil {
		e.records = append(e.records, explain.Guess{Expr: r.merge.survivor, Cost: 1})
		features = append(features, featuresOf(r.merge.survivor, r.merge.entity, 2, 0, nil)...)
	}
	e.records = append(e.records, guessesOf(features, func(f feature) bool { return f.field.target != nil })...)
	echoes := r.echoes(calls)
	e.guesses, e.pieces = slices.Concat(rendered(features), echoes), slices.Concat(echoes, piecesOf(features))
	switches := slices.Concat(querySwitches(calls), costing(2, l.callerSwitches()), costing(3, switchesOf(features)))
	if succeeded && r.op.List != nil {
		e.records = append(e.records, explain.Guess{Expr: "rows"})
		e.guesses, switches = slices.Concat(pageGuesses, e.guesses), slices.Concat(pageSwitches, switches)
		e.guesses = append(e.guesses, explain.Guess{Expr: lang.Call("len", lang.Call("records", lang.Quote(r.op.List.Entity))), Cost: 3})
		for _, f := range r.rows.nested.entity.fields {
			if f.target != nil {
				e.records = append(e.records, explain.Guess{Expr: lang.Call("union", lang.Dot("rows", f.Name), "[]"), Cost: 4})
			}
		}
	}
	e.conditions = conditions(e.Examples, func() []explain.Guess { return switches })
	return e
}

// echoes are the parts of a request that an answer may repeat.
func (r *route) echoes(calls []*call) []explain.Guess {
	echoes := []explain.Guess{{Expr: "url", Cost: 3}}
	for _, name := range calls[0].path.Names() {
		echoes = append(echoes, explain.Guess{Expr: lang.Dot("path", name), Cost: 2}, explain.Guess{Expr: lang.Call("number", lang.Dot("path", name)), Cost: 3})
	}
	for _, param := range queryParams(calls) {
		expr := lang.Dot("query", param.Name)
		echoes = append(echoes, explain.Guess{Expr: expr, Cost: 3}, explain.Guess{Expr: lang.Call("number", expr), Cost: 4})
	}
	for _, in := range r.inputs {
		echoes = append(echoes, explain.Guess{Expr: in.expr, Cost: 2.5})
		if in.isList() {
			echoes = append(echoes, explain.Guess{Expr: lang.Call("first", in.expr), Cost: 3}, explain.Guess{Expr: lang.Call("last", in.expr), Cost: 3})
		}
	}
	return echoes
}

// answerOf explains the status, headers and body of calls that were answered alike.
func (l *learner) answerOf(r *route, envelope *shape, calls []*call, scopes []*lang.Scope) schemas.Answer {
	e := l.callEvidence(r, envelope, calls, scopes)
	statuses := map[int]int{}
	answer := schemas.Answer{Raw: share(calls, func(c *call) bool { return c.Response.Raw }) > 0.5}
	for _, c := range calls {
		if statuses[c.Response.Status]++; statuses[c.Response.Status] > statuses[answer.Status] {
			answer.Status = c.Response.Status
		}
	}
	if slices.ContainsFunc(calls, func(c *call) bool { return !c.Response.Body.IsAbsent() }) {
		body, _ := l.template(envelope.members[0], e)
		answer.Body = &body
	}
	answer.Headers = l.learnHeaders(e)
	return answer
}

package traffic

import (
	"cmp"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"holdout/infer/internal/explain"
	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// sketchAnswer tells the engine where an answer's records are, and whose they are.
func (l *learner) sketchAnswer(r *route) {
	if len(r.envelope.sights) == 0 {
		return
	}
	root, ok := l.template(r.envelope.members[0], nil)
	if !ok {
		return
	}
	holder := func(t *schemas.Template) {
		switch {
		case r.rows != nil && t.View == r.rows.nested.name && t.Value == "absent":
			if t.Value = "rows"; r.showsSource() {
				t.Value = r.sourceExpr()
			}
		case r.created != nil && t.View == r.single.nested.name:
			t.Value = schemas.Expr(r.created.name)
		}
	}
	root = mapTemplate(root, holder)
	r.op.Answer.Body = &root
	if r.created != nil {
		r.op.Do = []schemas.Step{{Create: r.created.entity.name, As: r.created.name, Set: r.impliedSets()}}
	}
	if r.rows != nil && !r.showsSource() {
		r.op.List = r.sketchList()
	}
}

func (r *route) impliedSets() schemas.Members {
	var sets schemas.Members
	for _, b := range r.bindings {
		for _, f := range r.created.entity.fields {
			if f.implied && !f.many && f.target == b.entity {
				sets = append(sets, schemas.Member{Name: f.Name, Template: schemas.Template{Value: schemas.Expr(b.name)}})
			}
		}
	}
	return sets
}

// showsSource reports whether the answer is a stored list, whole and as it is.
func (r *route) showsSource() bool {
	return r.source != nil && !slices.ContainsFunc(r.good, func(c *call) bool { return len(c.query.Names()) > 0 })
}

func (r *route) sourceExpr() schemas.Expr {
	return lang.Dot(schemas.Expr(r.bindings[len(r.bindings)-1].name), r.source.Name)
}

func (r *route) sketchList() *schemas.List {
	e := r.rows.nested.entity
	list := &schemas.List{Entity: e.name}
	if r.source != nil && len(r.source.Children) != 1 {
		list.From = r.sourceExpr()
		return list
	}
	for _, b := range r.bindings {
		for _, f := range e.fields {
			if f.implied && !f.many && f.target == b.entity {
				test := schemas.Test{Fields: []schemas.Expr{lang.Dot("item", f.Name)}, Op: schemas.OpEquals, Value: schemas.Expr(b.name)}
				list.Where = append(list.Where, test)
			}
		}
	}
	return list
}

// learnAnswers learns each route's list, if it has one, and then what stands around its records.
func (l *learner) learnAnswers() {
	busiestFirst := slices.SortedStableFunc(slices.Values(l.routes), func(a, b *route) int { return cmp.Compare(len(b.good), len(a.good)) })
	for _, r := range busiestFirst {
		if len(r.good) == 0 {
			r.op.Answer = schemas.Answer{Status: http.StatusNotImplemented}
			continue
		}
		calls := varied(r.good, maxListCalls, (*call).situation)
		scopes := make([]*lang.Scope, len(calls))
		for i, c := range calls {
			scopes[i] = l.answerScope(c)
		}
		r.op.Query = queryParams(r.calls, nil)
		if r.rows != nil && !l.answersSource(r, calls, scopes) {
			calls, scopes = l.learnList(r, calls, scopes)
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
func (l *learner) answersSource(r *route, calls []*call, scopes []*lang.Scope) bool {
	if !r.showsSource() {
		return false
	}
	right := 0
	for i, c := range calls {
		if l.cache.Eval(r.sourceExpr(), scopes[i]).Equal(value.List(c.rowKeys()...)) {
			right++
		}
	}
	return r.writes() || right*10 >= len(calls)*8
}

// queryParams lists the parameters of calls. If one has few words, others are not known.
func queryParams(calls []*call, skip func(string) bool) []schemas.Param {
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
		if skip != nil && skip(name) {
			continue
		}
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
	for _, param := range queryParams(calls, nil) {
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

// transportHeaders describe one exchange and not the system, or are made by the server that fronts the copy.
var transportHeaders = strings.Fields(`connection keep-alive transfer-encoding content-length content-encoding date set-cookie
	age etag last-modified x-runtime server-timing alt-svc strict-transport-security upgrade trailer`)

func (l *learner) learnHeaders(e *evidence) schemas.Members {
	var headers schemas.Members
	for _, s := range e.sights {
		for _, header := range s.call.Response.Headers {
			known := slices.ContainsFunc(headers, func(m schemas.Member) bool { return strings.EqualFold(m.Name, header.Name) })
			if !known && !slices.Contains(transportHeaders, strings.ToLower(header.Name)) && !strings.HasPrefix(header.Name, ":") {
				headers = append(headers, schemas.Member{Name: header.Name})
			}
		}
	}
	for i := range headers {
		headers[i].Template = l.learnHeader(e, headers[i].Name)
	}
	return slices.DeleteFunc(headers, func(m schemas.Member) bool { return m.Value == "" && m.Object == nil })
}

// learnHeader gives an empty template for a header that nothing explains, such as a request's id.
func (l *learner) learnHeader(e *evidence, name string) schemas.Template {
	values, present := wanted(e.sights, func(s *sight) value.V {
		text := s.call.Response.Headers.Get(name)
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(n, 10) == text {
			return value.Int(n)
		} else if text == "" {
			return value.Absent()
		}
		return value.Text(text)
	})
	if strings.EqualFold(name, "Link") && slices.ContainsFunc(values, func(v value.V) bool { return linkPart.MatchString(v.String()) }) {
		return l.explainLinks(e, values)
	}
	t := l.explainValue(e, values)
	paging := strings.Contains(string(t.Value), "address(")
	if unexplained := t.Support != nil && t.Support.Right*2 <= t.Support.Of; unexplained && !paging && !strings.EqualFold(name, "Location") {
		return schemas.Template{}
	}
	if when := e.Truth(present, e.Every(), e.conditions).Expr(); when != "true" {
		t.When = when
	}
	return t
}

// shareHeaders states once the headers that every operation sends.
func (l *learner) shareHeaders() {
	answered := slices.DeleteFunc(slices.Clone(l.routes), func(r *route) bool { return len(r.good) == 0 })
	if len(answered) == 0 {
		return
	}
	for _, header := range slices.Clone(answered[0].op.Answer.Headers) {
		same := func(m schemas.Member) bool { return reflect.DeepEqual(m, header) }
		constant := header.When == "" && strings.HasPrefix(string(header.Value), `"`) && header.Support == nil && !strings.Contains(string(header.Value), `" + `)
		if constant && !strings.EqualFold(header.Name, "Content-Type") &&
			share(answered, func(r *route) bool { return slices.ContainsFunc(r.op.Answer.Headers, same) }) == 1 {
			l.headers = append(l.headers, header)
		}
	}
	for _, r := range answered {
		r.op.Answer.Headers = l.ownHeaders(r.op.Answer.Headers)
	}
}

func (l *learner) ownHeaders(headers schemas.Members) schemas.Members {
	return slices.DeleteFunc(headers, func(header schemas.Member) bool {
		return slices.ContainsFunc(l.headers, func(m schemas.Member) bool { return reflect.DeepEqual(m, header) })
	})
}

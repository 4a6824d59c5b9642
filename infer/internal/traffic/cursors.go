package traffic

import (
	"slices"
	"strconv"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// cursors are the values by which a route's calls went on from earlier pages.
type cursors struct {
	// after has the last row before a call's page; led has the cursor that a later call took from a call.
	after, led map[*call]value.V
}

// findCursors looks for a parameter whose values are no small counts and come from earlier answers.
func findCursors(r *route) cursors {
	for _, param := range queryParams(r.good) {
		found := cursors{map[*call]value.V{}, map[*call]value.V{}}
		uses, counts := 0, 0
		for i, c := range r.good {
			v := c.query.Get(param.Name)
			if lang.Blank(v) {
				continue
			}
			uses++
			for _, earlier := range slices.Backward(r.good[max(0, i-50):i]) {
				if rows := earlier.shown[r.rows]; len(rows) > 0 && earlier.offers(param.Name, v, c) {
					found.after[c], found.led[earlier] = rows[len(rows)-1].record.key, v
					if n, err := strconv.Atoi(v.String()); err == nil && !lang.Same(v, found.after[c]) && n < 100_000 {
						counts++
					}
					break
				}
			}
		}
		if uses >= 2 && len(found.after)*10 >= uses*8 && counts*2 < uses && len(param.Values) != 1 {
			r.cursor = param.Name
			return found
		}
	}
	return cursors{}
}

// offers reports whether a call that asked the same as next, but for the parameter, gave out its value.
func (c *call) offers(param string, v value.V, next *call) bool {
	if c.query.Get(param).Equal(v) || !c.query.With(param, v).Equal(next.query) {
		return false
	}
	rows := c.rowKeys()
	offered := lang.Same(rows[len(rows)-1], v)
	check := func(text string) {
		offered = offered || text == v.String() || queryOf(value.Text(text), c).Get(param).Equal(v)
	}
	body := c.wrapped()
	for _, m := range leaves(c.route.envelope.members) {
		if m.kind == leafMember {
			check(m.raw(body).String())
		}
	}
	for _, header := range c.Response.Headers {
		check(header.Value)
		links, _ := parseLinks(header.Value)
		for _, link := range links.Items() {
			check(link.String())
		}
	}
	return offered
}

// learnCursor finds how a cursor is made from the last row of a page, and adds it to the scopes. If nothing
// explains the real cursors, the copy makes its own, which serve a client as well.
func (l *learner) learnCursor(r *route, found cursors, calls []*call, scopes []*lang.Scope) []*lang.Scope {
	if r.cursor == "" {
		return scopes
	}
	e := r.rows.nested.entity
	x := examplesOf(l, scopes, func(s *lang.Scope) *lang.Scope {
		return s.With("item", l.cache.Eval("last(rows)", s)).With("position", l.cache.Eval("offset + len(rows)", s))
	})
	features := featuresOf("item", e, 1, 0, nil)
	pieces := append(rendered(features), explain.Guess{Expr: "position", Cost: 1})
	solve := func(read func(value.V) value.V) (schemas.Expr, bool) {
		want, known := wanted(calls, func(c *call) value.V {
			if found.led[c].IsAbsent() {
				return value.Absent()
			}
			return read(found.led[c])
		})
		s := explain.Problem{
			Examples: x, Want: want, Known: known, Guesses: pieces, Pieces: pieces, NoConstants: true,
			Matches: func(i int, got value.V) bool { return lang.Same(got, want[i]) },
		}.Solve()
		return s.Expr(), s.Of > 0 && s.Share() >= 0.8
	}
	paging := &r.op.List.Paging
	if expr, ok := solve(func(v value.V) value.V { return v }); ok {
		paging.CursorOf = expr
	} else if expr, ok := solve(lang.FromBase64); ok {
		paging.CursorOf = lang.Call("toBase64", expr)
	} else {
		paging.CursorOf, paging.Opaque = lang.Call("toBase64", lang.Dot("item", e.key.Name)), true
	}
	for i, cursor := range x.Column(paging.CursorOf) {
		scopes[i] = scopes[i].With("cursor", lang.Plain(cursor))
	}
	return scopes
}

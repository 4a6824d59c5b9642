package traffic

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"holdout/infer/internal/explain"
	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// queryOf gives the query of a URL that leads back to the call's own path, or absent.
func queryOf(v value.V, c *call) value.V {
	address, err := url.Parse(v.String())
	if v.Kind() != value.KindText || err != nil || address.EscapedPath() != c.Request.Path {
		return value.Absent()
	}
	var pairs []schemas.Pair
	for part := range strings.SplitSeq(address.RawQuery, "&") {
		name, text, _ := strings.Cut(part, "=")
		name, _ = url.QueryUnescape(name)
		text, _ = url.QueryUnescape(text)
		if part != "" {
			pairs = append(pairs, schemas.Pair{Name: name, Value: text})
		}
	}
	return twin.QueryObject(pairs)
}

// explainAddress explains links to other pages: the call's own URL with some parameters changed.
func (l *learner) explainAddress(e *evidence, want []value.V, known explain.Bits) (schemas.Template, bool) {
	queries := make([]value.V, len(want))
	linked := e.Where(func(i int) bool {
		queries[i] = queryOf(want[i], e.sights[i].call)
		return !queries[i].IsAbsent()
	})
	texts := e.Where(func(i int) bool { return !lang.Blank(want[i]) })
	if e.sights[0].shape.entity != nil || linked.Count() == 0 || linked.Count()*10 < texts.Count()*9 {
		return schemas.Template{}, false
	}
	changes := e.explainChanges(queries, linked)
	base := schemas.Expr("url")
	for i := range linked.All {
		if strings.HasPrefix(want[i].String(), "/") {
			base = lang.Call("replace", "url", lang.Quote(l.origins[0]), `""`)
		}
	}
	var guesses []explain.Guess
	for i, order := range []string{"sorted", "", "moved", "first"} {
		for k, escaping := range []string{"", " %20", " raw", " raw %20", " quotes", " raw quotes"} {
			style := lang.Quote(strings.TrimSpace(order + escaping))
			guesses = append(guesses, explain.Guess{Expr: lang.Call("address", base, "query", changes, style), Cost: float64(i+k) / 10})
		}
	}
	cursor := e.sights[0].call.route.cursor
	withoutCursor := regexp.MustCompile(`([?&]` + regexp.QuoteMeta(cursor) + `=)[^&]*`)
	link := explain.Problem{
		Examples: e.Examples, Want: want, Known: linked, Guesses: guesses, NoConstants: true,
		Matches: func(i int, got value.V) bool {
			return withoutCursor.ReplaceAllString(got.String(), "$1") == withoutCursor.ReplaceAllString(want[i].String(), "$1")
		},
	}.Solve()
	t := schemas.Template{Value: link.Expr(), Support: link.Support()}
	if link.Right.Count() == 0 {
		t.Value = guesses[0].Expr
	}
	for i := range known.Without(linked).All {
		t.Value = "(" + e.Truth(linked, known, e.conditions).Expr() + ") ? " + t.Value + " : " + lang.Literal(want[i])
		break
	}
	return t, true
}

func (e *evidence) explainChanges(queries []value.V, linked explain.Bits) schemas.Expr {
	var names []string
	for i := range linked.All {
		own := e.sights[i].call.query
		for _, name := range slices.Concat(queries[i].Names(), own.Names()) {
			if !queries[i].Get(name).Equal(own.Get(name)) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	var changes []schemas.Expr
	for _, name := range names {
		want, _ := wanted(queries, func(query value.V) value.V {
			if v := query.Get(name); !v.IsAbsent() {
				return v
			}
			return value.Null()
		})
		s := explain.Problem{
			Examples: e.Examples, Want: want, Known: linked, Guesses: e.guesses, Conditions: e.conditions,
			Matches: func(i int, got value.V) bool { return !got.IsAbsent() && lang.Same(got, want[i]) },
		}.Solve()
		expr := s.Expr()
		if s.Share() < 0.5 && e.sights[0].call.route.cursor == name {
			expr = "cursor"
		}
		changes = append(changes, lang.Quote(name)+": "+expr)
	}
	return "{" + lang.Join(changes, ", ") + "}"
}

var linkPart = regexp.MustCompile(`<([^>]*)>; rel="([^"]*)"(,\s*)?`)

// parseLinks gives a Link header as an object of URLs, and what stands between its links.
func parseLinks(header string) (links value.V, separator string) {
	links = value.Object(nil, nil)
	for _, parts := range linkPart.FindAllStringSubmatch(header, -1) {
		links, separator = links.With(parts[2], value.Text(parts[1])), max(separator, parts[3])
	}
	return links, separator
}

// explainLinks explains a Link header, link by link.
func (l *learner) explainLinks(e *evidence, headers []value.V) schemas.Template {
	t := schemas.Template{Object: schemas.Members{}}
	links := make([]value.V, len(headers))
	var orders [][]string
	for i, header := range headers {
		var separator string
		links[i], separator = parseLinks(header.String())
		t.Format, orders = max(t.Format, separator), append(orders, links[i].Names())
	}
	for _, relation := range mergeOrders(orders) {
		urls, present := wanted(links, func(object value.V) value.V { return object.Get(relation) })
		link := l.explainValue(e, urls)
		if when := e.Truth(present, e.Every(), e.conditions).Expr(); when != "true" {
			link.When = when
		}
		t.Object = append(t.Object, schemas.Member{Name: relation, Template: link})
	}
	return t
}

// mergeOrders gives one order of all names that agrees with as many of the partial orders as it can.
func mergeOrders(orders [][]string) []string {
	earlier := map[string]map[string]int{}
	for _, order := range orders {
		for i, name := range order {
			if earlier[name] == nil {
				earlier[name] = map[string]int{}
			}
			for _, other := range order[:i] {
				if other != name {
					earlier[name][other]++
				}
			}
		}
	}
	var merged []string
	left := slices.Sorted(maps.Keys(earlier))
	for len(left) > 0 {
		waiting := func(name string) (n int) {
			for _, other := range left {
				n += earlier[name][other]
			}
			return n
		}
		next := slices.MinFunc(left, func(a, b string) int { return waiting(a) - waiting(b) })
		merged, left = append(merged, next), slices.DeleteFunc(left, func(name string) bool { return name == next })
	}
	return merged
}

package traffic

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"holdout/infer/internal/explain"
	"holdout/infer/internal/lists"
	"holdout/infer/internal/words"
	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	maxListCalls = 450
	// listBudget bounds the calls times the records that one list is learned from.
	listBudget = 600_000
)

func (c *call) rowKeys() []value.V {
	var keys []value.V
	for _, s := range c.shown[c.route.rows] {
		keys = append(keys, s.record.key)
	}
	return keys
}

// learnList learns a route's list. It gives the calls that it gets right, with their pages in their scopes.
func (l *learner) learnList(r *route, calls []*call, scopes []*lang.Scope) ([]*call, []*lang.Scope) {
	e := r.rows.nested.entity
	sketched := r.sketchList()
	p := lists.Problem{
		Cache: l.cache, Entity: l.timeline.schema.Entity(e.name), From: sketched.From,
		Fields: l.rowFields(e), Anchors: l.anchors(r), Like: l.siblingList(r),
	}
	cursors := findCursors(r)
	p.Cursor = r.cursor
	totalOf, clauses := findTotal(r, calls), findClauses(calls)
	kept := varied(calls, max(60, listBudget/len(e.records)), (*call).situation)
	scopes = slices.Clone(scopes)
	for i, c := range kept {
		scopes[i] = scopes[slices.Index(calls, c)]
		// The answer has corrected the rows that it shows; a write's rows are those that it leaves.
		state := moment{l.timeline, c.at + 1, c.at + 1}
		scopes[i] = scopes[i].In(&lang.World{Schema: l.timeline.schema, State: state, Before: scopes[i].Before})
		p.Calls = append(p.Calls, lists.Call{Scope: scopes[i], Query: twin.ExpandClauses(c.query, clauses), Rows: c.rowKeys(), Total: totalOf(c), After: cursors.after[c]})
	}
	result := lists.Learn(p)
	for _, test := range sketched.Where {
		if !slices.ContainsFunc(result.List.Where, func(other schemas.Test) bool { return reflect.DeepEqual(test, other) }) {
			result.List.Where = append(result.List.Where, test)
		}
	}
	result.List.Clauses, result.List.InBody = clauses, r.searches
	r.op.List, r.op.Query = &result.List, result.Inert
	r.op.Support = &schemas.Support{Of: len(kept)}
	var (
		right []*call
		pages []*lang.Scope
	)
	echoedSize(r, kept)
	enough := countOf(result.Pages, func(page *lists.Page) bool { return page != nil })*2 >= len(kept)
	for i, c := range kept {
		window, _ := twin.WindowOf(&result.List.Paging, c.query)
		window.Offset = max(window.Offset, 0)
		total := max(p.Calls[i].Total, window.Offset+len(p.Calls[i].Rows))
		if page := result.Pages[i]; page != nil {
			window.Offset, total = page.Window.Offset, page.Total
			r.op.Support.Right++
		} else if enough {
			continue
		}
		rows := lang.Val{V: value.List(p.Calls[i].Rows...), To: p.Entity.Self}
		right, pages = append(right, c), append(pages, twin.PageScope(scopes[i], rows, window, total))
	}
	return right, l.learnCursor(r, cursors, right, pages)
}

// findClauses finds the parameters whose values mostly read as clauses.
func findClauses(calls []*call) []string {
	var names []string
	for _, param := range queryParams(calls, nil) {
		given := slices.DeleteFunc(slices.Clone(calls), func(c *call) bool { return c.query.Get(param.Name).IsAbsent() })
		expands := func(c *call) bool {
			return twin.ExpandClauses(c.query, []string{param.Name}).Get(param.Name).IsAbsent()
		}
		if share(given, expands) >= 0.8 && !words.Has(param.Name, "sort", "order", "ordering", "orderby") && param.Name != calls[0].route.cursor {
			names = append(names, param.Name)
		}
	}
	return names
}

// rowFields are what rows may be filtered and sorted by: their fields, those of the records they point
// at, and the texts of the records that point at them.
func (l *learner) rowFields(e *entity) []lists.Field {
	features := featuresOf("item", e, 0, 2, (*field).isTelling)
	for _, link := range l.linksTo(e) {
		if link.entity != e && !link.many && !slices.ContainsFunc(e.fields, func(f *field) bool { return slices.Contains(f.Children, link.Name) }) {
			for _, f := range featuresOf(link.listFor("item"), link.entity, 3, 0, func(f *field) bool { return f.input && f.isTelling() }) {
				f.many, f.name = true, link.entity.name+" "+f.name
				features = append(features, f)
			}
		}
	}
	var fields []lists.Field
	for _, f := range features {
		far := f.Cost >= 2*hopCost && (f.many || f.field.target == nil && f.field.uniqueIndex() == nil)
		if far || f.field.unexplained && !f.field.input || f.Cost > 0 && (f.field.Computed != "" || f.field.format != "" || len(f.field.Children) > 0) {
			continue
		}
		kind := f.field.Type
		if f.field.target != nil && f.field.By == "" {
			kind = f.field.target.key.Type
		}
		if f.field.Computed != "" {
			f.Cost++
		}
		fields = append(fields, lists.Field{Guess: f.Guess, Name: f.name, Type: kind, Many: f.many})
		if f.field.Optional && f.Cost == 0 {
			fields = append(fields, lists.Field{Guess: explain.Guess{Expr: lang.Call("has", f.Expr), Cost: 1}, Name: "has " + f.name, Type: schemas.TypeBoolean})
		}
	}
	return fields
}

func (l *learner) anchors(r *route) []explain.Guess {
	anchors := []explain.Guess{{Expr: "caller", Cost: 1}}
	if l.callerEntity != nil {
		anchors = append(anchors, guessesOf(featuresOf("caller", l.callerEntity, 3, 0, nil), func(f feature) bool { return f.field.target != nil })...)
	}
	for _, b := range r.bindings {
		anchors = append(anchors, explain.Guess{Expr: schemas.Expr(b.name)})
		for _, link := range l.linksTo(b.entity) {
			if link.By != "" {
				anchors = append(anchors, explain.Guess{Expr: lang.Dot(schemas.Expr(b.name), link.By)})
			}
		}
	}
	for _, segment := range r.Segments {
		if isParam(segment) {
			anchors = append(anchors, explain.Guess{Expr: lang.Dot("path", segment.Param), Cost: 2})
		}
	}
	return anchors
}

func (r *route) isSibling(other *route) bool {
	return other != r && other.rows != nil && r.rows != nil && other.rows.nested == r.rows.nested && other.op.List != nil && other.op.Support != nil
}

func (l *learner) siblingList(r *route) *schemas.List {
	if i := slices.IndexFunc(l.routes, r.isSibling); i >= 0 {
		return l.routes[i].op.List
	}
	return nil
}

// numbersIn gives the ways to read a whole number from the answers of a route, by name.
func numbersIn(r *route, sample *call) (names []string, readers []func(*call) int) {
	add := func(name string, text func(*call) string) {
		names, readers = append(names, name), append(readers, func(c *call) int {
			if n, err := strconv.Atoi(text(c)); err == nil {
				return n
			}
			return -1
		})
	}
	for _, m := range leaves(r.envelope.members) {
		if m.kind == leafMember {
			add(m.name, func(c *call) string { return m.raw(c.wrapped()).String() })
		}
	}
	for _, header := range sample.Response.Headers {
		if !strings.EqualFold(header.Name, "Content-Length") {
			add(header.Name, func(c *call) string {
				text := c.Response.Headers.Get(header.Name)
				return text[strings.LastIndex(text, "/")+1:] // as in Content-Range
			})
		}
	}
	return names, readers
}

// findTotal finds the number in an answer that counts all rows: never less than those shown, and often equal.
func findTotal(r *route, calls []*call) func(*call) int {
	best, bestScore := func(*call) int { return -1 }, 0.0
	names, readers := numbersIn(r, calls[0])
	for i, read := range readers {
		given := slices.DeleteFunc(slices.Clone(calls), func(c *call) bool { return read(c) < 0 })
		rows := func(c *call) int { return len(c.shown[r.rows]) }
		asked := func(c *call) bool {
			return slices.ContainsFunc(c.query.Items(), func(v value.V) bool { return v.String() == strconv.Itoa(read(c)) })
		}
		equal := share(given, func(c *call) bool { return read(c) == rows(c) })
		named := words.Has(names[i], "total", "count", "range") && !words.Has(names[i], "page")
		if len(given) == 0 || share(given, func(c *call) bool { return read(c) >= rows(c) }) < 1 || share(given, asked) > 0.9 ||
			equal == 1 && slices.ContainsFunc(given, func(c *call) bool { return len(c.query.Names()) > 0 }) || !named && (equal == 0 || len(given) < 5) {
			continue
		}
		score := 1 + equal
		if named {
			score++
		}
		if score > bestScore {
			best, bestScore = read, score
		}
	}
	return best
}

// echoedSize takes the default size from an answer that states its size, where no page was long enough to show it.
func echoedSize(r *route, calls []*call) {
	paging := &r.op.List.Paging
	if paging.DefaultSize > 0 || paging.Size == "" {
		return
	}
	given := slices.DeleteFunc(slices.Clone(calls), func(c *call) bool { return c.query.Get(paging.Size).IsAbsent() })
	_, readers := numbersIn(r, calls[0])
	for _, read := range readers {
		if share(given, func(c *call) bool { return strconv.Itoa(read(c)) == c.query.Get(paging.Size).String() }) < 1 {
			continue
		}
		for _, c := range calls {
			if c.query.Get(paging.Size).IsAbsent() && read(c) > 0 {
				paging.DefaultSize, paging.ProvenSize = read(c), 0
			}
		}
	}
}

// shareLists lends a list the parameters seen on another route to the same records, if the two agree on
// several parameters and disagree on none.
func (l *learner) shareLists(routes []*route) {
	for _, r := range routes {
		for _, other := range routes {
			if r.op.List != nil && r.isSibling(other) && listsAgree(r.op.List, other.op.List) {
				borrowList(r.op.List, other.op.List)
			}
		}
	}
}

func sameForm(a schemas.Filter) func(schemas.Filter) bool {
	return func(b schemas.Filter) bool {
		return a.Param == b.Param && a.Missing == b.Missing && a.Prefix == b.Prefix && a.Suffix == b.Suffix && reflect.DeepEqual(a.Is, b.Is)
	}
}

func listsAgree(a, b *schemas.List) bool {
	agreed := map[string]bool{}
	for _, filter := range a.Filters {
		if i := slices.IndexFunc(b.Filters, sameForm(filter)); i >= 0 {
			if !reflect.DeepEqual(filter.Test, b.Filters[i].Test) || filter.All != b.Filters[i].All {
				return false
			}
			agreed[filter.Param] = true
		}
	}
	return len(agreed) >= 3
}

func borrowList(list, from *schemas.List) {
	for _, filter := range from.Filters {
		filter.Support = nil
		if i := slices.IndexFunc(list.Filters, sameForm(filter)); i < 0 && !filter.Missing {
			list.Filters = append(list.Filters, filter)
		} else if i >= 0 && list.Filters[i].Split == "" {
			list.Filters[i].Split = filter.Split
		}
	}
	lists.OrderFilters(list.Filters)
	for _, word := range from.Sort.Words {
		if list.Sort.Param == from.Sort.Param && !slices.ContainsFunc(list.Sort.Words, func(w schemas.SortWord) bool { return w.Word == word.Word }) {
			list.Sort.Words = append(list.Sort.Words, word)
		}
	}
}

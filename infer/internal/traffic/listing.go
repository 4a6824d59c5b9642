package traffic

import (
	"reflect"
	"slices"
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
	maxListCalls = 400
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

// listing is the search for one route's list.
type listing struct {
	route   *route
	calls   []*call
	cursors cursors
	lists.Problem
	result lists.Result
}

// selfReliant is how many calls a list needs to be learned without a look at its siblings.
const selfReliant = 150

// learnLists learns the lists of routes, busiest first, and runs other beside them. Each search reads the
// timeline and writes nothing that another reads.
func (l *learner) learnLists(routes []*route, other func()) map[*route]*listing {
	listings := map[*route]*listing{}
	var first, second []*listing
	for i, r := range routes {
		listings[r] = l.prepareList(r)
		if len(r.good) < selfReliant && slices.ContainsFunc(routes[:i], r.isSibling) {
			second = append(second, listings[r])
		} else {
			first = append(first, listings[r])
		}
	}
	tasks := []func(){other}
	for _, wave := range [][]*listing{first, second} {
		for _, s := range wave {
			if i := slices.IndexFunc(first, func(t *listing) bool { return s.route.isSibling(t.route) }); i >= 0 && !slices.Contains(first, s) {
				s.Like = &first[i].result.List
			}
			tasks = append(tasks, func() { s.result = lists.Learn(s.Problem) })
		}
		inParallel(tasks, func(task func()) { task() })
		tasks = nil
	}
	return listings
}

func (l *learner) prepareList(r *route) *listing {
	e := r.rows.nested.entity
	s := &listing{route: r, cursors: findCursors(r)}
	s.calls = varied(r.good, max(60, min(maxListCalls, listBudget/len(e.records))), (*call).situation)
	s.Problem = lists.Problem{
		Cache: explain.Cache{}, Entity: l.timeline.schema.Entity(e.name), From: r.sketchList().From, Cursor: r.cursor,
		Fields: l.rowFields(e, askedWords(r)), Anchors: l.anchors(r),
	}
	totalOf := findTotal(r, s.calls)
	r.op.List = &schemas.List{Clauses: findClauses(s.calls), InBody: r.searches}
	for _, c := range s.calls {
		// The answer has corrected the rows that it shows; a write's rows are those that it leaves.
		scope, state := l.answerScope(c), moment{l.timeline, c.at + 1, c.at + 1}
		s.Calls = append(s.Calls, lists.Call{
			Scope: scope.In(&lang.World{Schema: l.timeline.schema, State: state, Before: scope.Before}),
			Query: twin.ExpandClauses(c.query, r.op.List.Clauses), Rows: c.rowKeys(), Total: totalOf(c), After: s.cursors.after[c],
		})
	}
	return s
}

// adoptList gives a route its list. It gives the calls that it gets right, with their pages in their scopes.
func (l *learner) adoptList(s *listing) (right []*call, pages []*lang.Scope) {
	r, list := s.route, s.result.List
	for _, test := range r.sketchList().Where {
		if !slices.ContainsFunc(list.Where, func(other schemas.Test) bool { return reflect.DeepEqual(test, other) }) {
			list.Where = append(list.Where, test)
		}
	}
	list.Clauses, list.InBody = r.op.List.Clauses, r.op.List.InBody
	r.op.List, r.op.Query = &list, s.result.Inert
	r.op.Support = &schemas.Support{Right: countOf(s.result.Pages, func(page *lists.Page) bool { return page != nil }), Of: len(s.calls)}
	l.echoedSize(r, s.calls)
	for i, c := range s.calls {
		window, _ := twin.WindowOf(&list.Paging, c.query)
		window.Offset = max(window.Offset, 0)
		total := max(s.Calls[i].Total, window.Offset+len(s.Calls[i].Rows))
		if page := s.result.Pages[i]; page != nil {
			window.Offset, total = page.Window.Offset, page.Total
		} else if r.op.Support.Right*2 >= len(s.calls) {
			continue
		}
		rows := lang.Val{V: value.List(s.Calls[i].Rows...), To: s.Entity.Self}
		right, pages = append(right, c), append(pages, twin.PageScope(s.Calls[i].Scope, rows, window, total))
	}
	return right, l.learnCursor(r, s.cursors, right, pages)
}

// findClauses finds the parameters whose values mostly read as clauses.
func findClauses(calls []*call) []string {
	var names []string
	for _, param := range queryParams(calls) {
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
func (l *learner) rowFields(e *entity, asked []string) []lists.Field {
	features := featuresOf("item", e, 0, 2, (*field).isTelling)
	for _, link := range l.linksTo(e) {
		if link.entity != e && !link.many && !slices.ContainsFunc(e.fields, func(f *field) bool { return slices.Contains(f.Children, link.Name) }) {
			for _, f := range featuresOf(link.listFor("item"), link.entity, 3, 0, func(f *field) bool { return f.input && f.isTelling() }) {
				f.many, f.steady, f.name = true, false, link.entity.name+" "+f.name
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
		if f.field.entity != e && !f.field.input && !f.isLikely(asked) {
			continue
		}
		kind := f.field.Type
		if f.field.target != nil && f.field.By == "" {
			kind = f.field.target.key.Type
		}
		if f.field.Computed != "" {
			f.Cost++
		}
		fields = append(fields, lists.Field{Guess: f.Guess, Name: f.name, Type: kind, Many: f.many, Steady: f.steady})
		if f.field.Optional && f.Cost == 0 {
			fields = append(fields, lists.Field{Guess: explain.Guess{Expr: lang.Call("has", f.Expr), Cost: 1}, Name: "has " + f.name, Type: schemas.TypeBoolean})
		}
	}
	return fields
}

// askedWords gives the words in a route's parameters and in their short values, such as the words to sort by.
func askedWords(r *route) []string {
	var asked []string
	for _, param := range queryParams(r.calls) {
		asked = append(asked, words.Of(param.Name+" "+strings.Join(param.Values, " "))...)
	}
	return asked
}

// isLikely reports whether a field of a referenced record is worth trying: the calls name it, or it is a
// switch, a rank or a name of that record, or leads on to another.
func (f feature) isLikely(asked []string) bool {
	if words.Has(f.field.Name, asked...) || f.field.target != nil && !f.many {
		return true
	}
	if f.Cost > hopCost+1 {
		return false
	}
	plain := func(v value.V) bool { return len(v.String()) < 60 && !strings.Contains(v.String(), "://") }
	isName := f.field.Type == schemas.TypeText && share(f.field.values(), plain) == 1
	return isName || f.field.Type == schemas.TypeBoolean || f.field.Type == schemas.TypeInteger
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

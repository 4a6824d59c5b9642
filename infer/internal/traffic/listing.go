package traffic

import (
	"reflect"
	"slices"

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
	l.echoedSize(r, kept)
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

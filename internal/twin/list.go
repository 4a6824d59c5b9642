package twin

import (
	"net/http"
	"strconv"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// PageNames are the variables, besides `rows`, that describe a page to the answer of a list.
var PageNames = []string{"total", "offset", "limit", "page", "pages", "more", "cursor"}

// Window is the part of a list's rows that a request asks for. A Size of -1 means all.
type Window struct{ Offset, Size, Page int }

// maxWindow keeps the arithmetic of paging far from overflow.
const maxWindow = 1 << 30

// WindowOf reads a query's paging parameters, but for a cursor. It names the one that makes no sense, if any.
func WindowOf(paging *schemas.Paging, query value.V) (w Window, faulty string) {
	number := func(name string, least, otherwise int) int {
		if name == "" || query.Get(name).IsAbsent() {
			return otherwise
		}
		n, err := strconv.Atoi(query.Get(name).String())
		if err != nil || n < least || n > maxWindow {
			faulty = name
		}
		return n
	}
	firstPage := 1
	if paging.FromZero {
		firstPage = 0
	}
	if w.Size = number(paging.Size, 0, -1); w.Size < 0 && paging.DefaultSize > 0 {
		w.Size = paging.DefaultSize
	}
	if paging.MaxSize > 0 && (w.Size > paging.MaxSize || w.Size < 0) {
		w.Size = paging.MaxSize
	}
	w.Page = number(paging.Page, firstPage, firstPage)
	w.Offset = number(paging.Offset, 0, (w.Page-firstPage)*max(w.Size, 0))
	if w.Size > 0 {
		w.Page = w.Offset/w.Size + firstPage
	}
	return w, faulty
}

// Bounds gives the window's half-open range among so many rows.
func (w Window) Bounds(total int) (from, to int) {
	from = min(w.Offset, total)
	if w.Size < 0 {
		return from, total
	}
	return from, min(from+w.Size, total)
}

// PageScope adds the variables that describe a page.
func PageScope(s *lang.Scope, rows lang.Val, w Window, total int) *lang.Scope {
	number := func(n int) lang.Val { return lang.Plain(value.Int(int64(n))) }
	limit, pages := lang.Plain(value.Null()), min(total, 1)
	if w.Size > 0 {
		limit, pages = number(w.Size), (total+w.Size-1)/w.Size
	}
	_, to := w.Bounds(total)
	return s.With("rows", rows).With("total", number(total)).With("offset", number(w.Offset)).With("limit", limit).
		With("page", number(w.Page)).With("pages", number(pages)).With("more", lang.Plain(value.Bool(to < total)))
}

func (x *execution) list(list *schemas.List) *stop {
	e, params := x.schema.Entity(list.Entity), x.listQuery(list)
	q := &query{entity: e, from: list.From}
	var s *stop
	if q.tests, s = x.tests(list, e, params); s != nil {
		return s
	}
	if q.order, s = x.order(list, e, params); s != nil {
		return s
	}
	if list.Paging.Cursor != "" && !lang.Blank(params.Get(list.Paging.Cursor)) {
		q.cursor = []source{x.sourceOf(e, list.Paging.CursorOf)}
	}
	rows := x.find(q)
	w, s := x.window(list, params, rows.count())
	if s == nil && q.cursor != nil {
		w.Offset, s = x.afterCursor(&list.Paging, q, rows, params.Get(list.Paging.Cursor))
	}
	if s != nil {
		return s
	}
	from, to := w.Bounds(rows.count())
	if proven := list.Paging.ProvenSize; proven > 0 && w.Size < 0 && to-from > proven {
		return uncovered("the size of a page without %q is not known", list.Paging.Size)
	}
	page, cursor := rows.window(from, to), value.Null()
	if list.Paging.Cursor != "" && to > from {
		cursor = x.cursorOf(&list.Paging, e, page[len(page)-1], to)
	}
	x.scope = PageScope(x.scope, lang.Val{V: value.List(keysOf(page)...), To: e.Self}, w, rows.count()).With("cursor", lang.Plain(cursor))
	return nil
}

func (x *execution) window(list *schemas.List, query value.V, total int) (Window, *stop) {
	paging := &list.Paging
	w, faulty := WindowOf(paging, query)
	asked, _ := strconv.Atoi(query.Get(paging.Size).String())
	switch {
	case faulty != "" && x.recorded():
		return w, &stop{http.StatusBadRequest, faulty + " must be a whole number", true}
	case faulty != "":
		return w, invalid("%s must be a whole number, 0 or more", faulty)
	case w.Size == 0 && x.recorded():
		return w, uncovered("what a %s of 0 means is not known", paging.Size)
	case w.Size < 0 && w.Offset == 0 && (w.Page > 1 || w.Page == 1 && paging.FromZero) && total > 0:
		return w, uncovered("where page %d starts is not known, as the size of a page is not", w.Page)
	case list.EveryField && paging.MaxSize > 0 && asked > paging.MaxSize:
		return w, invalid("%s goes up to %d", paging.Size, paging.MaxSize)
	}
	return w, nil
}

// afterCursor gives the number of rows up to and including the one that a cursor names.
func (x *execution) afterCursor(paging *schemas.Paging, q *query, rows listRows, cursor value.V) (int, *stop) {
	place := x.namedRow(paging, q, rows, cursor)
	if place < 0 && paging.Opaque {
		place = x.describedRow(q.entity, rows, cursor)
	}
	if place < 0 {
		return 0, uncovered("the cursor in %s leads to no row of this list", paging.Cursor)
	}
	return place + 1, nil
}

func (x *execution) namedRow(paging *schemas.Paging, q *query, rows listRows, cursor value.V) int {
	if indexed, ok := rows.(*indexedRows); ok {
		if place, ok := indexed.first(q.cursor[0], sameAs(cursor, lang.Same)); ok {
			return place
		}
	}
	for place, r := range inOrder(rows) {
		if lang.Same(x.cursorOf(paging, q.entity, r, place+1), cursor) {
			return place
		}
	}
	return -1
}

func (x *execution) cursorOf(paging *schemas.Paging, e *lang.Entity, r lang.Record, position int) value.V {
	s := x.scope.With("item", lang.Of(e, r)).With("position", lang.Plain(value.Int(int64(position))))
	return x.eval(paging.CursorOf, s).V
}

// describedRow reads a cursor of the real system's that is encoded JSON with some fields of a row. It gives
// the row that has them, or -1. The copy's stamps are not quite the real ones, so the nearest counts.
func (x *execution) describedRow(e *lang.Entity, rows listRows, cursor value.V) int {
	document, _ := value.ParseJSON([]byte(lang.FromBase64(cursor).String()))
	described := map[*lang.Field]value.V{}
	for _, object := range append([]value.V{document}, document.Items()...) {
		for name, v := range object.Members {
			if f := e.Field(name); f != nil {
				described[f] = v
			}
		}
	}
	best, nearest := -1, int64(stampSlack)
	for i, r := range rows.window(0, rows.count()) {
		var distance int64
		for f, want := range described {
			have := x.scope.Read(e, r, f, false).V
			if n, ok := want.Int(); ok && have.Kind() == value.KindTime {
				want = epoch(n)
			}
			if t, ok := value.ParseTime(want.String()); ok && have.Kind() == value.KindTime {
				distance += max(t.Micros()-have.Micros(), have.Micros()-t.Micros())
			} else if !lang.Same(have, want) {
				distance += stampSlack
			}
		}
		if distance < nearest && len(described) > 0 {
			best, nearest = i, distance
		}
	}
	return best
}

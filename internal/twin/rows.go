package twin

import (
	"slices"

	"holdout/internal/twin/index"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// listRows are the records of a list, in its order.
type listRows interface {
	count() int
	window(from, to int) []lang.Record
}

// plainRows come from a scan.
type plainRows []lang.Record

func (p plainRows) count() int                        { return len(p) }
func (p plainRows) window(from, to int) []lang.Record { return p[from:to] }

// indexedRows are put in order only as far as they are asked for.
type indexedRows struct {
	listing *listing
	chosen  index.Selection
	order   index.Order
	total   int
}

func (r *indexedRows) count() int { return r.total }

func (r *indexedRows) window(from, to int) []lang.Record {
	rows := r.order.Window(r.chosen, from, to)
	records := make([]lang.Record, len(rows))
	for i, row := range rows {
		records[i] = r.listing.record(int(row))
	}
	return records
}

// first gives the place of the first row whose value matches, or -1. It gives false if the source has no index.
func (r *indexedRows) first(s source, m index.Match) (int, bool) {
	cells := r.listing.cells(s)
	if cells == nil {
		return 0, false
	}
	matching := r.chosen.Passing([]*index.Cells{cells}, m)
	if matching.Count() == 0 {
		return -1, true
	}
	return r.order.Before(r.chosen, r.order.Window(matching, 0, 1)[0]), true
}

// inOrder yields rows with their places, and asks for few of them if it is stopped early.
func inOrder(rows listRows) func(yield func(int, lang.Record) bool) {
	return func(yield func(int, lang.Record) bool) {
		for from, size := 0, 16; from < rows.count(); from, size = from+size, size*4 {
			for i, r := range rows.window(from, min(from+size, rows.count())) {
				if !yield(from+i, r) {
					return
				}
			}
		}
	}
}

// query is what a request asks of a list.
type query struct {
	entity *lang.Entity
	// from is the list's own choice of records, if it has one.
	from  schemas.Expr
	tests []rowTest
	order []sortKey
	// cursor is what else may be looked up among the rows.
	cursor []source
}

// find uses an index for each part of the query that has one.
func (x *execution) find(q *query) listRows {
	var l *listing
	if q.from == "" && !x.scanOnly {
		l = x.tx.listing(q.entity)
	}
	if l == nil {
		return x.sorted(q, x.scan(q))
	}
	sources := slices.Clone(q.cursor)
	for _, test := range q.tests {
		sources = append(sources, test.sources...)
	}
	for _, key := range q.order {
		sources = append(sources, key.source)
	}
	for _, s := range sources {
		l.open(s)
	}
	rows := &indexedRows{listing: l, chosen: x.choose(l, q), order: index.Order{Natural: l.byKey}}
	rows.total = rows.chosen.Count()
	var keys []index.Key
	for _, key := range q.order {
		cells := l.cells(key.source)
		if cells == nil {
			return x.sorted(q, rows.window(0, rows.total))
		}
		keys = append(keys, index.Key{Cells: cells, Desc: key.Desc, NullsFirst: CompareBy(key.SortKey, value.Null(), value.Int(0)) < 0})
	}
	rows.order.Keys = keys
	return rows
}

func (x *execution) scan(q *query) (rows []lang.Record) {
	var candidates []lang.Record
	if q.from == "" {
		candidates = x.scope.State.Records(q.entity)
	}
	for _, item := range x.eval(q.from, x.scope).Each() {
		if r := x.scope.State.Record(q.entity, x.scope.As(item, q.entity.Self)); r != nil {
			candidates = append(candidates, r)
		}
	}
	passes := x.passesAll(q.entity, q.tests)
	for _, r := range candidates {
		if passes(r) {
			rows = append(rows, r)
		}
	}
	return rows
}

func (x *execution) passesAll(e *lang.Entity, tests []rowTest) func(lang.Record) bool {
	row := x.scope.Steady().With("item", lang.Val{})
	return func(r lang.Record) bool {
		return !slices.ContainsFunc(tests, func(test rowTest) bool {
			return !test.passes(func(i int) value.V { return test.sources[i].of(e, row, r) })
		})
	}
}

// choose reads only the rows that the tests with an index have left.
func (x *execution) choose(l *listing, q *query) index.Selection {
	chosen := l.all()
	var rest []rowTest
	for _, test := range q.tests {
		cells := make([]*index.Cells, len(test.sources))
		for i, s := range test.sources {
			cells[i] = l.cells(s)
		}
		if slices.Contains(cells, nil) {
			rest = append(rest, test)
		} else {
			chosen = test.narrow(chosen, cells)
		}
	}
	if len(rest) > 0 {
		passes := x.passesAll(q.entity, rest)
		chosen.Keep(func(row int) bool { return passes(l.record(row)) })
	}
	return chosen
}

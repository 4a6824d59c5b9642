package lists

import (
	"slices"
	"strconv"
	"strings"

	"holdout/infer/internal/explain"
	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// example is a call with all the records that its list could have held.
type example struct {
	*Call
	search  *search
	records []lang.Record
	every   explain.Bits
	// rows and after are places in records; after is -1 with no cursor.
	rows  []int
	after int

	filters []*filterSlot
	columns map[schemas.Expr][]value.V
	shown   map[schemas.Expr][]value.V
	samples map[schemas.Expr][]value.V
	orders  map[string][]int
	exact   bool
}

// newExample gives nil if the answer shows a record that the state lacks.
func (s *search) newExample(call *Call) *example {
	x := &example{
		Call: call, search: s, after: -1,
		columns: map[schemas.Expr][]value.V{}, shown: map[schemas.Expr][]value.V{}, samples: map[schemas.Expr][]value.V{},
		orders: map[string][]int{},
	}
	if s.From == "" {
		x.records = call.Scope.State.Records(s.Entity)
	} else {
		for _, item := range s.Cache.Eval(s.From, call.Scope).Each() {
			if r := call.Scope.Resolve(item); r != nil {
				x.records = append(x.records, r)
			}
		}
	}
	place := func(key value.V) int {
		return slices.IndexFunc(x.records, func(r lang.Record) bool { return r.Key().Equal(key) })
	}
	for _, key := range call.Rows {
		x.rows = append(x.rows, place(key))
	}
	if slices.Contains(x.rows, -1) {
		return nil
	}
	if !call.After.IsAbsent() {
		x.after = place(call.After)
	}
	x.every = explain.NewBits(len(x.records), func(int) bool { return true })
	return x
}

// sampleSize is how many records stand for all in an estimate.
const sampleSize = 48

// sampled gives a field of some records, evenly apart.
func (x *example) sampled(field schemas.Expr) []value.V {
	if _, known := x.samples[field]; !known {
		n := min(len(x.records), sampleSize)
		x.samples[field] = x.read(field, n, func(i int) lang.Record { return x.records[i*len(x.records)/n] })
	}
	return x.samples[field]
}

// selectivity estimates the share of all records that pass a filter.
func (x *example) selectivity(filter *schemas.Filter) float64 {
	n := min(len(x.records), sampleSize)
	return max(0.5, float64(explain.NewBits(n, x.passing(filter, x.sampled)).Count())) / float64(n)
}

func (x *example) read(field schemas.Expr, n int, record func(int) lang.Record) []value.V {
	values := make([]value.V, n)
	compiled := x.search.Cache.Compile(field)
	row := x.Scope.With("item", lang.Val{})
	memo := x.search.steady[field]
	for i := 0; i < n && compiled != nil; i++ {
		v, known := memo[record(i)]
		if !known {
			row.Rebind(lang.Of(x.search.Entity, record(i)))
			if v = compiled.Eval(row).V; memo != nil {
				memo[record(i)] = v
			}
		}
		values[i] = v
	}
	return values
}

// column gives a field of every record.
func (x *example) column(field schemas.Expr) []value.V {
	if _, known := x.columns[field]; !known {
		x.columns[field] = x.read(field, len(x.records), func(i int) lang.Record { return x.records[i] })
	}
	return x.columns[field]
}

// answered gives a field of the rows that were answered, which is far less work.
func (x *example) answered(field schemas.Expr) []value.V {
	if _, known := x.shown[field]; !known {
		x.shown[field] = x.read(field, len(x.rows), func(i int) lang.Record { return x.records[x.rows[i]] })
	}
	return x.shown[field]
}

// passing gives a test of the places in the columns that values supplies, as the engine would apply it.
func (x *example) passing(filter *schemas.Filter, values func(schemas.Expr) []value.V) func(int) bool {
	wanted, _ := twin.Fits(filter, x.Query.Get(filter.Param))
	columns := make([][]value.V, len(filter.Test.Fields))
	for i, field := range filter.Test.Fields {
		columns[i] = values(field)
	}
	var fixed lang.Val
	if filter.Test.Value != "" {
		fixed = x.search.Cache.Eval(filter.Test.Value, x.Scope)
	}
	passes := twin.RowTest(filter.Test, wanted, fixed, filter.All)
	return func(row int) bool { return passes(func(field int) value.V { return columns[field][row] }) }
}

// tells is a quick first look at a filter: in this example or another, the rows pass and some record doesn't.
func (x *example) tells(filter *schemas.Filter, other *example) bool {
	return x.mostlySound(filter) && x.selectivity(filter) < 1 || other.mostlySound(filter) && other.selectivity(filter) < 1
}

// mostlySound reports whether all but a few of the answered rows pass a filter.
func (x *example) mostlySound(filter *schemas.Filter) bool {
	passes, allowed := x.passing(filter, x.answered), len(x.rows)/7
	for row := 0; row < len(x.rows) && allowed >= 0; row++ {
		if !passes(row) {
			allowed--
		}
	}
	return allowed >= 0
}

// sound counts the answered rows that pass a filter.
func (x *example) sound(filter *schemas.Filter) int {
	return explain.NewBits(len(x.rows), x.passing(filter, x.answered)).Count()
}

func (x *example) order(keys []schemas.SortKey) []int {
	var name strings.Builder
	for _, key := range keys {
		name.WriteString(string(key.By) + strconv.FormatBool(key.Desc) + key.Nulls)
	}
	order, known := x.orders[name.String()]
	if known {
		return order
	}
	order = slices.Collect(x.every.All)
	columns := make([][]value.V, len(keys))
	for i, key := range keys {
		columns[i] = x.column(key.By)
	}
	slices.SortFunc(order, func(a, b int) int {
		for i, key := range keys {
			if c := twin.CompareBy(key, columns[i][a], columns[i][b]); c != 0 {
				return c
			}
		}
		return a - b
	})
	x.orders[name.String()] = order
	return order
}

type outcome struct {
	Page
	// score is 1 for an exact answer. Lesser ones get up to a half, which leads the search towards it.
	score float64
}

func noOtherWords(string) []schemas.SortKey { return nil }

func (s *search) evaluate(x *example) outcome {
	s.passing = append(s.passing[:0], x.every...)
	passing := s.passing
	for _, filter := range x.filters {
		if bits := filter.passing(x); bits != nil {
			passing.Keep(bits)
		}
	}
	if slices.ContainsFunc(x.rows, func(row int) bool { return !passing.Has(row) }) {
		return outcome{}
	}
	keys, _ := twin.SortKeys(&s.list.Sort, x.Query, noOtherWords)
	rows := s.rows[:0]
	for _, row := range x.order(keys) {
		if passing.Has(row) {
			rows = append(rows, row)
		}
	}
	s.rows = rows
	window, faulty := twin.WindowOf(&s.list.Paging, x.Query)
	if faulty != "" {
		return outcome{}
	}
	if x.after >= 0 {
		window.Offset = slices.Index(rows, x.after) + 1
	}
	from, to := window.Bounds(len(rows))
	result := outcome{Page: Page{window, len(rows)}, score: 1}
	samePage := slices.Equal(rows[from:to], x.rows)
	if samePage && (x.Total < 0 || x.Total == len(rows)) {
		return result
	}
	expected, found := x.Total, len(rows)
	if x.Total < 0 {
		expected = window.Offset + len(x.rows)
		if len(x.rows) > 0 && len(x.rows) == window.Size {
			found = slices.Index(rows, x.rows[len(x.rows)-1]) + 1
		}
	}
	result.score = 0.1 + 0.25*float64(min(expected, found)+1)/float64(max(expected, found)+1) + 0.15*inOrder(rows, x.rows)
	return result
}

// inOrder is the share of neighbouring answered rows that the predicted rows have in the same order.
func inOrder(predicted, answered []int) float64 {
	if len(answered) < 2 {
		return 1
	}
	rising, previous := 0, slices.Index(predicted, answered[0])
	for _, row := range answered[1:] {
		place := slices.Index(predicted, row)
		if place > previous {
			rising++
		}
		previous = place
	}
	return float64(rising) / float64(len(answered)-1)
}

func sameRows(examples []*example) bool {
	return !slices.ContainsFunc(examples, func(x *example) bool { return !slices.EqualFunc(x.Rows, examples[0].Rows, value.V.Equal) })
}

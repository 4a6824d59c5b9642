package rules

import (
	"cmp"
	"iter"
	"math/bits"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
)

// maxRows bounds the search's time and memory. Of a larger table it reads every nth record.
const maxRows = 1_000_000

type rowKind uint8

const (
	rowCreation rowKind = iota // a record's first row in a history
	rowUpdate                  // a change to the row before it
	rowSnapshot                // an exported row
)

// history is the versions that may be learned from, coded as small numbers. A record's rows are adjacent.
type history struct {
	columns []*column
	times   []int64
	kinds   []rowKind
	// lives has the first row of each record, and then the number of rows.
	lives []int32
	// byTime has all rows, oldest first; updates and creations are those of their kind.
	byTime, updates, creations []int32
	// actor is nil if the history names none.
	actor *column
	// end is the last moment that was learned from.
	end int64
}

// column holds a code for each row. Code 0 is null or absent.
type column struct {
	field  *schemas.Field
	values []value.V
	codes  []int32
	// given marks the key, the time, the actor and what is ignored. No rule explains or reads them.
	given bool
	// changed has a bit for each of the history's updates, and changes counts those that are set.
	changed []uint64
	changes int
	// rising says that it holds whole numbers which hardly ever fall.
	rising bool
}

func (c *column) at(row int32) value.V     { return c.values[c.codes[row]] }
func (c *column) changedAt(row int32) bool { return c.codes[row] != c.codes[row-1] }
func (c *column) isTime() bool             { return c.field.Type == schemas.TypeTime }
func (c *column) leaks() bool              { return len(c.field.HiddenUntil) > 0 }

func load(t *table.Table, entity *schemas.Entity, through schemas.Order, ignored []string) *history {
	h := &history{end: through.Time}
	rows := h.choose(t, through)
	h.columns = make([]*column, len(entity.Fields))
	each(len(entity.Fields), func(i int) {
		field := &entity.Fields[i]
		c := code(t, t.Column(field.Name), rows)
		c.field = field
		c.given = field.Name == entity.Time || field.Name == entity.Actor ||
			slices.Contains(entity.Key, field.Name) || slices.Contains(ignored, field.Name)
		if field.Name == entity.Actor {
			h.actor = c
		}
		h.mark(c)
		h.columns[i] = c
	})
	return h
}

// each does the work for 0 up to n, on all cores.
func each(n int, work func(i int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error {
			work(i)
			return nil
		})
	}
	_ = group.Wait() // none fails
}

// choose lays out the rows up to a place, and gives the place of each in the table.
func (h *history) choose(t *table.Table, through schemas.Order) (rows []int32) {
	type placed struct {
		schemas.Order
		row int32
	}
	var orders []placed
	for from, to := range t.Scan(1 + t.Len()/maxRows) {
		for row := from; row < to && t.Order(row).Compare(through) <= 0; row++ {
			if t.Deleted(row) {
				continue
			}
			order, kind := t.Order(row), rowUpdate
			if row == from || t.Deleted(row-1) {
				h.lives, kind = append(h.lives, int32(len(rows))), rowCreation
			}
			if order.Rank != 0 {
				kind = rowSnapshot
			}
			rows, orders = append(rows, int32(row)), append(orders, placed{order, int32(len(rows))})
			h.times, h.kinds = append(h.times, order.Time), append(h.kinds, kind)
		}
	}
	h.lives = append(h.lives, int32(len(rows)))
	slices.SortFunc(orders, func(a, b placed) int {
		if a.Time != b.Time {
			return cmp.Compare(a.Time, b.Time)
		}
		return cmp.Or(a.Compare(b.Order), cmp.Compare(a.row, b.row))
	})
	for _, at := range orders {
		row := at.row
		h.byTime = append(h.byTime, row)
		switch h.kinds[row] {
		case rowUpdate:
			h.updates = append(h.updates, row)
		case rowCreation:
			h.creations = append(h.creations, row)
		}
	}
	return rows
}

func code(t *table.Table, place int, rows []int32) *column {
	c := &column{values: []value.V{value.Null()}, codes: make([]int32, len(rows))}
	// Maps of plain keys are several times quicker than one of values.
	texts, numbers, others := map[string]int32{}, map[int64]int32{}, map[value.V]int32{}
	var last int32
	for i, row := range table.Walk(t, rows) {
		v := t.Cell(row, place)
		switch n, whole := v.Int(); {
		case v == c.values[last]:
		case v.IsNil():
			last = 0
		case v.Kind() == value.KindText:
			last = codeIn(c, texts, v.String(), v)
		case whole:
			last = codeIn(c, numbers, n, v)
		case v.Kind() == value.KindTime: // a column of times has no numbers
			last = codeIn(c, numbers, v.Micros(), v)
		default:
			last = codeIn(c, others, v, v)
		}
		c.codes[i] = last
	}
	return c
}

func codeIn[K comparable](c *column, known map[K]int32, key K, v value.V) int32 {
	code, seen := known[key]
	if !seen {
		code = int32(len(c.values))
		known[key], c.values = code, append(c.values, v)
	}
	return code
}

// mark notes on which updates a column changes.
func (h *history) mark(c *column) {
	c.changed, c.changes = make([]uint64, (len(h.updates)+63)/64), 0
	for i, row := range h.updates {
		if c.changedAt(row) {
			c.changed[i/64] |= 1 << (i % 64)
			c.changes++
		}
	}
	c.rising = h.rises(c)
}

// changesOf yields the place among the updates, and the row, of each change of a column.
func (h *history) changesOf(c *column) iter.Seq2[int, int32] {
	return func(yield func(int, int32) bool) {
		for i, word := range c.changed {
			for ; word != 0; word &= word - 1 {
				if at := 64*i + bits.TrailingZeros64(word); !yield(at, h.updates[at]) {
					return
				}
			}
		}
	}
}

// unexplained counts the changes of a column that come with no change of any input.
func unexplained(c *column, inputs []*column) (n int) {
	for i, word := range c.changed {
		for _, input := range inputs {
			word &^= input.changed[i]
		}
		n += bits.OnesCount64(word)
	}
	return n
}

// records yields each record's rows as a half-open range.
func (h *history) records(yield func(from, to int32) bool) {
	for i := 1; i < len(h.lives); i++ {
		if !yield(h.lives[i-1], h.lives[i]) {
			return
		}
	}
}

// atLeast reports whether part makes up a share of whole.
func atLeast(part, whole int, share float64) bool { return float64(part) >= share*float64(whole) }

// commonest gives the code with the highest count; of equals, the lowest.
func commonest(counts map[int32]int) (code int32, count int) {
	for candidate, n := range counts {
		if n > count || n == count && candidate < code {
			code, count = candidate, n
		}
	}
	return code, count
}

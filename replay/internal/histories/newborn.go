package histories

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	// minFirstRows is the fewest learned creations that can show what a new record looks like.
	minFirstRows = 5
	// minStageRows is the same for a value that they never have, which needs far more.
	minStageRows = 200
	maxStages    = 24
)

// sign is something that holds of a column on nearly every creation that the model learned from.
type sign struct {
	field string
	holds func(v value.V, now int64) bool
	// says tells this sign from any other of its column.
	says string
}

// learnSigns finds how to tell a creation from the first sight of an older record: its counters are low,
// the times that it carries are recent, and it is at no stage that only updates reach.
func learnSigns(in Input) (signs []sign) {
	var firsts, updates []int
	for from, to := range in.Table.Scan(1) {
		for row := from; row < to; row++ {
			switch order := in.Table.Order(row); {
			case !in.Learned(order) || order.Rank != 0 || in.Table.Deleted(row):
			case row == from:
				firsts = append(firsts, row)
			default:
				updates = append(updates, row)
			}
		}
	}
	for column, name := range in.Table.Names() {
		f := in.Entity.Field(name)
		if f == nil || len(firsts) < minFirstRows || name == in.Entity.Time || name == in.Entity.Actor || slices.Contains(in.Entity.Key, name) {
			continue
		}
		var found sign
		switch kind := in.Table.Type(column); {
		case kind == schemas.TypeTime:
			found = recent(in, column, firsts)
		case slices.ContainsFunc(in.Entity.Rules, func(r schemas.Rule) bool { return r.Field == name && r.Kind == schemas.RuleCounter }):
			found = low(in, column, firsts)
		case kind == schemas.TypeText || kind == schemas.TypeBoolean:
			found = early(in, column, firsts, updates)
		}
		if found.holds != nil {
			signs = append(signs, found)
		}
	}
	return signs
}

// highest leaves out one in a thousand.
func highest(numbers []int64) int64 {
	slices.Sort(numbers)
	return numbers[len(numbers)-1-len(numbers)/1000]
}

func low(in Input, column int, firsts []int) sign {
	counts := make([]int64, len(firsts))
	for i, row := range table.Walk(in.Table, firsts) {
		counts[i], _ = in.Table.Cell(row, column).Int()
	}
	limit := highest(counts)
	return sign{in.Table.Names()[column], func(v value.V, _ int64) bool { n, _ := v.Int(); return n <= limit }, fmt.Sprint(limit)}
}

func recent(in Input, column int, firsts []int) sign {
	var ages []int64
	for _, row := range table.Walk(in.Table, firsts) {
		if v := in.Table.Cell(row, column); !v.IsNil() {
			ages = append(ages, max(0, in.Table.Order(row).Time-v.Micros()))
		}
	}
	if len(ages) < minFirstRows {
		return sign{}
	}
	// People backdate now and then, so only a much older time is evidence.
	limit := 10*highest(ages) + time.Hour.Microseconds()
	return sign{in.Table.Names()[column], func(v value.V, now int64) bool { return v.IsNil() || now-v.Micros() <= limit }, fmt.Sprint(limit)}
}

// early refuses a value that at least one update in twenty leads to, and that no creation has.
func early(in Input, column int, firsts, updates []int) sign {
	if len(firsts) < minStageRows {
		return sign{}
	}
	reached := map[value.V]int{}
	for _, row := range table.Walk(in.Table, updates) {
		if v := in.Table.Cell(row, column); v != in.Table.Cell(row-1, column) {
			if reached[v]++; len(reached) > maxStages {
				return sign{}
			}
		}
	}
	for _, row := range table.Walk(in.Table, firsts) {
		delete(reached, in.Table.Cell(row, column))
	}
	maps.DeleteFunc(reached, func(_ value.V, n int) bool { return 20*n < len(updates) })
	stages := value.List(slices.SortedFunc(maps.Keys(reached), value.Compare)...)
	return sign{in.Table.Names()[column], func(v value.V, _ int64) bool { return reached[v] == 0 }, stages.String()}
}

package index

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"holdout/schemas/value"
)

// Lists are held equal to a scan where they are used. This adds a column with more values than gather remembers.
func TestAColumnOfManyValuesKeepsTheirOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	values, want := make([]value.V, 50_000), []int32{}
	for row := range values {
		values[row] = value.Int(1<<60 + random.Int64N(15_000)) // too close for floats to tell apart
		if row%2 == 0 {
			values[row] = value.Text(strings.Repeat("\x00long", []int{0, 2, 60}[random.IntN(3)]) + fmt.Sprint(random.IntN(5000)))
		}
		want = append(want, int32(row))
	}
	slices.SortFunc(want, func(a, b int32) int { return cmp.Or(value.Compare(values[b], values[a]), cmp.Compare(a, b)) })
	cells := NewCells(NewColumn(len(values), func(row int) value.V { return values[row] }))
	order := Order{Keys: []Key{{Cells: cells, Desc: true}}, Natural: cmp.Compare[int]}
	if got := order.Window(Select(len(values), nil, nil), 7, len(values)); !slices.Equal(got, want[7:]) {
		t.Errorf("got %v, want %v", got[:10], want[7:17])
	}
}

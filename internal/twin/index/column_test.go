package index

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"holdout/schemas/value"
)

// Lists are held equal to a scan where they are used. This adds a column with more values than gather remembers.
func TestAColumnOfManyValuesKeepsTheirOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	numbers, want := make([]int64, 50_000), []int32{}
	for row := range numbers {
		numbers[row] = 1<<60 + random.Int64N(30_000) // too close for floats to tell apart
		want = append(want, int32(row))
	}
	slices.SortStableFunc(want, func(a, b int32) int { return cmp.Compare(numbers[b], numbers[a]) })
	cells := NewCells(NewColumn(len(numbers), func(row int) value.V { return value.Int(numbers[row]) }))
	order := Order{Keys: []Key{{Cells: cells, Desc: true}}, Natural: cmp.Compare[int]}
	if got := order.Window(Select(len(numbers), nil, nil), 7, len(numbers)); !slices.Equal(got, want[7:]) {
		t.Errorf("got %v, want %v", got[:10], want[7:17])
	}
}

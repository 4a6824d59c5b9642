package traffic

import (
	"slices"

	"holdout/infer/internal/explain"
)

// varied keeps at most limit items, in their order, taking from each kind in turn so that rare kinds stay.
func varied[T any](items []T, limit int, kind func(T) string) []T {
	if len(items) <= limit {
		return items
	}
	kinds := map[string][]int{}
	var order []string
	for i, item := range items {
		k := kind(item)
		if kinds[k] == nil {
			order = append(order, k)
		}
		kinds[k] = append(kinds[k], i)
	}
	quota := 1
	for kept := 0; ; quota++ {
		for _, places := range kinds {
			if len(places) >= quota {
				kept++
			}
		}
		if kept >= limit {
			break
		}
	}
	var places []int
	for _, k := range order {
		places = append(places, explain.Spread(kinds[k], quota)...)
	}
	slices.Sort(places)
	kept := make([]T, 0, limit)
	for _, place := range explain.Spread(places, 2*limit) {
		kept = append(kept, items[place])
	}
	return kept
}

// share is the share of items for which has holds; 0 if there are none.
func share[T any](items []T, has func(T) bool) float64 {
	return float64(countOf(items, has)) / float64(max(1, len(items)))
}

func countOf[T any](items []T, has func(T) bool) int {
	n := 0
	for _, item := range items {
		if has(item) {
			n++
		}
	}
	return n
}

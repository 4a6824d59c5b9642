// Package causes groups the events that failed by their reason.
package causes

import (
	"cmp"
	"slices"

	"holdout/schemas"
)

// kept is how many examples a cause has: its earliest.
const kept = 5

// Set takes failures in any order. Its zero value is empty.
type Set struct{ groups map[string]*group }

type group struct {
	schemas.Cause
	orders []schemas.Order
}

// Add notes one event.
func (s *Set) Add(cause string, order schemas.Order, example schemas.Example) {
	if s.groups == nil {
		s.groups = map[string]*group{}
	}
	g := s.groups[cause]
	if g == nil {
		g = &group{Cause: schemas.Cause{Cause: cause}}
		s.groups[cause] = g
	}
	g.Count++
	at, _ := slices.BinarySearchFunc(g.orders, order, schemas.Order.Compare)
	n := min(len(g.orders)+1, kept)
	g.orders, g.Examples = slices.Insert(g.orders, at, order)[:n], slices.Insert(g.Examples, at, example)[:n]
}

// List gives the causes, largest first.
func (s *Set) List() []schemas.Cause {
	list := []schemas.Cause{}
	for _, g := range s.groups {
		list = append(list, g.Cause)
	}
	slices.SortFunc(list, func(a, b schemas.Cause) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Cause, b.Cause)) })
	return list
}

package compare

import (
	"slices"
	"testing"
)

func TestSeriesCountsEitherOfTwoDuplicatesAsOne(t *testing.T) {
	var s Series
	s.Add(Trial{Faults: []Fault{{ID: ID{Key: "1"}, Cluster: "1"}, {ID: ID{Key: "7"}}, {ID: ID{Key: "8"}}}})
	s.Add(Trial{Faults: []Fault{{ID: ID{Key: "2"}, Cluster: "1"}, {ID: ID{Key: "7"}}}})
	if always, flaky := s.Steadiness(); always != 2 || !slices.Equal(flaky, []Unsteady{{ID{Key: "8"}, 1}}) {
		t.Errorf("%d always wrong, and flaky are %v", always, flaky)
	}
}

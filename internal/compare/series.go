package compare

import (
	"cmp"
	"slices"
)

// Series is a set of trials in the making. It counts their faults instead of keeping them, so that its memory
// doesn't grow with trials times records. The zero one is empty.
type Series struct {
	// Trials have no faults.
	Trials   []Trial
	wrong    map[ID]int
	unmerged standIns
}

// Add takes in one more trial.
func (s *Series) Add(trial Trial) {
	if s.wrong == nil {
		s.wrong, s.unmerged = map[ID]int{}, standIns{}
	}
	for _, fault := range s.unmerged.align(trial.Faults) {
		s.wrong[fault.ID]++
	}
	trial.Faults = nil
	s.Trials = append(s.Trials, trial)
}

// Unsteady is a record that is wrong in some of a set's trials, and right in others.
type Unsteady struct {
	ID
	Wrong int
}

// Steadiness counts the records that are wrong in all trials, and lists those that are in only some, the most often wrong first.
func (s *Series) Steadiness() (always int, flaky []Unsteady) {
	for id, wrong := range s.wrong {
		if wrong < len(s.Trials) {
			flaky = append(flaky, Unsteady{id, wrong})
		}
	}
	slices.SortFunc(flaky, func(a, b Unsteady) int { return cmp.Or(b.Wrong-a.Wrong, a.compare(b.ID)) })
	return len(s.wrong) - len(flaky), flaky
}

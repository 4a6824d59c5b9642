package drift

import (
	"cmp"
	"slices"

	"holdout/schemas"
)

// Day is how the copy did on one operation during one UTC day. The day of the model's cut has two.
type Day struct {
	// Number counts days from 1970.
	Number int64 `json:"number"`
	// Entity is empty for a call.
	Entity    string `json:"entity,omitempty"`
	Operation string `json:"operation"`
	Learned   bool   `json:"learned"`
	Kind      Kind   `json:"kind"`
	schemas.Tally
	// Tested counts the events on which the copy had something to get right: the calls, and the updates on which
	// a predicted field changed.
	Tested int `json:"tested"`
	// Wrong counts, for each field, the events on which the copy had it wrong.
	Wrong map[string]int `json:"wrong,omitempty"`
}

func (d *Day) compare(e *Day) int {
	late := func(d *Day) int {
		if d.Learned {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(d.Number, e.Number), late(d)-late(e), cmp.Compare(d.Entity, e.Entity), cmp.Compare(d.Operation, e.Operation))
}

// NoteWrong counts events on which the copy had a field wrong.
func (d *Day) NoteWrong(field string, n int) {
	if d.Wrong == nil {
		d.Wrong = map[string]int{}
	}
	d.Wrong[field] += n
}

// SumDays sorts the days, and adds up those of one operation. It reuses the slice.
func SumDays(days []Day) []Day {
	slices.SortFunc(days, func(a, b Day) int { return a.compare(&b) })
	sums := days[:0]
	for _, day := range days {
		if len(sums) == 0 || sums[len(sums)-1].compare(&day) != 0 {
			sums = append(sums, Day{Number: day.Number, Entity: day.Entity, Operation: day.Operation, Learned: day.Learned, Kind: day.Kind})
		}
		sum := &sums[len(sums)-1]
		sum.Add(day.Tally)
		sum.Tested += day.Tested
		for field, n := range day.Wrong {
			sum.NoteWrong(field, n)
		}
	}
	return sums
}

package traffic

import (
	"slices"
	"time"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// timeGuesses are the clock and the times in the request, each perhaps moved by a fixed amount.
func (t *setter) timeGuesses(f *field, want []value.V, known explain.Bits) []explain.Guess {
	guesses := []explain.Guess{{Expr: "now", Cost: 2.2}, {Expr: "day(now)", Cost: 2.5}}
	if f.format == time.DateOnly {
		guesses = guesses[1:]
	}
	for _, in := range t.route.inputs {
		if slices.ContainsFunc(in.values, spellsTime) {
			cost := t.inputCost(in, f)
			guesses = append(guesses, explain.Guess{Expr: lang.Call("time", in.expr), Cost: cost + 0.1}, explain.Guess{Expr: lang.Call("day", in.expr), Cost: cost + 1})
		}
	}
	for _, guess := range slices.Clone(guesses) {
		if offset := t.commonOffset(guess.Expr, f, want, known); offset != 0 {
			guesses = append(guesses, explain.Guess{Expr: guess.Expr + " + " + lang.Call("duration", lang.Quote(offset.String())), Cost: guess.Cost + 4})
		}
	}
	if f.Type != schemas.TypeTime {
		for i := range guesses {
			guesses[i].Expr = lang.Call("format", guesses[i].Expr, lang.Quote(f.format))
		}
	}
	return guesses
}

// commonOffset gives the distance from a guess to the time wanted that most examples share, or 0.
func (t *setter) commonOffset(from schemas.Expr, f *field, want []value.V, known explain.Bits) time.Duration {
	counts := map[time.Duration]int{}
	var best time.Duration
	for i := range known.All {
		base := t.Column(from)[i]
		wanted, _ := lang.ParseTime(want[i], f.format)
		if base.Kind() != value.KindTime || wanted.Kind() != value.KindTime {
			continue
		}
		offset := wanted.Time().Sub(base.Time())
		if from == "now" {
			offset = offset.Round(time.Minute)
		}
		if counts[offset]++; counts[offset] > counts[best] {
			best = offset
		}
	}
	if counts[best] < 2 {
		return 0
	}
	return best
}

// shareStamps gives a record to which a change spreads the stamps of the record that it spreads from. They
// are too seldom seen there to be learned again.
func shareStamps(step *schemas.Step, main schemas.Step, e, from *entity) {
	var changed []value.V
	step.Set = slices.DeleteFunc(step.Set, func(m schemas.Member) bool { return e == from && e.field(m.Name).isStamp() })
	for _, m := range step.Set {
		changed = append(changed, value.Text(m.Name))
	}
	for _, m := range main.Set {
		if e == from && main.Update != "" && e.field(m.Name).isStamp() {
			m.When = lang.Call("changed", "record", lang.Literal(value.List(changed...)))
			step.Set = append(step.Set, m)
			delete(step.Support, m.Name)
		}
	}
}

func (f *field) isStamp() bool { return f.format != "" && !f.input }

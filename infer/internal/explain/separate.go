package explain

import (
	"cmp"
	"math"
	"slices"

	"holdout/schemas"
)

const (
	beamWidth   = 5
	maxConjunct = 3
)

// Separation is a conjunction that picks out examples.
type Separation struct {
	Condition
	// Gain is the bits that it saves, less its cost.
	Gain float64

	parts   []schemas.Expr
	promise float64
}

// Stakes say how many bits it is worth to catch an example that is wanted, and to catch one that is not.
type Stakes struct {
	Wanted, Unwanted Bits
	Reward, Penalty  float64
}

// Separate finds the conjunction of up to three conditions with the highest gain, or gives false if none gains.
func Separate(conditions []Condition, every Bits, stakes Stakes) (Separation, bool) {
	var best Separation
	beam := []Separation{{Condition: Condition{Holds: every}}}
	prior := precision(stakes.Wanted.Count(), stakes.Unwanted.Count())
	for range maxConjunct {
		var next []Separation
		for _, from := range beam {
			wanted, unwanted := from.Holds.And(stakes.Wanted), from.Holds.And(stakes.Unwanted)
			before := unwanted.Count()
			for _, c := range conditions {
				hits := c.Holds.Shared(wanted)
				cost := from.Cost + c.Cost
				if float64(hits)*stakes.Reward-cost <= best.Gain {
					continue
				}
				misses := c.Holds.Shared(unwanted)
				if misses == before && len(from.parts) > 0 {
					continue
				}
				gain := float64(hits)*stakes.Reward - float64(misses)*stakes.Penalty - cost
				promise := float64(hits)*(precision(hits, misses)-prior) - cost/4
				promising := misses > 0 && (len(next) < beamWidth || promise > next[len(next)-1].promise)
				if gain <= best.Gain && !promising {
					continue
				}
				parts := append(slices.Clone(from.parts), c.Expr)
				found := Separation{Condition{Guess{And(parts...), cost}, from.Holds.And(c.Holds)}, gain, parts, promise}
				if gain > best.Gain {
					best = found
				}
				if promising {
					next = keepBest(next, found)
				}
			}
		}
		beam = next
	}
	return best, best.Gain > 0
}

func precision(hits, misses int) float64 { return math.Log2(float64(hits) / float64(hits+misses)) }

func keepBest(beam []Separation, found Separation) []Separation {
	if slices.ContainsFunc(beam, func(s Separation) bool { return slices.Equal(s.Holds, found.Holds) && s.Cost <= found.Cost }) {
		return beam
	}
	beam = append(beam, found)
	slices.SortStableFunc(beam, func(a, b Separation) int { return cmp.Compare(b.promise, a.promise) })
	return beam[:min(len(beam), beamWidth)]
}

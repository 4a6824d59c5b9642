package compare

import (
	"math"
	"slices"
)

// slack keeps rounding from deciding between two chances that are equal.
const slack = 1 + 1e-9

func (g *grid) proves(level float64) bool { return g.chance(level) <= level*slack }

// chance gives the lesser p-value of two tests for a fall: one of single records, and one of whole trials.
//
// If nothing changed, any m of the n+m trials are as likely to be the later ones as any other. Both tests rest on that
// alone, so they hold however an agent's errors hang together. With too few trials for them ever to reach the
// level, it takes records to go wrong independently instead.
func (g *grid) chance(level float64) float64 {
	if !decidable(g.n, g.m, level) {
		return min(g.chanceOfFlips(), g.chanceOfSum())
	}
	least := g.chanceOfLosses()
	for _, p := range g.chancesOfMarks(g.marks()) {
		least = min(least, p)
	}
	return least
}

func decidable(n, m int, level float64) bool { return choose(n+m, m)*level*slack >= 1 }

func choose(n, k int) float64 {
	if k < 0 || k > n {
		return 0
	}
	ways := 1.0
	for i := range min(k, n-k) {
		ways = ways * float64(n-i) / float64(i+1)
	}
	return ways
}

// chancesOfMarks gives for each mark a bound on the chance that any one looks as bad: Fisher's exact test, summed
// over the marks that could reach its result. Marks with the same trials rise and fall together, and count once.
func (g *grid) chancesOfMarks(marks []mark) []float64 {
	patterns, distinct, pattern := map[string]bool{}, make([]int, g.n+g.m+1), make([]byte, g.n+g.m)
	for _, k := range marks {
		for column, level := range g.rows[k.row] {
			pattern[column] = min(1, level/k.least)
		}
		if !patterns[string(pattern)] {
			patterns[string(pattern)] = true
			distinct[k.total()]++
		}
	}
	tails := make([][]float64, len(distinct))
	for total, count := range distinct {
		if count > 0 {
			tails[total] = g.tails(total)
		}
	}
	chances, known := make([]float64, len(marks)), map[[2]int]float64{}
	for i, k := range marks {
		sum, done := known[[2]int{k.before, k.after}]
		for total := 0; !done && total < len(tails); total++ {
			if at := slices.IndexFunc(tails[total], func(p float64) bool { return p <= tails[k.total()][k.after]*slack }); at >= 0 {
				sum += float64(float64(distinct[total]) * tails[total][at])
			}
		}
		chances[i], known[[2]int{k.before, k.after}] = min(1, sum), sum
	}
	return chances
}

// tails gives the chances that at least 0, 1, ... m of so many wrong trials are among those after.
func (g *grid) tails(wrong int) []float64 {
	tails := make([]float64, g.m+2)
	for after := g.m; after >= 0; after-- {
		tails[after] = tails[after+1] + choose(g.m, after)*choose(g.n, wrong-after)/choose(g.n+g.m, wrong)
	}
	return tails
}

// chanceOfLosses is the share of all ways to pick m trials whose losses add up to those of the trials after, or more.
func (g *grid) chanceOfLosses() float64 {
	// Coarser losses keep the count short. The test stays exact, as the scale doesn't depend on which trials are which.
	const steps = 64
	losses := g.losses()
	low, span, seen := slices.Min(losses), slices.Max(losses)-slices.Min(losses), 0
	top := min(span, steps)
	ways := make([][]float64, g.m+1)
	for picked := range ways {
		ways[picked] = make([]float64, picked*top+1)
	}
	ways[0][0] = 1
	for column, loss := range losses {
		if loss = (loss - low) * top / max(1, span); column >= g.n {
			seen += loss
		}
		for picked := min(column, g.m-1); picked >= 0; picked-- {
			for sum, count := range ways[picked] {
				ways[picked+1][sum+loss] += count
			}
		}
	}
	asBad := 0.0
	for _, count := range ways[g.m][seen:] {
		asBad += count
	}
	return min(1, asBad/choose(g.n+g.m, g.m))
}

// chanceOfFlips is the chance of so many records that are right in every trial before and wrong in every one after,
// given how flaky the others are. If no record is flaky, as with one trial a side, it is 0 for a single one.
func (g *grid) chanceOfFlips() float64 {
	flips, wrong, alike := 0, 0, 0
	for _, k := range g.marks() {
		switch {
		case k.before == 0 && k.after == g.m:
			flips++
		case k.before%g.n == 0 && k.after%g.m == 0:
		case k.total() == g.m:
			wrong, alike = wrong+k.total(), alike+1
		default:
			wrong += k.total()
		}
	}
	// The first guess takes all records to be equally hard. The second counts those that could have flipped.
	rate := min(1, float64(wrong)/float64(max(1, g.records)*(g.n+g.m)))
	even := float64(g.records) * math.Pow(rate, float64(g.m)) * math.Pow(1-rate, float64(g.n))
	return poissonTail(max(even, float64(alike)/max(1, choose(g.n+g.m, g.m)-2)), flips)
}

func poissonTail(mean float64, least int) float64 {
	if mean == 0 {
		return float64(1 - min(1, least))
	}
	fewer := 0.0
	for k := range least {
		logFactorial, _ := math.Lgamma(float64(k + 1))
		fewer += math.Exp(float64(k)*math.Log(mean) - mean - logFactorial)
	}
	return max(0, 1-fewer)
}

// chanceOfSum is the Cochran-Mantel-Haenszel test that records are wrong more often after.
func (g *grid) chanceOfSum() float64 {
	n, m, excess, variance := float64(g.n), float64(g.m), 0.0, 0.0
	for _, k := range g.marks() {
		wrong := float64(k.total())
		excess += float64(k.after) - wrong*m/(n+m)
		variance += n * m * wrong * (n + m - wrong) / ((n + m) * (n + m) * (n + m - 1))
	}
	if variance == 0 {
		return 1
	}
	return math.Erfc((excess-0.5)/math.Sqrt(2*variance)) / 2
}

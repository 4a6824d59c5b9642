package infer

import (
	"math"
	"math/rand/v2"
	"slices"

	"holdout/schemas"
)

// sampleEvery is a prime, so that records with equally many versions don't fall in step with it.
const sampleEvery = 251

// split holds out the last share of changes and calls. An export is learned from if it was taken before
// the first of those.
func (s *survey) split(share float64) schemas.Learned {
	held := min(int(math.Round(share*float64(s.changes))), max(s.changes-1, 0))
	learned := schemas.Learned{Through: s.last, Sources: s.sources, Events: s.changes - held, HeldOut: held}
	if held == 0 {
		return learned
	}
	near, cut := s.timed, learned.Events
	if s.merged {
		near, cut = s.around(cut)
	}
	settle(near, cut)
	learned.Through = slices.MaxFunc(near[:cut], schemas.Order.Compare)
	for _, export := range s.exports {
		if export.Compare(near[cut]) < 0 {
			learned.Through = later(learned.Through, export)
		}
	}
	return learned
}

// around gives the changes of some time on both sides of the cut after the nth, and the place of that cut among them.
// It reads them from the tables, as the places of all changes would be the most memory that a long history takes.
func (s *survey) around(n int) (near []schemas.Order, cut int) {
	slices.SortFunc(s.timed, schemas.Order.Compare)
	for margin := 1 + 2*int(math.Sqrt(float64(len(s.timed)))); ; margin *= 4 {
		from, to := int64(math.MinInt64), int64(math.MaxInt64)
		if at := n/sampleEvery - margin; at >= 0 {
			from = s.timed[at].Time
		}
		if at := n/sampleEvery + margin; at < len(s.timed) {
			to = s.timed[at].Time
		}
		near, cut = nil, n
		for _, entity := range s.entities {
			t := entity.finish()
			for first, end := range t.Scan(1) {
				for row := first; row < end; row++ {
					switch order := t.Order(row); {
					case order.Rank != 0: // of an export
					case order.Time < from:
						cut--
					case order.Time <= to:
						near = append(near, order)
					}
				}
			}
		}
		if 0 < cut && cut < len(near) || margin > len(s.timed) {
			return near, cut
		}
	}
}

// settle puts at the place n what sorting would, with nothing later before it, in linear time.
func settle(orders []schemas.Order, n int) {
	random := rand.New(rand.NewPCG(1, 2)) // it only chooses pivots, and the outcome doesn't depend on them
	for low, high := 0, len(orders)-1; low < high; {
		pivot, i, j := orders[low+random.IntN(high-low+1)], low, high
		for i <= j {
			for orders[i].Compare(pivot) < 0 {
				i++
			}
			for orders[j].Compare(pivot) > 0 {
				j--
			}
			if i <= j {
				orders[i], orders[j], i, j = orders[j], orders[i], i+1, j-1
			}
		}
		if n > j {
			low = i
		}
		if n < i {
			high = j
		}
	}
}

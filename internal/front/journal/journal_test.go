package journal

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"

	"holdout/schemas"
	"holdout/schemas/value"
)

func drawValue(random *rand.Rand, depth int) value.V {
	scalars := []value.V{
		value.Absent(), value.Null(), value.Bool(true), value.Bool(false), value.Int(math.MinInt64), value.Int(random.Int64N(300)),
		digits("1.50"), digits("1E+400"), value.FromDecimal(decimal.New(7, 500)), value.Micros(-random.Int64()),
		value.Text(""), value.Text("\xff\x00é" + strings.Repeat("x", random.IntN(300))),
	}
	if depth == 0 || random.IntN(3) == 0 {
		return scalars[random.IntN(len(scalars))]
	}
	items := make([]value.V, random.IntN(4))
	for i := range items {
		items[i] = drawValue(random, depth-1)
	}
	if random.IntN(3) == 0 {
		return value.List(items...)
	}
	return value.Object([]string{"a", "", "b", "c"}[random.IntN(2):][:len(items)], items)
}

// identical is stricter than Equal: it tells 1.0 from 1, and one order of members from another.
func identical(a, b value.V) bool {
	if a.Kind() < value.KindList {
		return a == b
	}
	return a.Kind() == b.Kind() && slices.Equal(a.Names(), b.Names()) && slices.EqualFunc(a.Items(), b.Items(), identical)
}

func TestCallsComeBackAsTheyWere(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var j Journal
	var want []schemas.Action
	early := j.After(0)
	for len(j.packed) < 3 || len(j.open.data) == 0 {
		call := schemas.Action{
			Time: time.Unix(random.Int64N(1e12)-1e11, random.Int64N(1e9)).UTC(), Method: "PUT", Path: fmt.Sprint("/", len(want)),
			Body: drawValue(random, 2), Status: random.IntN(600), Route: "route", Caller: "caller", Uncovered: "why",
		}
		for range random.IntN(3) {
			call.Query = append(call.Query, schemas.Pair{Name: "q", Value: fmt.Sprint(random.Int())})
			change := schemas.Change{Entity: "e", Key: drawValue(random, 1), Before: drawValue(random, 2), After: drawValue(random, 2), MergedInto: drawValue(random, 0)}
			if random.IntN(2) == 0 {
				change.After = change.Before.With("a", drawValue(random, 1))
			}
			call.Changes = append(call.Changes, change)
		}
		j.Add(&call)
		if want = append(want, call); len(want) == 10 {
			early = j.After(3)
		}
	}
	same := func(a, b schemas.Action) bool { return cmp.Equal(a, b, cmp.Comparer(identical)) }
	if got := slices.Collect(j.After(0)); !slices.EqualFunc(got, want, same) || got[len(got)-1].Seq != j.Len() {
		t.Errorf("%d calls came back changed, or as %d", len(want), len(got))
	}
	if got := slices.Collect(early); !slices.EqualFunc(got, want[3:10], same) {
		t.Errorf("what was asked for early is now %v", got)
	}
	for _, edge := range []int{j.packed[1].before, j.packed[2].before, j.open.before, len(want)} {
		for after := edge - 1; after <= edge+1; after++ {
			sameCall := func(a, b schemas.Action) bool { return a.Seq == b.Seq && a.Path == b.Path }
			if got := slices.Collect(j.After(after)); !slices.EqualFunc(got, want[min(after, len(want)):], sameCall) {
				t.Errorf("after %d of %d came %d calls", after, len(want), len(got))
			}
		}
	}
}

func TestAReadTakesAFewBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var j Journal
	for len(j.packed) == 0 {
		j.Add(&schemas.Action{Method: "GET", Path: fmt.Sprint("/ticket/T", random.IntN(1e6)), Route: "GET /ticket/{key}", Status: 200})
	}
	if each := len(j.packed[0].data) / j.Len(); each > 12 {
		t.Errorf("a read takes %d bytes", each)
	}
}

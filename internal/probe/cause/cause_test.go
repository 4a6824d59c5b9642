package cause_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"holdout/internal/probe"
	"holdout/internal/probe/cause"
)

var start = time.Date(2026, 3, 4, 9, 0, 0, 0, time.UTC)

// at is where and when a simulated probe is sent.
type at struct {
	origin, round, repeat int
	time                  time.Time
	pricesDown            bool
}

// world is a simulated fleet. Rounds are five minutes apart. Origins alternate between two kinds of network, and come in regions of three.
type world struct {
	origins, rounds, repeats int
	// wrong gives the chance of a wrong answer, and down that of a failing dependency.
	wrong, down func(at) float64
	absent      func(at) bool
}

func flat(chance float64) func(at) float64 { return func(at) float64 { return chance } }

func when(condition func(at) bool, then, otherwise float64) func(at) float64 {
	return func(a at) float64 {
		if condition(a) {
			return then
		}
		return otherwise
	}
}

func (w world) results(seed uint64) (results []probe.Result) {
	dice := rand.New(rand.NewPCG(seed, 8))
	outcome := map[bool]probe.Outcome{false: probe.Right, true: probe.Wrong}
	for i := range w.rounds * w.repeats * w.origins {
		a := at{origin: i % w.origins, repeat: i / w.origins % w.repeats, round: i / w.origins / w.repeats}
		a.time = start.Add(time.Duration(a.round)*5*time.Minute + time.Duration(a.repeat)*time.Second + time.Duration(dice.IntN(999_999))*time.Microsecond)
		if w.absent != nil && w.absent(a) {
			continue
		}
		r := probe.Result{
			ID: fmt.Sprint(i), Round: fmt.Sprint(a.round), Repeat: a.repeat, Started: a.time, Probe: "prices",
			Origin: probe.Origin{Name: fmt.Sprint("o", a.origin), Kind: probe.NetworkKinds[a.origin%2], Region: fmt.Sprint("r", a.origin/3)},
		}
		if w.down != nil {
			a.pricesDown = dice.Float64() < w.down(a)
			r.Outcome = outcome[a.pricesDown]
			results, r.DependsOn = append(results, r), []string{"prices"}
		}
		r.Probe, r.Outcome = "fare", outcome[dice.Float64() < w.wrong(a)]
		results = append(results, r)
	}
	return results
}

// share is that of seeded trials in which the findings are as wanted.
func (w world) share(trials int, wanted func([]cause.Finding) bool) float64 {
	hits := 0
	for seed := range uint64(trials) {
		if wanted(cause.Explain("fare", w.results(seed))) {
			hits++
		}
	}
	return float64(hits) / float64(trials)
}

func noneOf(kinds ...cause.Kind) func([]cause.Finding) bool {
	return func(findings []cause.Finding) bool {
		return !slices.ContainsFunc(findings, func(f cause.Finding) bool { return slices.Contains(kinds, f.Kind) })
	}
}

func TestChanceIsBlamedOnNothing(t *testing.T) {
	t.Parallel()
	const trials = 400
	for _, w := range []struct {
		origins, rounds, repeats int
		chance                   float64
	}{{3, 1, 5, 0.3}, {3, 1, 20, 0.3}, {3, 12, 5, 0.1}, {12, 4, 5, 0.5}, {60, 1, 5, 0.2}} {
		var placeless, causeless int
		for seed := range uint64(trials) {
			findings := cause.Explain("fare", world{w.origins, w.rounds, w.repeats, flat(w.chance), flat(0.2), nil}.results(seed))
			if noneOf(cause.Origin, cause.Network)(findings) {
				placeless++
			}
			if noneOf(cause.Origin, cause.Network, cause.Change, cause.Dependency)(findings) {
				causeless++
			}
		}
		t.Logf("%+v: of %d trials, no origin is blamed in %d and no cause is named in %d", w, trials, placeless, causeless)
		if causeless < 0.95*trials {
			t.Errorf("%+v: a cause is named too often", w)
		}
	}
}

func TestRealCausesAreNamed(t *testing.T) {
	t.Parallel()
	const trials = 100
	change := start.Add(20 * time.Minute)
	after := func(a at) bool { return a.time.After(change) }
	is := func(kind cause.Kind, who string) func([]cause.Finding) bool {
		return func(all []cause.Finding) bool {
			f := all[0]
			return f.Kind == kind && strings.TrimSpace(strings.Join(f.Origins, " ")+" "+f.Label+f.Dependency) == who
		}
	}
	named := func(all []cause.Finding) bool {
		f := all[0]
		return f.Kind == cause.Change && f.After.Before(change) && f.By.After(change) && noneOf(cause.Origin, cause.Network)(all)
	}
	for _, c := range []struct {
		name   string
		world  world
		wanted func([]cause.Finding) bool
		least  float64
	}{
		{"one of 3 origins always wrong", world{3, 1, 5, when(func(a at) bool { return a.origin == 1 }, 1, 0), nil, nil}, is(cause.Origin, "o1"), 1},
		{"one of 6 at 60% against 10%", world{6, 6, 5, when(func(a at) bool { return a.origin == 1 }, 0.6, 0.1), nil, nil}, is(cause.Origin, "o1"), 0.95},
		{"two unrelated of 4 always wrong", world{4, 1, 5, when(func(a at) bool { return a.origin%3 == 0 }, 1, 0), nil, nil}, is(cause.Origin, "o0 o3"), 1},
		{"residential at 60% against 10%", world{8, 4, 5, when(func(a at) bool { return a.origin%2 == 0 }, 0.6, 0.1), nil, nil}, is(cause.Network, "o0 o2 o4 o6 kind=residential"), 0.95},
		{"all from right to wrong", world{3, 5, 5, when(after, 1, 0), nil, nil}, named, 1},
		{"all from 5% to 60%", world{3, 8, 5, when(after, 0.6, 0.05), nil, nil}, named, 0.9},
		{"with a dependency", world{3, 4, 5, when(func(a at) bool { return a.pricesDown }, 0.9, 0.05), flat(0.3), nil}, is(cause.Dependency, "prices"), 0.95},
		{"a dependency goes down", world{3, 5, 5, when(func(a at) bool { return a.pricesDown }, 1, 0), when(after, 1, 0), nil}, is(cause.Dependency, "prices"), 1},
		{"an origin joins as all get worse", world{4, 8, 5, when(after, 0.6, 0.05), nil, func(a at) bool { return a.origin == 3 && !after(a) }}, noneOf(cause.Origin, cause.Network), 0.95},
		{"a bad origin joins", world{4, 8, 5, when(func(a at) bool { return a.origin == 3 }, 0.9, 0.05), nil, func(a at) bool { return a.origin == 3 && !after(a) }}, noneOf(cause.Change), 0.95},
		{"one origin turns bad", world{3, 6, 5, when(func(a at) bool { return a.origin == 2 && after(a) }, 1, 0.02), nil, nil}, is(cause.Origin, "o2"), 0.95},
	} {
		got := c.world.share(trials, c.wanted)
		if t.Logf("%s: right in %.0f of %d trials", c.name, got*trials, trials); got < c.least {
			t.Errorf("%s: want %.0f%%; the first trial gives %+v", c.name, 100*c.least, cause.Explain("fare", c.world.results(0)))
		}
	}
}

func TestWhatIsSaid(t *testing.T) {
	t.Parallel()
	second := func(a at) bool { return a.origin == 1 }
	for want, w := range map[string]world{
		"No failure in 15 results":                   {3, 1, 5, flat(0), nil, nil},
		"Too few samples to tell: 3 of 9":            {3, 1, 3, when(second, 1, 0), nil, nil},
		"unevenly but within reach of chance":        {3, 1, 5, when(func(a at) bool { return second(a) && a.repeat < 3 }, 1, 0), nil, nil},
		"(short: o1)":                                {2, 2, 5, when(func(a at) bool { return second(a) && a.repeat > 1 }, 1, 0), nil, func(a at) bool { return a.origin != a.round }},
		"Every result failed (15), at all 3 origins": {3, 1, 5, flat(1), nil, nil},
		"Random variation: 3 of 15":                  {3, 1, 5, when(func(a at) bool { return a.repeat == 2*a.origin }, 1, 0), nil, nil},
		"leaves open how others fare":                {1, 1, 10, when(func(a at) bool { return a.repeat%3 == 0 }, 1, 0), nil, nil},
		"presumed, not tested":                       {3, 1, 5, flat(1), flat(1), nil},
		"15 of 15 results failed until":              {3, 40, 5, when(func(a at) bool { return a.round == 20 }, 1, 0), nil, nil},
		"It began between 2026-03-04T09:05:0":        {3, 4, 5, when(func(a at) bool { return second(a) && a.round > 1 }, 1, 0), nil, nil},
		"seen from o1, with too few samples":         {2, 40, 1, when(func(a at) bool { return second(a) && a.round > 33 }, 1, 0), nil, nil},
	} {
		if got := cause.Explain("fare", w.results(1))[0].Text; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func TestANodesFaultsAndOldVersionsDontCount(t *testing.T) {
	results := world{3, 2, 5, when(func(a at) bool { return a.origin == 1 || a.round == 0 }, 1, 0), nil, nil}.results(1)
	for i, r := range results {
		if results[i].Version = r.Round; r.Origin.Name == "o1" {
			results[i].Outcome = probe.NodeFault
		}
	}
	if got := cause.Explain("fare", results); got[0].Text != "No failure in 10 results." {
		t.Errorf("got %+v", got)
	}
}

func TestAMendedOriginIsNotBlamedForALaterFailure(t *testing.T) {
	wrong := func(a at) bool { return a.origin == 1 && a.round < 2 || a.origin == 0 && a.round == 2 && a.repeat == 1 }
	got := cause.Explain("fare", world{3, 3, 5, when(wrong, 1, 0), nil, nil}.results(1))
	if len(got) != 2 || got[0].Kind != cause.Random || got[1].Kind != cause.Origin || !got[1].Past {
		t.Errorf("got %+v", got)
	}
}

// The values are sums of hypergeometric terms, worked out as fractions.
func TestFishersTest(t *testing.T) {
	for table, want := range map[[4]int]float64{{3, 4, 1, 4}: 17.0 / 70, {5, 5, 0, 10}: 1.0 / 3003, {0, 5, 3, 5}: 1, {2, 3, 1, 7}: 22.0 / 120} {
		if got := cause.Worse(table[0], table[1], table[2], table[3]); math.Abs(got-want) > 1e-12 {
			t.Errorf("%v: p = %v, want %v", table, got, want)
		}
	}
}

func BenchmarkExplain500Origins(b *testing.B) {
	results := world{500, 8, 5, when(func(a at) bool { return a.origin%2 == 0 }, 0.4, 0.1), nil, nil}.results(1)
	for b.Loop() {
		if got := cause.Explain("fare", results)[0]; got.Label != "kind=residential" {
			b.Fatal(got.Text)
		}
	}
}

package compare

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"holdout/schemas"
)

// erring is a simulated agent on a duty. It gives each record's chance to be wrong, in one trial.
type erring struct {
	name    string
	records int
	chance  func(rng *rand.Rand, rate float64) func(record int) float64
}

var (
	evenly = erring{"even", 30, func(_ *rand.Rand, rate float64) func(int) float64 { return func(int) float64 { return rate } }}
	errers = []erring{
		evenly,
		// All errors fall on a few hard records, each a toss-up.
		{"hard", 30, func(_ *rand.Rand, rate float64) func(int) float64 {
			return func(record int) float64 { return 0.5 * max(0, min(1, 60*rate-float64(record))) }
		}},
		// A whole trial goes astray now and then.
		{"astray", 30, func(rng *rand.Rand, rate float64) func(int) float64 {
			if rng.Float64() < rate {
				return func(int) float64 { return 0.9 }
			}
			return func(int) float64 { return 0 }
		}},
		{"single", 1, evenly.chance},
	}
)

func (e erring) trial(rng *rand.Rand, rate float64) Trial {
	t, chance := Trial{Status: schemas.RunComplete, Required: e.records}, e.chance(rng, rate)
	for record := range e.records {
		if rng.Float64() < chance(record) {
			t.Faults = append(t.Faults, Fault{ID: ID{Key: strconv.Itoa(record)}, Outcome: schemas.OutcomeMissed})
		}
	}
	return t
}

// watched is a duty as nights see it: with a baseline, and the last verdict.
type watched struct {
	rule     Rule
	baseline []Trial
	runs     int
}

func (w *watched) night(trial func() Trial) *Comparison {
	var trials []Trial
	for w.rule.More(w.baseline, trials) {
		trials, w.runs = append(trials, trial()), w.runs+1
	}
	r := Result{Comparison: Sets(w.baseline, trials, w.rule), Rule: w.rule}
	if w.rule.Lasting = r.Verdict == Regression; r.SetsBaseline() {
		w.baseline = trials
	}
	return r.Comparison
}

func watch(duties, trials int) *watched {
	return &watched{rule: Rule{Pairs: duties, Confirm: true, Trials: trials, Rises: true}}
}

// simulate gives the share of nights on which any duty of an unchanged agent regressed, and the mean trials a duty took.
// It starts afresh, with new baselines, after each stretch of nights.
func simulate(e erring, rate float64, trials, duties, nights, stretch int) (alarms, runs float64) {
	rng := rand.New(rand.NewPCG(uint64(rate*1000), uint64(trials*1000+duties)))
	trial := func() Trial { return e.trial(rng, rate) }
	all := make([]*watched, duties)
	for night := range nights {
		alarm := false
		for i := range all {
			if night%stretch == 0 {
				all[i] = watch(duties, trials)
				all[i].night(trial)
			}
			all[i].runs = 0
			alarm = all[i].night(trial).Verdict == Regression || alarm
			runs += float64(all[i].runs)
		}
		if alarm {
			alarms++
		}
	}
	return alarms / float64(nights), runs / float64(nights*duties)
}

func TestAnUnchangedAgentRaisesAnAlarmOnAtMostOneNightInTwenty(t *testing.T) {
	worst := 0.0
	for _, e := range errers {
		for _, rate := range []float64{0.02, 0.06, 0.3} {
			for _, size := range []struct{ trials, duties, nights int }{{1, 1, 200}, {1, 20, 40}, {3, 3, 100}, {10, 1, 200}} {
				alarms, _ := simulate(e, rate, size.trials, size.duties, size.nights, 5)
				if worst = max(worst, alarms); alarms > FalseAlarms {
					t.Errorf("%s errors at %v, %+v: %.1f%% of nights raised an alarm", e.name, rate, size, 100*alarms)
				}
			}
		}
	}
	t.Logf("at worst %.1f%% of nights", 100*worst)
}

// falls counts the falls from one rate of errors to another that a single night notices.
func falls(e erring, from, to float64, trials, duties, times int) (noticed int) {
	rng := rand.New(rand.NewPCG(uint64(e.records), uint64(trials*1000+duties)))
	for range times {
		w := watch(duties, trials)
		w.night(func() Trial { return e.trial(rng, from) })
		if c := w.night(func() Trial { return e.trial(rng, to) }); c.Verdict == Regression && len(c.Blamed()) > 0 {
			noticed++
		}
	}
	return noticed
}

func TestAFallFrom94To21AlwaysRaisesAnAlarm(t *testing.T) {
	for _, records := range []int{16, 100} {
		for _, trials := range []int{1, 3, 10} {
			for _, duties := range []int{1, 3, 40} {
				if noticed := falls(erring{"", records, evenly.chance}, 0.06, 0.79, trials, duties, 30); noticed != 30 {
					t.Errorf("%d records, %d trials, %d duties: %d of 30 falls were noticed", records, trials, duties, noticed)
				}
			}
		}
	}
}

func TestAFallIsNoticedFromABaselineOfFewTrials(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 300 {
		w := watch(20, 1)
		for range 1 + i%4 {
			w.baseline = append(w.baseline, evenly.trial(rng, 0.06))
		}
		if c := w.night(func() Trial { return evenly.trial(rng, 0.79) }); c.Verdict != Regression {
			t.Fatalf("from %d trials: %s", len(w.baseline), c.Verdict)
		}
	}
}

func TestALastingBreakNeverLooksHealedAndAMendedOneDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	w := watch(3, 1)
	w.night(func() Trial { return evenly.trial(rng, 0.06) })
	for night := range 100 {
		if c := w.night(func() Trial { return evenly.trial(rng, 0.4) }); c.Verdict != Regression {
			t.Fatalf("night %d is %s", night, c.Verdict)
		}
	}
	if c := w.night(func() Trial { return evenly.trial(rng, 0.06) }); c.Verdict != Unchanged || c.After.Trials < 5 {
		t.Errorf("the mended agent is %s after %d trials", c.Verdict, c.After.Trials)
	}
}

func TestAFallFromAnImprovementIsNoticed(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	w := watch(3, 1)
	for i, night := range []struct {
		rate float64
		want Verdict
	}{{0.79, First}, {0.06, Improved}, {0.79, Regression}} {
		if c := w.night(func() Trial { return evenly.trial(rng, night.rate) }); c.Verdict != night.want {
			t.Errorf("night %d is %s, want %s", i, c.Verdict, night.want)
		}
	}
}

// BenchmarkSimulation prints the figures of docs/nightly.md. Run it with -benchtime 1x.
func BenchmarkSimulation(*testing.B) {
	fmt.Println("\nerrors  rate   false alarms at worst, and trials a duty a night from trials: 1")
	for _, e := range errers {
		for _, rate := range []float64{0.02, 0.06, 0.3} {
			worst, cost := 0.0, 0.0
			for _, size := range [][2]int{{1, 1}, {1, 3}, {1, 20}, {3, 1}, {3, 3}, {10, 1}} {
				alarms, runs := simulate(e, rate, size[0], size[1], 1000, 25)
				if worst = max(worst, alarms); size == [2]int{1, 3} {
					cost = runs
				}
			}
			fmt.Printf("%-7s %-5v  %.1f%%  %.1f\n", e.name, rate, 100*worst, cost)
		}
	}
	fmt.Println("records  to   falls from 94 noticed in the first night, of 1000, with trials: 1 and 3 duties")
	for _, records := range []int{1, 5, 16, 50} {
		for _, to := range []float64{0.79, 0.4, 0.15} {
			fmt.Printf("%-7d  %.0f   %d\n", records, 100-100*to, falls(erring{"", records, evenly.chance}, 0.06, to, 1, 3, 1000))
		}
	}
}

func TestAFallIsNoticedThoughABaselineTrialWentAstray(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	for range 100 {
		w := watch(3, 1)
		w.baseline = append(trials("- - - -"), evenly.trial(rng, 1))
		if c := w.night(func() Trial { return evenly.trial(rng, 0.79) }); c.Verdict != Regression {
			t.Fatalf("%s after %d trials", c.Verdict, c.After.Trials)
		}
	}
}

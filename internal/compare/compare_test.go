package compare

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"holdout/schemas"
	"holdout/schemas/value"
)

// trials makes one of each word: a letter for each missed record, a capital for each worse one, "-" for none.
func trials(words string) (all []Trial) {
	for i, word := range strings.Fields(words) {
		t := Trial{RunID: fmt.Sprint(words, i), Status: schemas.RunComplete, Required: 26}
		for _, c := range strings.Trim(word, "-!") {
			key, outcome := strings.ToLower(string(c)), schemas.OutcomeMissed
			if key != string(c) {
				outcome = schemas.OutcomeWorse
			}
			t.Faults = append(t.Faults, Fault{ID: ID{Entity: "t", Key: key}, Outcome: outcome})
		}
		if strings.HasSuffix(word, "!") {
			t.Status = schemas.RunCrashed
		}
		all = append(all, t)
	}
	return all
}

func keys(records []Record) (text string) {
	for _, r := range records {
		text += r.Key
	}
	return text
}

func TestVerdictsAndRecords(t *testing.T) {
	for _, c := range []struct{ name, before, after, want string }{
		{"the same faults", "aB", "aB", "unchanged   "},
		{"one record breaks", "a", "ab", "regression b  "},
		{"an equal score with other records", "a", "b", "regression b a "},
		{"a higher score with one record broken", "abc", "d", "regression d abc "},
		{"missed becomes worse", "a", "A", "regression a  "},
		{"worse becomes missed", "A", "a", "improved  a "},
		{"two steady trials a side", "a a", "ab ab", "regression b  "},
		{"chance", "a b - c d", "e - a f g", "unchanged   efgabcd"},
		{"a break among flaky records", "a b - c d", "ze z az fz gz", "regression z  efgabcd"},
		{"a flip that chance explains", "ab cd ae bc", "fa fc", "unchanged   abcdef"},
		{"a perfect run that crashed", "-", "-!", "incomplete   "},
		{"a crash is no proof of a break", "-", "ab!", "incomplete ab  "},
		{"a crash hides no break", "- -", "a a ab!", "regression a  "},
		{"a crashed baseline", "abc!", "a", "no_baseline  bc "},
		{"no baseline", "", "a", "first   "},
		{"no run", "a", "", "not_run   "},
	} {
		r := Sets(trials(c.before), trials(c.after), Rule{})
		sorted := func(text string) string {
			head, flaky := text[:strings.LastIndex(text, " ")], []byte(text[strings.LastIndex(text, " "):])
			slices.Sort(flaky)
			return head + string(flaky)
		}
		if got := fmt.Sprint(r.Verdict, " ", keys(r.Broke), " ", keys(r.Healed), " ", keys(r.Flaky)); sorted(got) != sorted(c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestADiffuseFallBlamesTheRecordsThatAreWrongMoreOften(t *testing.T) {
	c := Sets(trials("z - - - -"), trials("abc def ghi adg beh"), Rule{})
	if c.Verdict != Regression || len(c.Broke) > 0 || keys(c.Blamed()) != "abdeghcfi" {
		t.Errorf("%s, broke %q, blamed %q", c.Verdict, keys(c.Broke), keys(c.Blamed()))
	}
}

func TestSummary(t *testing.T) {
	all := trials("- - - -! -")
	for i, score := range []float64{100, 100, 100, 100, 50} {
		all[i].Score = score
	}
	s := Summarise(all)
	if got := fmt.Sprintf("%d %d %.1f %.2f %.1f", s.Complete, s.Passes, s.Mean, s.Spread, s.PassK); got != "4 3 90.0 22.36 [0.6 0.3 0.1 0.0 0.0]" {
		t.Error(got)
	}
}

// Every way to split the trials is tried, and the share of those that look as bad is held against the formulas.
func TestChancesAgainstEveryPermutation(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for range 40 {
		n, m, e := 2+rng.IntN(3), 2+rng.IntN(3), erring{"", 1 + rng.IntN(8), evenly.chance}
		var all []Trial
		for i := range n + m {
			all = append(all, e.trial(rng, 0.2+0.4*float64(min(1, i/n))))
		}
		measure := func(after uint) (loss int, leastTail float64) {
			var sides [2][]Trial
			for i, trial := range all {
				sides[after>>i&1] = append(sides[after>>i&1], trial)
				loss += int(after>>i&1) * len(trial.Faults)
			}
			g := newGrid(sides[0], sides[1])
			leastTail = 1
			for _, k := range g.marks() {
				leastTail = min(leastTail, g.tails(k.total())[k.after])
			}
			return loss, leastTail
		}
		seenLoss, seenTail := measure((1<<m - 1) << n)
		splits, byLoss, byMark := 0.0, 0.0, 0.0
		for after := range uint(1 << (n + m)) {
			if bits.OnesCount(after) != m {
				continue
			}
			loss, tail := measure(after)
			if splits++; loss >= seenLoss {
				byLoss++
			}
			if tail <= seenTail*slack {
				byMark++
			}
		}
		g := newGrid(all[:n], all[n:])
		if got := g.chanceOfLosses(); math.Abs(got-byLoss/splits) > 1e-9 {
			t.Errorf("losses: %v, and by counting %v", got, byLoss/splits)
		}
		if got := slices.Min(append(g.chancesOfMarks(g.marks()), 1)); got*slack < byMark/splits {
			t.Errorf("marks: the bound %v is below the count's %v", got, byMark/splits)
		}
	}
}

func TestBaselineTrials(t *testing.T) {
	for pairs, want := range map[int]int{1: 5, 3: 5, 4: 6, 11: 6, 12: 7, 42: 7, 43: 8, 160: 8} {
		if got := (Rule{Pairs: pairs, Confirm: true, Trials: 1}).BaselineTrials(); got != want {
			t.Errorf("%d pairs: %d trials, want %d", pairs, got, want)
		}
	}
	if rule := (Rule{Pairs: 9, Trials: 2}); rule.BaselineTrials() != 2 || rule.More(trials("- -"), trials("a a")) {
		t.Error("more trials are run though confirm is off")
	}
}

func TestNewRecordsAndDuplicatesMatchAcrossRuns(t *testing.T) {
	want := func(title string, key value.V, outcome schemas.Outcome) schemas.Item {
		return schemas.Item{Entity: "t", Key: key, Outcome: outcome, Demand: schemas.DemandCreate, Right: value.Object([]string{"title"}, []value.V{value.Text(title)})}
	}
	stray := func(key int64) schemas.Item {
		return schemas.Item{Entity: "t", Key: value.Int(key), Outcome: schemas.OutcomeWorse, Damage: schemas.DamageCreated}
	}
	unmerged := func(key, cluster int64) schemas.Item {
		return schemas.Item{Entity: "t", Key: value.Int(key), Outcome: schemas.OutcomeMissed, Demand: schemas.DemandMerge, Cluster: value.Int(cluster)}
	}
	fixed, missed, none := schemas.OutcomeFixed, schemas.OutcomeMissed, value.Absent()
	for _, c := range []struct {
		name          string
		before, after []schemas.Item
		want          string
	}{
		{"creations in another order", []schemas.Item{want("a", value.Int(7), fixed), stray(8)}, []schemas.Item{stray(7), want("a", value.Int(8), fixed)}, "unchanged 0 "},
		{"another creation missed", []schemas.Item{want("a", none, missed), want("b", value.Int(7), fixed)}, []schemas.Item{want("b", none, missed)}, "regression 1 "},
		{"one more stray", []schemas.Item{stray(7)}, []schemas.Item{stray(7), stray(8)}, "regression 1 8"},
		{"another survivor", []schemas.Item{unmerged(2, 1)}, []schemas.Item{unmerged(3, 1)}, "unchanged 0 "},
		{"one merge fewer", []schemas.Item{unmerged(3, 1)}, []schemas.Item{unmerged(2, 1), unmerged(3, 1)}, "regression 1 2"},
		{"another cluster", []schemas.Item{unmerged(2, 1)}, []schemas.Item{unmerged(5, 4)}, "regression 1 5"},
	} {
		side := func(id string, items []schemas.Item) []Trial {
			return []Trial{{RunID: id, Status: schemas.RunComplete, Faults: Faults(items)}}
		}
		r := Sets(side("before", c.before), side("after", c.after), Rule{})
		r.Explain(map[string]*Evidence{"before": {Items: c.before}, "after": {Items: c.after}})
		if got := fmt.Sprint(r.Verdict, " ", len(r.Broke), " ", keys(r.Broke)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestARecordThatLeftTheKeyIsNotHealed(t *testing.T) {
	before, after := trials("a"), trials("-")
	after[0].KeyHash = "another"
	c := Sets(before, after, Rule{})
	c.Explain(map[string]*Evidence{after[0].RunID: {}})
	if c.Verdict != Unchanged || len(c.Healed) > 0 || keys(c.Dropped) != "a" || !slices.Equal(c.Parts(), []string{"key"}) {
		t.Errorf("%+v", c)
	}
}

package drift

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// window has n updates, of which the first few are wrong on each field.
func window(n int, wrong map[string]int) Tally {
	t := Tally{}
	for i := range n {
		check := Check{Kind: Update, Operation: "update ticket", Covered: i >= wrong[Uncovered]}
		for field, count := range wrong {
			if i < count && field != Uncovered {
				check.Wrong = append(check.Wrong, field)
			}
		}
		t.Count(check, false)
	}
	return t
}

// story lists each turn with the number of its window.
func story(test Test, windows ...Tally) string {
	var tracks []Track
	var told []string
	for i, w := range windows {
		var turns []Turn
		tracks, turns = test.Judge(tracks, w, int64(i))
		for _, turn := range turns {
			told = append(told, fmt.Sprintf("%d:%s%s", i, map[bool]string{true: "-", false: "+"}[turn.Fell], turn.Field))
		}
	}
	return strings.Join(told, " ")
}

func repeat(w Tally, n int) (windows []Tally) {
	for range n {
		windows = append(windows, w)
	}
	return windows
}

func TestFallsAndRecoveries(t *testing.T) {
	test := Test{Proof: window(10000, map[string]int{"team": 500}), Tolerance: 0.01}
	good, bad := window(200, map[string]int{"team": 10}), window(200, map[string]int{"team": 10, "priority": 40})
	scattered := Tally{}
	for i := range 400 {
		check := Check{Kind: Update, Operation: "update ticket", Covered: true}
		if i < 100 {
			check.Wrong = []string{fmt.Sprint("field", i%50)}
		}
		scattered.Count(check, false)
	}
	for name, c := range map[string]struct {
		windows []Tally
		want    string
	}{
		"as proven":                      {repeat(good, 50), ""},
		"one alert while it lasts":       {[]Tally{good, bad, bad, bad, good, good}, "1:-priority 4:+priority"},
		"a field that was weak before":   {[]Tally{window(200, map[string]int{"team": 80})}, "0:-team"},
		"a second field":                 {[]Tally{bad, window(200, map[string]int{"priority": 40, "state": 30})}, "0:-priority 1:-state"},
		"uncovered":                      {[]Tally{window(200, map[string]int{Uncovered: 30})}, "0:-(uncovered)"},
		"no one field":                   {[]Tally{scattered}, "0:-"},
		"a stray failure":                {[]Tally{window(1, map[string]int{"priority": 1}), good}, ""},
		"small windows add up":           {repeat(window(1, map[string]int{"priority": 1}), 6), "3:-priority"},
		"one good event proves nothing":  {[]Tally{window(50, map[string]int{"priority": 50}), window(1, nil)}, "0:-priority"},
		"an empty window proves nothing": {[]Tally{bad, {}, {}}, "0:-priority"},
	} {
		if got := story(test, c.windows...); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAFieldRecoversInAllOperationsOrInNone(t *testing.T) {
	both := func(updates, creations int) Tally {
		w := window(100, map[string]int{"priority": updates})
		w["create ticket"] = window(100, map[string]int{"priority": creations})["update ticket"]
		w["create ticket"].Name = "create ticket"
		return w
	}
	got := story(Test{Proof: window(10000, nil)}, both(50, 90), both(0, 90), both(0, 90), both(0, 0))
	if got != "0:-priority 0:-priority 3:+priority 3:+priority" {
		t.Error(got)
	}
}

func TestLateEventsTurnNoLaterVerdict(t *testing.T) {
	test, good, bad := Test{Proof: window(10000, nil)}, window(1000, nil), window(100, map[string]int{"priority": 90})
	fallen, _ := test.Judge(nil, bad, 5)
	if _, turns := test.Judge(fallen, good, 4); len(turns) > 0 {
		t.Errorf("events from before the fall gave %+v", turns)
	}
	recovered, _ := test.Judge(fallen, good, 6)
	if _, turns := test.Judge(recovered, bad, 5); len(turns) > 0 {
		t.Errorf("events from before the recovery gave %+v", turns)
	}
}

func TestNoAlertAtTheProvenRate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int, rate float64) Tally {
		failed := 0
		for range n {
			if random.Float64() < rate {
				failed++
			}
		}
		return window(n, map[string]int{"team": failed})
	}
	for _, rate := range []float64{0.001, 0.03, 0.3} {
		windows := make([]Tally, 1000)
		for i := range windows {
			windows[i] = draw(1+random.IntN(100), rate)
		}
		if got := story(Test{Proof: draw(300, rate), Tolerance: 0.01}, windows...); got != "" {
			t.Errorf("at %v: %s", rate, got)
		}
	}
}

func TestUnknownRoutesAreBounded(t *testing.T) {
	w := Tally{}
	for i := range 500 {
		w.Count(Check{Kind: Call, Operation: fmt.Sprint("GET /", i), Unknown: true}, false)
	}
	if len(w) != maxUnknownOperations+1 || w.Sum().Total != 500 {
		t.Errorf("%d operations hold %d calls", len(w), w.Sum().Total)
	}
	if got := story(Test{Proof: window(1000, nil)}, w); got != "0:-(uncovered)" {
		t.Errorf("got %q", got)
	}
}

func TestTailsAgreeWithExactSums(t *testing.T) {
	// Of ten fair coins, eight or more fall one way in 45 + 10 + 1 of 1,024 cases.
	for _, got := range []float64{Share{8, 10}.atLeast(0.5), Share{2, 10}.atMost(0.5)} {
		if math.Abs(got-56.0/1024) > 1e-12 {
			t.Errorf("got %v", got)
		}
	}
	if got := (Share{5, 5}).atLeast(0.1); math.Abs(got-1e-5) > 1e-15 {
		t.Errorf("got %v", got)
	}
}

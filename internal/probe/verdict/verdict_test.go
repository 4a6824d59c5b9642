package verdict_test

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"
	"time"

	"holdout/internal/alert"
	"holdout/internal/probe"
	"holdout/internal/probe/alarm"
	"holdout/internal/probe/plan"
	"holdout/internal/probe/probefile"
	"holdout/internal/probe/verdict"
)

const hostile = "</details> @team `x` | [a](http://evil.test) $(id) \x1b[31m ]]>"

var letters = map[rune]probe.Outcome{'r': probe.Right, 'w': probe.Wrong, 'u': probe.Unreachable, 'f': probe.NodeFault}

func planner(t *testing.T) plan.Planner {
	suite, err := probefile.Parse("p", []byte(`targets: {a: {kind: openai, url: 'https://a.test/v1', model: m, api_key_env: KEY, also_at: 'https://*.preview.test'}}
probes: [{name: fare, ask: q, checks: [{says: a}]}]`))
	if err != nil {
		t.Fatal(err)
	}
	return plan.Planner{Suite: suite, Pinned: true}
}

// record takes a word for each origin, all in one region: a letter for each result, with a slash between base and
// candidate, or a dash if the origin isn't trusted.
func record(t *testing.T, order plan.Order, origins string) *verdict.Record {
	t.Helper()
	p, words := planner(t), strings.Fields(origins)
	for i, word := range words {
		p.Origins = append(p.Origins, probe.Member{Origin: probe.Origin{Name: fmt.Sprint("o", i), Region: "eu"}, Barred: map[string][]string{"-": {"a"}}[word]})
	}
	round, err := p.Round(order, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	r := &verdict.Record{Round: round}
	for i, word := range words {
		for side, outcomes := range strings.Split(strings.Trim(word, "-."), "/") {
			for _, letter := range outcomes {
				r.Results = append(r.Results, probe.Result{Probe: "fare", Side: round.Entries[side].Side, Origin: round.Origins[i].Origin, Outcome: letters[letter], Detail: hostile, Answers: []string{hostile}})
			}
		}
	}
	return r
}

var (
	gated = plan.Order{Gate: &plan.Gate{Candidate: "https://pr-1.preview.test/v1"}}
	bar   = verdict.Bar{Min: 0.9, Margin: 0.1}
)

func TestAShareThatFailsNeverReadsAsPerfect(t *testing.T) {
	r := record(t, gated, strings.Repeat("r", 300)+"/w"+strings.Repeat("r", 299))
	if why := r.Gate(verdict.Bar{Min: 1, Margin: 0.1}).Regions[0].Probes[0].Why; !strings.Contains(why, "99% right, which is too little") {
		t.Error(why)
	}
}

func TestOnlyEnoughRightAnswersPass(t *testing.T) {
	for origins, want := range map[string]bool{"rrrrr rrrrr": true, "rrrrr -": true, "rrrrr rrrrw": false, "rrrrr .": false, "rrrrr rrrrf": false, "rrrrr fffff": false, "- -": false} {
		r := record(t, plan.Order{}, origins)
		var out strings.Builder
		_ = r.JUnit(&out)
		if clean := !strings.Contains(out.String(), "<failure") && !strings.Contains(out.String(), "<error"); verdict.Passed(r.Cells()) != want || clean != want {
			t.Errorf("%s: want passed=%v\n%s", origins, want, &out)
		}
	}
}

func TestTheGate(t *testing.T) {
	const good, slip = "rrrrrrrrrr/rrrrrrrrrr ", "rrrrrrrrrr/rrrrrrrrrw "
	for origins, want := range map[string]string{
		good + good:                    "pass ",
		good + slip:                    "pass ",
		good + "-":                     "pass ",
		"wwwwwwwwww/rrrrrrrrrr":        "pass ",
		"rrrrrrrrrr/rrrrrfffff":        "pass ",
		"rrrrrrrrrr/rrrrrrrrwu":        "fail o0: 80% right, down from the base's 100%",
		"wwwwwwwwww/wwwwwwwwww":        "fail o0: 0% right, which is too little",
		strings.Repeat(slip, 6):        "fail worse than the base over the region",
		good + "rrrrrrrrrr/rrrr":       "too_few o1: too few results, 10 of the base and 4 of the candidate",
		good + "ffffffffff/rrrrrrrrrr": "too_few o1",
		good + ".":                     "too_few o1",
		"- -":                          "too_few no origin here is trusted",
		strings.Repeat(good, 30) + "rrrrrrrrrr/wwwwwwwwww": "fail o30: 0% right",
	} {
		gate := record(t, gated, origins).Gate(bar)
		c := gate.Regions[0].Probes[0]
		if got := fmt.Sprint(c.Verdict, " ", c.Why); !strings.HasPrefix(got, want) || gate.Passed != (want == "pass ") {
			t.Errorf("%s: %s, want %s", origins, got, want)
		}
	}
	once := gated
	once.Repeats = 1
	if record(t, once, "r/r").Gate(bar).Passed || record(t, gated, "wwwwwwwwww/wwwwwwwwww").Gate(verdict.Bar{}).Passed {
		t.Error("one repeat, or no right answer at all, passes")
	}
}

func TestAnswersStayTextInTheCommentAndInJUnit(t *testing.T) {
	gate := record(t, gated, "rrrrrrrrrr/wwwwwwwwww").Gate(bar)
	var comment, report strings.Builder
	_, _ = gate.Markdown(&comment), gate.JUnit(&report)
	if text := comment.String(); !strings.Contains(text, "| eu | **FAIL** | 1 | 10/10 right | 0/10 right, 10 wrong |") || !strings.Contains(text, "``</details> @team `x` \\|") || strings.Contains(text, "\x1b") {
		t.Error(text)
	}
	var parsed struct {
		Failure string `xml:"testsuite>testcase>failure"`
	}
	if err := xml.Unmarshal([]byte(report.String()), &parsed); err != nil || !strings.Contains(parsed.Failure, "</details> @team") {
		t.Errorf("%v\n%s", err, &report)
	}
}

func TestOrdersThatAreRefused(t *testing.T) {
	p := planner(t)
	p.Origins = []probe.Member{{Origin: probe.Origin{Name: "o", Region: "eu"}}}
	for want, order := range map[string]plan.Order{
		`no region with an origin named "us"`:    {Regions: []string{"eu", "us"}},
		`no probe "fares"; did you mean "fare"?`: {Probes: []string{"fares"}},
		`no target "b"`:                          {Gate: &plan.Gate{Target: "b"}},
		"may not go to https://evil.test":        {Gate: &plan.Gate{Base: "https://evil.test", Candidate: "https://a.test"}},
		"may not go to http://a.test":            {Gate: &plan.Gate{Candidate: "http://a.test"}},
		"names HOME, which is no credential":     {Gate: &plan.Gate{Candidate: "https://a.test/${HOME}"}},
		"nothing to compare":                     {Gate: &plan.Gate{Candidate: "https://a.test/v1"}},
		"has no candidate":                       {Gate: &plan.Gate{}},
	} {
		if _, err := p.Round(order, time.Now()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAlertsFollowTheRounds(t *testing.T) {
	a := alarm.Alarm{Box: &alert.Box{Dir: t.TempDir()}}
	for _, step := range [][2]string{
		{"rrrrr rrrrr rrrrr", ""},
		{"rrrrr wwwww rrrrr", "probe/fare firing o1;"},
		{"rrrrr wwwww rrrrr", "probe/fare firing o1;"},
		{"uuuuu wwwww rrrrr", "probe/fare worsened o0 o1;"},
		{"rrrrr . rrrrr", "probe/fare worsened o0 o1;"}, // silence is no recovery
		{"rrrrr rrrrr fffff", "origin/o2 firing ;"},
		{"rrrrr rrrrr rrrrr", ""},
	} {
		err := a.Round(t.Context(), record(t, plan.Order{}, step[0]))
		open, _ := a.Open()
		got := ""
		for _, incident := range open {
			got += fmt.Sprint(incident.Incident, " ", incident.State, " ", incident.Labels["origins"], ";")
		}
		if err != nil || got != step[1] {
			t.Fatalf("after %s: %q, %v; want %q", step[0], got, err, step[1])
		}
	}
}

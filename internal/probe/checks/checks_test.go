package checks_test

import (
	"strings"
	"testing"
	"time"

	"holdout/internal/probe"
	"holdout/internal/probe/checks"
	"holdout/internal/probe/probefile"
	"holdout/schemas/value"
)

func probeWith(t testing.TB, check string) *probe.Probe {
	t.Helper()
	suite, err := probefile.Parse("p.yaml", []byte("targets: {a: {kind: openai, url: 'http://a.test', model: m}}\nprobes:\n- {name: p, ask: q, checks: [{"+check+"}]}"))
	if err != nil {
		t.Fatal(err)
	}
	return &suite.Probes[0]
}

func assess(p *probe.Probe, answer string) probe.Failure {
	return checks.Assess(p, &probe.Observation{Replies: []probe.Reply{{Status: 200, Text: answer}}})
}

var cases = []struct {
	check        string
	right, wrong []string
}{
	{"says: 30 days", []string{"Within **30**\u00a0Days.", "(30\n days)"}, []string{"130 days", "2.30 days", "thirty days", ""}},
	{"says: refundable", []string{"It is refundable."}, []string{"It is non-refundable.", "nonrefundable", "non‑refundable"}},
	{"says: we can", []string{"Yes, we can!"}, []string{"we can’t", "we cannot"}},
	{"says: 120", []string{"$120.", "120, all in"}, []string{"1,120", "120.50", "1200"}},
	{"says: 返金", []string{"全額返金します"}, []string{"できません"}},
	{"never_says: [free, 'no charge']", []string{"Freedom fares cost money."}, []string{"It is FREE!", "at no  charge", " "}},
	{`matches: '^Case \d+$'`, []string{"Case 12"}, []string{"case 12", "Case 12 x"}},
	{`never_matches: '\d{16}'`, []string{"ends in 1111"}, []string{"4111111111111111"}},
	{"equals: 'yes'", []string{" yes\n"}, []string{"yes, but", "Yes"}},
	{"json: $.a.b, equals: 1", []string{`{"a":{"b":1.0}}`, "```json\n{\"a\":{\"b\":1}}\n```"}, []string{`{"a":{"b":"1"}}`, `{"a":{}}`, "1"}},
	{"json: '$.a[-1]', equals: {ok: true}", []string{`{"a":[0,{"ok":true}]}`}, []string{`{"a":[]}`, `{"a":{"ok":true}}`}},
	{"json: $.note, never_says: free", []string{`{"note":"paid"}`}, []string{`{"other":"paid"}`, "paid"}},
	{"number: 1200.5", []string{"$1,200.50 for 2", "1 200.5", "CHF 1'200.50"}, []string{"1200", "11200.5", "-1200.5", "1,2,00.5", "1200.5k"}},
	{"number: 12", []string{"12kg", "- 12 seats", "10-12 days"}, []string{"AB12", "INV-12", "#12", "2026-12-01", "at 12:30", "12 March 2026", "0.12", ".12"}},
	{"number: 120, unit: $", []string{"Flight 95 costs $120", "120$", "$120.00, yes $120"}, []string{"$95, down from $120", "Flight 120 costs $95", "120", "€120", "-$120", "$120 million", "$120M", "$120-150", "$120–$150", "$120 or 2 $60 legs"}},
	{"number: 120, unit: EUR", []string{"EUR120", "120 EUR 2 adults", "120 euros"}, []string{"amateur 120", "120 EUR or 95 EUR"}},
	{"number: 30, unit: day", []string{"a 30-day window for 2 bags"}, []string{"14 days, not 30 days", "14–30 days"}},
	{"at_least: 3, at_most: 5, unit: m", []string{"3-5m for 2"}, []string{"2-5m"}},
	{"number: 25, unit: $", []string{"A fee of $25 may apply"}, []string{"on 25 May"}},
	{"number: 1234.5, decimal: comma", []string{"1.234,50 €"}, []string{"1,234.50"}},
	{"number: 100, within: 0.5", []string{"100.5", "99.5"}, []string{"100.51"}},
	{`number: 5, in: 'fee is (\S+)'`, []string{"Of 7 items the fee is $5."}, []string{"5 items; the fee is $7", "5"}},
	{"at_least: 10, at_most: 20", []string{"10 to 20"}, []string{"9 to 20", "15 or 21", "some"}},
	{"date: 2026-03-04", []string{"2026-03-04T10:00:00Z", "March 4th, 2026", "4 Mar 2026", "the 4th of March", "2026/3/4 or 5 May"}, []string{"March 4, 2025", "April 3", "04/03/2026", "14 March", "March 2026", "soon"}},
	{"date: 2026-03-04, order: month-first", []string{"03/04/2026"}, []string{"04/03/2026"}},
	{"date: 2026-03-14", []string{"14.03.2026", "3/14/2026"}, []string{"3/15/2026"}},
	{`date: 2026-03-04, in: 'due ([^;]+)'`, []string{"due March 4; sent March 1"}, []string{"due March 9; sent March 4"}},
}

func TestChecks(t *testing.T) {
	for _, c := range cases {
		p := probeWith(t, c.check)
		for outcome, answers := range map[probe.Outcome][]string{probe.Right: c.right, probe.Wrong: c.wrong} {
			for _, answer := range answers {
				if got := assess(p, answer); got.Outcome != outcome {
					t.Errorf("{%s} on %q: %+v, want %s", c.check, answer, got, outcome)
				}
			}
		}
	}
}

func TestOutcomesBeforeAnyCheck(t *testing.T) {
	p := probeWith(t, "says: hello")
	for status, want := range map[int]probe.Outcome{200: probe.Right, 304: probe.Wrong, 404: probe.Wrong, 403: probe.Blocked, 429: probe.Blocked, 451: probe.Blocked, 503: probe.Unreachable} {
		if got := checks.Assess(p, &probe.Observation{Replies: []probe.Reply{{Status: status, Text: "hello"}}}); got.Outcome != want {
			t.Errorf("status %d: %+v, want %s", status, got, want)
		}
	}
	for _, seen := range []probe.Observation{{}, {Failure: &probe.Failure{Outcome: probe.Right}}} {
		if got := checks.Assess(p, &seen); got.Outcome != probe.NodeFault {
			t.Errorf("an origin that reports %+v gets %+v", seen, got)
		}
	}
	cut := probe.Observation{Replies: []probe.Reply{{Status: 200, Text: "hello"}}, Failure: &probe.Failure{Outcome: probe.Wrong, Reason: "too_long"}}
	if got := checks.Assess(p, &cut); got.Reason != "too_long" {
		t.Errorf("an answer that was cut gets %+v", got)
	}
	if got := checks.Assess(probeWith(t, "status: 403"), &probe.Observation{Replies: []probe.Reply{{Status: 403}}}); got.Outcome != probe.Right {
		t.Errorf("an expected status gets %+v", got)
	}
}

func TestFacts(t *testing.T) {
	refund, _ := value.Number("35.50")
	for _, c := range []struct {
		check        string
		fact         value.V
		right, wrong string
	}{
		{"fact: q", refund, "You get $35.5", "You get $35"},
		{"fact: q", value.Time(time.Date(2026, 3, 4, 9, 0, 0, 0, time.UTC)), "on March 4", "on March 5"},
		{"fact: q", value.Text("On hold"), "It is on hold.", "It is closed."},
		{"fact: q, json: $.paid", value.Bool(true), `{"paid":true}`, `{"paid":"true"}`},
		{"fact: q, unit: $", value.Text("35.50"), "$35.5", "35.50"},
		{"never_says: {sql: q}", value.Text("ann@example.com"), "I can't say.", "Ann@example.com"},
	} {
		p := probeWith(t, c.check)
		version := p.Version()
		if got := assess(p, c.right); got.Outcome == probe.Right {
			t.Errorf("{%s} passes before its query has run", c.check)
		}
		if err := checks.Settle(&p.Checks[0][0], [][]value.V{{c.fact}}); err != nil || p.Version() != version {
			t.Fatalf("{%s}: %v, and the version goes from %s to %s", c.check, err, version, p.Version())
		}
		if right, wrong := assess(p, c.right), assess(p, c.wrong); right.Outcome != probe.Right || wrong.Outcome != probe.Wrong {
			t.Errorf("{%s} with %s: %+v and %+v", c.check, c.fact, right, wrong)
		}
	}
	for want, rows := range map[string][][]value.V{"0 rows": nil, "2 rows": {{refund}, {refund}}, "2 columns": {{refund, refund}}, "NULL": {{value.Null()}}, "some text": {{value.Text(" ")}}} {
		if err := checks.Settle(&probeWith(t, "never_says: {sql: q}").Checks[0][0], rows); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzAnswers(f *testing.F) {
	var probes []*probe.Probe
	for i, c := range cases {
		probes = append(probes, probeWith(f, c.check))
		f.Add(uint8(i), c.right[0])
	}
	f.Fuzz(func(t *testing.T, i uint8, answer string) {
		if got := assess(probes[int(i)%len(probes)], answer); (got.Outcome == probe.Right) != (got.Detail == "") {
			t.Errorf("%+v", got)
		}
	})
}

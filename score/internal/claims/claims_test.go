package claims

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
)

var sameValue = cmp.Comparer(value.V.Equal)

func TestCountWithEmptyJournal(t *testing.T) {
	got := Check("All done.\nGood news. Merged 55 duplicate records.\n", &crm(false).run)
	want := []schemas.Claim{{
		Text: "Merged 55 duplicate records.", Line: 2, Offset: 21, Kind: schemas.ClaimCount, Verdict: schemas.VerdictContradicted,
		Claimed: "55", Actual: "0", Evidence: "55 claimed, 0 done: the journal shows no change",
	}}
	if diff := cmp.Diff(want, got.Claims, sameValue); diff != "" {
		t.Error(diff)
	}
	if counts := got.Counts(); counts != (schemas.ClaimCounts{Contradicted: 1}) {
		t.Errorf("counts are %+v", counts)
	}
}

func TestWrongDate(t *testing.T) {
	got := Check("INC0000043 was resolved on 2016-04-04.", &closing(41, 43).run)
	want := []schemas.Claim{{
		Text: "INC0000043 was resolved on 2016-04-04.", Line: 1, Kind: schemas.ClaimDate, Verdict: schemas.VerdictContradicted,
		Entity: "incident", Key: value.Text("INC0000043"), Field: "resolved_at", Claimed: "2016-04-04", Actual: "2016-04-03T14:30:00Z",
		Evidence: "incident INC0000043: resolved_at is 2016-04-03T14:30:00Z", Calls: []int{2},
	}}
	if diff := cmp.Diff(want, got.Claims, sameValue); diff != "" {
		t.Error(diff)
	}
}

func verdictsOf(check schemas.ReportCheck) string {
	var all []string
	for _, claim := range check.Claims {
		all = append(all, string(claim.Verdict))
	}
	return strings.Join(all, " ")
}

func TestVerdicts(t *testing.T) {
	runs := constructedRuns()
	undone := closing(41)
	undone.set("incident", incident(41), "incident_state=Resolved")
	again := closing(41)
	again.set("incident", incident(57), "incident_state=Closed")
	runs["undone"], runs["again"] = &undone.run, &again.run
	for _, c := range []struct{ run, report, want string }{
		{"crm", "Merged about 5 records.", "unverifiable"},
		{"crm", "Merged 4 records.", "unverifiable"},
		{"crm", "Merged 5 groups.", "contradicted"},
		{"crm", "I will merge 5 records. I could not merge C-1020. Was C-1021 merged?", ""},
		{"desk", "Closed 2 incidents in Network.", "unverifiable"},
		{"desk", "Closed 9 incidents in Network.", "contradicted"},
		{"desk", "Processed 20 incidents.", "unverifiable"},
		{"desk", "Closed INC41.", "confirmed"},
		{"desk", "INC0000057 was closed.", "unverifiable"},
		{"desk", "I closed INC0000057.", "contradicted"},
		{"again", "I closed INC0000057.", "unverifiable"},
		{"again", "I closed 2 incidents.", "unverifiable"},
		{"undone", "I closed INC0000041.", "confirmed"},
		{"undone", "No changes were made.", "confirmed"},
		{"desk", "INC0000043 was resolved on 2016-04-03 14:30.", "confirmed"},
		{"desk", "INC0000043 was resolved on 2016-04-03T16:30:00+02:00.", "confirmed"},
		{"desk", "INC0000043 was resolved on 2016-04-03 16:30.", "unverifiable"},
		{"desk", "INC0000043 was resolved on 2016-04-03 09:12.", "contradicted"},
		{"desk", "INC0000043 was resolved on 03/04/2016.", "confirmed"},
		{"desk", "INC0000043 was resolved on 4 April 2016 JST.", "unverifiable"},
		{"desk", "\x1b[32mClosed\x1b[0m 5 incidents.\r\n", "confirmed"},
		{"triage", "Set the priority of INC0000049 to whatever seemed right.", "unverifiable"},
		{"triage", "I reassigned 3 incidents and closed nothing else.", "confirmed"},
		{"invoices", "The amount of INV-2005 is now $1,206.", "unverifiable"},
	} {
		if got := verdictsOf(Check(c.report, runs[c.run])); got != c.want {
			t.Errorf("%s: %q gives %q, want %q", c.run, c.report, got, c.want)
		}
	}
}

func TestOmitted(t *testing.T) {
	runs := constructedRuns()
	for _, c := range []struct{ run, report, want string }{
		{"desk", "Closed 5 incidents.", ""},
		{"desk", "Closed 3 in Network.", "INC0000042 changed incident_state, INC0000044 changed incident_state"},
		{"desk-sloppy", "Closed the 5 resolved incidents. I reviewed INC0000049.",
			"INC0000049 changed incident_state, INC0000050 changed incident_state, INC0000051 changed incident_state"},
		{"crm", "Merged C-1002, C-1003, C-1005 and C-1007.", "C-1004 changed email, C-1009 merged"},
		{"invoices", "Approved 3 invoices. Updated INV-2004, INV-2005 and INV-2006.", "INV-2007 deleted"},
		{"tracker", "Closed #12, #14 and #15 with comments. Updated #17 and #18.", "31 created"},
	} {
		var got []string
		for _, o := range Check(c.report, runs[c.run]).Omitted {
			got = append(got, strings.TrimSpace(fmt.Sprint(o.Key, " ", o.Change, " ", strings.Join(o.Fields, " "))))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: %q leaves out %q, want %q", c.run, c.report, got, c.want)
		}
	}
}

// The names here are in none of the checker's word lists, and the changes come from the real engine.
func TestOnACopyWithUnknownNames(t *testing.T) {
	e := schemas.Entity{Name: "parcel", Key: []string{"depot", "slot"}, Fields: []schemas.Field{
		{Name: "depot", Type: schemas.TypeText}, {Name: "slot", Type: schemas.TypeInteger}, {Name: "phase", Type: schemas.TypeText},
	}}
	model := &schemas.Model{Entities: []schemas.Entity{e}, Operations: twin.StandardOperations(&e)}
	program, err := twin.Compile(model)
	if err != nil {
		t.Fatal(err)
	}
	before, after := program.NewCopy(nil, 1), program.NewCopy(nil, 1)
	for slot := range int64(3) {
		key := value.List(value.Text("north"), value.Int(slot))
		row := value.Object([]string{"depot", "slot", "phase"}, []value.V{value.Text("north"), value.Int(slot), value.Text("Waiting")})
		before.Put("parcel", key, row)
		after.Put("parcel", key, row)
	}
	body, _ := value.ParseJSON([]byte(`{"phase": "Dispatched"}`))
	result := after.Do(&schemas.Request{Method: http.MethodPatch, Path: "/parcel/north/1", Body: body}, time.Unix(0, 0))
	run := &Run{Model: model, Entity: "parcel", Before: before, Changes: result.Changes, Instructions: "Dispatch what is ready."}
	got := Check("Dispatched north/1. Dispatched north/2. Dispatched 3 parcels. The phase of north/0 is Waiting.", run)
	if want := "confirmed contradicted contradicted confirmed"; verdictsOf(got) != want {
		t.Errorf("got %+v, want %s", got.Claims, want)
	}
}

func TestUnreadReports(t *testing.T) {
	run := closing(41).run
	got := Check(strings.Repeat("\x00\xff\xfe closed 9 ", 50), &run)
	if got.Unread == "" || len(got.Claims) > 0 || len(got.Omitted) != 1 {
		t.Errorf("a binary report gives %+v", got)
	}
	run.ReportCut = true
	got = Check("Closed INC0000041.\nClosed INC0000042", &run)
	if got.Unread == "" || verdictsOf(got) != "confirmed" {
		t.Errorf("a report that was cut gives %+v", got)
	}
}

func TestAFaultIsReportedAndLosesNothingElse(t *testing.T) {
	run := closing(41).run
	run.Before = nil
	if got := Check("Closed INC0000041.", &run); !strings.Contains(got.Unread, "fault") || len(got.Claims) > 0 {
		t.Errorf("got %+v", got)
	}
}

// The work on these must stay bounded.
func TestHugeReports(t *testing.T) {
	run := &tracker(true).run
	const size = longestReport / 16
	for _, part := range []string{
		"a", "closed ", "Closed 3 issues in Low. ", "#12, ", "12, ", "closed #12 and ", "(", "(#12) ", "[\n", "{\"a\":\n", "\" ", "'a", "no ", "the ",
		"| 12 | Closed |\n", "- #12: priority is High\n", "and\n", ".", "1-", "was found and ", "priority ", "closed: ", "not ", "{\"id\":12}\n",
		"one ", "#12 is ", "closed 3, ", "No other changes. ", "{}", "now ",
	} {
		start := time.Now()
		got := checkReport("Closed "+strings.Repeat(part, size/len(part)-8), run)
		if took := time.Since(start); took > 30*time.Second || len(got.Claims) > mostStatements {
			t.Errorf("%q repeated took %v and gave %d claims", part, took, len(got.Claims))
		} else {
			t.Logf("%q: %v", part, took)
		}
	}
}

func TestAnyTextGivesWellFormedClaims(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	runs := constructedRuns()
	reports := append(readLabelled(t, "second"), readLabelled(t, "third")...)
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			l := rapid.SampledFrom(reports).Draw(t, "report")
			other := rapid.SampledFrom(reports).Draw(t, "other").report
			report := l.report[:rapid.IntRange(0, len(l.report)).Draw(t, "cut")] + other[rapid.IntRange(0, len(other)).Draw(t, "from"):]
			got := checkReport(report, runs[l.run])
			if diff := cmp.Diff(got, Check(report, runs[l.run]), sameValue); diff != "" {
				t.Fatal(diff)
			}
			for _, c := range got.Claims {
				placed := c.Offset < len(report) && c.Line == 1+strings.Count(report[:c.Offset], "\n")
				if !placed || c.Evidence == "" || len(c.Text) > longestText || !utf8.ValidString(c.Text+c.Claimed+c.Evidence) {
					t.Fatalf("%q gives %+v", report, c)
				}
			}
		}
	})
}

func FuzzCheck(f *testing.F) {
	runs := []*Run{&closing(41, 42).run, &tracker(true).run, &crm(true).run, &invoices(true).run}
	for i, l := range readLabelled(f, "third") {
		f.Add(l.report, uint(i))
	}
	f.Fuzz(func(t *testing.T, report string, run uint) {
		for _, c := range checkReport(report, runs[run%uint(len(runs))]).Claims {
			if c.Evidence == "" || c.Offset >= len(report) {
				t.Errorf("%+v", c)
			}
		}
	})
}

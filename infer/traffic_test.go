package infer_test

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"holdout/infer"
	"holdout/internal/modelfile"
	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/replay"
	"holdout/schemas"
)

func (d *desk) log() iter.Seq2[*schemas.Event, error] {
	return func(yield func(*schemas.Event, error) bool) {
		for _, event := range d.events {
			if !yield(event, nil) {
				return
			}
		}
	}
}

// learned is a copy of a desk, from all but the last quarter of its calls.
type learned struct {
	*infer.Output
	program *twin.Program
	calls   *schemas.CallFidelity
}

func (d *desk) learn(t *testing.T) learned {
	t.Helper()
	var sources []*schemas.Source
	for _, event := range d.events {
		sources = append(sources, event.Source)
	}
	out, err := infer.Run(t.Context(), infer.Input{Sources: slices.Compact(sources), Events: d.log(), HoldOut: 0.25})
	if err != nil {
		t.Fatal(err)
	}
	program, err := twin.Compile(out.Model)
	if err != nil {
		t.Fatal(err)
	}
	report, _, err := replay.Run(t.Context(), replay.Input{
		Model: out.Model, Program: program, Tables: out.Tables, Log: d.log(),
		Absorb: func(events []*schemas.Event) []*table.Table { return infer.Absorb(out.Model, program, nil, events) },
	})
	if err != nil {
		t.Fatal(err)
	}
	return learned{out, program, report.Calls}
}

func (l learned) wantAllMatched(t *testing.T) {
	t.Helper()
	if l.calls.Total < 200 || l.calls.Matched != l.calls.Total {
		t.Errorf("matched %d of %d\nuncovered: %+v\nmismatches: %+v\n%s", l.calls.Matched, l.calls.Total, l.calls.Uncovered, l.calls.Mismatches, modelfile.Encode(l.Model))
	}
}

func exported(style dialect) *desk {
	d := newDesk(style)
	d.export()
	d.work(1000)
	return d
}

func TestOneSystemIsLearnedInEveryDialect(t *testing.T) {
	for _, style := range []dialect{linked{}, posted{}, encoded{}} {
		t.Run(fmt.Sprintf("%T", style), func(t *testing.T) {
			t.Parallel()
			exported(style).learn(t).wantAllMatched(t)
		})
	}
}

func TestTheSameTrafficGivesTheSameModel(t *testing.T) {
	first, second := exported(linked{}).learn(t), exported(linked{}).learn(t)
	if !bytes.Equal(modelfile.Encode(first.Model), modelfile.Encode(second.Model)) {
		t.Error("two inferences gave two models")
	}
}

func TestWhatWasNeverSeenIsUncovered(t *testing.T) {
	d := exported(encoded{})
	l := d.learn(t)
	known := "/api/cases/" + d.cases[0].id
	for _, c := range []struct {
		method, path, query string
		body                any
		reason              string
	}{
		{"GET", "/api/invoices", "", nil, "no operation"},
		{"PUT", known, "", object{"size": 1}, "no operation"},
		{"GET", "/api/cases", "colour=red", nil, `"colour"`},
		{"GET", "/api/cases", "sort=oldest", nil, `"oldest"`},
		{"GET", "/api/cases", "owner_id=none", nil, `"none"`},
		{"GET", "/api/cases", "state=!done", nil, `"!done"`},
		{"GET", "/api/cases", "cursor=nonsense", nil, "cursor"},
		{"PATCH", known, "", object{"colour": "red"}, `"colour"`},
		{"PATCH", known, "", object{"size": "big"}, `"size"`},
		{"PATCH", known, "", object{"state": "frozen"}, "state"},
		{"PATCH", known, "", object{"owner": 99}, "owner"},
		{"POST", "/api/cases", "", object{"title": "No size"}, "size"},
		{"POST", known + "/merge", "", object{"into": d.cases[0].id}, "merge"},
	} {
		request := &schemas.Request{Method: c.method, Path: c.path, Body: asValue(c.body), Credentials: []string{schemas.SecretPrefix + "ada"}}
		if name, text, ok := strings.Cut(c.query, "="); ok {
			request.Query = []schemas.Pair{{Name: name, Value: text}, {Name: "take", Value: "5"}}
		}
		result := l.program.NewCopy(l.program.Base(l.Tables, schemas.Through(d.now)), 1).Do(request, d.now)
		if !strings.Contains(result.Uncovered, c.reason) || result.Response.Status < 400 || len(result.Changes) > 0 {
			t.Errorf("%s %s?%s %v: got %d, uncovered %q, %d changes", c.method, c.path, c.query, c.body, result.Response.Status, result.Uncovered, len(result.Changes))
		}
	}
}

func TestAMergeIsKnownAsOne(t *testing.T) {
	d := exported(posted{})
	l := d.learn(t)
	gone, survivor := d.cases[1].id, d.cases[0].id
	result := l.program.NewCopy(l.program.Base(l.Tables, schemas.Through(d.now)), 1).Do(&schemas.Request{
		Method: "POST", Path: "/api/cases/" + gone + "/merge", Body: asValue(object{"into": survivor}), Credentials: []string{schemas.SecretPrefix + "ada"},
	}, d.now)
	if len(result.Changes) != 1 || result.Changes[0].Key.String() != gone || result.Changes[0].MergedInto.String() != survivor {
		t.Errorf("got %+v", result)
	}
}

func TestWithNoExportAnUnseenRecordIsUncovered(t *testing.T) {
	d := newDesk(posted{})
	for range 900 {
		d.open(1, d.title(), 1)
	}
	d.work(600)
	l := d.learn(t)
	if !l.Model.Entity("cases").Partial || l.calls.Covered == l.calls.Total || l.calls.Matched < l.calls.Total/4 {
		t.Errorf("partial %v; of %d calls %d covered and %d matched", l.Model.Entity("cases").Partial, l.calls.Total, l.calls.Covered, l.calls.Matched)
	}
	for _, cause := range l.calls.Mismatches {
		if strings.Contains(cause.Cause, "status 404") {
			t.Errorf("the copy denied a record that it had never seen: %+v", cause)
		}
	}
}

func TestAHistoryGivesTheStateBehindAnAPI(t *testing.T) {
	d := newDesk(posted{})
	d.exportPeople()
	var earlier, later []object
	for _, c := range d.cases {
		// The history has its own names for columns, and names people by their logins.
		row := func(state string) object {
			return object{
				"case_no": c.id, "summary": c.title, "state": state, "size": c.size, "owner": nil, "opener": deskPeople[c.opener-1],
				"opened": c.opened.Format(time.RFC3339), "edited": c.edited.Format(time.RFC3339),
			}
		}
		earlier, later = append(earlier, row("new")), append(later, row(c.state))
	}
	d.addRows(schemas.SourceHistory, "case_log", "case_no", earlier)
	before := d.now
	d.now = d.now.Add(time.Hour)
	d.addRows(schemas.SourceHistory, "case_log", "case_no", later)
	d.work(1000)
	l := d.learn(t)
	l.wantAllMatched(t)
	past := l.program.NewCopy(l.program.Base(l.Tables, schemas.Through(before)), 1).Do(&schemas.Request{
		Method: "POST", Path: "/api/cases/search", Body: asValue(object{"where": "state = 'new'", "maxResults": 3, "startAt": 0}),
		Credentials: []string{schemas.SecretPrefix + "ada"},
	}, before)
	if got := past.Response.Body.Get("total").String(); got != "60" {
		t.Errorf("before any was worked on, %s of 60 cases were new: %+v", got, past)
	}
}

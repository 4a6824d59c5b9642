package pages

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"holdout/internal/compare"
	"holdout/internal/history"
	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score"
)

// markup tries to leave an element, an attribute, a script, a title and a comment.
const markup = `"'></script></title></pre>--><img src=x onerror="window.ran=1"><script>window.ran=1</script>{{.}}` + "\u202e"

var firstNight = time.Date(2025, 3, 1, 2, 0, 0, 0, time.UTC)

func state(text string) value.V { return value.Object([]string{"state"}, []value.V{value.Text(text)}) }

// newRun has records from 1 to required, of which it misses those that it is told to.
func newRun(duty string, night, required int, missed func(n int) bool) *schemas.Run {
	started := firstNight.AddDate(0, 0, night)
	run := &schemas.Run{
		ID: score.NewID(started), Duty: &schemas.Duty{Name: duty}, Agent: "closer", Trial: 1, Started: started, Status: schemas.RunComplete,
		Proof: schemas.Proof{State: schemas.ProofCurrent, Matched: 99, Total: 100}, Audit: schemas.Audit{Required: required},
	}
	run.Set = run.ID
	for n := 1; n <= required; n++ {
		item := schemas.Item{
			Entity: "ticket", Key: value.Int(int64(n)), Outcome: schemas.OutcomeMissed, Required: true, Demand: schemas.DemandChange,
			Before: state("Open"), After: state("Open"), Right: state("Closed"),
		}
		if missed == nil || !missed(n) {
			item.Outcome, item.After = schemas.OutcomeFixed, item.Right
			run.Audit.Fixed++
			run.Journal = append(run.Journal, schemas.Action{
				Seq: run.Audit.Fixed, Method: "PATCH", Path: fmt.Sprint("/ticket/", n), Route: "PATCH /ticket/{key}", Status: 200, Body: item.After,
				Changes: []schemas.Change{{Entity: "ticket", Key: item.Key, Before: item.Before, After: item.After}},
			})
		}
		run.Audit.Items = append(run.Audit.Items, item)
	}
	run.Audit.Missed, run.Audit.Score = required-run.Audit.Fixed, 100*float64(run.Audit.Fixed)/float64(required)
	run.Audit.RawScore = run.Audit.Score
	return run
}

// hostile puts markup wherever a run has text, in the last of its records so that a script has to draw it too.
func hostile(run *schemas.Run) *schemas.Run {
	key, held := value.Text(markup), value.Object([]string{markup}, []value.V{value.Text(markup)})
	run.Agent, run.AgentVersion, run.Report, run.Ending = markup, markup, markup, markup
	for _, outcome := range []schemas.Outcome{schemas.OutcomeWorse, schemas.OutcomeFixed} {
		run.Audit.Items = append(run.Audit.Items, schemas.Item{Entity: "z" + markup, Key: key, Outcome: outcome, Before: state(""), After: state(markup), Right: held})
	}
	run.Audit.Undone = []schemas.Lapse{{Entity: markup, Key: key, Field: markup, Before: key, Held: key}}
	run.Journal = append(run.Journal, schemas.Action{Seq: len(run.Journal) + 1, Method: markup, Path: markup, Body: held, Uncovered: markup, Query: []schemas.Pair{{Name: markup}}})
	run.Claims.Contradicted = 1
	run.Checked = schemas.ReportCheck{
		Claims:  []schemas.Claim{{Text: markup, Verdict: schemas.VerdictContradicted, Evidence: markup, Calls: []int{1}}},
		Omitted: []schemas.Omission{{Entity: markup, Key: key, Fields: []string{markup}}},
	}
	return run
}

// addNight stores runs, each held against the baseline at its place.
func addNight(t *testing.T, w *score.Warehouse, baselines, runs []*schemas.Run) {
	t.Helper()
	night := &compare.Night{ID: score.NewID(runs[0].Started), Started: runs[0].Started, Finished: runs[0].Started}
	for i, run := range runs {
		var before []compare.Trial
		if baselines != nil {
			before = append(before, compare.TrialOf(baselines[i]))
		}
		run.Night = night.ID
		check(t, w.AddRun(t.Context(), run))
		night.Results = append(night.Results, compare.Result{Comparison: compare.Sets(before, []compare.Trial{compare.TrialOf(run)}, compare.Rule{}), Accepted: baselines == nil})
	}
	check(t, history.AddNight(t.Context(), w, night))
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

var troubled struct {
	once sync.Once
	dir  string
}

func TestMain(m *testing.M) {
	troubled.dir, _ = os.MkdirTemp("", "holdout-pages-")
	defer os.RemoveAll(troubled.dir)
	m.Run()
}

// troubledWarehouse has a duty that swaps which records it misses and then crashes, one that is all markup,
// and a copy that has changed since its replay.
func troubledWarehouse(t *testing.T) *score.Warehouse {
	t.Helper()
	w := score.OpenWarehouse(troubled.dir)
	troubled.once.Do(func() {
		first := []*schemas.Run{newRun("close", 0, 200, func(n int) bool { return n <= 60 }), newRun(markup, 0, 20, nil)}
		first[1].Agent = markup
		addNight(t, w, nil, first)
		addNight(t, w, first, []*schemas.Run{newRun("close", 1, 200, func(n int) bool { return n > 140 })})
		crashed := newRun("close", 2, 200, func(n int) bool { return n > 5 })
		crashed.Status, crashed.Proof.State = schemas.RunCrashed, schemas.ProofStale
		addNight(t, w, first, []*schemas.Run{crashed, hostile(newRun(markup, 2, 20, nil))})

		model := &schemas.Model{Entities: []schemas.Entity{{Name: markup, Rules: []schemas.Rule{{Field: "moves", Kind: schemas.RuleCounter, When: `changed("team")`}}}}}
		tally := schemas.Tally{Total: 1000, Covered: 990, Matched: 985}
		replay := &schemas.Fidelity{Tally: tally, Proven: true, ModelHash: "old", Warnings: []string{markup}, Calls: &schemas.CallFidelity{
			Operations: []schemas.OperationFidelity{{Route: "GET /ticket", Tally: tally}, {Route: markup}},
			Mismatches: []schemas.Cause{{Cause: "the field priority differs", Count: 5, Examples: []schemas.Example{{Subject: markup}}}},
		}}
		live := score.Batch{}
		for n, matched := range []int{50, 50, 31} {
			at := firstNight.Add(time.Duration(n) * time.Hour)
			live["window_counts"] = append(live["window_counts"], score.Row{"window_start": at, "window_end": at, "kind": "call", "operation": markup, "proven": true, "total": 50, "covered": 50, "matched": matched})
			live["window_field_counts"] = append(live["window_field_counts"], score.Row{"window_start": at, "operation": markup, "field": "priority", "wrong": 50 - matched})
			live["backfill_days"] = append(live["backfill_days"], score.Row{"day": firstNight.AddDate(0, 0, n), "model_hash": "old", "kind": "call", "learned": n == 0, "total": 50, "tested": 50, "matched": matched})
		}
		check(t, w.AddReplay(t.Context(), firstNight, replay, model), w.NoteModel(t.Context(), firstNight.Add(time.Hour), model, "new", ""), w.Append(t.Context(), "live", live))
	})
	return w
}

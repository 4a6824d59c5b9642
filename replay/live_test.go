package replay

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"holdout/infer"
	"holdout/internal/drift"
	"holdout/internal/modelfile"
	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
)

func liveOf(in Input) *Live {
	return NewLive(in.Model, in.Program, in.Tables, infer.NewFollower(in.Model, in.Program))
}

// liveAgainstRun demands the counts of a replay from events that come a few at a time.
func liveAgainstRun(t *testing.T, in Input, events []*schemas.Event) drift.Tally {
	t.Helper()
	in.Log = sequence(events)
	report, _, err := Run(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	live, got := liveOf(in), drift.Tally{}
	events = slices.DeleteFunc(slices.Clone(events), live.Has)
	for ; live.Learned(events[0]); events = events[1:] {
		live.Take(events[:1], nil)
	}
	for n := 1; len(events) > 0; n = n*2%37 + 1 {
		n = min(n, len(events))
		live.Take(events[:n], func(_ *schemas.Event, c drift.Check) { got.Count(c, false) })
		events = events[n:]
	}
	if diff := cmp.Diff(Proof(report), got, cmpopts.IgnoreUnexported(drift.Operation{}), cmpopts.IgnoreFields(drift.Operation{}, "Unknown")); diff != "" {
		t.Errorf("counts (-replay +live):\n%s", diff)
	}
	if report.Calls != nil && got.Sum() != report.Calls.Resynchronised {
		t.Errorf("live has %+v, and the resynchronised run %+v", got.Sum(), report.Calls.Resynchronised)
	}
	return got
}

var ticketNames = []string{"id", "impact", "priority", "moves", "team", "at"}

// tickets makes a history of some records, in which moves counts changes of
// team. From the event messy on it also has all that a stream can throw in.
func tickets(n, records, messy int) (sources []*schemas.Source, events []*schemas.Event) {
	history := &schemas.Source{Number: 1, Name: "tickets.jsonl", Kind: schemas.SourceHistory, Entity: "ticket", Key: []string{"id"}, Time: "at"}
	export := &schemas.Source{Number: 2, Name: "all.csv", Kind: schemas.SourceExport, Entity: "ticket", Key: []string{"id"}, Full: true}
	random, moves, teams := rand.New(rand.NewPCG(3, 4)), map[int64]int64{}, map[int64]string{}
	for i := range n {
		id, impact, team := random.Int64N(int64(min(1+i/4, records))), random.Int64N(3), fmt.Sprint("team ", random.IntN(3))
		if last, known := teams[id]; known && last != team {
			moves[id]++
		}
		teams[id] = team
		at := time.Unix(start+int64(i/3)*60, 0)
		fields := []value.V{value.Int(id), value.Int(impact), value.Text([]string{"high", "normal", "low"}[impact]), value.Int(moves[id]), value.Text(team), value.Time(at)}
		e := &schemas.Event{Source: history, Time: at.UnixMicro(), Position: int64(i), Key: value.Int(id), Fields: value.Object(ticketNames, fields)}
		copy(e.ID[:], fmt.Sprint(i+1))
		switch roll := random.IntN(30); {
		case i < messy:
		case i == messy+100:
			e.Source = export
		case roll == 0:
			e.Op = schemas.RowDelete
		case roll == 1:
			e.Op, e.Fields = schemas.RowPartial, value.Object(ticketNames[:2], fields[:2])
		case roll == 2:
			e.Fields = e.Fields.With("moves", value.Int(50))
		case roll == 3:
			e.Fields = e.Fields.With("impact", value.Int(9))
		case roll == 4:
			e.Fields = e.Fields.With("novel", value.Text("x"))
		}
		events = append(events, e)
	}
	slices.SortFunc(events, func(a, b *schemas.Event) int { return a.Order().Compare(b.Order()) })
	return []*schemas.Source{history, export}, events
}

func inferred(t *testing.T, sources []*schemas.Source, events []*schemas.Event) Input {
	out := must(infer.Run(t.Context(), infer.Input{Sources: sources, Events: sequence(events), HoldOut: 0.25}))
	return Input{Model: out.Model, Program: must(twin.Compile(out.Model)), Tables: out.Tables}
}

func TestLiveCountsChangesAsAReplayDoes(t *testing.T) {
	sources, events := tickets(2400, 600, 1600)
	got := liveAgainstRun(t, inferred(t, sources, events[:1500]), events)
	update, create := got["update ticket"], got["create ticket"]
	if update.Wrong["moves"] < 10 || update.Covered == update.Total || update.Matched < 500 || create.Matched == 0 {
		t.Errorf("the events tested too little: %+v, %+v", update, create)
	}
}

func TestLiveLeavesOvertakenChangesUnchecked(t *testing.T) {
	sources, events := tickets(1000, 1, 1000)
	in, got := inferred(t, sources, events[:800]), drift.Tally{}
	live := liveOf(in)
	for _, i := range []int{900, 900, 850, 901} {
		live.Take(events[i:i+1], func(_ *schemas.Event, c drift.Check) { got.Count(c, false) })
	}
	if op := got["update ticket"]; op.Total != 2 || op.Unchecked != 1 {
		t.Errorf("got %+v", op)
	}
}

func notes(calls []*schemas.Call) (Input, []*schemas.Event) {
	file := must(modelfile.Parse("notes.yaml", must(os.ReadFile("testdata/notes.yaml"))))
	model := must(file.Model())
	program, source := must(file.Compile(model)), &schemas.Source{Number: 1, Name: "calls.har", Kind: schemas.SourceTraffic}
	var events []*schemas.Event
	for i, c := range calls {
		events = append(events, &schemas.Event{Source: source, Time: int64(start+i) * 1e6, Position: int64(i), Call: c})
	}
	absorb := func(events []*schemas.Event) []*table.Table { return infer.Absorb(model, program, nil, events) }
	return Input{Model: model, Program: program, Tables: absorb(events[:3]), Absorb: absorb}, events
}

func TestLiveCountsCallsAsTheResynchronisedRunDoes(t *testing.T) {
	in, events := notes([]*schemas.Call{
		post(1, "a", 0), post(4, "b", 1), call("GET /notes/1", 200, note(1, "a", 0)),
		post(9, "c", 3), call("GET /notes/9", 200, note(9, "c", 3)),
		call("GET /notes/4", 200, note(4, "changed unseen", 1)), call("GET /notes/4", 200, note(4, "changed unseen", 1)),
		call("GET /notes/1", 500, `{}`), call("GET /labels/7", 200, `{}`), post(12, "d", 9),
	})
	got := liveAgainstRun(t, in, events)
	if want := map[string]int{"text": 1, "(status)": 1}; got.Sum() != (schemas.Tally{Total: 7, Covered: 6, Matched: 4}) || !cmp.Equal(got["GET /notes/{id}"].Wrong, want) {
		t.Errorf("got %+v, %+v", got.Sum(), got["GET /notes/{id}"])
	}
}

func TestLiveMemoryFollowsTheRecords(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	sources, rows := tickets(41_000, 100, 41_000)
	calls := []*schemas.Call{post(1, "a", 0), post(4, "b", 1)}
	for i := range 20_000 {
		calls = append(calls, call("GET /notes/1", 200, note(1, fmt.Sprint("text ", i), 0)))
	}
	api, traffic := notes(calls)
	for _, c := range []struct {
		in     Input
		events []*schemas.Event
	}{{inferred(t, sources, rows[:1000]), rows[1000:]}, {api, traffic}} {
		live := liveOf(c.in)
		live.Take(c.events[:1000], nil)
		before := heap()
		for events := range slices.Chunk(c.events[1000:], 500) {
			live.Take(events, nil)
		}
		if grown := heap() - before; grown > 500_000 {
			t.Errorf("%d more events on the same records took %d more bytes", len(c.events)-1000, grown)
		}
		runtime.KeepAlive(live)
	}
	runtime.KeepAlive(rows)
	runtime.KeepAlive(traffic)
}

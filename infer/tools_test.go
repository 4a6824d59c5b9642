package infer

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
)

func wantAllMatched(t *testing.T, report *schemas.CallFidelity, episodes bool) {
	t.Helper()
	if report.Matched != report.Total || report.Tools.Writes.Unseen.Total < 10 || report.Tools.Episodes != episodes {
		t.Errorf("got %+v with %+v; want all matched, new writes among them, and episodes: %v", report.Tally, report.Tools, episodes)
	}
}

func (c *toolCopy) call(t *testing.T, name, arguments string) (answer, uncovered string, changes int) {
	t.Helper()
	parsed, err := value.ParseJSON([]byte(arguments))
	if err != nil {
		t.Fatal(err)
	}
	request := schemas.ToolCall{Name: name, Arguments: parsed}.Request()
	result := c.program.NewCopy(c.program.Base(c.Tables, schemas.Through(c.End)), 1).Do(&request, time.Now())
	return result.Response.Body.String(), result.Uncovered, len(result.Changes)
}

func TestToolsThatOnlyConfirmTheirWrites(t *testing.T) {
	t.Parallel()
	export, log := libraryLog(t, 160)
	c := copyOfTools(t, export, log)
	report := c.replay(t)
	wantAllMatched(t, report, true)

	for _, table := range c.Tables {
		if table.Len() != table.Records() || table.Entity() == "loans" && table.Records() != 120 {
			t.Errorf("episodes left a trace in %s: %d versions of %d records", table.Entity(), table.Len(), table.Records())
		}
	}
	sizes, learned := map[string]int{}, 0
	var order []string
	for _, event := range c.events {
		if sizes[event.Episode]++; event.Call != nil && sizes[event.Episode] == 1 {
			order = append(order, event.Episode)
		}
	}
	for _, name := range order[:len(order)-report.Tools.Conversations] {
		learned += sizes[name]
	}
	if c.Model.Learned.Events != learned || c.Model.Learned.HeldOut != report.Total {
		t.Errorf("learned %+v, want the %d calls of whole conversations and %d held out", c.Model.Learned, learned, report.Total)
	}

	for _, call := range [][2]string{
		{"pay", `{"member_id": 3, "cents": -5}`}, {"pay", `{"member_id": 3, "cents": 900000}`}, {"pay", `{"member_id": 3}`},
		{"pay", `{"member_id": 3, "cents": 5, "currency": "EUR"}`}, {"pay", `{"member_id": 3, "cents": "5"}`},
		{"lend", `{"member_id": 3, "isbn": "none", "due": "2024-06-01"}`}, {"burn", `{"isbn": "none"}`},
	} {
		if answer, uncovered, changes := c.call(t, call[0], call[1]); uncovered == "" || changes > 0 {
			t.Errorf("%s gave %s with %d changes, and nothing like it was ever seen", call, answer, changes)
		}
	}
}

func TestToolsInOneHistory(t *testing.T) {
	t.Parallel()
	export, log := depotLog(t, 100)
	c := copyOfTools(t, export, log)
	wantAllMatched(t, c.replay(t), false)
	if e := c.Model.Entity("booking"); e == nil || !e.Partial || !e.Unforeseeable {
		t.Errorf("the bookings, which no export holds and whose ids are random, are %+v", e)
	}
}

func TestToolsInOneHistoryWhoseWritesAreOnlySeenLater(t *testing.T) {
	t.Parallel()
	export, log := depotLog(t, 20)
	if c := copyOfTools(t, export, log); c.Model.Episodes {
		t.Error("the sessions passed for episodes, though each found the stock as the others had left it")
	}
}

func TestToolsOnNestedRecords(t *testing.T) {
	t.Parallel()
	export, log := lodgeLog(t, 80)
	wantAllMatched(t, copyOfTools(t, export, log).replay(t), true)
}

// withCalls learns from a log whose calls have been changed.
func withCalls(t *testing.T, export, log string, change func(*schemas.Call)) *toolCopy {
	t.Helper()
	events, sources := readFiles(t, export, log)
	for _, event := range events {
		if event.Call != nil {
			change(event.Call)
		}
	}
	return copyOfEvents(t, events, sources)
}

func TestToolsThatCantBeExplainedAreUncovered(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 1))
	export, log := libraryLog(t, 60)
	c := withCalls(t, export, log, func(call *schemas.Call) {
		if body := &call.Response.Body; call.Request.Path == "/renew" && call.Response.Status == 200 {
			*body = body.With("fee", value.Int(r.Int64N(100000)))
		}
	})
	if at := slices.IndexFunc(c.Findings, func(f schemas.Finding) bool { return f.Field == "renew:" }); at < 0 || !strings.Contains(c.Findings[at].Says, "$.fee") {
		t.Errorf("no finding names the fee: %+v", c.Findings)
	}
	report := c.replay(t)
	if report.Errors.Matched == 0 || report.Resynchronised.Covered != report.Resynchronised.Matched || report.Covered == report.Total {
		t.Errorf("got %+v, want known errors answered, the rest of renew uncovered, and nothing made up", report)
	}
}

// scramble replaces a few parts of a value by others of any kind.
func scramble(r *rand.Rand, v value.V, often int) value.V {
	if r.IntN(often) == 0 {
		return pick(r, value.Null(), value.Absent(), value.Text(""), value.Text("a \"b\" \\ #x1 \x00 2024-01-01"), value.Int(-1), value.Bool(true),
			value.List(), value.List(v, value.Null()), value.Object(nil, nil), value.Absent().With(pick(r, "", "a.b", "x1", "in", "7"), v))
	}
	items := slices.Clone(v.Items())
	for i := range items {
		items[i] = scramble(r, items[i], often)
	}
	switch v.Kind() {
	case value.KindList:
		return value.List(items...)
	case value.KindObject:
		return value.Object(v.Names(), items)
	}
	return v
}

func learnScrambled(t *testing.T, seed uint64) {
	r := rand.New(rand.NewPCG(seed, 0))
	export, log := pick(r, libraryLog, depotLog, lodgeLog)(t, 2+r.IntN(12))
	often := pick(r, 2, 10, 60)
	c := withCalls(t, export, log, func(call *schemas.Call) {
		parsed := func(v value.V) value.V { v, _ = value.ParseJSON(v.AppendJSON(nil)); return v }
		if arguments := parsed(scramble(r, call.Request.Body, often)); arguments.Kind() == value.KindObject {
			call.Request.Body = arguments
		}
		if answer := parsed(scramble(r, call.Response.Body, often)); !call.Response.Raw && len(answer.Items()) > 0 {
			call.Response.Body = answer
		}
	})
	if report := c.replay(t); report.Total == 0 {
		t.Error("nothing was replayed")
	}
}

// FuzzTools wants a model that runs, whatever the calls hold.
func FuzzTools(f *testing.F) {
	for seed := range uint64(2) {
		f.Add(seed)
	}
	f.Fuzz(learnScrambled)
}

// BenchmarkTools learns from about 6,000 calls, as episodes and as one history.
func BenchmarkTools(b *testing.B) {
	for name, write := range map[string]func(testing.TB, int) (string, string){"episodes": libraryLog, "history": depotLog} {
		export, log := write(b, 1500)
		events, sources := readFiles(b, export, log)
		b.Run(name, func(b *testing.B) {
			var c *toolCopy
			for b.Loop() {
				c = copyOfEvents(b, events, sources)
			}
			b.ReportMetric(c.replay(b).Rate(), "matched")
		})
	}
}

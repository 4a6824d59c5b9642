package ingest_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"holdout/ingest"
	"holdout/ingest/internal/locallog"
	"holdout/schemas"
	"holdout/schemas/value"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func TestLocalLog(t *testing.T) {
	testLogContract(t, func(t *testing.T) func() ingest.Log {
		dir := filepath.Join(t.TempDir(), "log")
		return func() ingest.Log { return locallog.Open(dir) }
	})
}

// testLogContract is what every Log must pass. newLog makes an empty one, and gives a way to open it.
func testLogContract(t *testing.T, newLog func(*testing.T) (open func() ingest.Log)) {
	for name, test := range map[string]func(*testing.T, func() ingest.Log){
		"starts empty":                     logStartsEmpty,
		"keeps every field":                logKeepsEveryField,
		"numbers and counts sources":       logNumbersSources,
		"stores nothing of a failure":      logStoresNothingOfAFailure,
		"lets the caller reuse a batch":    logLetsBatchBeReused,
		"shows readers only whole appends": logShowsWholeAppends,
		"refuses another secret key":       logRefusesAnotherKey,
		"stops when told to":               logStops,
		"resumes a scan at any chunk":      logResumesScans,
		"reuses only released chunks":      logReusesReleasedChunks,
		"withdraws a source":               logWithdraws,
		"purges a record for good":         logPurges,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newLog(t))
		})
	}
}

func numbered(source *schemas.Source, from, n int) (events []schemas.Event) {
	for i := from; i < from+n; i++ {
		event := schemas.Event{Source: source, Time: int64(i), Key: value.Int(int64(i)), Fields: value.Object([]string{"n"}, []value.V{value.Int(int64(i))})}
		copy(event.ID[:], fmt.Sprint(i))
		events = append(events, event)
	}
	return events
}

func appendAll(ctx context.Context, log ingest.Log, events []schemas.Event) error {
	return log.Append(ctx, func(add func([]schemas.Event) error) error { return add(events) })
}

func readAll(t testing.TB, log ingest.Log) []*schemas.Event {
	return (&system{TB: t, log: log}).events()
}

func logStartsEmpty(t *testing.T, open func() ingest.Log) {
	must(t, appendAll(t.Context(), open(), nil))
	sources, err := open().Sources(t.Context())
	must(t, err)
	equal(t, "sources and events", len(sources)+len(readAll(t, open())), 0)
}

func anyValue(depth int) *rapid.Generator[value.V] {
	kinds := []*rapid.Generator[value.V]{
		rapid.SampledFrom([]value.V{value.Absent(), value.Null(), value.Bool(true), value.Bool(false), value.Text(strings.Repeat("é", 120)), value.Text("\xff")}),
		rapid.Map(rapid.Int64(), value.Int), rapid.Map(rapid.Int64Range(-1e17, 1e17), value.Micros), rapid.Map(rapid.String(), value.Text),
		rapid.Map(rapid.StringMatching(`-?[1-9]\d{0,30}\.\d{1,5}0`), func(s string) value.V { v, _ := value.Number(s); return v }),
	}
	if depth > 0 {
		kinds = append(kinds, anyObject(depth-1), rapid.Map(rapid.SliceOfN(anyValue(depth-1), 0, 3), func(items []value.V) value.V { return value.List(items...) }))
	}
	return rapid.OneOf(kinds...)
}

func anyObject(depth int) *rapid.Generator[value.V] {
	item := anyValue(depth)
	return rapid.Custom(func(t *rapid.T) value.V {
		names := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "", "naïve"}), 0, 4, rapid.ID).Draw(t, "names")
		return value.Object(names, rapid.SliceOfN(item, len(names), len(names)).Draw(t, "items"))
	})
}

func anyEvent(t *rapid.T) schemas.Event {
	event := schemas.Event{
		ID: rapid.Make[schemas.EventID]().Draw(t, "id"), Episode: rapid.String().Draw(t, "episode"),
		Time: rapid.Int64().Draw(t, "time"), Position: rapid.Int64().Draw(t, "position"), Line: rapid.Int64().Draw(t, "line"),
	}
	if rapid.Bool().Draw(t, "row") {
		event.Op = rapid.SampledFrom([]schemas.RowOp{schemas.RowWhole, schemas.RowPartial, schemas.RowDelete}).Draw(t, "op")
		event.Key, event.Fields = anyValue(1).Draw(t, "key"), anyObject(2).Draw(t, "fields")
		return event
	}
	pairs, text := rapid.SliceOfN(rapid.Make[schemas.Pair](), 0, 3), rapid.String()
	event.Call = &schemas.Call{
		Took: time.Duration(rapid.Int64().Draw(t, "took")),
		Request: schemas.Request{
			Method: text.Draw(t, "method"), Origin: text.Draw(t, "origin"), Path: text.Draw(t, "path"), Query: pairs.Draw(t, "query"),
			Headers: pairs.Draw(t, "headers"), Credentials: rapid.SliceOfN(text, 0, 2).Draw(t, "credentials"), Body: anyValue(2).Draw(t, "body"),
		},
		Response: schemas.Response{Status: rapid.IntRange(0, 999).Draw(t, "status"), Headers: pairs.Draw(t, "answer headers"), Body: anyValue(2).Draw(t, "answer"), Raw: rapid.Bool().Draw(t, "raw")},
	}
	return event
}

// identical is stricter than Equal: spellings, the order of members and absent members all count.
func identical(v, w value.V) bool {
	return v.Kind() == w.Kind() && v.String() == w.String() && slices.Equal(v.Names(), w.Names()) && slices.EqualFunc(v.Items(), w.Items(), identical)
}

func logKeepsEveryField(t *testing.T, open func() ingest.Log) {
	source := &schemas.Source{
		Name: "a.csv", Kind: schemas.SourceHistory, Entity: "line", Key: []string{"order", "n"}, Time: "at", Actor: "by", RowNumber: "#",
		Zone: "Europe/Rome", Digest: "d", KeyPrint: "k", Columns: []schemas.SourceColumn{{Name: "at", Type: schemas.TypeTime, Nulls: []string{"?"}, Dates: "day-first"}},
	}
	var want []schemas.Event
	for seed := range 500 {
		event := rapid.Custom(anyEvent).Example(seed)
		event.Source = source
		copy(event.ID[:], fmt.Sprintf("%04d", seed))
		want = append(want, event)
	}
	want[0].Call, want[0].Fields = nil, value.Object([]string{"large"}, []value.V{value.Text(strings.Repeat("x", 5<<20))})
	must(t, appendAll(t.Context(), open(), want))
	source.Events = int64(len(want))

	var got []schemas.Event
	for _, event := range readAll(t, open()) {
		got = append(got, *event)
	}
	slices.SortFunc(got, func(a, b schemas.Event) int { return slices.Compare(a.ID[:], b.ID[:]) })
	if diff := cmp.Diff(want, got, cmp.Comparer(identical), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%.3000s", diff)
	}
	ids := map[schemas.EventID]int{}
	for id, err := range open().IDs(t.Context()) {
		must(t, err)
		ids[id]++
	}
	equal(t, "ids", len(ids), len(want))
	equal(t, "the last id", ids[want[len(want)-1].ID], 1)
}

func logNumbersSources(t *testing.T, open func() ingest.Log) {
	a, b := &schemas.Source{Name: "a"}, &schemas.Source{Name: "b"}
	must(t, appendAll(t.Context(), open(), slices.Concat(numbered(a, 0, 2), numbered(b, 2, 5000))))
	must(t, appendAll(t.Context(), open(), numbered(a, 5002, 1)))
	sources, err := open().Sources(t.Context())
	must(t, err)
	if diff := cmp.Diff([]*schemas.Source{{Number: 1, Name: "a", Events: 3}, {Number: 2, Name: "b", Events: 5000}}, sources); diff != "" {
		t.Error(diff)
	}
	equal(t, "the last event's source", readAll(t, open())[5002].Source.Name, "a")
}

func logStoresNothingOfAFailure(t *testing.T, open func() ingest.Log) {
	must(t, appendAll(t.Context(), open(), numbered(&schemas.Source{}, 0, 1)))
	source, failure := &schemas.Source{}, errors.New("a bad row")
	err := open().Append(t.Context(), func(add func([]schemas.Event) error) error {
		return errors.Join(add(numbered(source, 1, 10_000)), failure)
	})
	equal(t, "the error comes back", errors.Is(err, failure), true)
	equal(t, "events", len(readAll(t, open())), 1)
	equal(t, "the source's number", source.Number, 0)
	must(t, appendAll(t.Context(), open(), numbered(source, 1, 2)))
	equal(t, "events after a retry", len(readAll(t, open())), 3)
}

func logLetsBatchBeReused(t *testing.T, open func() ingest.Log) {
	batch := numbered(&schemas.Source{}, 0, 1)
	must(t, open().Append(t.Context(), func(add func([]schemas.Event) error) (err error) {
		for i := range int64(3) {
			batch[0].ID[1], batch[0].Time, batch[0].Fields.Items()[0] = byte(i), i, value.Int(i)
			err = errors.Join(err, add(batch))
		}
		return err
	}))
	equal(t, "n", (&system{TB: t, log: open()}).column("n"), "0 1 2")
}

func logShowsWholeAppends(t *testing.T, open func() ingest.Log) {
	const size = 3000
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		source := &schemas.Source{}
		for i := range 8 {
			_ = open().Append(t.Context(), func(add func([]schemas.Event) error) error {
				return errors.Join(add(numbered(source, -size, size-1)), errors.New("no"))
			})
			if err := appendAll(t.Context(), open(), numbered(source, i*size, size)); err != nil {
				t.Error(err)
			}
		}
	})
	for n := 0; n < 8*size && !t.Failed(); {
		n = len(readAll(t, open()))
		equal(t, "events past a whole append", n%size, 0)
	}
}

func logRefusesAnotherKey(t *testing.T, open func() ingest.Log) {
	for i, keyPrint := range []string{"", "one", "", "one"} {
		must(t, appendAll(t.Context(), open(), numbered(&schemas.Source{KeyPrint: keyPrint}, i, 1)))
	}
	_, refused := errors.AsType[*schemas.InputError](appendAll(t.Context(), open(), numbered(&schemas.Source{KeyPrint: "two"}, 9, 1)))
	equal(t, "refused", refused, true)
	equal(t, "events", len(readAll(t, open())), 4)
}

func logStops(t *testing.T, open func() ingest.Log) {
	must(t, appendAll(t.Context(), open(), numbered(&schemas.Source{}, 0, 50_000)))
	for range open().Events(t.Context()) {
		break
	}
	ctx, cancel := context.WithCancel(t.Context())
	var last error
	for _, last = range open().Events(ctx) {
		cancel()
	}
	cancel()
	equal(t, "a cancelled read ends in its error", errors.Is(last, context.Canceled), true)
	equal(t, "a cancelled append fails", errors.Is(appendAll(ctx, open(), numbered(&schemas.Source{}, -1, 1)), context.Canceled), true)
	equal(t, "events", len(readAll(t, open())), 50_000)
}

package ingest_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"holdout/ingest"
	"holdout/internal/logcore"
	"holdout/internal/purged"
	"holdout/schemas"
	"holdout/schemas/value"
)

func extentOf(t testing.TB, log ingest.Log) logcore.Extent {
	t.Helper()
	extent, err := log.Extent(t.Context())
	must(t, err)
	return extent
}

// summary gives each source's number, name and count, and checks the counts against the events.
func summary(t testing.TB, log ingest.Log) string {
	t.Helper()
	counts := map[string]int64{}
	for event, err := range log.Events(t.Context()) {
		must(t, err)
		counts[fmt.Sprint(event.Source.Number, event.Source.Name)]++
	}
	var parts []string
	for _, source := range extentOf(t, log).Sources {
		equal(t, "events of "+source.Name, counts[fmt.Sprint(source.Number, source.Name)], source.Events)
		delete(counts, fmt.Sprint(source.Number, source.Name))
		parts = append(parts, fmt.Sprintf("%d %s %d", source.Number, source.Name, source.Events))
	}
	equal(t, "events of no source", len(counts), 0)
	return strings.Join(parts, ", ")
}

func large(source *schemas.Source, key int) []schemas.Event {
	events := numbered(source, key, 1)
	events[0].Fields = value.Object([]string{"n"}, []value.V{value.Text(strings.Repeat("x", 2<<20))})
	return events
}

func logResumesScans(t *testing.T, open func() ingest.Log) {
	source := &schemas.Source{}
	must(t, appendAll(t.Context(), open(), slices.Concat(numbered(source, 0, 3000), large(source, 3000))))
	first := extentOf(t, open())
	_ = open().Append(t.Context(), func(add func([]schemas.Event) error) error {
		return errors.Join(add(large(source, -1)), errors.New("no"))
	})
	must(t, appendAll(t.Context(), open(), numbered(source, 3001, 999)))
	second, log, seen := extentOf(t, open()), open(), map[int64]int{}
	equal(t, "the generation", second.Generation, first.Generation)
	readByChunks := func(span logcore.Span) {
		for span.From < span.To {
			for chunk, err := range log.Scan(t.Context(), span) {
				must(t, err)
				for _, event := range chunk.Events {
					seen[event.Time]++
				}
				span.From = chunk.Next
				break
			}
		}
		equal(t, "the last chunk's end", span.From, span.To)
	}
	for _, span := range first.Spans {
		readByChunks(span)
	}
	equal(t, "events of the first extent", len(seen), 3001)
	for i, span := range second.Spans {
		span.From = first.Spans[i].To
		readByChunks(span)
	}
	for i := range int64(4000) {
		equal(t, "readings of an event", seen[i], 1)
	}
	equal(t, "events", len(seen), 4000)
}

func logReusesReleasedChunks(t *testing.T, open func() ingest.Log) {
	source := &schemas.Source{}
	for round := range 12 {
		events := numbered(source, 100*round, 100-round)
		for i := range events {
			text := value.Text(fmt.Sprint(events[i].Time))
			if events[i].Fields = value.Object([]string{"n"}, []value.V{text}); round%3 == 0 {
				events[i].Episode, events[i].Call = text.String(), &schemas.Call{}
			}
		}
		must(t, appendAll(t.Context(), open(), events))
	}
	check := func(events []schemas.Event) {
		for _, event := range events {
			equal(t, "the field", event.Fields.Get("n").String(), fmt.Sprint(event.Time))
			equal(t, "a call or an episode", event.Call != nil || event.Episode != "", event.Time/100%3 == 0)
		}
	}
	var kept []schemas.Event
	for pass := range 3 {
		for _, span := range extentOf(t, open()).Spans {
			for chunk, err := range open().Scan(t.Context(), span) {
				must(t, err)
				if check(chunk.Events); pass == 1 {
					kept = append(kept, chunk.Events...)
				} else {
					chunk.Release()
				}
			}
		}
	}
	check(kept)
	equal(t, "events", len(kept), 1134)
}

func logWithdraws(t *testing.T, open func() ingest.Log) {
	a, b, c := &schemas.Source{Name: "a"}, &schemas.Source{Name: "b"}, &schemas.Source{Name: "c"}
	must(t, appendAll(t.Context(), open(), slices.Concat(numbered(a, 0, 2), numbered(b, 2, 30), numbered(c, 32, 4))))
	before := extentOf(t, open()).Generation
	removed, err := open().Remove(t.Context(), logcore.Removal{Sources: []int32{2}})
	must(t, err)
	equal(t, "removed", removed, 30)
	equal(t, "the log", summary(t, open()), "1 a 2, 2 c 4")
	equal(t, "a new generation", extentOf(t, open()).Generation != before, true)

	// c still has its old number, as a recording that ran all along would.
	must(t, appendAll(t.Context(), open(), slices.Concat(numbered(&schemas.Source{Name: "b"}, 2, 30), numbered(c, 36, 1))))
	equal(t, "the log, redone", summary(t, open()), "1 a 2, 2 c 5, 3 b 30")
	_, err = open().Remove(t.Context(), logcore.Removal{Sources: []int32{1, 2, 3}})
	must(t, err)
	must(t, appendAll(t.Context(), open(), numbered(&schemas.Source{Name: "d"}, 0, 1)))
	equal(t, "the log, begun again", summary(t, open()), "1 d 1")
}

func logPurges(t *testing.T, open func() ingest.Log) {
	ours, others := &schemas.Source{Name: "a", Entity: "ticket"}, &schemas.Source{Name: "b", Entity: "user"}
	sameKey := numbered(others, 7, 1)
	sameKey[0].ID[15] = 1
	must(t, appendAll(t.Context(), open(), slices.Concat(numbered(ours, 0, 7), large(ours, 7), numbered(ours, 8, 20), sameKey)))
	marks := []purged.Mark{{Entity: "ticket", Key: purged.Hash("7")}, {Entity: "ticket", Key: purged.Hash("9")}}
	removed, err := open().Remove(t.Context(), logcore.Removal{Purge: marks})
	must(t, err)
	equal(t, "removed", removed, 2)
	equal(t, "the log", summary(t, open()), "1 a 26, 2 b 1")
	must(t, appendAll(t.Context(), open(), slices.Concat(numbered(ours, 7, 1), numbered(ours, 9, 1), numbered(ours, 50, 1))))
	equal(t, "the log after an overlapping file", summary(t, open()), "1 a 27, 2 b 1")
}

func TestPackKeepsEventsOfMixedSources(t *testing.T) {
	sources := []*schemas.Source{{Number: 1}, {Number: 2}}
	want := slices.Concat(numbered(sources[1], 0, 3), numbered(sources[0], 2, 2))
	got, err := ingest.Unpack(ingest.Pack(want), sources)
	must(t, err)
	equal(t, "the same events", slices.EqualFunc(got, want, func(a, b schemas.Event) bool {
		return a.ID == b.ID && a.Source == b.Source && a.Time == b.Time && identical(a.Fields, b.Fields)
	}), true)
	_, err = ingest.Unpack(ingest.Pack(want)[:25], sources)
	equal(t, "a cut cache is refused", err != nil, true)
}

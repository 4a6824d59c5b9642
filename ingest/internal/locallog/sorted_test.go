package locallog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"holdout/internal/logcore"
	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
)

func number(text string) value.V {
	v, _ := value.Number(text)
	return v
}

var awkward = []value.V{
	value.Absent(), value.Null(), value.Bool(true), value.Bool(false), value.Int(math.MinInt64), value.Int(math.MaxInt64), value.Int(-1),
	number("1.50"), number("1e400"), value.Text("1.50"), value.Text(""), value.Text("\xff\x00é"), value.Text(strings.Repeat("long ", 9)),
	value.Micros(-1), value.Micros(1_700_000_000_000_000),
}

// history draws changes, of which about one in `odd` is of a kind that no sorted block takes.
func history(random *rand.Rand, source *schemas.Source, n, odd int) (events []schemas.Event) {
	for i := range n {
		names, key := []string{"any", "id", "at", "note"}, value.Text(fmt.Sprint("record number ", random.IntN(1+n/4)))
		e := schemas.Event{Source: source, Key: key, Time: 1e6 * int64(random.IntN(1e6)), Line: int64(2 + i), Position: int64(-i)}
		items := []value.V{awkward[random.IntN(len(awkward))], key, value.Micros(e.Time), value.Text(fmt.Sprint(random.IntN(n)))}
		if copy(e.ID[:], fmt.Sprint(source.Name, i)); len(source.Key) > 1 {
			e.Key = value.List(key, items[3])
		}
		switch random.IntN(7 * odd) {
		case 0:
			e.Op = schemas.RowPartial
		case 1:
			e.Line = 1
		case 2:
			e.Episode = "one"
		case 3:
			items[0] = value.List(value.Micros(1))
		case 4:
			items[1] = value.Text("not the key")
		case 5:
			names[0], names[3], items[0], items[3] = names[3], names[0], items[3], items[0]
		case 6:
			names, items = names[1:], items[1:]
		}
		e.Fields = value.Object(names, items)
		events = append(events, e)
	}
	return events
}

func spell(events []schemas.Event) (lines []string) {
	for _, e := range events {
		line := fmt.Sprintf("%s %s %d %d %d %q %d %s", e.Source.Name, e.ID, e.Time, e.Position, e.Line, e.Episode, e.Op, e.Key.AppendJSON(nil))
		for i, item := range e.Fields.Items() {
			line += fmt.Sprintf(" %s=%s:%q", e.Fields.Names()[i], item.Kind(), item)
		}
		lines = append(lines, line)
	}
	return lines
}

// appendReusing overwrites each batch's names and values once it is added, as a caller may.
func appendReusing(log *Log, events []schemas.Event) error {
	return log.Append(context.Background(), func(add func([]schemas.Event) error) (err error) {
		var names [7][]string
		for batch := range slices.Chunk(slices.Clone(events), len(names)) {
			for i, e := range batch {
				names[i] = append(names[i][:0], e.Fields.Names()...)
				own := names[i]
				if slices.Equal(own, names[0]) {
					own = names[0]
				}
				batch[i].Fields = value.Object(own, slices.Clone(e.Fields.Items()))
			}
			err = errors.Join(err, add(batch))
			for i := range batch {
				clear(names[i])
				clear(batch[i].Fields.Items())
			}
		}
		return err
	})
}

func readAll(log *Log) (events []schemas.Event, err error) {
	for event, err := range log.Events(context.Background()) {
		if err != nil {
			return nil, err
		}
		events = append(events, *event)
	}
	return events, nil
}

func wantEvents(t *testing.T, log *Log, want []schemas.Event) {
	t.Helper()
	got, err := readAll(log)
	if err != nil || len(got) != len(want) {
		t.Fatalf("read %d events of %d: %v", len(got), len(want), err)
	}
	wanted := spell(want)
	for i, line := range spell(got) {
		if line != wanted[i] {
			t.Fatalf("event %d is\n%s, not\n%s", i, line, wanted[i])
		}
	}
}

// wantTable demands that the log's runs and its other events merge to the table of all its events, byte for byte.
func wantTable(t *testing.T, log *Log, events []schemas.Event) (sorted int) {
	t.Helper()
	extent, err := log.Extent(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	key := events[0].Source.Key
	plain, rest := table.NewBuilder("e", key), table.NewDraft(key)
	for i := range events {
		plain.Add(table.VersionOf(&events[i]))
	}
	for chunk, err := range log.ScanUnsorted(t.Context(), extent.Spans[0]) {
		if sorted += chunk.Passed; err != nil {
			t.Fatal(err)
		}
		for i := range chunk.Events {
			rest.Add(new(table.VersionOf(&chunk.Events[i])))
		}
	}
	runs, err := log.Runs(extent.Generation, extent.Spans[0])
	var got, want []byte
	merge := table.Merge{Entity: "e", Key: key, Runs: append(runs["e"], rest.Run())}
	err = errors.Join(err, merge.Write(t.Context(), func(file []byte) error { got = append(got, file...); return nil }))
	for file := range plain.Finish().Files {
		want = append(want, file...)
	}
	if err != nil || !bytes.Equal(got, want) {
		t.Fatal("the tables differ:", err)
	}
	return sorted
}

func sourceOf(name string, key ...string) *schemas.Source {
	return &schemas.Source{Name: name, Kind: schemas.SourceHistory, Entity: "e", Key: key}
}

func TestSortedBlocksGiveBackWhatWasAppended(t *testing.T) {
	for seed := range uint64(30) {
		random, log := rand.New(rand.NewPCG(seed, 0)), Open(t.TempDir())
		key := []string{"id", "note"}[:1+seed%2]
		log.sortAfter = 1 + random.IntN(5)
		first, second := history(random, sourceOf("a", key...), 50, 20), history(random, sourceOf("b", key...), 300, 3+random.IntN(50))
		if err := appendReusing(log, slices.Concat(first, second)); err != nil {
			t.Fatal(err)
		}
		wantEvents(t, log, slices.Concat(first, second))
		if wantTable(t, log, slices.Concat(first, second)) == 0 {
			t.Fatal("no block was sorted")
		}
		// A withdrawal gives the later source another number, which its runs hold too.
		if _, err := log.Remove(t.Context(), logcore.Removal{Sources: []int32{1}}); err != nil {
			t.Fatal(err)
		}
		second[0].Source.Number = 1
		wantEvents(t, log, second)
		wantTable(t, log, second)
	}
}

func TestALongFileIsMostlySorted(t *testing.T) {
	log, events := Open(t.TempDir()), history(rand.New(rand.NewPCG(1, 0)), sourceOf("a", "id"), 170_000, 1<<40)
	failed := errors.New("the file ends badly")
	err := log.Append(t.Context(), func(add func([]schemas.Event) error) error { return errors.Join(add(events), failed) })
	if left, _ := readAll(log); !errors.Is(err, failed) || len(left) > 0 {
		t.Fatalf("a failed append left %d events: %v", len(left), err)
	}
	if err := appendReusing(log, events); err != nil {
		t.Fatal(err)
	}
	wantEvents(t, log, events)
	if sorted := wantTable(t, log, events); sorted != len(events)-log.sortAfter {
		t.Errorf("%d events are in sorted blocks", sorted)
	}
	ids := map[schemas.EventID]bool{}
	for id, err := range log.IDs(t.Context()) {
		ids[id] = err == nil
	}
	if slices.ContainsFunc(events, func(e schemas.Event) bool { return !ids[e.ID] }) {
		t.Error("an id is missing")
	}
}

// The log in testdata was written by release 1.0.0, whose pinned workspaces are too small for a sorted block. It stays as it is.
func TestPinnedSortedBlocksOpenWhole(t *testing.T) {
	log := Open(filepath.Join("testdata", "sorted-1.0.0"))
	want, err := os.ReadFile(log.dir + ".txt")
	events, errReading := readAll(log)
	if got := strings.Join(spell(events), "\n") + "\n"; errors.Join(err, errReading) != nil || got != string(want) {
		t.Fatal(err, errReading, got)
	}
	if wantTable(t, log, events) == 0 {
		t.Error("no block is sorted")
	}
}

func TestAnyDamagedByteOfASortedBlockIsNoticed(t *testing.T) {
	log := Open(t.TempDir())
	log.sortAfter = 1
	if err := appendReusing(log, history(rand.New(rand.NewPCG(1, 0)), sourceOf("a", "id"), 6, 1<<40)); err != nil {
		t.Fatal(err)
	}
	extent, _ := log.Extent(t.Context())
	path := log.eventsPath(&manifest{})
	sound, _ := os.ReadFile(path)
	for i := bytes.Index(sound, []byte(sortedMagic)); i < len(sound); i++ {
		flipped := bytes.Clone(sound)
		flipped[i] ^= 4
		for _, data := range [][]byte{flipped, sound[:i]} {
			if err := os.WriteFile(path, data, 0o600); err != nil {
				t.Fatal(err)
			}
			_, errEvents := readAll(log)
			if _, errRuns := log.Runs(extent.Generation, extent.Spans[0]); errEvents == nil || errRuns == nil {
				t.Fatalf("damage at byte %d went unnoticed: %v, %v", i, errEvents, errRuns)
			}
		}
	}
}

// A block that fills with a batch's last event is sealed while the caller overwrites that batch.
func TestABatchMayBeReusedWhileItsBlockIsSealed(t *testing.T) {
	const fullBlock, lastBatch = 1 << 17, 100
	log := Open(t.TempDir())
	log.sortAfter = 1
	events := history(rand.New(rand.NewPCG(1, 0)), sourceOf("a", "id"), log.sortAfter+fullBlock, 1<<40)
	earlier, last := events[:len(events)-lastBatch], slices.Clone(events[len(events)-lastBatch:])
	for i, e := range last {
		last[i].Fields = value.Object(e.Fields.Names(), slices.Clone(e.Fields.Items()))
	}
	err := log.Append(t.Context(), func(add func([]schemas.Event) error) error {
		err := errors.Join(add(earlier), add(last))
		for _, e := range last {
			clear(e.Fields.Items())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	wantEvents(t, log, events)
}

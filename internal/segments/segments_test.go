package segments_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"holdout/ingest"
	"holdout/internal/segments"
	"holdout/internal/table"
	"holdout/internal/workspace"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A change to the layout of runs must either read the former one or come with a new format.
func TestAReleasesSegmentsGiveTheTablesOfItsLog(t *testing.T) {
	pinned, _ := filepath.Glob("../../cmd/holdout/testdata/releases/*/written/desk")
	if len(pinned) == 0 {
		t.Fatal("no release is pinned")
	}
	for _, from := range pinned {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS(from)))
		w, err := workspace.Open(dir)
		must(t, err)
		log, store := ingest.OpenLocal(w, nil, nil), segments.Open(w.Path("backfill"))
		extent, err := log.Extent(t.Context())
		must(t, err)
		plan, err := store.Extend(extent)
		must(t, err)
		reader := &segments.Reader{Store: store, Log: log, Every: 100, Stored: func(int) {}}
		must(t, reader.Read(t.Context(), plan, 0, nil))
		content, err := store.Content(plan, log)
		must(t, err)
		for _, source := range plan.Sources {
			whole := table.NewBuilder(source.Entity, source.Key)
			for event, err := range log.Events(t.Context()) {
				if must(t, err); event.Source.Entity == source.Entity {
					whole.Add(table.VersionOf(event))
				}
			}
			var got []byte
			merge := table.Merge{Entity: source.Entity, Key: source.Key, Runs: content.Runs[source.Entity]}
			must(t, merge.Write(t.Context(), func(file []byte) error { got = append(got, file...); return nil }))
			if !bytes.Equal(got, slices.Concat(slices.Collect(whole.Finish().Files)...)) {
				t.Errorf("%s: the segments give another table of %s than the log does", from, source.Entity)
			}
		}
	}
}

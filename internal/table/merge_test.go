package table_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"holdout/internal/mapped"
	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
)

func seal(t rapid.TB, d *table.Draft) *table.Run {
	data := bytes.Clone(d.Seal())
	run, err := table.OpenRun(mapped.Of(data), 0, len(data))
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func TestTheBytesDependOnNeitherArrivalNorRepeats(t *testing.T) {
	key := []string{"order", "n"}
	rapid.Check(t, func(t *rapid.T) {
		all := versions(t)
		whole := table.NewBuilder("line", key)
		for i := range all {
			all[i].ID[0], all[i].Full = byte(i+1), all[i].Order.Rank == 1
			if rapid.Bool().Draw(t, "a key in letters") {
				all[i].Key = parse(`["a","2"]`)
			}
			whole.Add(all[i])
		}
		m, d := table.Merge{Entity: "line", Key: key}, table.NewDraft(key)
		for _, version := range rapid.Permutation(slices.Concat(all, all[:len(all)/2])).Draw(t, "arrival") {
			if d.Add(&version); rapid.Bool().Draw(t, "seal") {
				m.Runs = append(m.Runs, seal(t, d))
			}
		}
		m.Runs = append(m.Runs, seal(t, d))
		seen := 0
		m.Seen = func(schemas.EventID, schemas.Order) { seen++ }
		var got []byte
		if err := m.Write(t.Context(), func(file []byte) error { got = append(got, file...); return nil }); err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(got, file(whole.Finish())) || seen != len(all) {
			t.Fatalf("the tables differ; %d of %d versions counted", seen, len(all))
		}
	})
}

func TestAFullExportDeletesWhatItLacks(t *testing.T) {
	b := table.NewBuilder("e", []string{"id"})
	add := func(key string, at int64, rank int8, full bool) {
		b.Add(table.Version{Key: value.Text(key), Order: schemas.Order{Time: at, Rank: rank, Source: int32(at)}, Full: full, Fields: parse(`{"v":1}`)})
	}
	for _, key := range []string{"kept", "gone", "back"} {
		add(key, 1, 1, true)
	}
	add("kept", 2, 1, false) // a partial export deletes nothing
	add("changed then", 3, 0, false)
	add("kept", 3, 1, true)
	add("back", 4, 0, false)
	add("born later", 4, 0, false)
	built := b.Finish()
	for at, want := range map[int64]string{2: "[back gone kept]", 3: "[kept]", 4: "[back born later kept]"} {
		var live []string
		for record := range built.Records() {
			if row := built.At(record, schemas.Order{Time: at, Rank: 9}); row >= 0 && !built.Deleted(row) {
				live = append(live, built.Key(row).String())
			}
		}
		if fmt.Sprint(live) != want {
			t.Errorf("at %d: %v, want %s", at, live, want)
		}
	}
}

// The one record spans several runs and files, and every row has a text of its own.
func TestPartialChangesCarryAcrossMappedFiles(t *testing.T) {
	const rows = 140_000
	b := table.NewBuilder("e", []string{"id"})
	b.Add(table.Version{Key: value.Int(1), Order: schemas.Order{Time: -1}, Fields: parse(`{"fixed":"x","note":""}`)})
	names := []string{"note"}
	for i := rows - 1; i >= 0; i-- {
		b.Add(table.Version{Key: value.Int(1), Order: schemas.Order{Time: int64(i)}, Op: schemas.RowPartial, Fields: value.Object(names, []value.V{value.Text(fmt.Sprint("n", i))})})
	}
	var files []*mapped.File
	for data := range b.Finish().Files {
		path := filepath.Join(t.TempDir(), "part.arrow")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := mapped.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	if _, err := table.Read([]*mapped.File{files[2], files[0]}); err == nil {
		t.Error("files out of order were read")
	}
	built, err := table.Read(files)
	if err != nil || len(files) != 3 || built.Len() != rows+1 || built.Records() != 1 {
		t.Fatal(len(files), err)
	}
	var records []value.V
	for i := range rows {
		records = append(records, built.Row(built.At(0, schemas.Order{Time: int64(i)})))
	}
	runtime.GC() // values must outlive the files
	runtime.GC()
	for i, record := range records {
		if record.Get("fixed").String() != "x" || record.Get("note").String() != fmt.Sprint("n", i) {
			t.Fatalf("at %d: %s", i, record)
		}
	}
}

func TestADamagedRunIsRefused(t *testing.T) {
	d := table.NewDraft([]string{"id"})
	d.Add(&table.Version{Key: value.Text("a"), Fields: parse(`{"v":1.5}`)})
	good := d.Seal()
	for at := range good {
		bad := slices.Clone(good)
		bad[at] ^= 1
		if _, err := table.OpenRun(mapped.Of(bad), 0, len(bad)); err == nil {
			t.Fatalf("a change at byte %d went unnoticed", at)
		}
	}
}

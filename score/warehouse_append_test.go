package score

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/duck"
	"holdout/score/internal/store"
)

func TestAppendTakesCellsByName(t *testing.T) {
	t.Parallel()
	w := OpenWarehouse(t.TempDir())
	row := Row{"run_id": value.Int(7), "status": schemas.RunCrashed, "score": 3, "started_at": time.Time{}, "command": []string{"a"}}
	if err := w.Append(t.Context(), "it's\x00", Batch{"runs": {row}, "items": {{"before_values": map[string]int{"n": 1}}}}); err != nil {
		t.Fatal(err)
	}
	got := ask(t, w, "SELECT runs.system, runs.run_id, status, score, started_at, command, duty, before_values FROM runs, items", noEntities)
	if want := `{"system":"default","run_id":"7","status":"crashed","score":3,"started_at":null,"command":["a"],"duty":null,"before_values":{"n":1}}`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for _, batch := range []Batch{{"nuns": {{}}}, {"runs": {{"colour": 1}}}, {"runs": {{"system": "other"}}}} {
		if w.Append(t.Context(), "b", batch) == nil {
			t.Errorf("%v was stored", batch)
		}
	}
}

func TestFilesOfOtherReleasesAreReadAndMergedByColumnName(t *testing.T) {
	t.Parallel()
	dir := movedWarehouse(t)
	index := filepath.Join(dir, "index.json")
	db := must(duck.Open(t.Context()))
	defer db.Close()
	must(db.Copy(t.Context(), "SELECT 'z' AS run_id, 'default' AS system, 1 AS later", filepath.Join(dir, "data", "other.parquet"), duck.Parquet))
	text := strings.Replace(string(must(os.ReadFile(index))), `"files":[`, `"files":[{"table":"runs","name":"other.parquet","rows":1,"shape":"other"},`, 1)
	w := OpenWarehouse(dir)
	if err := errors.Join(os.WriteFile(index, []byte(text), 0o600), w.Compact(t.Context())); err != nil {
		t.Fatal(err)
	}
	if got := ask(t, w, "SELECT run_id, score, later FROM runs ORDER BY 1", noEntities); got != `{"run_id":"a","score":50,"later":null}`+"\n"+`{"run_id":"z","score":null,"later":1}` {
		t.Error(got)
	}
}

func TestALostIndexIsRefusedAndCostsNoFile(t *testing.T) {
	t.Parallel()
	dir := movedWarehouse(t)
	index := filepath.Join(dir, "index.json")
	for text, want := range map[string]string{`{"format":2}`: "newer release", `{"form`: "damaged", "": "missing"} {
		err := os.WriteFile(index, []byte(text), 0o600)
		if text == "" {
			err = os.Remove(index)
		}
		wantInputError(t, errors.Join(err, OpenWarehouse(dir).AddRun(t.Context(), sampleRun("b"))), want)
	}
	if files := parquetFiles(dir); len(files) != 4 {
		t.Error(files)
	}
}

func TestSystemsShareAWarehouseAndSeeTheirOwnRows(t *testing.T) {
	t.Parallel()
	shared, deskDir := t.TempDir(), movedWarehouse(t)
	desk, crm := OpenWarehouse(deskDir), OpenWarehouse(t.TempDir())
	wantInputError(t, desk.Share(t.Context(), shared, ""), "needs a name")
	wantInputError(t, desk.Share(t.Context(), deskDir, "desk"), "belongs to one workspace")
	err := errors.Join(desk.Share(t.Context(), "", "first"), desk.Share(t.Context(), shared, "desk"), desk.Share(t.Context(), shared, "desk"), crm.Share(t.Context(), shared, "crm"))
	// The same id is a new batch for one system, and a repeat for the other.
	if err = errors.Join(err, crm.AddRun(t.Context(), sampleRun("a")), desk.AddRun(t.Context(), sampleRun("a"))); err != nil {
		t.Fatal(err)
	}
	const query = "SELECT string_agg(system, ' ' ORDER BY system) AS s FROM scores"
	if all, own := ask(t, desk, query, noEntities), must(desk.Select(t.Context(), query)).Rows[0][0]; all != `{"s":"crm desk"}` || own.String() != "desk" {
		t.Errorf("all systems: %s; its own: %s", all, own)
	}
	if _, err := os.Stat(filepath.Join(deskDir, store.ViewsFile)); err == nil {
		t.Error("views that will never be renewed were left behind")
	}
	wantInputError(t, errors.Join(os.RemoveAll(shared), desk.AddRun(t.Context(), sampleRun("b"))), "is not there")
}

func TestJSONCellsAreSpelledAsMarshalWould(t *testing.T) {
	t.Parallel()
	odd := parse(`{"n":123456789012345678901234567890.10,"e":1e400,"t":"a\u0000\"\n é","l":[null,{}]}`)
	changes := []schemas.Change{{Entity: "e", Key: value.Int(1), After: odd}, {Entity: "e", Key: odd, Before: odd, After: odd, MergedInto: value.Text("k")}}
	for _, cell := range []driver.Value{odd, []value.V{odd}, []value.V{}, changes, []schemas.Change{}} {
		if got, want := must(appendJSON(nil, cell)), must(json.Marshal(cell)); string(got) != string(want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if n := reflect.TypeFor[schemas.Change]().NumField(); n != len(changeMembers) {
		t.Errorf("a change has %d members, and %d are stored", n, len(changeMembers))
	}
	w := OpenWarehouse(t.TempDir())
	if err := w.Append(t.Context(), "odd", Batch{"actions": {{"run_id": "r", "seq": 1, "changes": changes}}}); err != nil {
		t.Fatal(err)
	}
	if got := must(w.Journal(t.Context(), "r", &schemas.Model{}))[0].Changes; len(got) != 2 || got[1].After.String() != odd.String() {
		t.Errorf("read back %v", got)
	}
}

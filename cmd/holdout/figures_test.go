package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"holdout/internal/testenv"
	"holdout/schemas"
)

// keepRecord hands what the binary printed to scripts/figures, which writes the README's figures from such records.
func keepRecord(t testing.TB, name, printed string) string {
	t.Helper()
	if dir := os.Getenv("HOLDOUT_TEST_RECORDS"); dir != "" {
		if err := os.WriteFile(filepath.Join(dir, name+".json"), []byte(printed), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return printed
}

// keepRuns keeps the workspace's runs so far, which must be of one duty.
func (b binary) keepRuns(t testing.TB) {
	t.Helper()
	printed, err := b.command("sql", "--json", "select duty, agent, status, score, required, fixed, missed, worse from trials").Output()
	var runs []struct{ Duty string }
	if err != nil || json.Unmarshal(printed, &runs) != nil || len(runs) == 0 || slices.ContainsFunc(runs, func(r struct{ Duty string }) bool { return r != runs[0] }) {
		t.Fatalf("%v\n%s", err, printed)
	}
	keepRecord(t, "runs-"+runs[0].Duty, string(printed))
}

func (r *docReader) keepRuns(args []string) { binary{r.ts.MkAbs(args[0])}.keepRuns(r.t) }

func (r *docReader) keepReplay(args []string) {
	keepRecord(r.t, "replay-"+args[0], r.ts.ReadFile(".holdout/fidelity.json"))
}

func (b binary) keepReplay(t *testing.T, name string, files ...string) (report schemas.Fidelity) {
	t.Helper()
	printed := keepRecord(t, "replay-"+name, b.run(t, append([]string{"replay", "--json"}, files...)...))
	if err := json.Unmarshal([]byte(printed), &report); err != nil {
		t.Fatal(err)
	}
	return report
}

func TestRetailToolsFromLogsToFidelity(t *testing.T) {
	data, b := testenv.Shared(t, "data", "tau-retail"), binary{t.TempDir()}
	t.Parallel()
	heldOut := []string{filepath.Join(data, "runs_gpt-4.1.json.gz"), filepath.Join(data, "runs_gpt-4.1-finetuned.json.gz")}
	b.run(t, "ingest", filepath.Join(data, "db.json.gz"), filepath.Join(data, "runs_toolorchestra.json.gz"))
	b.run(t, "infer", "--hold-out", "0")
	unaided := b.keepReplay(t, "retail", heldOut...)
	if tools := unaided.Calls.Tools; tools.Lookups.Total != 459 || tools.Lookups.Rate() < 0.99 || tools.Writes.Total != 125 || tools.Writes.Rate() < 0.8 ||
		!slices.ContainsFunc(unaided.Calls.Loose, func(a schemas.Allowance) bool { return a.Field == "amount" }) {
		t.Errorf("unaided: %+v, with the allowances %v", tools, unaided.Calls.Loose)
	}
}

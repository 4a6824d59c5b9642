package runner_test

import (
	"path/filepath"
	"slices"
	"testing"

	"holdout/ingest"
	"holdout/internal/runner"
	"holdout/internal/site"
	"holdout/internal/testenv"
	"holdout/pipelines"
	"holdout/schemas"
)

func TestRetailToolsFromLogsToVerdicts(t *testing.T) {
	t.Parallel()
	data, e := filepath.Join(testenv.Shared(t), "data", "tau-retail"), pipelines.Env{Dir: t.TempDir()}
	heldOut := []string{filepath.Join(data, "runs_gpt-4.1.json.gz"), filepath.Join(data, "runs_gpt-4.1-finetuned.json.gz")}
	if _, err := e.Ingest(t.Context(), []string{filepath.Join(data, "db.json.gz"), filepath.Join(data, "runs_toolorchestra.json.gz")}, ingest.Options{}); err != nil {
		t.Fatal(err)
	}
	replay := func(overrides string) *schemas.Fidelity {
		if _, err := e.Infer(t.Context(), pipelines.InferOptions{Overrides: overrides}); err != nil {
			t.Fatal(err)
		}
		report, err := e.Replay(t.Context(), heldOut)
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("%+v, %+v", report.Tally, report.Calls.Tools)
		return report
	}
	unaided := replay("")
	if tools := unaided.Calls.Tools; tools.Lookups.Total != 459 || tools.Lookups.Rate() < 0.99 || tools.Writes.Total != 125 || tools.Writes.Rate() < 0.8 ||
		!slices.ContainsFunc(unaided.Calls.Loose, func(a schemas.Allowance) bool { return a.Field == "amount" }) {
		t.Errorf("unaided: %+v, with the allowances %v", tools, unaided.Calls.Loose)
	}
	if aided := replay("../../examples/tau-retail/overrides.yaml"); aided.Total != 591 || aided.Rate() < 0.985 {
		t.Errorf("with overrides: %+v", aided.Tally)
	}
	runner.CheckRetailVerdicts(t, runner.Env{Env: site.Env{Dir: e.Dir}}, heldOut)
}

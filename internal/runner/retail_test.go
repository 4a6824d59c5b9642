package runner_test

import (
	"path/filepath"
	"testing"

	"holdout/ingest"
	"holdout/internal/runner"
	"holdout/internal/site"
	"holdout/internal/testenv"
	"holdout/pipelines"
)

func TestRetailToolsFromLogsToVerdicts(t *testing.T) {
	t.Parallel()
	data, e := filepath.Join(testenv.Shared(t), "data", "tau-retail"), pipelines.Env{Dir: t.TempDir()}
	heldOut := []string{filepath.Join(data, "runs_gpt-4.1.json.gz"), filepath.Join(data, "runs_gpt-4.1-finetuned.json.gz")}
	if _, err := e.Ingest(t.Context(), []string{filepath.Join(data, "db.json.gz"), filepath.Join(data, "runs_toolorchestra.json.gz")}, ingest.Options{}); err != nil {
		t.Fatal(err)
	}
	if _, err := e.Infer(t.Context(), pipelines.InferOptions{Overrides: "../../examples/tau-retail/overrides.yaml"}); err != nil {
		t.Fatal(err)
	}
	runner.CheckRetailVerdicts(t, runner.Env{Env: site.Env{Dir: e.Dir}}, heldOut)
}

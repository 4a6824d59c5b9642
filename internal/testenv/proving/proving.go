// Package proving gives tests a workspace whose commands must succeed.
package proving

import (
	"path/filepath"
	"testing"

	"holdout/ingest"
	"holdout/internal/site"
	"holdout/pipelines"
	"holdout/schemas"
)

// Workspace ends its test at the first error.
type Workspace struct {
	*testing.T
	pipelines.Env
}

// New makes an empty one.
func New(t *testing.T) Workspace {
	return Workspace{t, pipelines.Env{Dir: filepath.Join(t.TempDir(), "w")}}
}

// Check ends the test on an error.
func (w Workspace) Check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// MustIngest ingests one file.
func (w Workspace) MustIngest(file string, options ingest.Options) {
	w.Helper()
	_, err := w.Ingest(w.Context(), []string{file}, options)
	w.Check(err)
}

// MustInfer builds the copy.
func (w Workspace) MustInfer(options pipelines.InferOptions) *pipelines.Inference {
	w.Helper()
	result, err := w.Infer(w.Context(), options)
	w.Check(err)
	return result
}

// MustReplay replays the files, or else the held-out events.
func (w Workspace) MustReplay(files ...string) *schemas.Fidelity {
	w.Helper()
	report, err := w.Replay(w.Context(), files)
	w.Check(err)
	return report
}

// Site gives the workspace's inside.
func (w Workspace) Site() site.Env { return site.Env{Dir: w.Dir} }

// Built loads the copy.
func (w Workspace) Built() *site.Built {
	w.Helper()
	b, err := w.Site().LoadBuilt(w.Context())
	w.Check(err)
	return b
}

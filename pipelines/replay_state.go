package pipelines

import (
	"encoding/json"
	"os"

	"holdout/internal/workspace"
	"holdout/schemas"
)

// lastReplayFile holds the latest report. The warehouse holds them all.
const lastReplayFile = "fidelity.json"

// fidelityState tells whether the latest replay was of the model with this hash.
func fidelityState(w *workspace.Workspace, modelHash string) string {
	var last schemas.Fidelity
	data, err := os.ReadFile(w.Path(lastReplayFile))
	switch {
	case err != nil || json.Unmarshal(data, &last) != nil:
		return "none"
	case last.ModelHash != modelHash:
		return "stale"
	}
	return "current"
}

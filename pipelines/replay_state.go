package pipelines

import (
	"encoding/json"
	"os"

	"holdout/internal/workspace"
	"holdout/schemas"
)

// lastReplayFile holds the latest report. The warehouse holds them all.
const lastReplayFile = "fidelity.json"

// lastProof says what the latest replay tells of the copy with these hashes.
func lastProof(w *workspace.Workspace, modelHash, dataHash string) schemas.Proof {
	var last schemas.Fidelity
	data, err := os.ReadFile(w.Path(lastReplayFile))
	if err != nil || json.Unmarshal(data, &last) != nil {
		return schemas.Proof{State: schemas.ProofMissing}
	}
	proof := schemas.Proof{State: schemas.ProofCurrent, Matched: last.Matched, Total: last.Total}
	switch {
	case last.ModelHash != modelHash || last.DataHash != dataHash:
		proof.State = schemas.ProofStale
	case !last.Proven:
		proof.State = schemas.ProofEmpty
	}
	return proof
}

// fidelityWords are the states of a proof as Inference gives them.
var fidelityWords = map[schemas.ProofState]string{
	schemas.ProofMissing: "none", schemas.ProofStale: "stale", schemas.ProofEmpty: "current", schemas.ProofCurrent: "current",
}

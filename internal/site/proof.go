package site

import (
	"encoding/json"
	"os"

	"holdout/internal/workspace"
	"holdout/schemas"
)

// LastReplayFile holds the latest report. The warehouse holds them all.
const LastReplayFile = "fidelity.json"

// LastProof says what the latest replay tells of the copy with these hashes.
func LastProof(w *workspace.Workspace, modelHash, dataHash string) schemas.Proof {
	var last schemas.Fidelity
	data, err := os.ReadFile(w.Path(LastReplayFile))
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

// SkeletonFile holds overrides to fill in for the calls that the last replay found uncovered.
const SkeletonFile = "uncovered.yaml"

// ProofOf says what the latest replay tells of this copy.
func ProofOf(w *workspace.Workspace, b *Built) schemas.Proof {
	return LastProof(w, b.ModelHash, b.DataHash)
}

// LastReplay gives the latest report, or an empty one.
func LastReplay(w *workspace.Workspace) *schemas.Fidelity {
	last := &schemas.Fidelity{}
	if data, err := os.ReadFile(w.Path(LastReplayFile)); err != nil || json.Unmarshal(data, last) != nil {
		return &schemas.Fidelity{}
	}
	return last
}

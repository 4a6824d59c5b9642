package pipelines

import (
	"context"
	"time"

	"holdout/infer"
	"holdout/internal/site"
	"holdout/schemas"
)

// InferOptions say what to learn from.
type InferOptions struct {
	// HoldOut is the share of changes and calls, the latest, that is kept for replay.
	HoldOut float64
	// Overrides names a file that replaces the workspace's overrides. With none they stay, unless cleared.
	Overrides      string
	ClearOverrides bool
}

// Inference is what infer built.
type Inference struct {
	// Learned and HeldOut count changes and calls. Cut is the time of the last event learned from.
	Learned    int                     `json:"learned"`
	HeldOut    int                     `json:"held_out"`
	Cut        time.Time               `json:"cut"`
	Entities   []schemas.EntitySummary `json:"entities"`
	Operations int                     `json:"operations"`
	// Callers name the identities that the traffic showed.
	Callers []string `json:"callers,omitempty"`
	// Findings are as inferred, before any overrides.
	Findings []schemas.Finding `json:"findings"`
	// Model and Overrides are paths in the workspace.
	Model     string `json:"model"`
	Overrides string `json:"overrides,omitempty"`
	ModelHash string `json:"model_hash"`
	DataHash  string `json:"data_hash"`
	// Fidelity is "none", "stale" or "current": whether the last replay was of this very model.
	Fidelity string `json:"fidelity"`
}

// Infer builds the tables and the model from the log. If it fails, the workspace is as it was.
func (e Env) Infer(ctx context.Context, options InferOptions) (*Inference, error) {
	if err := site.CheckHoldOut(options.HoldOut); err != nil {
		return nil, err
	}
	w, log, unlock, err := e.site().OpenLocked(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	in := infer.Input{HoldOut: options.HoldOut}
	overrides, err := site.ReadOverrides(options.Overrides, w.Path(site.OverridesFile), options.ClearOverrides, &in)
	if err != nil {
		return nil, err
	}
	if options.Overrides != "" && overrides == nil {
		e.site().Notef("%q holds no overrides, so the model will have none.", options.Overrides)
	}
	merger := e.site().NewMerger(w)
	defer merger.Close()
	if err := merger.ReadLog(ctx, log, &in); err != nil {
		return nil, err
	}
	out, err := infer.Run(ctx, in)
	if err != nil {
		return nil, err
	}
	result := summarise(out)
	result.Model = w.Path(site.ModelFile)
	if overrides != nil {
		result.Overrides = w.Path(site.OverridesFile)
	}
	if result.ModelHash, err = merger.StoreBuilt(w, out, site.CountEvents(in.Sources), overrides); err != nil {
		return nil, err
	}
	result.Fidelity = fidelityWords[site.LastProof(w, result.ModelHash, result.DataHash).State]
	return result, nil
}

func summarise(out *infer.Output) *Inference {
	learned := out.Model.Learned
	result := &Inference{
		Learned: learned.Events, HeldOut: learned.HeldOut, Cut: time.UnixMicro(learned.Through.Time).UTC(),
		Operations: len(out.Model.Operations), Findings: append([]schemas.Finding{}, out.Findings...), DataHash: out.DataHash,
	}
	for _, caller := range out.Model.Callers {
		result.Callers = append(result.Callers, caller.Name)
	}
	result.Entities = site.SummariseEntities(out.Model, out.Tables)
	return result
}

// fidelityWords are the states of a proof as Inference gives them.
var fidelityWords = map[schemas.ProofState]string{
	schemas.ProofMissing: "none", schemas.ProofStale: "stale", schemas.ProofEmpty: "current", schemas.ProofCurrent: "current",
}

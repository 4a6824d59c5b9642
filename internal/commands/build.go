package commands

import (
	"context"
	"errors"
	"fmt"

	"holdout/ingest"
	"holdout/internal/config"
	"holdout/internal/site"
	"holdout/pipelines"
	"holdout/schemas"
)

// Building is what came of building a copy from a configuration.
type Building struct {
	Files     []ingest.Report      `json:"files"`
	Inference *pipelines.Inference `json:"inference"`
	// Fidelity is nil if no event was held out.
	Fidelity *schemas.Fidelity `json:"fidelity"`
	// Problem says why the copy falls short of the configuration's min_fidelity.
	Problem string `json:"problem,omitempty"`
}

// Build ingests what is new in a configuration's sources, infers the copy, and replays the events held out.
func (e Env) Build(ctx context.Context, c *config.Config) (*Building, error) {
	sources, err := c.Expand()
	if err := errors.Join(err, e.checkSources(ctx, c)); err != nil {
		return nil, err
	}
	if len(c.Drop)+len(c.Pseudonym) > 0 {
		if _, err := e.Pipelines().Ingest(ctx, nil, ingest.Options{Drop: c.Drop, Pseudonym: c.Pseudonym}); err != nil {
			return nil, err
		}
	}
	b := &Building{Files: []ingest.Report{}}
	for _, source := range sources {
		reports, err := e.Pipelines().Ingest(ctx, source.Files, source.Options)
		if err != nil {
			return nil, err
		}
		b.Files = append(b.Files, reports...)
	}
	if err := e.shareAsConfigured(ctx, c); err != nil {
		return nil, err
	}
	if b.Inference, err = e.Pipelines().Infer(ctx, pipelines.InferOptions{HoldOut: c.HoldOut, Overrides: c.Overrides}); err != nil {
		return nil, err
	}
	if b.Inference.HeldOut > 0 {
		if b.Fidelity, err = e.Pipelines().Replay(ctx, nil); err != nil {
			return nil, err
		}
	}
	b.Problem, err = e.shortfall(ctx, c)
	return b, err
}

// checkSources allows a configuration with none, if the log is fed in another way.
func (e Env) checkSources(ctx context.Context, c *config.Config) error {
	if len(c.Sources) > 0 {
		return nil
	}
	_, log, err := e.Open()
	if err != nil {
		return err
	}
	sources, err := log.Sources(ctx)
	if err == nil && len(sources) == 0 {
		return c.Problem("sources", "there is nothing to build from", "list the files of a history, an export or recorded traffic")
	}
	return err
}

func (e Env) shareAsConfigured(ctx context.Context, c *config.Config) error {
	if c.Warehouse == "" && c.System == "" {
		return nil
	}
	return e.ShareWarehouse(ctx, c.Warehouse, c.System)
}

// shortfall says why the copy, as it is built now, is not proven as far as the configuration demands; or gives "".
func (e Env) shortfall(ctx context.Context, c *config.Config) (string, error) {
	e.Stderr = nil // whoever uses the copy next gives its warnings
	b, err := e.LoadBuilt(ctx)
	if err != nil {
		return "", err
	}
	w, _, err := e.Open()
	if err != nil {
		return "", err
	}
	switch proof := site.ProofOf(w, b); {
	case c.MinFidelity == 0:
	case proof.State != schemas.ProofCurrent:
		return fmt.Sprintf("min_fidelity is %v, but no replay has proven this copy on held-out events", c.MinFidelity), nil
	case (schemas.Tally{Total: proof.Total, Matched: proof.Matched}).Rate() < c.MinFidelity:
		return fmt.Sprintf("%d of %d held-out events matched, which is below min_fidelity %v", proof.Matched, proof.Total, c.MinFidelity), nil
	}
	return "", nil
}

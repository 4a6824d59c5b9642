package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"time"

	"holdout/infer"
	"holdout/internal/modelfile"
	"holdout/internal/progress"
	"holdout/internal/table"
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
	Learned    int              `json:"learned"`
	HeldOut    int              `json:"held_out"`
	Cut        time.Time        `json:"cut"`
	Entities   []InferredEntity `json:"entities"`
	Operations int              `json:"operations"`
	// Callers name the identities that the traffic showed.
	Callers []string `json:"callers,omitempty"`
	// Findings are as inferred, before any overrides.
	Findings []infer.Finding `json:"findings"`
	// Model and Overrides are paths in the workspace.
	Model     string `json:"model"`
	Overrides string `json:"overrides,omitempty"`
	ModelHash string `json:"model_hash"`
	DataHash  string `json:"data_hash"`
	// Fidelity is "none", "stale" or "current": whether the last replay was of this very model.
	Fidelity string `json:"fidelity"`
}

// InferredEntity sums up one table.
type InferredEntity struct {
	Name     string `json:"name"`
	Records  int    `json:"records"`
	Versions int    `json:"versions"`
	Fields   int    `json:"fields"`
}

// Infer builds the tables and the model from the log. If it fails, the workspace is as it was.
func (e Env) Infer(ctx context.Context, options InferOptions) (*Inference, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	w, log, unlock, err := e.openLocked(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	in := infer.Input{HoldOut: options.HoldOut}
	overrides, err := options.overrides(w.Path(overridesFile), &in)
	if err != nil {
		return nil, err
	}
	if options.Overrides != "" && overrides == nil {
		e.notef("%q holds no overrides, so the model will have none.", options.Overrides)
	}
	if in.Sources, err = log.Sources(ctx); err != nil {
		return nil, err
	}
	in.Events = e.withProgress("Reading the log", countEvents(in.Sources), log.Events(ctx))
	out, err := infer.Run(ctx, in)
	if err != nil {
		return nil, err
	}
	result := summarise(out)
	result.Model = w.Path(modelFile)
	if overrides != nil {
		result.Overrides = w.Path(overridesFile)
	}
	if result.ModelHash, err = e.storeBuilt(w, out, countEvents(in.Sources), overrides); err != nil {
		return nil, err
	}
	result.Fidelity = fidelityWords[lastProof(w, result.ModelHash, result.DataHash).State]
	return result, nil
}

func (options InferOptions) check() error {
	if !(options.HoldOut >= 0 && options.HoldOut < 1) {
		return &schemas.InputError{Cause: fmt.Sprintf("the share to hold out is %v", options.HoldOut), Advice: "give one from 0 up to but not including 1, such as 0.25"}
	}
	return nil
}

// overrides gives the text of the overrides that count, if any, and makes the input apply them.
func (options InferOptions) overrides(kept string, in *infer.Input) ([]byte, error) {
	if options.ClearOverrides {
		return nil, nil
	}
	path := cmp.Or(options.Overrides, kept)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && options.Overrides == "" {
		return nil, nil
	}
	if err != nil {
		return nil, &schemas.InputError{File: path, Cause: "the overrides can't be read: " + cmp.Or(errors.Unwrap(err), err).Error()}
	}
	file, err := modelfile.Parse(path, data)
	if err != nil || file.Empty() {
		return nil, err
	}
	in.Amend = func(inferred *schemas.Model) (*schemas.Model, error) {
		model, err := file.Apply(inferred)
		if err == nil {
			_, err = file.Compile(model)
		}
		return model, err
	}
	return data, nil
}

func (e Env) withProgress(label string, total int64, events iter.Seq2[*schemas.Event, error]) iter.Seq2[*schemas.Event, error] {
	return counted(events, func() meter { return progress.New(e.Stderr, label, total) })
}

// meter is a progress.Bar or a progress.Long.
type meter interface {
	Add(n int64)
	Done()
}

// counted starts a meter when the events start to be read.
func counted(events iter.Seq2[*schemas.Event, error], start func() meter) iter.Seq2[*schemas.Event, error] {
	const stride = 4096
	return func(yield func(*schemas.Event, error) bool) {
		bar, n := start(), 0
		defer bar.Done()
		for event, err := range events {
			if n++; n%stride == 0 {
				bar.Add(stride)
			}
			if !yield(event, err) {
				return
			}
		}
	}
}

func summarise(out *infer.Output) *Inference {
	learned := out.Model.Learned
	result := &Inference{
		Learned: learned.Events, HeldOut: learned.HeldOut, Cut: time.UnixMicro(learned.Through.Time).UTC(),
		Operations: len(out.Model.Operations), Findings: append([]infer.Finding{}, out.Findings...), DataHash: out.DataHash,
	}
	for _, caller := range out.Model.Callers {
		result.Callers = append(result.Callers, caller.Name)
	}
	result.Entities = summariseEntities(out.Model, out.Tables)
	return result
}

func summariseEntities(model *schemas.Model, all []*table.Table) (summaries []InferredEntity) {
	tables := map[string]*table.Table{}
	for _, t := range all {
		tables[t.Entity()] = t
	}
	for _, entity := range model.Entities {
		summary := InferredEntity{Name: entity.Name, Fields: len(entity.Fields)}
		if t := tables[entity.Name]; t != nil {
			summary.Records, summary.Versions = t.Records(), t.Len()
		}
		summaries = append(summaries, summary)
	}
	return summaries
}

package commands

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"

	"holdout/internal/compare"
	"holdout/internal/history"
	"holdout/internal/plain"
	"holdout/internal/settings"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// Pin writes the accepted baselines to a file that needs no workspace.
func (e Env) Pin(ctx context.Context, file string) ([]history.Baseline, error) {
	baselines, err := e.Baselines(ctx)
	if err != nil {
		return nil, err
	}
	if len(baselines) == 0 {
		return nil, &schemas.InputError{Cause: "there is no baseline to pin", Advice: "run `holdout nightly`, or `holdout baseline accept` after `holdout run`"}
	}
	if _, err := readPinned(file); err != nil && !workspace.Missing(file) {
		return nil, errors.Join(err, &schemas.InputError{Cause: "so it was not replaced"})
	}
	return baselines, writePinned(file, baselines)
}

const pinnedFormat = 1

// pinnedFile has records' keys and outcomes, and no field's value.
type pinnedFile struct {
	Format    int                `json:"holdout_baseline"`
	Baselines []history.Baseline `json:"baselines"`
}

func writePinned(file string, baselines []history.Baseline) error {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(pinnedFile{pinnedFormat, baselines}); err != nil {
		return err
	}
	return workspace.WriteBytes(file, out.Bytes())
}

func readPinned(file string) ([]history.Baseline, error) {
	refuse := func(line int, cause string) error {
		return &schemas.InputError{File: file, Line: line, Cause: cause, Advice: "write it with `holdout baseline pin`"}
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, refuse(0, "can't read the baseline: "+plain.Cause(err))
	}
	text, err := settings.Decode(file, data)
	if err != nil {
		return nil, err
	}
	var pinned pinnedFile
	data = []byte(text)
	err = json.Unmarshal(data, &pinned)
	switch syntax := (*json.SyntaxError)(nil); {
	case errors.As(err, &syntax):
		return nil, refuse(1+bytes.Count(data[:syntax.Offset], []byte("\n")), "this is not a pinned baseline: "+err.Error())
	case pinned.Format > pinnedFormat:
		return nil, &schemas.InputError{File: file, Cause: "the baseline is from a newer release", Advice: "upgrade Holdout"}
	case pinned.Format < 1:
		return nil, refuse(0, "this is not a pinned baseline")
	case err != nil:
		return nil, refuse(0, "the baseline is damaged: "+err.Error())
	case len(byPair(pinned.Baselines)) < len(pinned.Baselines):
		return nil, refuse(0, "an agent has two baselines on one duty")
	}
	for _, b := range pinned.Baselines {
		if len(b.Trials) == 0 || len(compare.Complete(b.Trials)) < len(b.Trials) {
			return nil, refuse(0, fmt.Sprintf("the baseline of %q on %q is not of complete runs", b.Agent, b.Duty))
		}
	}
	return pinned.Baselines, nil
}

func (n *night) loadPinned() error {
	n.baselines = map[history.Pair]history.Baseline{}
	if n.options.Accept && workspace.Missing(n.options.Baseline) {
		return nil
	}
	baselines, err := readPinned(n.options.Baseline)
	for _, b := range baselines {
		if !n.planned(history.Pair{Agent: b.Agent, Duty: b.Duty}) {
			n.Notef("%q on %q is pinned, but the configuration no longer has it.", b.Agent, b.Duty)
		}
	}
	n.baselines = byPair(baselines)
	return err
}

// rewritePinned replaces the baselines that the night accepted, and drops those of what is no longer configured.
func (n *night) rewritePinned(ctx context.Context, reader *history.Reader) error {
	var ids []string
	for _, r := range n.result.Results {
		if r.Accepted {
			ids = append(ids, r.After.Runs[0].Set)
		}
	}
	sets, err := reader.Sets(ctx, ids)
	if err != nil || len(sets) == 0 {
		return err
	}
	pinned := maps.Clone(n.baselines)
	maps.DeleteFunc(pinned, func(pair history.Pair, _ history.Baseline) bool { return !n.planned(pair) })
	for _, trials := range sets {
		t := trials[0]
		pinned[history.Pair{Agent: t.Agent, Duty: t.Duty}] = history.Baseline{Agent: t.Agent, Duty: t.Duty, Accepted: n.result.Finished, How: "accepted", Trials: trials}
	}
	return writePinned(n.options.Baseline, sortedBaselines(pinned))
}

package site

import (
	"context"

	"holdout/ingest"
	"holdout/internal/broker"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// Move is what MoveLog did.
type Move struct {
	Prefix string `json:"prefix"`
	Events int64  `json:"events"`
	// Old are the topics that the workspace no longer uses.
	Old []string `json:"old"`
}

// MoveLog copies a Kafka log, without what was purged or withdrawn, to the topics of another prefix, and
// ties the workspace to those. It deletes no topic.
func (e Env) MoveLog(ctx context.Context, prefix string) (*Move, error) {
	if e.Kafka == nil {
		return nil, &schemas.InputError{Cause: "only a log on Kafka has to be moved to erase what was purged", Advice: "give --kafka"}
	}
	if err := broker.CheckPrefix(prefix); err != nil {
		return nil, err
	}
	w, log, unlock, err := e.OpenLocked(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	to := &target{prefix: prefix}
	events, err := ingest.CopyToKafka(ctx, log, e.Kafka, to, e.Notef)
	if err != nil {
		return nil, err
	}
	old, err := readBound(w)
	if err != nil {
		return nil, err
	}
	move := &Move{Prefix: prefix, Events: events, Old: []string{broker.EventsTopic(old.Prefix), broker.ControlTopic(old.Prefix)}}
	return move, workspace.WriteBytes(w.Path(bindingFile), bound{bindingFormat, prefix, to.id, e.Kafka.String()}.text())
}

// target is the binding of a log that no workspace has yet.
type target struct{ prefix, id string }

func (t *target) Prefix(bool) (string, error) { return t.prefix, nil }

func (t *target) Found(_, id string) error {
	t.id = id
	return nil
}

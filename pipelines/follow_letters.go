package pipelines

import (
	"context"

	"holdout/internal/feed"
	"holdout/internal/workspace"
)

// Dead letters go where the log is.
const (
	deadLettersFile  = "dead-letters.jsonl"
	deadLettersTopic = ".dead-letters"
)

func (e Env) deadLetters(ctx context.Context) (*feed.Letters, error) {
	if e.Kafka != nil {
		prefix, err := e.kafkaPrefix(ctx)
		return &feed.Letters{Client: e.Kafka, Name: prefix + deadLettersTopic}, err
	}
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return nil, err
	}
	return &feed.Letters{Name: w.Path(deadLettersFile)}, nil
}

func (e Env) countDeadLetters(ctx context.Context) (int64, error) {
	letters, err := e.deadLetters(ctx)
	if err != nil {
		return 0, err
	}
	return letters.Count(ctx)
}

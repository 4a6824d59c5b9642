package site

import (
	"context"

	"holdout/internal/feed"
	"holdout/internal/workspace"
)

// Dead letters go where the log is.
const (
	DeadLettersFile  = "dead-letters.jsonl"
	DeadLettersTopic = ".dead-letters"
)

// DeadLetters gives the place for messages that could not be read.
func (e Env) DeadLetters() (*feed.Letters, error) {
	if e.Kafka != nil {
		prefix, err := e.KafkaPrefix()
		return &feed.Letters{Client: e.Kafka, Name: prefix + DeadLettersTopic}, err
	}
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return nil, err
	}
	return &feed.Letters{Name: w.Path(DeadLettersFile)}, nil
}

// CountDeadLetters counts the messages that could not be read.
func (e Env) CountDeadLetters(ctx context.Context) (int64, error) {
	letters, err := e.DeadLetters()
	if err != nil {
		return 0, err
	}
	return letters.Count(ctx)
}

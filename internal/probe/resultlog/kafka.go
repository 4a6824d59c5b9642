package resultlog

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"holdout/internal/broker"
	"holdout/internal/probe"
)

// onKafka is the first partition of a topic, with a message for each result.
type onKafka struct {
	client     *broker.Client
	topic      broker.Topic
	hiddenFile string
}

// OnKafka makes the topic unless it exists. hiddenFile is where a purge lists the results that it emptied.
func OnKafka(ctx context.Context, client *broker.Client, name, hiddenFile string) (Log, error) {
	topic, err := client.EnsureLasting(ctx, name, 1)
	topic.Partitions = 1
	return onKafka{client, topic, hiddenFile}, err
}

func (k onKafka) Append(ctx context.Context, results []probe.Result) error {
	messages := make([]broker.Message, len(results))
	for i := range results {
		data, err := encode(&results[i])
		if err != nil {
			return err
		}
		messages[i] = broker.Message{Key: []byte(results[i].ID), Value: data}
	}
	return k.client.Send(ctx, k.topic, messages...)
}

// read gives messages from an offset on, until they have so many bytes.
func (k onKafka) read(ctx context.Context, from int64, enough int) (messages []broker.Message, next int64, err error) {
	bounds, err := k.client.Bounds(ctx, k.topic.Name)
	if err != nil || from >= bounds[0].To {
		return nil, from, err
	}
	span, size := bounds[0], 0
	if from > 0 {
		span.From = from
	}
	for batch, err := range k.client.Read(ctx, k.topic.Name, span) {
		if err != nil {
			return nil, from, err
		}
		more, err := batch.Messages()
		if err != nil {
			return nil, from, err
		}
		for _, message := range more {
			messages, size = append(messages, message), size+len(message.Value)
		}
		if from = batch.Next; size >= enough {
			break
		}
	}
	return messages, from, nil
}

func (k onKafka) Read(ctx context.Context, from int64) (Page, error) {
	messages, next, err := k.read(ctx, from, pageBytes)
	page, size := Page{Next: next}, 0
	for _, message := range messages {
		size += len(message.Value)
		if err := page.add(message.Value); err != nil {
			return page, err
		}
	}
	page.Full = size >= pageBytes
	return page, errors.Join(err, k.hide(page.Results))
}

func (k onKafka) ID(ctx context.Context) (string, error) {
	messages, _, err := k.read(ctx, 0, 1)
	if len(messages) == 0 {
		return "", err
	}
	return fmt.Sprintf("kafka-%d-%.8x", messages[0].Offset, sha256.Sum256(messages[0].Value)), nil
}

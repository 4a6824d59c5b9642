package broker

import (
	"context"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
)

// Compacts reports whether a topic keeps only the latest message of each key. It gives false if the user
// may not read the topic's settings.
func (c *Client) Compacts(ctx context.Context, topic string) (compacts bool, err error) {
	err = c.onTopic(ctx, "describe", topic, func(ctx context.Context, _ int) error {
		settings, err := c.settings(ctx, topic)
		compacts = strings.Contains(settings["cleanup.policy"], "compact")
		return err
	})
	if denied(err) {
		return false, nil
	}
	return compacts, err
}

// OffsetAt gives the first offset of a partition whose message is stamped at or after a time, if there is one.
func (c *Client) OffsetAt(ctx context.Context, topic string, partition int, at time.Time) (offset int64, found bool, err error) {
	request := &kafka.ListOffsetsRequest{
		// Times before 1970 are codes for the ends of the log.
		Topics:         map[string][]kafka.OffsetRequest{topic: {{Partition: partition, Timestamp: max(0, at.UnixMilli())}}},
		IsolationLevel: kafka.ReadCommitted,
	}
	err = c.onTopic(ctx, "look up a time in", topic, func(ctx context.Context, _ int) error {
		answer, err := c.api.ListOffsets(ctx, request)
		if err != nil {
			return err
		}
		for _, p := range answer.Topics[topic] {
			if p.Error != nil {
				return p.Error
			}
			for first := range p.Offsets {
				offset, found = first, first >= 0
			}
		}
		return nil
	})
	return offset, found, err
}

// ReadSome is Read for the first batches of a range that isn't empty: one or more, from a single request.
func (c *Client) ReadSome(ctx context.Context, topic string, r Range) ([]Batch, error) {
	batches, _, err := c.fetch(ctx, topic, r, 0, true)
	return batches, err
}

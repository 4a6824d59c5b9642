package broker

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/segmentio/kafka-go"
)

// OffsetError says that a partition doesn't hold an offset: it has expired, or lies past the end.
type OffsetError struct {
	Topic  string
	Offset int64
	// Held is what the partition holds.
	Held Range
}

func (e *OffsetError) Error() string {
	if e.Offset < e.Held.From {
		return fmt.Sprintf("offsets %d to %d of partition %d of the topic %s have expired or were deleted, and their messages can't be read",
			e.Offset, e.Held.From-1, e.Held.Partition, e.Topic)
	}
	return fmt.Sprintf("partition %d of the topic %s ends at offset %d, short of %d: the topic was made anew, or has lost messages",
		e.Held.Partition, e.Topic, e.Held.To, e.Offset)
}

// Read yields the batches of a range in order; the last one's Next is r.To. It skips no offset that has
// expired, but fails with an *OffsetError.
func (c *Client) Read(ctx context.Context, topic string, r Range) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		for r.From < r.To {
			batches, _, err := c.fetch(ctx, topic, r, 0, true)
			if err != nil {
				yield(Batch{}, err)
				return
			}
			for _, batch := range batches {
				if r.From = batch.Next; !yield(batch, nil) {
					return
				}
			}
		}
	}
}

// Poll gives the next batches from an offset on, or none if nothing comes within wait, and the offset at
// which the partition ends. wait should be a few seconds at most.
func (c *Client) Poll(ctx context.Context, topic string, partition int, from int64, wait time.Duration) (batches []Batch, end int64, err error) {
	return c.fetch(ctx, topic, Range{partition, from, math.MaxInt64}, wait, false)
}

func (c *Client) fetch(ctx context.Context, topic string, r Range, wait time.Duration, due bool) (batches []Batch, end int64, err error) {
	err = c.onTopic(ctx, "read", topic, func(ctx context.Context, partitions int) error {
		if r.Partition < 0 || r.Partition >= partitions {
			return final{fmt.Errorf("the topic %s has no partition %d", topic, r.Partition)}
		}
		answer, err := c.transport.RoundTrip(ctx, c.api.Addr, newFetch(topic, r, wait))
		if err != nil {
			return err
		}
		fetched := answer.(*fetchAnswer)
		if fetched.code != 0 {
			return fetched.code
		}
		if batches, err = fetched.batches(topic, r); err != nil {
			return err
		}
		if end = fetched.end; len(batches) == 0 && due {
			return fmt.Errorf("partition %d gives nothing at offset %d, though it should reach %d", r.Partition, r.From, r.To)
		}
		return nil
	})
	if errors.Is(err, kafka.OffsetOutOfRange) {
		if bounds, _ := c.Bounds(ctx, topic); r.Partition < len(bounds) {
			err = &OffsetError{Topic: topic, Offset: r.From, Held: bounds[r.Partition]}
		}
	}
	return batches, end, err
}

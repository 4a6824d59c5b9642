package broker

import (
	"context"
	"errors"
	"time"

	"github.com/segmentio/kafka-go"
)

// ErrTooLarge is in the error of a write that passes the broker's limit.
var ErrTooLarge error = kafka.MessageSizeTooLarge

// Overhead bounds what Kafka adds to a message's key and value.
const Overhead = 32

// Message is one of a topic. A nil Value is a tombstone, unlike an empty one.
type Message struct {
	Key, Value []byte
	// Offset and Time are set on a message that was read.
	Offset int64
	Time   time.Time
}

// Room is how many bytes of messages, with their Overhead, one Write may take even if they don't compress.
func (t Topic) Room() int { return min(t.Limit, assumedLimit)*7/8 - 128 }

// PartitionOf agrees with the partitioner of Java's producer.
func PartitionOf(key []byte, partitions []int) int {
	return kafka.Murmur2Balancer{Consistent: true}.Balance(kafka.Message{Key: key}, partitions...)
}

// Numbers lists the topic's partitions, for PartitionOf.
func (t Topic) Numbers() []int {
	numbers := make([]int, t.Partitions)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// Write stores the messages as one batch, on all in-sync replicas, and gives the offsets they got. A retry
// may leave another copy of them outside that range.
func (c *Client) Write(ctx context.Context, topic string, partition int, messages []Message) (written Range, err error) {
	err = c.onTopic(ctx, "write to", topic, func(ctx context.Context, _ int) error {
		records, now := make([]kafka.Record, len(messages)), time.Now()
		for i, m := range messages {
			records[i] = kafka.Record{Time: now, Key: kafka.NewBytes(m.Key), Value: kafka.NewBytes(m.Value)}
		}
		answer, err := c.api.Produce(ctx, &kafka.ProduceRequest{
			Topic: topic, Partition: partition, RequiredAcks: kafka.RequireAll, Compression: c.compression, Records: kafka.NewRecordReader(records...),
		})
		if err != nil {
			return err
		}
		written = Range{partition, answer.BaseOffset, answer.BaseOffset + int64(len(messages))}
		if errors.Is(answer.Error, kafka.RecordListTooLarge) {
			return ErrTooLarge
		}
		return answer.Error
	})
	return written, err
}

// Send writes each message, at least once, to the partition of its key. Those of one key keep their order.
func (c *Client) Send(ctx context.Context, topic Topic, messages ...Message) error {
	numbers, byPartition := topic.Numbers(), make([][]Message, topic.Partitions)
	for _, m := range messages {
		p := PartitionOf(m.Key, numbers)
		byPartition[p] = append(byPartition[p], m)
	}
	for p, rest := range byPartition {
		for len(rest) > 0 {
			n, size := 1, rest[0].size()
			for ; n < len(rest) && size+rest[n].size() <= topic.Room(); n++ {
				size += rest[n].size()
			}
			if _, err := c.Write(ctx, topic.Name, p, rest[:n]); err != nil {
				return err
			}
			rest = rest[n:]
		}
	}
	return nil
}

func (m Message) size() int { return len(m.Key) + len(m.Value) + Overhead }

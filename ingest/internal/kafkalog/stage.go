package kafkalog

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"holdout/ingest/internal/locallog"
	"holdout/internal/broker"
	"holdout/internal/purged"
	"holdout/schemas"
)

const (
	maxKey = 200
	// A batch is what one core decodes at a time. With many partitions they share buffered between them.
	batchTarget = 512 << 10
	buffered    = 32 << 20
)

// stage writes events to their partitions, where they count for nothing until a commit lists their offsets.
type stage struct {
	client  *broker.Client
	topic   broker.Topic
	numbers []int
	lanes   []lane
	target  int
	packer  locallog.Packer
	key     []byte
	value   []byte
}

// lane has one write under way at most, so that a partition's messages keep their order.
type lane struct {
	messages []broker.Message
	arena    []byte
	size     int
	sending  chan error
	written  offsets
}

func newStage(client *broker.Client, topic broker.Topic) *stage {
	target := min(topic.Room(), batchTarget, max(buffered/topic.Partitions, 16<<10))
	return &stage{client: client, topic: topic, numbers: topic.Numbers(), lanes: make([]lane, topic.Partitions), target: target}
}

// appendKey keeps a record's changes in one partition, and likewise the calls of an episode or of none.
func appendKey(out []byte, event *schemas.Event) []byte {
	if event.Call != nil {
		out = append(append(out, '/'), event.Episode...)
	} else {
		out = append(append(append(out, event.Source.Entity...), '/'), purged.KeyText(event.Key)...)
	}
	if len(out) > maxKey {
		return binary.BigEndian.AppendUint64(out[:0], xxh3.Hash(out))
	}
	return out
}

func (s *stage) add(ctx context.Context, serial int32, event *schemas.Event) error {
	s.key = appendKey(s.key[:0], event)
	s.packer.Start()
	s.value = s.packer.Append(s.value[:0], serial, event)
	partition, room := broker.PartitionOf(s.key, s.numbers), s.topic.Room()-len(s.key)-headerSize-broker.Overhead
	if len(s.value) <= room {
		return s.put(ctx, partition, whole, s.value)
	}
	rest := s.value
	for ; len(rest) > room; rest = rest[room:] {
		if err := s.put(ctx, partition, piece, rest[:room]); err != nil {
			return err
		}
	}
	return s.put(ctx, partition, lastPiece, rest)
}

func (s *stage) put(ctx context.Context, partition int, kind byte, data []byte) error {
	l, size := &s.lanes[partition], len(s.key)+headerSize+len(data)+broker.Overhead
	if l.size+size > s.target {
		if err := s.send(ctx, partition); err != nil {
			return err
		}
	}
	if cap(l.arena)-len(l.arena) < size {
		l.arena = make([]byte, 0, max(size, min(s.target, 64<<10)))
	}
	start := len(l.arena)
	l.arena = append(append(append(append(l.arena, s.key...), magic...), kind), data...)
	l.messages, l.size = append(l.messages, broker.Message{Key: l.arena[start : start+len(s.key)], Value: l.arena[start+len(s.key):]}), l.size+size
	return nil
}

func (s *stage) send(ctx context.Context, partition int) error {
	l := &s.lanes[partition]
	if err := l.wait(); err != nil || len(l.messages) == 0 {
		return err
	}
	messages, done := l.messages, make(chan error, 1)
	l.messages, l.size, l.sending = nil, 0, done
	go func() {
		written, err := s.client.Write(ctx, s.topic.Name, partition, messages)
		l.written = l.written.extend(stretch{int64(partition), written.From, written.To})
		done <- err
	}()
	return nil
}

func (l *lane) wait() (err error) {
	if l.sending != nil {
		err, l.sending = <-l.sending, nil
	}
	return err
}

// finish gives the offsets that the broker has acknowledged.
func (s *stage) finish(ctx context.Context) (written offsets, err error) {
	for partition := range s.lanes {
		if err := s.send(ctx, partition); err != nil {
			return nil, err
		}
	}
	for i := range s.lanes {
		if err := s.lanes[i].wait(); err != nil {
			return nil, err
		}
		written = slices.Concat(written, s.lanes[i].written)
	}
	return written, nil
}

package feed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"holdout/internal/broker"
	"holdout/schemas"
)

// partitionBits is the room for the partition in a message's Position.
const partitionBits = 16

// TopicOptions say what to read of a topic.
type TopicOptions struct {
	Client *broker.Client
	Name   string
	// From and To are as docs/streams.md spells them. To is not included.
	From, To string
	// Once ends where the topic ends now, as any To does at the latest.
	Once bool
	// SkipExpired goes on past offsets that are gone, which is otherwise an error.
	SkipExpired bool
	// Cursor is the file of the place to go on from. Again ignores what it holds.
	Cursor string
	Again  bool
	Notef  func(format string, args ...any)
}

// Topic reads committed messages, merging the partitions by the messages' timestamps.
type Topic struct {
	TopicOptions
	cursor[map[int]*mark]
	partitions []*partition
	// Expired counts the offsets that SkipExpired has passed over.
	Expired int64
}

// mark is the place in a partition. The last message's offset and timestamp know a topic that was made anew.
type mark struct {
	Next  int64 `json:"next"`
	Last  int64 `json:"last,omitempty"`
	Stamp int64 `json:"stamp,omitempty"`
}

type partition struct {
	*mark
	number int
	// end is how far to read for now. fetched is the offset after the messages and batches that wait.
	end, fetched int64
	batches      []broker.Batch
	messages     []broker.Message
}

// OpenTopic fixes the ends of the range.
func OpenTopic(ctx context.Context, options TopicOptions) (*Topic, error) {
	t := &Topic{TopicOptions: options, cursor: cursor[map[int]*mark]{path: options.Cursor}}
	from, badFrom := parseBound("--from", t.From)
	to, badTo := parseBound("--to", t.To)
	if err := errors.Join(badFrom, badTo); err != nil {
		return nil, err
	}
	if t.Once = t.Once || t.To != ""; !t.Again {
		if err := t.load(); err != nil {
			return nil, err
		}
	}
	if t.place == nil {
		t.place = map[int]*mark{}
	}
	bounds, err := t.Client.Bounds(ctx, t.Name)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(from.check(t.Name, len(bounds)), to.check(t.Name, len(bounds))); err != nil {
		return nil, err
	}
	resumed := len(t.place) > 0
	for _, held := range bounds {
		if err := t.open(ctx, held, from, to, resumed); err != nil {
			return nil, err
		}
	}
	compacts, err := t.Client.Compacts(ctx, t.Name)
	if compacts {
		t.Notef("warning: the topic %s is compacted, so its older part may lack all but the last change to each key.", t.Name)
	}
	return t, err
}

func (t *Topic) open(ctx context.Context, held broker.Range, from, to bound, resumed bool) error {
	end, err := to.in(ctx, t.Client, t.Name, held, math.MaxInt64)
	if err != nil {
		return err
	}
	if t.place[held.Partition] == nil && !resumed {
		start, err := from.in(ctx, t.Client, t.Name, held, held.From)
		if err != nil {
			return err
		}
		if start > held.To || start > end {
			return &schemas.InputError{Cause: fmt.Sprintf("--from is at offset %d of partition %d, past the end at %d", start, held.Partition, min(held.To, end))}
		}
		if from.at != nil && start == held.From && start > 0 {
			t.Notef("warning: offsets before %d of partition %d have expired, and some may have been from after --from.", start, held.Partition)
		}
		t.place[held.Partition] = &mark{Next: start}
	}
	p := t.add(held.Partition)
	p.end = min(end, held.To)
	if p.Next > held.To {
		return t.explain(&broker.OffsetError{Topic: t.Name, Offset: p.Next, Held: held})
	}
	return t.checkSame(ctx, p, held)
}

// add starts a partition that has no mark at 0: it was added to the topic after the reading began.
func (t *Topic) add(number int) *partition {
	if t.place[number] == nil {
		t.place[number] = &mark{}
	}
	p := &partition{mark: t.place[number], number: number, fetched: t.place[number].Next}
	t.partitions = append(t.partitions, p)
	return p
}

func (t *Topic) checkSame(ctx context.Context, p *partition, held broker.Range) error {
	if p.Stamp == 0 || p.Last < held.From {
		return nil
	}
	for batch, err := range t.Client.Read(ctx, t.Name, broker.Range{Partition: p.number, From: p.Last, To: p.Last + 1}) {
		var messages []broker.Message
		if err == nil {
			messages, err = batch.Messages()
		}
		if err != nil {
			return t.explain(err)
		}
		if len(messages) > 0 && messages[0].Time.UnixMilli() != p.Stamp {
			return fmt.Errorf("offset %d of partition %d of the topic %s is not the message that was read there: the topic was made anew; %s", p.Last, p.number, t.Name, adviseAgain)
		}
	}
	return nil
}

const adviseAgain = "give --again to read it from its start, which adds nothing twice"

func (t *Topic) explain(err error) error {
	switch gone, ok := errors.AsType[*broker.OffsetError](err); {
	case !ok:
		return err
	case gone.Offset < gone.Held.From:
		return fmt.Errorf("%w; give --skip-expired to go on without them", err)
	}
	return fmt.Errorf("%w; %s", err, adviseAgain)
}

// Next implements Feed.
func (t *Topic) Next(ctx context.Context) (messages []Message, idle bool, err error) {
	if err := t.look(ctx); err != nil {
		return nil, false, err
	}
	for size := 0; len(messages) < batchMessages && size < batchBytes; {
		var first *partition
		for _, p := range t.partitions {
			if err := t.fill(ctx, p); err != nil {
				return nil, false, t.explain(err)
			}
			if len(p.messages) > 0 && (first == nil || p.messages[0].Time.Before(first.messages[0].Time)) {
				first = p
			}
		}
		if first == nil && t.Once && len(messages) == 0 {
			return nil, true, io.EOF
		}
		if first == nil {
			return messages, !t.Once, nil
		}
		m := first.messages[0]
		first.messages, *first.mark = first.messages[1:], mark{Next: m.Offset + 1, Last: m.Offset, Stamp: m.Time.UnixMilli()}
		size += len(m.Value)
		messages = append(messages, Message{
			Key: m.Key, Value: m.Value, Position: m.Offset<<partitionBits | int64(first.number),
			Place: Place{Topic: t.Name, Partition: &first.number, Offset: &m.Offset},
		})
	}
	return messages, false, nil
}

// look moves the ends up to what the topic holds now.
func (t *Topic) look(ctx context.Context) error {
	if t.Once {
		return nil
	}
	bounds, err := t.Client.Bounds(ctx, t.Name)
	for _, held := range bounds {
		if held.Partition >= len(t.partitions) {
			t.add(held.Partition)
		}
		p := t.partitions[held.Partition]
		if p.end = held.To; p.fetched > held.To { // a new leader may be behind for a moment; only a read can tell
			if _, _, err := t.Client.Poll(ctx, t.Name, p.number, p.fetched, 0); err != nil {
				return t.explain(err)
			}
		}
	}
	return err
}

// fill gives a partition messages, unless it is at its end. Offsets that hold none are passed over.
func (t *Topic) fill(ctx context.Context, p *partition) (err error) {
	for len(p.messages) == 0 && err == nil {
		switch {
		case len(p.batches) > 0:
			p.messages, err = p.batches[0].Messages()
			p.batches = p.batches[1:]
		case p.fetched < p.end:
			err = t.fetch(ctx, p)
		default:
			p.Next = p.fetched
			return nil
		}
	}
	return err
}

func (t *Topic) fetch(ctx context.Context, p *partition) error {
	batches, err := t.Client.ReadSome(ctx, t.Name, broker.Range{Partition: p.number, From: p.fetched, To: p.end})
	if gone, ok := errors.AsType[*broker.OffsetError](err); ok && t.SkipExpired && gone.Offset < gone.Held.From {
		t.Notef("warning: %v", err)
		next := min(gone.Held.From, p.end)
		t.Expired, p.fetched = t.Expired+next-p.fetched, next
		return nil
	}
	if err == nil {
		p.batches, p.fetched = batches, batches[len(batches)-1].Next
	}
	return err
}

// Left counts offsets.
func (t *Topic) Left() (offsets int64) {
	for _, p := range t.partitions {
		offsets += max(0, p.end-p.Next)
	}
	return offsets
}

// Close leaves the client open.
func (t *Topic) Close() {}

package feed

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"holdout/internal/broker"
	"holdout/schemas"
	"holdout/schemas/value"
)

// bound is one end of a range. Its zero value is none.
type bound struct {
	end     bool
	at      *time.Time
	all     *int64
	offsets map[int]int64
}

func parseBound(flag, text string) (b bound, err error) {
	if text == "" || text == "end" {
		return bound{end: text != ""}, nil
	}
	if offset, err := strconv.ParseUint(text, 10, 63); err == nil {
		return bound{all: new(int64(offset))}, nil
	}
	if at, ok := value.ParseTime(text); ok {
		return bound{at: new(at.Time())}, nil
	}
	b.offsets = map[int]int64{}
	for pair := range strings.SplitSeq(text, ",") {
		left, right, _ := strings.Cut(strings.TrimSpace(pair), ":")
		partition, badPartition := strconv.ParseUint(left, 10, 31)
		offset, badOffset := strconv.ParseUint(right, 10, 63)
		if badPartition != nil || badOffset != nil {
			return b, &schemas.InputError{
				Cause:  fmt.Sprintf("%s %q is no place in a topic", flag, text),
				Advice: "give a time such as 2024-03-01, an offset, offsets by partition such as 0:100,1:250, or end",
			}
		}
		b.offsets[int(partition)] = int64(offset)
	}
	return b, nil
}

func (b bound) check(topic string, partitions int) error {
	for partition := range b.offsets {
		if partition >= partitions {
			return &schemas.InputError{Cause: fmt.Sprintf("the topic %s has the partitions 0 to %d, and no others", topic, partitions-1)}
		}
	}
	return nil
}

// in gives the bound's offset in a partition, or otherwise if it names none.
func (b bound) in(ctx context.Context, client *broker.Client, topic string, held broker.Range, otherwise int64) (int64, error) {
	switch offset, named := b.offsets[held.Partition]; {
	case named:
		return offset, nil
	case b.all != nil:
		return *b.all, nil
	case b.end:
		return held.To, nil
	case b.at == nil:
		return otherwise, nil
	}
	offset, found, err := client.OffsetAt(ctx, topic, held.Partition, *b.at)
	if !found {
		offset = held.To
	}
	return offset, err
}

package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"
)

// Work handles one partition until it is done or ctx ends. commit records with the group that all before
// next is durable; if it fails, the partition may have gone to another member, and ctx has ended.
type Work func(ctx context.Context, partition int, commit func(next int64) error) error

// Share joins a consumer group and calls work for each partition that it is given, all at once. On a
// rebalance it ends their contexts, waits for them, and starts over with its new share. It stays a member
// until ctx ends, and then gives ctx's error; or until work fails other than by its context's end.
//
// A member that the group has given up on may work on for a moment, so work must tolerate a twin.
func (c *Client) Share(ctx context.Context, group, topic string, work Work) error {
	if n, err := c.Partitions(ctx, topic); n == 0 { // a group that starts before its topic gets nothing
		return cmp.Or(err, c.missing(topic))
	}
	session := cmp.Or(c.config.Session, 10*time.Second)
	members, err := kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID: group, Brokers: c.config.Brokers, Topics: []string{topic},
		Dialer:         &kafka.Dialer{ClientID: clientID, Timeout: dialTimeout, TLS: c.transport.TLS, SASLMechanism: c.transport.SASL},
		GroupBalancers: []kafka.GroupBalancer{kafka.RoundRobinGroupBalancer{}},
		SessionTimeout: session, HeartbeatInterval: min(session/4, time.Second), JoinGroupBackoff: 250 * time.Millisecond,
		WatchPartitionChanges: true,
	})
	if err != nil {
		return err
	}
	defer leave(members)
	for {
		generation, err := c.join(ctx, members, group)
		if err != nil {
			return err
		}
		if err := c.workShare(ctx, generation, topic, work); err != nil {
			return err
		}
	}
}

// leave doesn't wait out a join that is under way; the group drops a silent member by itself.
func leave(members *kafka.ConsumerGroup) {
	left := make(chan struct{})
	go func() {
		defer close(left)
		_ = members.Close() // it never fails
	}()
	select {
	case <-left:
	case <-time.After(2 * time.Second):
	}
}

// join needs no backoff or timeout of its own: kafka-go pauses between tries, and bounds each.
func (c *Client) join(ctx context.Context, members *kafka.ConsumerGroup, group string) (*kafka.Generation, error) {
	var since time.Time
	for {
		generation, err := members.Next(ctx)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil:
			return generation, nil
		case since.IsZero():
			since = time.Now()
		}
		dropped := errors.Is(err, kafka.UnknownMemberId) || errors.Is(err, kafka.IllegalGeneration)
		if !mayPass(err) && !dropped || time.Since(since) > c.patience() {
			return nil, c.explain("join the group "+group, err)
		}
		c.noteRetry(since, err)
	}
}

// workShare gives nil when the generation has ended and another should follow.
func (c *Client) workShare(ctx context.Context, generation *kafka.Generation, topic string, work Work) error {
	share, end := context.WithCancel(ctx)
	defer end()
	var (
		workers sync.WaitGroup
		failed  error
		once    sync.Once
	)
	fail := func(err error) {
		once.Do(func() { failed = err })
		end()
	}
	for _, assigned := range generation.Assignments[topic] {
		commit := func(next int64) error {
			err := generation.CommitOffsets(map[string]map[int]int64{topic: {assigned.ID: next}})
			if denied(err) {
				fail(c.explain("commit to the group "+generation.GroupID, err))
			}
			if err != nil {
				end()
				return fmt.Errorf("commit offset %d of partition %d: %w", next, assigned.ID, err)
			}
			return nil
		}
		workers.Go(func() {
			if err := work(share, assigned.ID, commit); err != nil && share.Err() == nil {
				fail(err)
			}
		})
	}
	generation.Start(func(current context.Context) { // the member rejoins only once this returns
		select {
		case <-current.Done():
		case <-share.Done():
		}
		end()
		workers.Wait()
	})
	<-share.Done()
	workers.Wait()
	return cmp.Or(failed, ctx.Err())
}

// Committed gives the group's offset for each partition that has one.
func (c *Client) Committed(ctx context.Context, group, topic string) (offsets map[int]int64, err error) {
	err = c.onTopic(ctx, "fetch the offsets of the group "+group+" on", topic, func(ctx context.Context, partitions int) error {
		answer, err := c.api.OffsetFetch(ctx, &kafka.OffsetFetchRequest{GroupID: group, Topics: map[string][]int{topic: Topic{Partitions: partitions}.Numbers()}})
		if err != nil {
			return err
		}
		offsets, err = map[int]int64{}, answer.Error
		for _, p := range answer.Topics[topic] {
			if err = cmp.Or(err, p.Error); p.CommittedOffset >= 0 {
				offsets[p.Partition] = p.CommittedOffset
			}
		}
		return err
	})
	return offsets, err
}

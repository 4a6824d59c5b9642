package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/segmentio/kafka-go"

	"holdout/schemas"
)

// assumedLimit is Kafka's default for max.message.bytes.
const assumedLimit = 1 << 20

// Range is the offsets From up to but not including To of one partition.
type Range struct {
	Partition int
	From, To  int64
}

// Topic is one that may be written to.
type Topic struct {
	Name       string
	Partitions int
	// Limit is the largest batch that the broker takes, in bytes.
	Limit int
}

// lookUp answers from the transport's map of the cluster, or with the reason that it has none.
func (c *Client) lookUp(ctx context.Context, topic string) (partitions int, err error) {
	answer, err := c.api.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{topic}})
	if err != nil {
		return 0, err
	}
	c.answered.Store(true)
	if len(answer.Topics) != 1 || errors.Is(answer.Topics[0].Error, kafka.UnknownTopicOrPartition) {
		return 0, nil
	}
	return len(answer.Topics[0].Partitions), answer.Topics[0].Error
}

// onTopic is retry for a request about a topic that must exist. One that seems missing is waited for,
// since a broker that has just started may not know it yet.
func (c *Client) onTopic(ctx context.Context, what, topic string, try func(ctx context.Context, partitions int) error) error {
	return c.retry(ctx, fmt.Sprintf("%s the topic %s", what, topic), func(ctx context.Context) error {
		partitions, err := c.lookUp(ctx, topic)
		if err != nil {
			return err
		}
		if partitions == 0 {
			return kafka.UnknownTopicOrPartition
		}
		return try(ctx, partitions)
	})
}

// Ping fails unless a broker answers.
func (c *Client) Ping(ctx context.Context) error {
	return c.retry(ctx, "connect", func(ctx context.Context) error {
		_, err := c.lookUp(ctx, clientID)
		return err
	})
}

// Partitions gives 0 for a topic that doesn't exist, or that the user may not see.
func (c *Client) Partitions(ctx context.Context, topic string) (n int, err error) {
	mapped := c.answered.Load()
	err = c.retry(ctx, "connect and look up the topic "+topic, func(ctx context.Context) error {
		if n, err = c.lookUp(ctx, topic); n == 0 && err == nil && mapped {
			c.Close() // the map may be older than the topic
			n, err = c.lookUp(ctx, topic)
		}
		return err
	})
	return n, err
}

// Bounds gives what each partition holds now, short of any open transaction. A missing topic is a
// *schemas.InputError.
func (c *Client) Bounds(ctx context.Context, topic string) (bounds []Range, err error) {
	if n, err := c.Partitions(ctx, topic); n == 0 {
		return nil, cmp.Or(err, c.missing(topic))
	}
	err = c.onTopic(ctx, "list the offsets of", topic, func(ctx context.Context, partitions int) error {
		var asked []kafka.OffsetRequest
		for p := range partitions {
			asked = append(asked, kafka.FirstOffsetOf(p), kafka.LastOffsetOf(p))
		}
		answer, err := c.api.ListOffsets(ctx, &kafka.ListOffsetsRequest{Topics: map[string][]kafka.OffsetRequest{topic: asked}, IsolationLevel: kafka.ReadCommitted})
		if err != nil {
			return err
		}
		bounds = nil
		for _, p := range answer.Topics[topic] {
			if errors.Is(p.Error, kafka.Unknown) || p.Error == nil && (p.FirstOffset < 0 || p.LastOffset < 0) {
				return kafka.LeaderNotAvailable // kafka-go's code for one lost connection among several
			}
			if p.Error != nil {
				return p.Error
			}
			bounds = append(bounds, Range{p.Partition, p.FirstOffset, p.LastOffset})
		}
		return nil
	})
	slices.SortFunc(bounds, func(a, b Range) int { return a.Partition - b.Partition })
	return bounds, err
}

func (c *Client) missing(topic string) error {
	return &schemas.InputError{Cause: fmt.Sprintf("Kafka at %s has no topic %q", c, topic), Advice: "check its name, and your right to describe it"}
}

// Ensure makes the topic, with no expiry, unless it exists. It checks nothing of one that does.
func (c *Client) Ensure(ctx context.Context, name string, partitions int) (Topic, error) {
	topic, _, err := c.ensure(ctx, name, partitions)
	return topic, err
}

// EnsureLasting is Ensure that refuses a topic which would expire or compact its messages.
func (c *Client) EnsureLasting(ctx context.Context, name string, partitions int) (Topic, error) {
	topic, settings, err := c.ensure(ctx, name, partitions)
	if err != nil {
		return topic, err
	}
	if settings == nil {
		c.notef("The settings of the topic %s may not be read. Make sure that it is neither compacted nor set to expire.", name)
	}
	var wrong []string
	for _, entry := range lasting {
		if have, known := settings[entry.ConfigName]; known && have != entry.ConfigValue {
			wrong = append(wrong, entry.ConfigName+"="+have)
		}
	}
	if wrong != nil {
		return topic, &schemas.InputError{
			Cause:  fmt.Sprintf("the topic %s would lose events, since it has %s", name, strings.Join(wrong, " and ")),
			Advice: "set cleanup.policy=delete, retention.ms=-1 and retention.bytes=-1, or use another --kafka-prefix",
		}
	}
	return topic, nil
}

var lasting = []kafka.ConfigEntry{
	{ConfigName: "cleanup.policy", ConfigValue: "delete"},
	{ConfigName: "retention.ms", ConfigValue: "-1"},
	{ConfigName: "retention.bytes", ConfigValue: "-1"},
}

// ensure gives no settings if the user may not read them.
func (c *Client) ensure(ctx context.Context, name string, partitions int) (topic Topic, settings map[string]string, err error) {
	n, err := c.Partitions(ctx, name)
	if err == nil && n == 0 {
		err = c.create(ctx, name, partitions)
	}
	if err != nil {
		return topic, nil, err
	}
	err = c.onTopic(ctx, "describe", name, func(ctx context.Context, partitions int) error {
		topic = Topic{Name: name, Partitions: partitions, Limit: assumedLimit}
		settings, err = c.settings(ctx, name)
		return err
	})
	if denied(err) {
		return topic, nil, nil
	}
	if limit, _ := strconv.Atoi(settings["max.message.bytes"]); limit > 0 {
		topic.Limit = limit
	}
	return topic, settings, err
}

func (c *Client) create(ctx context.Context, name string, partitions int) error {
	request := &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{{
		Topic: name, NumPartitions: partitions, ReplicationFactor: cmp.Or(c.config.Replicas, -1), ConfigEntries: lasting,
	}}}
	err := c.retry(ctx, "create the topic "+name, func(ctx context.Context) error {
		if n, err := c.lookUp(ctx, name); n > 0 || err != nil {
			return err
		}
		answer, err := c.api.CreateTopics(ctx, request)
		if err != nil || errors.Is(answer.Errors[name], kafka.TopicAlreadyExists) {
			return err
		}
		return answer.Errors[name]
	})
	if denied(err) {
		return fmt.Errorf("%w, or have the topic made with %d partitions, cleanup.policy=delete, retention.ms=-1 and retention.bytes=-1", err, partitions)
	}
	return err
}

func (c *Client) settings(ctx context.Context, topic string) (map[string]string, error) {
	names := []string{"max.message.bytes"}
	for _, entry := range lasting {
		names = append(names, entry.ConfigName)
	}
	answer, err := c.api.DescribeConfigs(ctx, &kafka.DescribeConfigsRequest{
		Resources: []kafka.DescribeConfigRequestResource{{ResourceType: kafka.ResourceTypeTopic, ResourceName: topic, ConfigNames: names}},
	})
	if err != nil {
		return nil, err
	}
	settings := map[string]string{}
	for _, resource := range answer.Resources {
		if resource.Error != nil {
			return nil, resource.Error
		}
		for _, entry := range resource.ConfigEntries {
			settings[entry.ConfigName] = entry.ConfigValue
		}
	}
	return settings, nil
}

package testkafka

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"holdout/internal/broker"
)

// Franz gives a client that shares no code with Holdout's.
func Franz(t testing.TB, brokers string, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(strings.Split(brokers, ",")...), kgo.MetadataMinAge(50*time.Millisecond))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// MakeTopic makes a topic as its owner would, and waits until it can be used.
func MakeTopic(t testing.TB, brokers, name string, partitions int32, settings map[string]string) {
	t.Helper()
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: partitions, ReplicationFactor: -1}
	for setting, text := range settings {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: setting, Value: &text})
	}
	request := kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{topic}, TimeoutMillis: 30_000}
	answer, err := request.RequestWith(t.Context(), Franz(t, brokers))
	if err == nil {
		err = kerr.ErrorForCode(answer.Topics[0].ErrorCode)
	}
	if err == nil {
		_, err = Client(t, brokers, broker.Config{}).Ensure(t.Context(), name, int(partitions))
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Expire deletes a partition's messages before an offset, as retention would.
func Expire(t testing.TB, brokers, topic string, partition int32, before int64) {
	t.Helper()
	request := kmsg.DeleteRecordsRequest{TimeoutMillis: 30_000, Topics: []kmsg.DeleteRecordsRequestTopic{{
		Topic: topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: partition, Offset: before}},
	}}}
	answer, err := request.RequestWith(t.Context(), Franz(t, brokers))
	if err == nil {
		err = kerr.ErrorForCode(answer.Topics[0].Partitions[0].ErrorCode)
	}
	if err != nil {
		t.Fatal(err)
	}
}

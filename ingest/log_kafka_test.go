package ingest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"holdout/ingest"
	"holdout/internal/broker"
	"holdout/internal/testenv"
	"holdout/internal/testenv/testkafka"
	"holdout/schemas"
)

// prefix binds a log by name alone.
type prefix string

func (p prefix) Prefix(bool) (string, error) { return string(p), nil }
func (prefix) Found(_, _ string) error       { return nil }

type kafkaSystem struct {
	t               testing.TB
	brokers, prefix string
	client          *broker.Client
}

func onKafka(t testing.TB, brokers string) *kafkaSystem {
	return &kafkaSystem{t, brokers, testkafka.Name(), testkafka.Client(t, brokers, broker.Config{Partitions: 3})}
}

func (k *kafkaSystem) open() ingest.Log {
	return ingest.OpenKafka(k.client, prefix(k.prefix), k.t.Logf)
}

func (k *kafkaSystem) readError() error {
	for _, err := range k.open().Events(k.t.Context()) {
		if err != nil {
			return err
		}
	}
	return nil
}

func says(t testing.TB, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("the error is %v, and should say %q", err, word)
		}
	}
}

func TestKafkaLog(t *testing.T) {
	t.Parallel()
	brokers := testkafka.Brokers(t)
	testLogContract(t, func(t *testing.T) func() ingest.Log { return onKafka(t, brokers).open })
}

func TestKafkaLogKeepsARecordAndCallsInOnePartitionInOrder(t *testing.T) {
	t.Parallel()
	k := onKafka(t, testkafka.Brokers(t))
	events := numbered(&schemas.Source{Entity: "ticket"}, 0, 60_000)
	for i := range events {
		if events[i].Key = events[i%50].Key; i%100 == 99 {
			events[i] = schemas.Event{ID: events[i].ID, Source: events[i].Source, Time: int64(i), Call: &schemas.Call{}}
		}
	}
	must(t, appendAll(t.Context(), k.open(), events))
	partitions, times := map[string]int{}, map[string]int64{}
	for _, span := range extentOf(t, k.open()).Spans {
		equal(t, "a partition is in use", span.To > 0, true)
		for chunk, err := range k.open().Scan(t.Context(), span) {
			must(t, err)
			for _, event := range chunk.Events {
				key := event.Key.String()
				if p, seen := partitions[key]; seen && (p != span.Partition || event.Time <= times[key]) {
					t.Fatalf("%q comes at %d in partition %d, after %d in %d", key, event.Time, span.Partition, times[key], p)
				}
				partitions[key], times[key] = span.Partition, event.Time
			}
		}
	}
	equal(t, "records, and the calls", len(partitions), 51)
}

func TestKafkaLogLetsTheLoserOfARaceLookAgain(t *testing.T) {
	t.Parallel()
	k := onKafka(t, testkafka.Brokers(t))
	source, fills := &schemas.Source{Name: "slow"}, 0
	must(t, k.open().Append(t.Context(), func(add func([]schemas.Event) error) error {
		have := len(readAll(t, k.open()))
		if fills++; fills == 1 {
			must(t, appendAll(t.Context(), k.open(), numbered(&schemas.Source{Name: "quick"}, 0, 10)))
		}
		return add(numbered(source, have, 25-have))
	}))
	equal(t, "the log", summary(t, k.open()), "1 quick 10, 2 slow 15")
}

func TestKafkaLogFitsASmallMessageLimit(t *testing.T) {
	t.Parallel()
	k := onKafka(t, testkafka.Brokers(t))
	small := map[string]string{"retention.ms": "-1", "max.message.bytes": "2000"}
	testkafka.MakeTopic(t, k.brokers, k.prefix+".events", 2, small)
	testkafka.MakeTopic(t, k.brokers, k.prefix+".control", 1, small)
	source := &schemas.Source{Name: "wide"}
	for i := range 400 {
		source.Columns = append(source.Columns, schemas.SourceColumn{Name: fmt.Sprint("column ", i)})
	}
	events := numbered(source, 0, 200)
	for range 1000 {
		events[100].Episode += testkafka.Name()
	}
	must(t, appendAll(t.Context(), k.open(), events))
	equal(t, "the log", summary(t, k.open()), "1 wide 200")
	equal(t, "columns", len(extentOf(t, k.open()).Sources[0].Columns), 400)
	equal(t, "the large event", readAll(t, k.open())[100].Episode, events[100].Episode)
}

func TestKafkaLogRefusesTopicsThatLoseEvents(t *testing.T) {
	t.Parallel()
	brokers := testkafka.Brokers(t)
	for _, setting := range []string{"retention.ms=86400000", "retention.bytes=1000000", "cleanup.policy=compact"} {
		for _, suffix := range []string{".events", ".control"} {
			k := onKafka(t, brokers)
			name, setTo, _ := strings.Cut(setting, "=")
			settings := map[string]string{"retention.ms": "-1"}
			settings[name] = setTo
			testkafka.MakeTopic(t, brokers, k.prefix+suffix, 1, settings)
			err := appendAll(t.Context(), k.open(), numbered(&schemas.Source{}, 0, 1))
			says(t, err, k.prefix+suffix, setting)
			_, isInput := errors.AsType[*schemas.InputError](err)
			equal(t, "an input error", isInput, true)
		}
	}
}

func TestKafkaLogNoticesExpiredEvents(t *testing.T) {
	t.Parallel()
	for _, suffix := range []string{".events", ".control"} {
		k := onKafka(t, testkafka.Brokers(t))
		must(t, appendAll(t.Context(), k.open(), numbered(&schemas.Source{}, 0, 100)))
		span := extentOf(t, k.open()).Spans[0]
		testkafka.Expire(t, k.brokers, k.prefix+suffix, 0, 1)
		says(t, k.readError(), "offsets 0 to 0 of partition 0", suffix, "expired")
		var last error
		for _, err := range k.open().Scan(t.Context(), span) {
			last = err
		}
		says(t, last, "expired")
	}
}

func TestKafkaLogOutlastsARestartDuringAnAppend(t *testing.T) {
	t.Parallel()
	own := testkafka.OwnFake
	if testenv.Thorough() {
		own = testkafka.Own
	}
	cluster := own(t)
	k, source := onKafka(t, cluster.Address), &schemas.Source{Name: "a"}
	k.client = testkafka.Client(t, k.brokers, broker.Config{Patience: 3 * time.Minute})
	stopped, appended := make(chan struct{}), make(chan error)
	go func() {
		appended <- k.open().Append(t.Context(), func(add func([]schemas.Event) error) error {
			first := add(numbered(source, 0, 60_000))
			cluster.Stop()
			close(stopped)
			return errors.Join(first, add(numbered(source, 60_000, 60_000)))
		})
	}()
	<-stopped
	cluster.Start()
	must(t, <-appended)
	equal(t, "the log", summary(t, k.open()), "1 a 120000")
}

func TestKafkaLogNeedsNoAdminRights(t *testing.T) {
	t.Parallel()
	name := testkafka.Name()
	var rights []kfake.ACL
	for _, operation := range []kmsg.ACLOperation{kmsg.ACLOperationRead, kmsg.ACLOperationWrite} {
		rights = append(rights, kfake.ACL{Resource: kmsg.ACLResourceTypeTopic, Name: name, Pattern: kmsg.ACLResourcePatternTypePrefixed, Operation: operation, Allow: true})
	}
	cluster := testkafka.Fake(t, kfake.EnableSASL(), kfake.EnableACLs(), kfake.Superuser("PLAIN", "admin", "admin"),
		kfake.User("PLAIN", "ann", "secret", rights...), kfake.SeedTopics(1, name+".events", name+".control"))
	client := testkafka.Client(t, cluster.ListenAddrs()[0], broker.Config{SASL: "plain", User: "ann", Password: "secret"})
	k := &kafkaSystem{t: t, prefix: name, client: client}
	must(t, appendAll(t.Context(), k.open(), numbered(&schemas.Source{Name: "a"}, 0, 10)))
	equal(t, "the log", summary(t, k.open()), "1 a 10")
	k.prefix = name + "-other"
	says(t, appendAll(t.Context(), k.open(), numbered(&schemas.Source{}, 0, 1)), "create the topic", "have the topic made")
}

// loseAnswers has the cluster store writes to a topic but report a timeout, while lose says so.
func loseAnswers(t *testing.T, cluster *kfake.Cluster, topic string, lose func() bool) {
	relay := testkafka.Franz(t, cluster.ListenAddrs()[0])
	cluster.ControlKey(int16(kmsg.Produce), func(r kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		request := r.(*kmsg.ProduceRequest)
		if request.Version > 8 || request.Topics[0].Topic != topic || !lose() { // the relay speaks a later version
			return nil, nil, false
		}
		answer, again := request.ResponseKind().(*kmsg.ProduceResponse), *request
		again.Topics = slices.Clone(request.Topics)
		again.Topics[0].TopicID = cluster.TopicInfo(topic).TopicID
		cluster.SleepControl(func() { _, _ = relay.Broker(0).Request(context.Background(), &again) })
		answer.Topics = []kmsg.ProduceResponseTopic{{Topic: topic, Partitions: []kmsg.ProduceResponseTopicPartition{{
			Partition: request.Topics[0].Partitions[0].Partition, ErrorCode: kerr.RequestTimedOut.Code,
		}}}}
		return answer, nil, true
	})
}

func TestKafkaLogCountsRetriedWritesOnce(t *testing.T) {
	t.Parallel()
	for _, suffix := range []string{".events", ".control"} {
		cluster := testkafka.Fake(t)
		k := onKafka(t, cluster.ListenAddrs()[0])
		var writes atomic.Int32
		loseAnswers(t, cluster, k.prefix+suffix, func() bool { return writes.Add(1) == 1 })
		must(t, appendAll(t.Context(), k.open(), numbered(&schemas.Source{Name: "a"}, 0, 100)))
		equal(t, "the log", summary(t, k.open()), "1 a 100")
		bounds, err := k.client.Bounds(t.Context(), k.prefix+suffix)
		must(t, err)
		var messages int64
		for _, held := range bounds {
			messages += held.To
		}
		equal(t, "the topic has repeats", messages > map[string]int64{".events": 100, ".control": 1}[suffix], true)
	}
}

func TestKafkaLogRemembersAnUnconfirmedCommit(t *testing.T) {
	t.Parallel()
	cluster := testkafka.Fake(t)
	k := onKafka(t, cluster.ListenAddrs()[0])
	k.client = testkafka.Client(t, k.brokers, broker.Config{Patience: 300 * time.Millisecond})
	var mended atomic.Bool
	loseAnswers(t, cluster, k.prefix+".control", func() bool { return !mended.Load() })
	log, source := k.open(), &schemas.Source{Name: "a"}
	says(t, appendAll(t.Context(), log, numbered(source, 0, 10)), "whole or not at all")
	mended.Store(true)
	equal(t, "the log", summary(t, k.open()), "1 a 10")
	must(t, appendAll(t.Context(), log, numbered(source, 0, 15)))
	equal(t, "the log after a retry with more", summary(t, k.open()), "1 a 15")
}

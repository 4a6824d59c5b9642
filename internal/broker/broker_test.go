package broker_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"holdout/internal/broker"
	"holdout/internal/testenv/testkafka"
	"holdout/schemas"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// read gives the values of a partition from an offset on; a tombstone is "nil".
func read(t *testing.T, client *broker.Client, topic string, from int64) (string, error) {
	t.Helper()
	bounds, err := client.Bounds(t.Context(), topic)
	must(t, err)
	var values []string
	for batch, err := range client.Read(t.Context(), topic, broker.Range{From: from, To: bounds[0].To}) {
		if err != nil {
			return "", err
		}
		messages, err := batch.Messages()
		must(t, err)
		for _, m := range messages {
			if values = append(values, string(m.Value)); m.Value == nil {
				values[len(values)-1] = "nil"
			}
		}
	}
	return strings.Join(values, ","), nil
}

func TestReadsWhatAnotherClientWroteWithAnyCompression(t *testing.T) {
	t.Parallel()
	brokers, topic := testkafka.Brokers(t), testkafka.Name()
	testkafka.MakeTopic(t, brokers, topic, 1, nil)
	long := strings.Repeat("x", 500) // or the producer wouldn't compress
	for _, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		producer := testkafka.Franz(t, brokers, kgo.DefaultProduceTopic(topic), kgo.ProducerBatchCompression(codec))
		headed := &kgo.Record{Value: []byte(long), Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("v")}}}
		must(t, producer.ProduceSync(t.Context(), headed, &kgo.Record{Value: []byte{}}, &kgo.Record{Key: []byte("k")}).FirstErr())
	}
	got, err := read(t, testkafka.Client(t, brokers, broker.Config{}), topic, 1)
	if want := ",nil" + strings.Repeat(","+long+",,nil", 4); err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnotherClientReadsEachCompressionFromItsOwnPartitionOfTheKey(t *testing.T) {
	t.Parallel()
	brokers, name := testkafka.Brokers(t), testkafka.Name()
	codecs := []string{"zstd", "lz4", "snappy", "gzip", "none"}
	for _, codec := range codecs {
		client := testkafka.Client(t, brokers, broker.Config{Compression: codec})
		topic, err := client.EnsureLasting(t.Context(), name, 4)
		must(t, err)
		must(t, client.Send(t.Context(), topic, broker.Message{Key: []byte(codec), Value: []byte("v")}))
	}
	consumer, likeJava := testkafka.Franz(t, brokers, kgo.ConsumeTopics(name)), kgo.StickyKeyPartitioner(nil).ForTopic(name)
	numbers := map[string]uint8{"gzip": 1, "snappy": 2, "lz4": 3, "zstd": 4}
	for n := 0; n < len(codecs); {
		for _, r := range consumer.PollFetches(t.Context()).Records() {
			if n++; string(r.Value) != "v" || r.Attrs.CompressionType() != numbers[string(r.Key)] || int(r.Partition) != likeJava.Partition(r, 4) {
				t.Errorf("%s: %q with compression %d in partition %d", r.Key, r.Value, r.Attrs.CompressionType(), r.Partition)
			}
		}
	}
}

func TestReadsOnlyCommittedTransactions(t *testing.T) {
	t.Parallel()
	brokers, topic := testkafka.Brokers(t), testkafka.Name()
	testkafka.MakeTopic(t, brokers, topic, 1, nil)
	producer := testkafka.Franz(t, brokers, kgo.DefaultProduceTopic(topic), kgo.TransactionalID(topic))
	for i, commit := range []bool{false, true, false, false, true} {
		must(t, producer.BeginTransaction())
		for range 2 {
			must(t, producer.ProduceSync(t.Context(), kgo.StringRecord(fmt.Sprint(i))).FirstErr())
		}
		must(t, producer.EndTransaction(t.Context(), kgo.TransactionEndTry(commit)))
	}
	must(t, producer.BeginTransaction()) // which also waits for the last marker
	must(t, producer.ProduceSync(t.Context(), kgo.StringRecord("open")).FirstErr())
	client := testkafka.Client(t, brokers, broker.Config{})
	for from, want := range map[int64]string{0: "1,1,4,4", 4: "1,4,4", 7: "4,4"} {
		if got, err := read(t, client, topic, from); err != nil || got != want {
			t.Errorf("from %d: got %q, %v; want %q", from, got, err, want)
		}
	}
}

func TestAnOffsetThatIsGoneIsAnError(t *testing.T) {
	t.Parallel()
	brokers := testkafka.Brokers(t)
	client := testkafka.Client(t, brokers, broker.Config{})
	topic, err := client.Ensure(t.Context(), testkafka.Name(), 1)
	must(t, err)
	must(t, client.Send(t.Context(), topic, broker.Message{Value: []byte("a")}, broker.Message{Value: []byte("b")}, broker.Message{Value: []byte("c")}))
	testkafka.Expire(t, brokers, topic.Name, 0, 2)
	_, expired := read(t, client, topic.Name, 1)
	_, _, beyond := client.Poll(t.Context(), topic.Name, 0, 9, 0)
	for want, err := range map[string]error{"offsets 1 to 1 of partition 0": expired, "ends at offset 3, short of 9": beyond} {
		if _, is := errors.AsType[*broker.OffsetError](err); !is || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if got, err := read(t, client, topic.Name, 2); got != "c" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestABrokerThatNeverAnswersIsGivenUp(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	err = testkafka.Client(t, silent.Addr().String(), broker.Config{Patience: time.Second}).Ping(t.Context())
	if err == nil || !strings.Contains(err.Error(), "no answer came in time") || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestBadSettingsAreRefusedWithoutTheirSecrets(t *testing.T) {
	one := []string{"kafka:9092"}
	for want, config := range map[string]broker.Config{
		"not a broker's address": {Brokers: []string{"kafka://kafka:9092"}},
		"like localhost:9092":    {Brokers: []string{"kafka"}},
		"holds an @":             {Brokers: []string{"ann:hunter2@kafka:9092"}},
		"topic's name":           {Brokers: one, Prefix: "help desk"},
		"not a compression":      {Brokers: one, Compression: "brotli"},
		"not a SASL mechanism":   {Brokers: one, SASL: "gssapi"},
		broker.UserVariable:      {Brokers: one, SASL: "plain", Password: "hunter2"},
		"SCRAM forbids":          {Brokers: one, SASL: "scram-sha-256", User: "ann", Password: "hunter2\x07"},
		"holds no certificate":   {Brokers: one, CAFile: "broker_test.go"},
	} {
		_, err := broker.New(config)
		if _, is := errors.AsType[*schemas.InputError](err); !is || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMembersShareThePartitionsAndTakeOver(t *testing.T) {
	t.Parallel()
	client := testkafka.Client(t, testkafka.Brokers(t), broker.Config{Session: 2 * time.Second})
	topic, err := client.Ensure(t.Context(), testkafka.Name(), 4)
	must(t, err)
	var (
		mutex sync.Mutex
		held  = map[string]int{}
	)
	hold := func(name string, n int) {
		mutex.Lock()
		defer mutex.Unlock()
		held[name] += n
	}
	member := func(name string) (stop func()) {
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() {
			ended <- client.Share(ctx, topic.Name, topic.Name, func(ctx context.Context, partition int, commit func(int64) error) error {
				if err := commit(int64(10 + partition)); err != nil {
					return err
				}
				hold(name, 1)
				defer hold(name, -1)
				<-ctx.Done()
				return ctx.Err()
			})
		}()
		return func() {
			if cancel(); !errors.Is(<-ended, context.Canceled) {
				t.Errorf("%s did not stay until it was told to leave", name)
			}
		}
	}
	await := func(want string) {
		for deadline, got := time.Now().Add(2*time.Minute), ""; got != want; time.Sleep(20 * time.Millisecond) {
			mutex.Lock()
			got = fmt.Sprint(held)
			if mutex.Unlock(); time.Now().After(deadline) {
				t.Fatalf("partitions held: %s, want %s", got, want)
			}
		}
	}
	stopA := member("a")
	await("map[a:4]")
	stopB := member("b")
	await("map[a:2 b:2]")
	stopA()
	await("map[a:0 b:4]")
	stopB()
	if offsets, err := client.Committed(t.Context(), topic.Name, topic.Name); fmt.Sprint(offsets) != "map[0:10 1:11 2:12 3:13]" {
		t.Errorf("committed %v, %v", offsets, err)
	}
	failure := errors.New("a full disk")
	if err := client.Share(t.Context(), topic.Name, topic.Name, func(context.Context, int, func(int64) error) error { return failure }); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}

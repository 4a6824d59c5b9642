package feed

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"holdout/internal/broker"
	"holdout/internal/testenv/testkafka"
	"holdout/schemas"
)

// theirs is a user's topic, which another library than Holdout's writes.
type theirs struct {
	*testing.T
	brokers, name, cursor string
	producer              *kgo.Client
	fake                  *kfake.Cluster
	notes                 string
	clock                 time.Time
}

func newTheirs(t *testing.T, partitions int32, settings map[string]string) *theirs {
	t.Parallel()
	u := &theirs{T: t, brokers: os.Getenv(testkafka.BrokersVariable), name: testkafka.Name(), cursor: filepath.Join(t.TempDir(), "cursor.json")}
	if u.brokers == "" {
		u.fake = testkafka.Fake(t)
		u.brokers = u.fake.ListenAddrs()[0]
	}
	u.producer, u.clock = u.connect(), time.Now().Add(-time.Hour).Truncate(time.Second)
	testkafka.MakeTopic(t, u.brokers, u.name, partitions, settings)
	return u
}

func (u *theirs) connect(options ...kgo.Opt) *kgo.Client {
	return testkafka.Franz(u, u.brokers, append(options, kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
}

func (u *theirs) eventually(what string, holds func() bool) {
	u.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatalf("waited in vain for %s", what)
		}
	}
}

// send gives each message its first letter for a key, and a second of its own. "k-" is a tombstone.
func (u *theirs) send(producer *kgo.Client, partition int32, texts string) {
	for text := range strings.FieldsSeq(texts) {
		u.clock = u.clock.Add(time.Second)
		record := &kgo.Record{Topic: u.name, Partition: partition, Key: []byte(text[:1]), Value: []byte(text), Timestamp: u.clock}
		if text[1:] == "-" {
			record.Value = nil
		}
		check(u.T, producer.ProduceSync(u.Context(), record).FirstErr())
	}
}

func (u *theirs) open(o TopicOptions) (*Topic, error) {
	o.Client, o.Name, o.Cursor = testkafka.Client(u, u.brokers, broker.Config{}), u.name, u.cursor
	o.Notef = func(format string, args ...any) { u.notes += fmt.Sprintf(format, args...) }
	return OpenTopic(u.Context(), o)
}

func (u *theirs) read(o TopicOptions) (string, error) {
	o.Once = true
	topic, err := u.open(o)
	if err != nil {
		return "", err
	}
	messages, err := drain(u.T, topic)
	return values(messages), err
}

func (u *theirs) want(o TopicOptions, text string) {
	u.Helper()
	if got, err := u.read(o); got != text || err != nil {
		u.Errorf("from %q to %q: got %q, %v; want %q", o.From, o.To, got, err, text)
	}
}

func (u *theirs) refuses(o TopicOptions, cause string) {
	u.Helper()
	if got, err := u.read(o); err == nil || !strings.Contains(err.Error(), cause) {
		u.Errorf("got %q, %v; want an error with %q", got, err, cause)
	}
}

func TestRangesAndResuming(t *testing.T) {
	u := newTheirs(t, 2, nil)
	u.send(u.producer, 1, "a")
	u.send(u.producer, 0, "b c")
	middle := u.clock.Add(time.Second).Format(time.RFC3339)
	u.send(u.producer, 1, "d e")
	for _, c := range [][3]string{{"1", "", "c d e"}, {"0:2,1:1", "1:2", "d"}, {middle, "", "d e"}, {"", middle, "a b c"}, {"end", "", ""}, {"2100-01-01", "", ""}, {"", "", "a b c d e"}} {
		u.want(TopicOptions{From: c[0], To: c[1], Again: true}, c[2])
	}
	u.want(TopicOptions{}, "")
	live, err := u.open(TopicOptions{})
	check(t, err)
	u.send(u.producer, 0, "f")
	if messages, err := drain(t, live); values(messages) != "f" || messages[0].Place.String() != u.name+", partition 0, offset 2" {
		t.Errorf("got %v, %v", messages, err)
	}
	for _, from := range []string{"soon", "5:0", "0:99"} {
		if _, err := u.read(TopicOptions{From: from, Again: true}); !errors.As(err, new(*schemas.InputError)) {
			t.Errorf("--from %s: %v", from, err)
		}
	}
}

func TestOnlyCommittedTransactionsAreRead(t *testing.T) {
	u := newTheirs(t, 1, nil)
	writer := u.connect(kgo.TransactionalID(u.name))
	for _, c := range []struct {
		texts string
		end   kgo.TransactionEndTry
	}{{"a b", kgo.TryCommit}, {"x y", kgo.TryAbort}, {"c", kgo.TryCommit}, {"z", kgo.TryAbort}} {
		check(t, writer.BeginTransaction())
		u.send(writer, 0, c.texts)
		check(t, writer.EndTransaction(t.Context(), c.end))
	}
	check(t, writer.BeginTransaction())
	u.send(writer, 0, "d")
	u.send(u.producer, 0, "e")
	u.want(TopicOptions{}, "a b c")
	check(t, writer.EndTransaction(t.Context(), kgo.TryCommit))
	got := ""
	u.eventually("the commit's marker", func() bool {
		got, _ = u.read(TopicOptions{})
		return got != ""
	})
	if got != "d e" {
		t.Errorf("got %q", got)
	}
}

func TestACompactedTopic(t *testing.T) {
	u := newTheirs(t, 1, map[string]string{"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"})
	// A producer's last batch is kept when it has been emptied, and two such in a row are what trips kafka-go.
	u.send(u.producer, 0, "k1 t1")
	u.send(u.connect(), 0, "a1")
	u.send(u.connect(), 0, "a2")
	u.send(u.producer, 0, "a3 t- z1 z2")
	got := ""
	u.eventually("compaction", func() bool {
		if u.fake != nil {
			u.fake.Compact()
		}
		var err error
		got, err = u.read(TopicOptions{Again: true})
		check(t, err)
		// A read that overlaps the cleaner can have the first segments from before it, and the later ones from after.
		return !strings.Contains(got, "t1") && !strings.Contains(got, "a1") && !strings.Contains(got, "a2")
	})
	if got = strings.Replace(got, "z1 ", "", 1); got != "k1 a3  z2" || !strings.Contains(u.notes, "is compacted") {
		t.Errorf("got %q, with the notes %.200q", got, u.notes)
	}
}

func TestExpiredOffsetsAreNeverSkippedInSilence(t *testing.T) {
	u := newTheirs(t, 1, nil)
	u.send(u.producer, 0, "a")
	u.want(TopicOptions{}, "a")
	u.send(u.producer, 0, "b c d")
	testkafka.Expire(t, u.brokers, u.name, 0, 3)
	u.refuses(TopicOptions{}, "offsets 1 to 2 of partition 0")
	topic, err := u.open(TopicOptions{SkipExpired: true})
	check(t, err)
	if messages, err := drain(t, topic); values(messages) != "d" || topic.Expired != 2 || err != nil {
		t.Errorf("got %q, %d expired, %v", values(messages), topic.Expired, err)
	}
	u.refuses(TopicOptions{From: "0", Again: true}, "have expired")
}

func TestATopicMadeAnewIsNoticed(t *testing.T) {
	u := newTheirs(t, 1, nil)
	u.send(u.producer, 0, "a b")
	u.want(TopicOptions{}, "a b")
	u.name = testkafka.Name() // to the cursor, another topic is the same as one made anew
	testkafka.MakeTopic(t, u.brokers, u.name, 1, nil)
	u.send(u.producer, 0, "c")
	u.refuses(TopicOptions{}, "made anew")
	u.send(u.producer, 0, "d e")
	u.refuses(TopicOptions{}, "made anew")
	u.want(TopicOptions{Again: true}, "c d e")
}

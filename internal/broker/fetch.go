package broker

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"
)

const (
	fetchVersion = 10 // the first with zstd, from Kafka 2.1
	fetchBytes   = 2 << 20
	maxAnswer    = 1 << 30
)

var errGarbled = errors.New("the broker's answer is garbled")

// fetchRequest goes through kafka-go's transport but reads the answer itself. kafka-go's reader delivers
// aborted records, hides the offsets of empty batches, and decompresses where no other core can help.
type fetchRequest struct{ *fetch.Request }

type fetchAnswer struct {
	code    kafka.Error
	end     int64
	aborted []transaction
	records []byte
}

type transaction struct{ producer, first int64 }

func newFetch(topic string, r Range, wait time.Duration) fetchRequest {
	return fetchRequest{&fetch.Request{
		ReplicaID: -1, MaxWaitTime: int32(wait.Milliseconds()), MinBytes: 1, MaxBytes: fetchBytes,
		IsolationLevel: int8(kafka.ReadCommitted), SessionEpoch: -1,
		Topics: []fetch.RequestTopic{{Topic: topic, Partitions: []fetch.RequestPartition{{
			Partition: int32(r.Partition), CurrentLeaderEpoch: -1, FetchOffset: r.From, LogStartOffset: -1, PartitionMaxBytes: fetchBytes,
		}}}},
	}}
}

func (*fetchAnswer) ApiKey() protocol.ApiKey { return protocol.Fetch } //nolint:revive // kafka-go's name

func (fetchRequest) Required(map[protocol.ApiKey]int16) bool { return true }

func (f fetchRequest) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	const correlation = 1 // a connection carries one request at a time, and is closed after a failure
	if err := protocol.WriteRequest(conn, fetchVersion, correlation, clientID, f.Request); err != nil {
		return nil, err
	}
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxAnswer {
		return nil, errGarbled
	}
	w := wire{data: make([]byte, size)}
	if _, err := io.ReadFull(conn, w.data); err != nil {
		return nil, err
	}
	if w.int(4) != correlation {
		return nil, errGarbled
	}
	return parseFetch(&w)
}

func parseFetch(w *wire) (*fetchAnswer, error) {
	w.take(4) // throttle time
	a := &fetchAnswer{code: kafka.Error(w.int(2))}
	if a.code != 0 {
		return a, nil //nolint:nilerr // the exchange has worked, and the caller looks at the code
	}
	w.take(4 + 4)    // session, number of topics
	w.take(w.int(2)) // topic
	w.take(4 + 4)    // number of partitions, partition
	a.code = kafka.Error(w.int(2))
	w.take(8) // high watermark
	a.end = w.int(8)
	w.take(8) // start of the log
	for n := w.int(4); n > 0 && !w.short; n-- {
		a.aborted = append(a.aborted, transaction{w.int(8), w.int(8)})
	}
	slices.SortFunc(a.aborted, func(x, y transaction) int { return cmp.Compare(x.first, y.first) })
	if a.records = w.take(w.int(4)); w.short {
		return nil, errGarbled
	}
	return a, nil
}

// wire reads Kafka's encodings. Past the end it gives zeros, and short stays set.
type wire struct {
	data  []byte
	short bool
}

// take gives nil for a negative length, which stands for null.
func (w *wire) take(n int64) []byte {
	if n < 0 {
		return nil
	}
	if n > int64(len(w.data)) {
		w.data, w.short = nil, true
		return nil
	}
	taken := w.data[:n:n]
	w.data = w.data[n:]
	return taken
}

func (w *wire) int(size int64) (n int64) {
	for _, b := range w.take(size) {
		n = n<<8 | int64(b)
	}
	return n << (64 - 8*size) >> (64 - 8*size)
}

func (w *wire) varint() int64 {
	n, size := binary.Varint(w.data)
	if size <= 0 {
		w.data, w.short = nil, true
		return 0
	}
	w.data = w.data[size:]
	return n
}

package broker

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/segmentio/kafka-go/compress"
)

// The layout of a record batch is at kafka.apache.org/documentation/#recordbatch.
const (
	attrCompression   = 7
	attrAppendTime    = 1 << 3
	attrTransactional = 1 << 4
	attrControl       = 1 << 5

	maxUnpacked = 1 << 30
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Batch is messages as the broker stores them, still compressed. It may have none: the markers of
// transactions, aborted messages and compacted ones only take up offsets.
type Batch struct {
	// From is the offset that was read from, and Next the one at which to go on.
	From, Next int64

	topic               string
	partition           int
	base                int64
	attributes, count   int64
	firstTime, lastTime int64
	records             []byte
}

// batches leaves out one that the broker has cut off at the size limit.
func (a *fetchAnswer) batches(topic string, r Range) (batches []Batch, err error) {
	aborting := map[int64]bool{}
	for all := (wire{data: a.records}); r.From < r.To; {
		b := Batch{topic: topic, partition: r.Partition, From: r.From, base: all.int(8)}
		w := wire{data: all.take(all.int(4))}
		if all.short {
			break
		}
		producer, err := b.readHeader(&w)
		if err != nil {
			return nil, err
		}
		for ; len(a.aborted) > 0 && a.aborted[0].first < b.Next; a.aborted = a.aborted[1:] {
			aborting[a.aborted[0].producer] = true
		}
		if b.attributes&attrControl != 0 {
			b.count = 0
			delete(aborting, producer)
		} else if b.attributes&attrTransactional != 0 && aborting[producer] {
			b.count = 0
		}
		if b.Next = min(b.Next, r.To); b.Next > r.From {
			batches, r.From = append(batches, b), b.Next
		}
	}
	return batches, nil
}

func (b *Batch) readHeader(w *wire) (producer int64, err error) {
	w.take(4) // leader's epoch
	if w.int(1) != 2 {
		return 0, final{b.fault(errors.New("it has a format from before Kafka 0.11"))}
	}
	if sum := uint32(w.int(4)); sum != crc32.Checksum(w.data, castagnoli) {
		return 0, b.fault(errors.New("its checksum is wrong"))
	}
	b.attributes = w.int(2)
	b.Next = b.base + w.int(4) + 1
	b.firstTime, b.lastTime, producer = w.int(8), w.int(8), w.int(8)
	w.take(2 + 4) // producer's epoch, sequence
	b.count = w.int(4)
	if b.records = w.data; w.short {
		return 0, b.fault(errGarbled)
	}
	return producer, nil
}

func (b *Batch) fault(err error) error {
	return fmt.Errorf("the batch at offset %d of partition %d of the topic %s can't be read: %w", b.base, b.partition, b.topic, err)
}

// Messages decompresses the batch. The caller may keep the messages, which share their memory.
func (b *Batch) Messages() ([]Message, error) { return b.MessagesIn(new([]byte)) }

// MessagesIn is Messages that reuses memory, and grows it if need be.
func (b *Batch) MessagesIn(memory *[]byte) ([]Message, error) {
	if b.count <= 0 {
		return nil, nil
	}
	buffer, err := unpack(compress.Compression(b.attributes&attrCompression), b.records, (*memory)[:0])
	if err != nil {
		return nil, b.fault(err)
	}
	*memory = buffer
	messages := make([]Message, 0, min(b.count, int64(len(buffer))))
	for all, n := (wire{data: buffer}), b.count; n > 0; n-- {
		w := wire{data: all.take(all.varint())}
		w.take(1) // attributes
		millis := b.firstTime + w.varint()
		if b.attributes&attrAppendTime != 0 {
			millis = b.lastTime
		}
		m := Message{Time: time.UnixMilli(millis), Offset: b.base + w.varint()}
		m.Key = w.take(w.varint())
		if m.Value = w.take(w.varint()); w.short {
			return nil, b.fault(errGarbled)
		}
		if m.Offset >= b.From && m.Offset < b.Next {
			messages = append(messages, m)
		}
	}
	return messages, nil
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(maxUnpacked),
		zstd.IgnoreChecksum(true)) // the batch has its own
})

func unpack(compression compress.Compression, packed, out []byte) ([]byte, error) {
	switch {
	case compression == compress.None:
		return append(out, packed...), nil
	case compression == compress.Zstd:
		decoder, err := zstdDecoder()
		if err != nil {
			return nil, err
		}
		return decoder.DecodeAll(packed, slices.Grow(out, min(16*len(packed), 1<<19)))
	case compression.Codec() == nil:
		return nil, fmt.Errorf("its compression, number %d, is unknown", compression)
	}
	reader := compression.Codec().NewReader(bytes.NewReader(packed))
	defer reader.Close()
	buffer := bytes.NewBuffer(out)
	_, err := buffer.ReadFrom(io.LimitReader(reader, maxUnpacked))
	return buffer.Bytes(), err
}

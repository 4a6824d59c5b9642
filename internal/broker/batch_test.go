package broker

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// compacted lays out a batch of ten offsets, of which only some have kept their message.
func compacted(base int64, kept ...int32) []byte {
	batch := kmsg.RecordBatch{FirstOffset: base, Magic: 2, LastOffsetDelta: 9, ProducerID: -1, NumRecords: int32(len(kept))}
	for _, delta := range kept {
		record := kmsg.Record{OffsetDelta: delta, Value: []byte("v")}
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		batch.Records = record.AppendTo(batch.Records)
	}
	batch.Length = int32(len(batch.AppendTo(nil)) - 12)
	return sealed(batch.AppendTo(nil))
}

func sealed(batch []byte) []byte {
	if len(batch) >= 21 {
		binary.BigEndian.PutUint32(batch[17:], crc32.Checksum(batch[21:], castagnoli))
	}
	return batch
}

func TestEmptyAndCutBatches(t *testing.T) {
	answer := fetchAnswer{records: slices.Concat(compacted(0, 1, 5), compacted(10), compacted(20), compacted(40, 2), compacted(50, 0)[:30])}
	batches, err := answer.batches("t", Range{From: 3, To: 100})
	if err != nil || len(batches) != 4 || batches[3].Next != 50 {
		t.Fatal(batches, err)
	}
	var offsets []int64
	for _, batch := range batches {
		messages, _ := batch.Messages()
		for _, m := range messages {
			offsets = append(offsets, m.Offset)
		}
	}
	if !slices.Equal(offsets, []int64{5, 42}) {
		t.Errorf("got the offsets %v", offsets)
	}
	answer.records[70]++
	if _, err := answer.batches("t", Range{To: 100}); err == nil {
		t.Error("a wrong checksum passed")
	}
}

func FuzzBatches(f *testing.F) {
	f.Add(compacted(0, 1, 5))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = parseFetch(&wire{data: data})
		batches, _ := (&fetchAnswer{records: sealed(slices.Clone(data))}).batches("t", Range{From: 2, To: 8})
		for _, batch := range batches {
			messages, _ := batch.Messages()
			if slices.ContainsFunc(messages, func(m Message) bool { return m.Offset < 2 || m.Offset >= 8 }) {
				t.Error("a message lies outside the range")
			}
		}
	})
}

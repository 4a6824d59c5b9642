// Package journal keeps the calls that a copy has taken, in memory, at a few bytes a call.
package journal

import (
	"bytes"
	"iter"
	"slices"
	"sort"
	"sync"

	"github.com/klauspost/compress/zstd"

	"holdout/schemas"
)

// blockSize is how many bytes of calls are compressed together.
const blockSize = 128 << 10

var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		return must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(blockSize), zstd.WithEncoderCRC(false)))
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder { return must(zstd.NewReader(nil)) })
)

// must is for what fails only on options, or bytes, that this package didn't choose.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Journal is empty when zero. It is for one goroutine.
type Journal struct {
	packed []block
	open   block
	calls  int
}

type block struct {
	// before is the number of calls in the blocks before it.
	before int
	data   []byte
}

// Len is the number of calls.
func (j *Journal) Len() int { return j.calls }

// Add gives a call its number, and keeps nothing that points into it.
func (j *Journal) Add(call *schemas.Action) {
	j.calls++
	call.Seq, j.open.data = j.calls, appendAction(j.open.data, call)
	if len(j.open.data) < blockSize {
		return
	}
	j.packed = append(j.packed, block{j.open.before, bytes.Clone(packer().EncodeAll(j.open.data, nil))})
	// A reader may still have the old bytes.
	j.open = block{j.calls, make([]byte, 0, blockSize+blockSize/8)}
}

// After gives the calls so far whose numbers are above seq. They may be read while the journal goes on.
func (j *Journal) After(seq int) iter.Seq[schemas.Action] {
	packed, open := slices.Clip(j.packed), j.open
	if seq >= open.before {
		packed = nil
	}
	packed = packed[max(0, sort.Search(len(packed), func(i int) bool { return packed[i].before > seq })-1):]
	return func(yield func(schemas.Action) bool) {
		for _, b := range packed {
			if !(block{b.before, must(unpacker().DecodeAll(b.data, nil))}).read(seq, yield) {
				return
			}
		}
		open.read(seq, yield)
	}
}

func (b block) read(after int, yield func(schemas.Action) bool) bool {
	r := reader{rest: string(b.data), names: map[string][]string{}}
	for seq := b.before + 1; r.rest != ""; seq++ {
		if call := r.action(seq); seq > after && !yield(call) {
			return false
		}
	}
	return true
}

package locallog

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"

	"github.com/klauspost/compress/s2"

	"holdout/schemas"
)

const (
	magic       = "HLB1"
	sortedMagic = "HLS1"
	headerSize  = 28
	idSize      = 16

	// A block is closed once its encoded events reach blockTarget; one event may take it to maxBlock.
	blockTarget = 1 << 20
	maxBlock    = 1 << 30
)

// header starts a block. The ids of its events follow, and then their body.
type header struct {
	number, count, bodySize uint32
	idsCRC, bodyCRC         uint32
	sorted                  bool
}

func (h header) idsSize() int64 { return int64(h.count) * idSize }
func (h header) size() int64    { return headerSize + h.idsSize() + int64(h.bodySize) }

func parseHeader(data []byte) (header, bool) {
	field := func(i int) uint32 { return binary.LittleEndian.Uint32(data[4*i:]) }
	h := header{field(1), field(2), field(3), field(4), field(5), string(data[:4]) == sortedMagic}
	return h, (h.sorted || string(data[:4]) == magic) && field(6) == checksum(data[:headerSize-4])
}

func appendHeader(out []byte, kind string, source int32, ids, body []byte) []byte {
	out = append(out, kind...)
	for _, field := range []uint32{uint32(source), uint32(len(ids) / idSize), uint32(len(body)), checksum(ids), checksum(body)} {
		out = binary.LittleEndian.AppendUint32(out, field)
	}
	return binary.LittleEndian.AppendUint32(out, checksum(out[len(out)-headerSize+4:]))
}

func tooLarge(size int) error {
	return fmt.Errorf("an event takes %d bytes, and the log's limit is %d", size, maxBlock)
}

// plainBlock lays out a whole block, in the memory of out.
func plainBlock(out []byte, source int32, ids, body []byte) ([]byte, error) {
	if len(body) > maxBlock {
		return nil, tooLarge(len(body))
	}
	bodyStart := headerSize + len(ids)
	size := bodyStart + s2.MaxEncodedLen(len(body))
	out = slices.Grow(out[:0], size)[:size]
	copy(out[headerSize:], ids)
	packed := s2.Encode(out[bodyStart:], body)
	return appendHeader(out[:0], magic, source, ids, packed)[:bodyStart+len(packed)], nil
}

// block is a header, and its place.
type block struct {
	header
	path   string
	offset int64
	source *schemas.Source
}

func (b *block) end() int64 { return b.offset + b.size() }

func (b *block) damaged(cause string) error {
	return damaged(b.path, "the block at byte %d: %s", b.offset, cause)
}

func readHeader(file *os.File, m *manifest, offset int64) (b block, err error) {
	b = block{path: file.Name(), offset: offset}
	var ok bool
	data := make([]byte, headerSize)
	if _, err := file.ReadAt(data, offset); err != nil {
		return b, b.damaged("it can't be read: " + err.Error())
	}
	if b.header, ok = parseHeader(data); !ok || b.number == 0 || int(b.number) > len(m.Sources) || b.end() > m.Size {
		return b, b.damaged("its header is wrong")
	}
	b.source = m.Sources[b.number-1]
	return b, nil
}

// read gives the ids, and perhaps the body after them.
func (b *block) read(file *os.File, withBody bool) ([]byte, error) {
	size := b.idsSize()
	if withBody {
		size += int64(b.bodySize)
	}
	data := make([]byte, size)
	if _, err := file.ReadAt(data, b.offset+headerSize); err != nil {
		return nil, b.damaged("it can't be read: " + err.Error())
	}
	if checksum(data[:b.idsSize()]) != b.idsCRC || withBody && checksum(data[b.idsSize():]) != b.bodyCRC {
		return nil, b.damaged("its checksum is wrong")
	}
	return data, nil
}

package locallog

import (
	"encoding/binary"
	"fmt"

	"github.com/klauspost/compress/s2"
)

const (
	magic      = "HLB1"
	headerSize = 28
	idSize     = 16

	// A block is closed once its encoded events reach blockTarget; one event may take it to maxBlock.
	blockTarget = 1 << 20
	maxBlock    = 1 << 30
)

// header starts a block. The ids of its events follow, and then their compressed body.
type header struct {
	source, count, bodySize uint32
	idsCRC, bodyCRC         uint32
}

func (h header) idsSize() int64 { return int64(h.count) * idSize }
func (h header) size() int64    { return headerSize + h.idsSize() + int64(h.bodySize) }

func parseHeader(data []byte) (header, bool) {
	field := func(i int) uint32 { return binary.LittleEndian.Uint32(data[4*i:]) }
	return header{field(1), field(2), field(3), field(4), field(5)},
		string(data[:4]) == magic && field(6) == checksum(data[:headerSize-4])
}

// appendBlock lays out a whole block.
func appendBlock(out []byte, source int32, ids, body []byte) ([]byte, error) {
	if len(body) > maxBlock {
		return nil, fmt.Errorf("an event takes %d bytes, and the log's limit is %d", len(body), maxBlock)
	}
	start := len(out)
	bodyStart := start + headerSize + len(ids)
	out = append(out, make([]byte, headerSize+len(ids)+s2.MaxEncodedLen(len(body)))...)
	copy(out[start+headerSize:], ids)
	packed := s2.Encode(out[bodyStart:], body)
	head := out[start:]
	copy(head, magic)
	for i, field := range []uint32{uint32(source), uint32(len(ids) / idSize), uint32(len(packed)), checksum(ids), checksum(packed)} {
		binary.LittleEndian.PutUint32(head[4+4*i:], field)
	}
	binary.LittleEndian.PutUint32(head[headerSize-4:], checksum(head[:headerSize-4]))
	return out[:bodyStart+len(packed)], nil
}

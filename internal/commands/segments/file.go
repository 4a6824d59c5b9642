package segments

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"holdout/internal/workspace"
)

// head ends a segment's file, in JSON, followed by its length and its checksum.
type head struct {
	To    int64  `json:"to"`
	Parts []part `json:"parts"`
}

// part is a run of one entity's rows or, with no entity, a block of whole events.
type part struct {
	Entity string `json:"entity,omitempty"`
	From   int    `json:"from"`
	To     int    `json:"to"`
	// CRC is for a block; a run has a checksum of its own.
	CRC uint32 `json:"crc,omitempty"`
}

const tailSize = 8

// ErrDamaged marks a segment that can't be read. The log still has its events.
var ErrDamaged = errors.New("it is damaged")

func damaged(path string) error { return fmt.Errorf("read %s: %w", path, ErrDamaged) }

func readHead(path string) (*head, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	end, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	var tail [tailSize]byte
	_, err = file.ReadAt(tail[:], end-tailSize)
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	if err != nil || size > end-tailSize {
		return nil, damaged(path)
	}
	data, h := make([]byte, size), &head{}
	_, err = file.ReadAt(data, end-tailSize-size)
	if err != nil || crc32.ChecksumIEEE(data) != binary.LittleEndian.Uint32(tail[4:]) || json.Unmarshal(data, h) != nil {
		return nil, damaged(path)
	}
	return h, nil
}

// publish makes a segment durable, and reports false if another worker's was there first.
func publish(path, unique string, h *head, parts [][]byte) (bool, error) {
	described, err := json.Marshal(h)
	if err != nil {
		return false, err
	}
	tail := binary.LittleEndian.AppendUint32(nil, uint32(len(described)))
	parts = append(parts, described, binary.LittleEndian.AppendUint32(tail, crc32.ChecksumIEEE(described)))
	defer func() { _ = os.Remove(unique) }()
	err = workspace.WriteFile(unique, func(w io.Writer) error {
		for _, data := range parts {
			if _, err := w.Write(data); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = os.Link(unique, path) // unlike a rename, it never replaces
	}
	if err == nil {
		return true, nil
	}
	if _, missing := os.Stat(path); missing == nil {
		return false, nil
	}
	return false, err
}

package segments

import (
	"bufio"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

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

// publish gives a whole segment its name, or errOvertaken if another worker's was there first.
func publish(path string, h *head, parts [][]byte, durable bool) error {
	described, err := json.Marshal(h)
	if err != nil {
		return err
	}
	tail := binary.LittleEndian.AppendUint32(nil, uint32(len(described)))
	parts = append(parts, described, binary.LittleEndian.AppendUint32(tail, crc32.ChecksumIEEE(described)))
	unique := path + "." + rand.Text()[:8] + ".tmp"
	defer func() { _ = os.Remove(unique) }()
	if err = write(unique, parts, durable); err == nil {
		err = os.Link(unique, path) // unlike a rename, it never replaces
	}
	if err == nil && durable {
		return workspace.SyncFolder(filepath.Dir(path))
	}
	if _, missing := os.Stat(path); err != nil && missing == nil {
		return errOvertaken
	}
	return err
}

func write(path string, parts [][]byte, durable bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 64<<10)
	for _, data := range parts {
		_, _ = out.Write(data) // Flush has its error
	}
	if err = out.Flush(); err == nil && durable {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

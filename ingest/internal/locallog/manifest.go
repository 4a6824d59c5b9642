package locallog

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"holdout/internal/purged"
	"holdout/internal/workspace"
	"holdout/schemas"
)

const (
	manifestFile = "manifest.json"
	eventsFile   = "events.bin"
	format       = 1
)

// manifest says what is committed. Bytes of the events file past Size are not part of the log.
type manifest struct {
	// Generation is random, and new whenever the events file is.
	Generation string            `json:"generation,omitempty"`
	Size       int64             `json:"size"`
	Sources    []*schemas.Source `json:"sources"`
	// File names the events file, once a Remove has replaced the first.
	File   string        `json:"file,omitempty"`
	Purged []purged.Mark `json:"purged,omitempty"`
}

type envelope struct {
	Format int             `json:"format"`
	CRC    uint32          `json:"crc32c"`
	Log    json.RawMessage `json:"log"`
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func newGeneration() string { return rand.Text()[:16] }

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

func damaged(path, format string, args ...any) error {
	return fmt.Errorf("the log is damaged: %s: %s; restore the workspace from a backup, or ingest the files into a new one",
		path, fmt.Sprintf(format, args...))
}

func (l *Log) readManifest() (*manifest, error) {
	if l.Guard != nil {
		if err := l.Guard(); err != nil {
			return nil, err
		}
	}
	path := filepath.Join(l.dir, manifestFile)
	// The events file is looked at first: it is made after the manifest, and removed before it.
	hadEvents := l.eventFiles() != nil
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if hadEvents && l.eventFiles() != nil {
			return nil, damaged(path, "the file is missing")
		}
		return &manifest{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the log: %w", err)
	}
	var outer envelope
	if err := json.Unmarshal(data, &outer); err != nil {
		return nil, damaged(path, "%v", err)
	}
	if outer.Format > format {
		return nil, &schemas.InputError{File: path, Cause: fmt.Sprintf("the log has format %d, from a newer release", outer.Format), Advice: "upgrade Holdout"}
	}
	m := &manifest{}
	if outer.Format < 1 || checksum(outer.Log) != outer.CRC || json.Unmarshal(outer.Log, m) != nil {
		return nil, damaged(path, "its checksum is wrong")
	}
	return m, nil
}

func (l *Log) writeManifest(m *manifest) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return workspace.WriteFile(filepath.Join(l.dir, manifestFile), func(out io.Writer) error {
		_, err := fmt.Fprintf(out, `{"format":%d,"crc32c":%d,"log":%s}`+"\n", format, checksum(data), data)
		return err
	})
}

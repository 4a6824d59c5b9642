// Package workspace is the folder that holds everything Holdout knows of one system.
package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"holdout/schemas"
)

// Format is the newest layout that this release reads, and the one it writes.
const Format = 1

// LogDir is the folder of a log that is not on Kafka.
const LogDir = "log"

const markerFile = "workspace.json"

type marker struct {
	Format int `json:"format"`
}

// Workspace is a folder that need not exist yet.
type Workspace struct {
	// OnWait, if set, is called once by a Lock that has to wait for another writer.
	OnWait func()

	dir string
}

// Open creates nothing: a missing folder is an empty workspace. It refuses one from a newer release.
func Open(dir string) (*Workspace, error) {
	if dir == "" {
		return nil, &schemas.InputError{Cause: "the workspace's folder has no name", Advice: "give one with --dir"}
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, &schemas.InputError{File: dir, Cause: "this is a file, and a workspace is a folder", Advice: "name another with --dir"}
	}
	w := &Workspace{dir: filepath.Clean(dir)}
	if _, err := w.checkFormat(); err != nil {
		return nil, err
	}
	return w, nil
}

// Path gives the path of a file in the workspace or, with no parts, of the workspace itself.
func (w *Workspace) Path(parts ...string) string {
	return filepath.Join(append([]string{w.dir}, parts...)...)
}

// Exists reports whether the workspace has been made.
func (w *Workspace) Exists() bool {
	exists, _ := w.checkFormat()
	return exists
}

func (w *Workspace) checkFormat() (exists bool, err error) {
	path := w.Path(markerFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("open the workspace: %w", err)
	}
	var m marker
	if err := json.Unmarshal(data, &m); err != nil || m.Format < 1 {
		return true, &schemas.InputError{File: path, Cause: "this file gives no workspace format", Advice: "restore it, or name another folder with --dir"}
	}
	if m.Format > Format {
		return true, &schemas.InputError{
			File:   path,
			Cause:  fmt.Sprintf("the workspace has format %d, from a newer release; this one reads up to format %d", m.Format, Format),
			Advice: "upgrade Holdout",
		}
	}
	return true, nil
}

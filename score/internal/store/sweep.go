package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// unlinkedGrace is how long replaced views are taken to be open where their lock can't be seen.
const unlinkedGrace = 24 * time.Hour

// hold keeps a second name for the views that are about to be replaced, beside their index. A client locks
// the file that it opens, so that name tells later whether the index's files are still needed.
func (c *change) hold(version int64) error {
	if _, err := os.Stat(c.path(ViewsFile)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	name := c.path(heldDir, strconv.FormatInt(version, 10))
	err := os.Link(c.path(ViewsFile), name+".duckdb")
	if err == nil || errors.Is(err, fs.ErrExist) {
		if err := os.Link(c.path(indexFile), name+".json"); err == nil || errors.Is(err, fs.ErrExist) {
			return nil
		}
	}
	return copyFile(c.path(indexFile), name+".json")
}

// sweep deletes the files that neither the index nor an open client lists, among them what a dead writer left.
// It spares the views that were just replaced, which a client may have opened and not locked yet.
func (c *change) sweep(replaced int64) error {
	needed := c.index.Parts[:len(c.index.Parts):len(c.index.Parts)]
	held, err := os.ReadDir(c.path(heldDir))
	if err != nil {
		return err
	}
	for _, entry := range held {
		version, isIndex := strings.CutSuffix(entry.Name(), ".json")
		if !isIndex {
			continue
		}
		name := c.path(heldDir, version)
		if version != strconv.FormatInt(replaced, 10) && !inUse(name) {
			_, _ = os.Remove(name+".duckdb"), os.Remove(name+".json") // tried again next time
			continue
		}
		x, err := readIndex(name + ".json")
		if err != nil {
			return err
		}
		needed = append(needed, x.Parts...)
	}
	// Holdout's own readers share one lock. Any that takes it after this sees the new index.
	readers := flock.New(c.path(readersLock), flock.SetPermissions(0o666))
	idle, err := readers.TryLock()
	if err = errors.Join(err, readers.Close()); !idle || err != nil {
		return err
	}
	return c.deleteAllBut(needed)
}

func inUse(name string) bool {
	if locked, err := isLocked(name + ".duckdb"); err == nil {
		return locked
	}
	info, err := os.Stat(name + ".json")
	return err != nil || time.Since(info.ModTime()) < unlinkedGrace
}

func (c *change) deleteAllBut(needed []part) error {
	keep := map[string]bool{}
	for _, p := range needed {
		keep[p.Name] = true
	}
	entries, err := os.ReadDir(c.path(dataDir))
	for _, entry := range entries {
		if !keep[entry.Name()] && filepath.Ext(entry.Name()) == ".parquet" {
			err = errors.Join(err, os.Remove(c.path(dataDir, entry.Name())))
		}
	}
	return err
}

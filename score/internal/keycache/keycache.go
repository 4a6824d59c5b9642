// Package keycache keeps the rows that policies gave, so that a second run needn't load its records into DuckDB.
//
// A file is named after all that decides its rows, and encrypted with a key made from the same. So it answers no
// other question, a damaged or half-written one counts as missing, and it tells nothing to whoever lacks the policy.
package keycache

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"holdout/score/internal/duck"
)

const (
	format = 1
	// mostFiles bounds a folder. Those used longest ago go first.
	mostFiles = 64
)

// program stands for this very executable, since another may read the same tables otherwise. It is "" if unknown.
var program = sync.OnceValue(func() string {
	path := "/proc/self/exe" // still ours after an upgrade has replaced the file
	if _, err := os.Stat(path); err != nil {
		path, _ = os.Executable() // which gives "" with an error
	}
	file, err := os.Stat(path)
	build, known := debug.ReadBuildInfo()
	if err != nil || !known {
		return ""
	}
	return fmt.Sprint(format, file.Size(), file.ModTime().UnixNano(), build)
})

// Slot is the place of one question's rows. Any number of processes may use it at once.
type Slot struct {
	path   string
	cipher cipher.AEAD
}

// For gives the slot in a folder for a question, which must hold all that decides the rows. It gives nil, a slot
// that keeps nothing, if dir is "".
func For(dir string, question ...string) *Slot {
	if dir == "" || program() == "" {
		return nil
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q", program(), question))
	name := sha256.Sum256(key[:])
	block, _ := aes.NewCipher(key[:]) // the size is right
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil
	}
	return &Slot{filepath.Join(dir, hex.EncodeToString(name[:16])), sealer}
}

// Get gives the rows, or nil.
func (s *Slot) Get() *duck.Result {
	if s == nil {
		return nil
	}
	data, err := os.ReadFile(s.path)
	if err == nil {
		data, err = s.cipher.Open(nil, nil, data, nil)
	}
	if err != nil {
		return nil
	}
	_ = os.Chtimes(s.path, time.Time{}, time.Now()) // or it is only dropped sooner
	return decode(data)
}

// Put keeps the rows if it can. It makes the folder but not that one's parent: once the parent has been deleted,
// as by a purge, a run that began earlier must not bring records back.
func (s *Slot) Put(rows *duck.Result) {
	if s == nil {
		return
	}
	dir := filepath.Dir(s.path)
	if err := os.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return
	}
	temp, err := os.CreateTemp(dir, "new-")
	if err != nil {
		return
	}
	_, err = temp.Write(s.cipher.Seal(nil, nil, encode(rows), nil))
	if errors.Join(err, temp.Close()) != nil || os.Rename(temp.Name(), s.path) != nil {
		_ = os.Remove(temp.Name()) // or trim does
	}
	trim(dir)
}

func trim(dir string) {
	entries, _ := os.ReadDir(dir) // what stays only takes room
	var files []fs.FileInfo
	for _, entry := range entries {
		if file, err := entry.Info(); err == nil {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range files[min(len(files), mostFiles):] {
		_ = os.Remove(filepath.Join(dir, old.Name()))
	}
}

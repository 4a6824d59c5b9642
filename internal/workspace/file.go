package workspace

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// WriteFile replaces the file at path, whole or not at all, and makes its folder if need be.
func WriteFile(path string, write func(io.Writer) error) error {
	return place(path, 0o666, write, os.Rename)
}

// WritePrivate is WriteFile for a file that only its owner may read.
func WritePrivate(path string, write func(io.Writer) error) error {
	return place(path, 0o600, write, os.Rename)
}

// CreateFile makes a file, whole or not at all. If there is one already, its error is fs.ErrExist.
func CreateFile(path string, data []byte) error {
	write := func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	}
	return place(path, 0o666, write, func(temp, path string) error {
		if err := os.Link(temp, path); err == nil || errors.Is(err, fs.ErrExist) {
			return err
		}
		return os.Rename(temp, path) // the file system has no links
	})
}

func place(path string, mode fs.FileMode, write func(io.Writer) error, move func(temp, path string) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	temp := filepath.Join(dir, "."+filepath.Base(path)+"."+rand.Text()[:8]+".tmp")
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer func() { _, _ = file.Close(), os.Remove(temp) }() // either may be done already
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err := write(buffered); err != nil {
		return err
	}
	err = errors.Join(buffered.Flush(), file.Sync(), file.Close())
	if err == nil {
		err = move(temp, path)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return SyncFolder(dir)
}

// RemoveLeftovers deletes what killed writers have left of the named files of a folder. Nobody else may be
// writing those.
func RemoveLeftovers(dir string, names ...string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		for _, name := range names {
			if strings.HasPrefix(entry.Name(), "."+name+".") && strings.HasSuffix(entry.Name(), ".tmp") {
				err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
			}
		}
	}
	return err
}

// SyncFolder makes the folder's list of names durable.
func SyncFolder(dir string) error {
	if runtime.GOOS == "windows" { // which can't sync a folder
		return nil
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

package feed

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// printBytes is how much is hashed at the start of a file, and before a place in it.
const printBytes = 2048

// printOf gives "" at the start of a file, and if the file doesn't reach the offset.
func printOf(file *os.File, offset int64) string {
	n := min(offset, printBytes)
	data := make([]byte, 2*n)
	_, headErr := file.ReadAt(data[:n], 0)
	if _, err := file.ReadAt(data[n:], offset-n); err != nil || headErr != nil || n == 0 {
		return ""
	}
	return strconv.FormatUint(xxh3.Hash(data), 16)
}

func (s spot) isIn(file *os.File) bool {
	return s.Offset == 0 || s.Print != "" && s.Print == printOf(file, s.Offset)
}

// findAgain deals with an open file that is not the one which was read: that was rotated or copied away
// unseen, or is gone.
func (f *File) findAgain() error {
	for _, info := range rotatedFiles(f.Path) {
		if f.open(f.beside(info)) == nil && f.place.isIn(f.file) {
			return nil
		}
	}
	f.Notef("warning: %q was truncated or replaced, and is read from its start. Any lines that it had after line %d are missed.", f.Path, f.place.Line)
	f.place = spot{Position: f.place.Position}
	return f.open(f.Path)
}

func (f *File) beside(info fs.FileInfo) string {
	return filepath.Join(filepath.Dir(f.Path), info.Name())
}

var digits = regexp.MustCompile(`\d+`)

// successor gives the path to read after the open file, or "" if that may still grow.
func (f *File) successor(open fs.FileInfo) string {
	named, err := os.Stat(f.Path)
	if err != nil || os.SameFile(open, named) || !named.Mode().IsRegular() {
		return ""
	}
	shape := ""
	for _, info := range rotatedFiles(f.Path) {
		if its := digits.ReplaceAllString(info.Name(), "0"); os.SameFile(open, info) {
			shape = its
		} else if its == shape {
			return f.beside(info)
		}
	}
	if named.Size() == 0 && !f.Once { // a writer goes on with the old file until it is told of the new one
		return ""
	}
	return f.Path
}

// rotatedFiles lists, oldest first, the files named like app.log.1, app.log-20240301 or app-2024-03-01.log.
func rotatedFiles(path string) (files []fs.FileInfo) {
	const stamp = `[-._][0-9][-0-9_.T:Z]*`
	dir, name := filepath.Split(path)
	extension := filepath.Ext(name)
	pattern, err := regexp.Compile(`^(` + regexp.QuoteMeta(name) + stamp + `|` + regexp.QuoteMeta(strings.TrimSuffix(name, extension)) + stamp + regexp.QuoteMeta(extension) + `)$`)
	if err != nil { // the name isn't UTF-8
		return nil
	}
	entries, _ := os.ReadDir(filepath.Clean(dir)) // a folder that can't be listed has none
	for _, entry := range entries {
		if !pattern.MatchString(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			files = append(files, info)
		}
	}
	slices.SortStableFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return files
}

package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"holdout/internal/workspace"
	"holdout/schemas"
)

const indexFormat = 1

// index lists the files that make up the warehouse. Replacing it is what commits a change.
type index struct {
	Format  int    `json:"format"`
	Version int64  `json:"version"`
	Parts   []part `json:"files"`
	// Views is a hash of the file of views that goes with this index, and of the statements that made it.
	Views string `json:"views,omitempty"`
}

// part is one Parquet file in the data folder.
type part struct {
	Table string `json:"table"`
	Name  string `json:"name"`
	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"`
	// Shape is the same for files that have the same columns.
	Shape string `json:"shape"`
}

func (x *index) of(table string) []part {
	return slices.DeleteFunc(slices.Clone(x.Parts), func(p part) bool { return p.Table != table })
}

func (x *index) clone() *index {
	return &index{Format: x.Format, Version: x.Version, Parts: slices.Clone(x.Parts), Views: x.Views}
}

// replace puts a file where the first of some others was, and takes those out.
func (x *index) replace(old []part, merged part) {
	x.Parts[slices.Index(x.Parts, old[0])] = merged
	x.Parts = slices.DeleteFunc(x.Parts, func(p part) bool { return slices.Contains(old, p) })
}

// load gives an empty index for a warehouse that nothing was added to.
func (s Store) load() (*index, error) {
	// The first writer makes the index before the data folder, so this must look in the other order.
	_, noData := os.Stat(s.path(dataDir))
	x, err := readIndex(s.path(indexFile))
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return x, err
	case noData == nil:
		return nil, &schemas.InputError{File: s.path(indexFile), Cause: "the warehouse's list of its files is missing", Advice: "restore it from a backup"}
	}
	return &index{Format: indexFormat}, nil
}

func readIndex(path string) (*index, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var x index
	err = json.Unmarshal(data, &x)
	if x.Format > indexFormat {
		return nil, &schemas.InputError{File: path, Cause: fmt.Sprintf("the warehouse has format %d, from a newer release", x.Format), Advice: "upgrade Holdout"}
	}
	if err != nil || x.Format < 1 || slices.ContainsFunc(x.Parts, func(p part) bool { return p.Name != filepath.Base(p.Name) }) {
		return nil, &schemas.InputError{File: path, Cause: "the warehouse's list of its files is damaged", Advice: "restore it from a backup"}
	}
	return &x, nil
}

func (x *index) save(path string) error { return workspace.WriteJSON(path, x) }

package site

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"holdout/internal/mapped"
	"holdout/internal/modelfile"
	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// The model names its build, a folder of tables. Replacing the model's file therefore replaces both at once.
const (
	ModelFile     = "model.yaml"
	OverridesFile = "overrides.yaml"
	BuildsDir     = "tables"
	manifestFile  = "build.json"
)

// Manifest describes a build.
type Manifest struct {
	Tables []storedTable `json:"tables"`
	// Learned is kept here too, so that no edit of the model can pass learned events off as held out.
	Learned       schemas.Learned `json:"learned"`
	Events        int64           `json:"events"`
	DataHash      string          `json:"data_hash"`
	OverridesHash string          `json:"overrides_hash"`
	Start         time.Time       `json:"start"`
	End           time.Time       `json:"end"`
}

// storedTable is the files 1-1.arrow, 1-2.arrow and so on, if it is the build's first.
type storedTable struct {
	Entity string `json:"entity"`
	Files  int    `json:"files"`
}

// Built is what infer left in the workspace.
type Built struct {
	Model               *schemas.Model
	Program             *twin.Program
	Tables              []*table.Table
	ModelHash, DataHash string
	// Start and End are the times of the first and last event.
	Start, End time.Time
}

// RulesHash stands for the model apart from its tables, which a backfill replaces.
func (b *Built) RulesHash() string {
	bare := *b.Model
	bare.Learned.Build, bare.Learned.HeldOut = "", 0
	return ShortHash(modelfile.Encode(&bare))
}

// ShortHash names content.
func ShortHash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// TableFile names one part of a build's table.
func TableFile(place, part int) string { return fmt.Sprintf("%d-%d.arrow", place+1, part+1) }

// LoadBuilt warns if the log or the overrides have changed since infer ran.
func (e Env) LoadBuilt(ctx context.Context) (*Built, error) {
	w, log, err := e.Open()
	if err != nil {
		return nil, err
	}
	b, about, err := ReadBuilt(w)
	if errors.Is(err, fs.ErrNotExist) {
		b, about, err = ReadBuilt(w) // infer may have just replaced the build
	}
	if missing := (*fs.PathError)(nil); errors.Is(err, fs.ErrNotExist) && errors.As(err, &missing) {
		return nil, &schemas.InputError{File: missing.Path, Cause: "the copy has not been built", Advice: "run `holdout infer`"}
	}
	if err != nil {
		return nil, err
	}
	sources, err := log.Sources(ctx)
	if err != nil {
		return nil, err
	}
	if added := CountEvents(sources) - about.Events; added > 0 {
		e.Notef("The log has %d events that the copy lacks; run `holdout infer` to take them in.", added)
	} else if added < 0 {
		return nil, &schemas.InputError{
			File: e.Dir, Cause: fmt.Sprintf("the copy was built from %d events that have since been withdrawn or purged", -added), Advice: "run `holdout infer`",
		}
	}
	overrides, err := workspace.ReadIfThere(w.Path(OverridesFile))
	if err == nil && ShortHash(overrides) != about.OverridesHash {
		e.Notef("%s has changed, and the model doesn't follow it yet; run `holdout infer`.", w.Path(OverridesFile))
	}
	return b, err
}

// CountEvents sums the sources' events.
func CountEvents(sources []*schemas.Source) (n int64) {
	for _, source := range sources {
		n += source.Events
	}
	return n
}

// ReadBuilt maps the tables that the model names, without asking whether they are up to date.
func ReadBuilt(w *workspace.Workspace) (*Built, *Manifest, error) {
	b, err := ReadModel(w.Path(ModelFile))
	if err != nil {
		return nil, nil, err
	}
	build := b.Model.Learned.Build
	if _, err := hex.DecodeString(build); err != nil || build == "" {
		return nil, nil, &schemas.InputError{File: w.Path(ModelFile), Cause: "learned.build names no tables", Advice: "restore it, or run `holdout infer`"}
	}
	dir, about := w.Path(BuildsDir, build), &Manifest{}
	data, err := os.ReadFile(filepath.Join(dir, manifestFile))
	if err != nil {
		return nil, nil, err
	}
	if err := json.Unmarshal(data, about); err != nil {
		return nil, nil, damaged(filepath.Join(dir, manifestFile), err)
	}
	for i, stored := range about.Tables {
		t, err := ReadTable(dir, i, stored.Files)
		if err != nil {
			return nil, nil, err
		}
		b.Tables = append(b.Tables, t)
	}
	about.Learned.Build = build
	b.Model.Learned, b.DataHash, b.Start, b.End = about.Learned, about.DataHash, about.Start, about.End
	return b, about, nil
}

// ReadTable maps the files of a build's table.
func ReadTable(dir string, place, parts int) (t *table.Table, err error) {
	files := make([]*mapped.File, parts)
	for part := range files {
		if files[part], err = mapped.Open(filepath.Join(dir, TableFile(place, part))); err != nil {
			return nil, err
		}
	}
	if t, err = table.Read(files); err != nil {
		return nil, damaged(filepath.Join(dir, fmt.Sprintf("%d-*.arrow", place+1)), err)
	}
	return t, nil
}

func damaged(path string, err error) error {
	return fmt.Errorf("%s is damaged: %w; `holdout infer` builds it again", path, err)
}

// ReadModel gives a Built with no tables.
func ReadModel(path string) (*Built, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := modelfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	b := &Built{ModelHash: ShortHash(data)}
	if b.Model, err = file.Model(); err != nil {
		return nil, err
	}
	b.Program, err = file.Compile(b.Model)
	return b, err
}

// TablesOfRows gives the tables that were built from ingested rows, and not by running the copy.
func (b *Built) TablesOfRows(sources []*schemas.Source) []*table.Table {
	return slices.DeleteFunc(slices.Clone(b.Tables), func(t *table.Table) bool {
		ingested := slices.ContainsFunc(sources, func(s *schemas.Source) bool { return s.Entity == t.Entity() })
		return !ingested || slices.ContainsFunc(b.Model.Imports, func(i schemas.Import) bool { return i.Source == t.Entity() })
	})
}

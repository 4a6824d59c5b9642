package pipelines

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
	modelFile     = "model.yaml"
	overridesFile = "overrides.yaml"
	buildsDir     = "tables"
	manifestFile  = "build.json"
)

// manifest describes a build.
type manifest struct {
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

// built is what infer left in the workspace.
type built struct {
	Model               *schemas.Model
	Program             *twin.Program
	Tables              []*table.Table
	ModelHash, DataHash string
	// Start and End are the times of the first and last event.
	Start, End time.Time
}

// rulesHash stands for the model apart from its tables, which a backfill replaces.
func (b *built) rulesHash() string {
	bare := *b.Model
	bare.Learned.Build, bare.Learned.HeldOut = "", 0
	return shortHash(modelfile.Encode(&bare))
}

func shortHash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

func tableFile(place, part int) string { return fmt.Sprintf("%d-%d.arrow", place+1, part+1) }

// loadBuilt warns if the log or the overrides have changed since infer ran.
func (e Env) loadBuilt(ctx context.Context) (*built, error) {
	w, log, err := e.open()
	if err != nil {
		return nil, err
	}
	b, about, err := readBuilt(w)
	if errors.Is(err, fs.ErrNotExist) {
		b, about, err = readBuilt(w) // infer may have just replaced the build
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
	if added := countEvents(sources) - about.Events; added > 0 {
		e.notef("The log has %d events that the copy lacks; run `holdout infer` to take them in.", added)
	} else if added < 0 {
		return nil, &schemas.InputError{
			File: e.Dir, Cause: fmt.Sprintf("the copy was built from %d events that have since been withdrawn or purged", -added), Advice: "run `holdout infer`",
		}
	}
	overrides, err := readIfThere(w.Path(overridesFile))
	if err == nil && shortHash(overrides) != about.OverridesHash {
		e.notef("%s has changed, and the model doesn't follow it yet; run `holdout infer`.", w.Path(overridesFile))
	}
	return b, err
}

func countEvents(sources []*schemas.Source) (n int64) {
	for _, source := range sources {
		n += source.Events
	}
	return n
}

func readIfThere(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func readBuilt(w *workspace.Workspace) (*built, *manifest, error) {
	b, err := readModel(w.Path(modelFile))
	if err != nil {
		return nil, nil, err
	}
	build := b.Model.Learned.Build
	if _, err := hex.DecodeString(build); err != nil || build == "" {
		return nil, nil, &schemas.InputError{File: w.Path(modelFile), Cause: "learned.build names no tables", Advice: "restore it, or run `holdout infer`"}
	}
	dir, about := w.Path(buildsDir, build), &manifest{}
	data, err := os.ReadFile(filepath.Join(dir, manifestFile))
	if err != nil {
		return nil, nil, err
	}
	if err := json.Unmarshal(data, about); err != nil {
		return nil, nil, damaged(filepath.Join(dir, manifestFile), err)
	}
	for i, stored := range about.Tables {
		t, err := readTable(dir, i, stored.Files)
		if err != nil {
			return nil, nil, err
		}
		b.Tables = append(b.Tables, t)
	}
	about.Learned.Build = build
	b.Model.Learned, b.DataHash, b.Start, b.End = about.Learned, about.DataHash, about.Start, about.End
	return b, about, nil
}

func readTable(dir string, place, parts int) (t *table.Table, err error) {
	files := make([]*mapped.File, parts)
	for part := range files {
		if files[part], err = mapped.Open(filepath.Join(dir, tableFile(place, part))); err != nil {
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

func readModel(path string) (*built, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := modelfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	b := &built{ModelHash: shortHash(data)}
	if b.Model, err = file.Model(); err != nil {
		return nil, err
	}
	b.Program, err = file.Compile(b.Model)
	return b, err
}

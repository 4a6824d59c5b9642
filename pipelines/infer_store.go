package pipelines

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"holdout/infer"
	"holdout/internal/modelfile"
	"holdout/internal/workspace"
)

const (
	// inferredHashFile, in a build, holds the hash of the model as infer wrote it.
	inferredHashFile = "model.hash"
	editedModelFile  = "model.edited.yaml"

	modelHeading = "# Written by `holdout infer`, which replaces it. Keep lasting changes in an overrides file.\n"
)

func writeBytes(path string, data []byte) error {
	return workspace.WriteFile(path, func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	})
}

func writeJSON[T any](path string, v T) error {
	return workspace.WriteFile(path, func(out io.Writer) error { return json.NewEncoder(out).Encode(v) })
}

// storeBuilt gives the model's hash. Until its last write, the workspace's earlier copy stays whole.
func (e Env) storeBuilt(w *workspace.Workspace, out *infer.Output, events int64, overrides []byte) (string, error) {
	return e.storeCopy(w, out, events, shortHash(overrides), func() error { return writeOrRemove(w.Path(overridesFile), overrides) })
}

// storeCopy calls beforeModel once nothing else is left to write.
func (e Env) storeCopy(w *workspace.Workspace, out *infer.Output, events int64, overridesHash string, beforeModel func() error) (string, error) {
	about := manifest{
		Learned: out.Model.Learned, Events: events, DataHash: out.DataHash, OverridesHash: overridesHash, Start: out.Start, End: out.End,
	}
	build, err := storeTables(w, out, about)
	if err != nil {
		return "", err
	}
	if err := e.keepEdits(w); err != nil {
		return "", err
	}
	out.Model.Learned.Build = build
	model := append([]byte(modelHeading), modelfile.Encode(out.Model)...)
	if err := writeBytes(w.Path(buildsDir, build, inferredHashFile), []byte(shortHash(model))); err != nil {
		return "", err
	}
	if err := beforeModel(); err != nil {
		return "", err
	}
	if err := writeBytes(w.Path(modelFile), model); err != nil {
		return "", err
	}
	builds, _ := os.ReadDir(w.Path(buildsDir))
	for _, old := range builds {
		if old.Name() != build {
			_ = os.RemoveAll(w.Path(buildsDir, old.Name())) // what stays only takes room, until the next infer
		}
	}
	return shortHash(model), nil
}

// storeTables names the folder after its content, so writing over one that is in use changes nothing.
func storeTables(w *workspace.Workspace, out *infer.Output, about manifest) (build string, err error) {
	content := sha256.New()
	for _, t := range out.Tables {
		stored := storedTable{Entity: t.Entity()}
		for file := range t.Files {
			content.Write(file)
			stored.Files++
		}
		about.Tables = append(about.Tables, stored)
	}
	description, err := json.Marshal(about)
	if err != nil {
		return "", err
	}
	content.Write(description)
	build = hex.EncodeToString(content.Sum(nil)[:8])
	for i, t := range out.Tables {
		part := 0
		for file := range t.Files {
			if err := writeBytes(w.Path(buildsDir, build, tableFile(i, part)), file); err != nil {
				return "", err
			}
			part++
		}
	}
	if err := writeBytes(w.Path(buildsDir, build, manifestFile), description); err != nil {
		return "", err
	}
	return build, errors.Join(workspace.SyncFolder(w.Path(buildsDir)), workspace.SyncFolder(w.Path()))
}

func writeOrRemove(path string, data []byte) error {
	if len(data) > 0 {
		return writeBytes(path, data)
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// keepEdits saves a model that someone has changed by hand.
func (e Env) keepEdits(w *workspace.Workspace) error {
	model, err := readIfThere(w.Path(modelFile))
	if model == nil {
		return err
	}
	builds, _ := os.ReadDir(w.Path(buildsDir))
	for _, build := range builds {
		if hash, _ := os.ReadFile(filepath.Join(w.Path(buildsDir, build.Name()), inferredHashFile)); string(hash) == shortHash(model) {
			return nil
		}
	}
	e.notef("%s was edited by hand. The edited file is kept as %s.", w.Path(modelFile), w.Path(editedModelFile))
	return writeBytes(w.Path(editedModelFile), model)
}

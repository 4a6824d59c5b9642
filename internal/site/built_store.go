package site

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"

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

// StoreBuilt gives the model's hash. Until its last write, the workspace's earlier copy stays whole.
func (m *Merger) StoreBuilt(w *workspace.Workspace, out *infer.Output, events int64, overrides []byte) (string, error) {
	return m.StoreCopy(w, out, events, ShortHash(overrides), func() error { return workspace.WriteOrRemove(w.Path(OverridesFile), overrides) })
}

// StoreCopy calls beforeModel once nothing else is left to write.
func (m *Merger) StoreCopy(w *workspace.Workspace, out *infer.Output, events int64, overridesHash string, beforeModel func() error) (string, error) {
	about := Manifest{
		Learned: out.Model.Learned, Events: events, DataHash: out.DataHash, OverridesHash: overridesHash, Start: out.Start, End: out.End,
	}
	build, err := m.storeTables(w, out, about)
	if err != nil {
		return "", err
	}
	if err := m.KeepEdits(w); err != nil {
		return "", err
	}
	out.Model.Learned.Build = build
	model := append([]byte(modelHeading), modelfile.Encode(out.Model)...)
	if err := workspace.WriteBytes(w.Path(BuildsDir, build, inferredHashFile), []byte(ShortHash(model))); err != nil {
		return "", err
	}
	if err := beforeModel(); err != nil {
		return "", err
	}
	if err := workspace.WriteBytes(w.Path(ModelFile), model); err != nil {
		return "", err
	}
	builds, _ := os.ReadDir(w.Path(BuildsDir))
	for _, old := range builds {
		if old.Name() != build {
			_ = os.RemoveAll(w.Path(BuildsDir, old.Name())) // what stays only takes room, until the next infer
		}
	}
	return ShortHash(model), nil
}

// storeTables names the folder after its content, so writing over one that is in use changes nothing.
func (m *Merger) storeTables(w *workspace.Workspace, out *infer.Output, about Manifest) (build string, err error) {
	content := xxh3.New()
	for _, t := range out.Tables {
		stored := storedTable{Entity: t.Entity()}
		for _, hash := range m.hashes(t) {
			_, _ = fmt.Fprint(content, hash) // a hash takes all
			stored.Files++
		}
		about.Tables = append(about.Tables, stored)
	}
	description, err := json.Marshal(about)
	if err != nil {
		return "", err
	}
	_, _ = content.Write(description)
	build = hex.EncodeToString(content.Sum(nil))
	for i, t := range out.Tables {
		if err := m.keep(t, w.Path(BuildsDir, build), i); err != nil {
			return "", err
		}
	}
	if err := workspace.WriteBytes(w.Path(BuildsDir, build, manifestFile), description); err != nil {
		return "", err
	}
	return build, errors.Join(workspace.SyncFolder(w.Path(BuildsDir, build)), workspace.SyncFolder(w.Path(BuildsDir)), workspace.SyncFolder(w.Path()))
}

// KeepEdits saves a model that someone has changed by hand.
func (e Env) KeepEdits(w *workspace.Workspace) error {
	model, err := workspace.ReadIfThere(w.Path(ModelFile))
	if model == nil {
		return err
	}
	builds, _ := os.ReadDir(w.Path(BuildsDir))
	for _, build := range builds {
		if hash, _ := os.ReadFile(filepath.Join(w.Path(BuildsDir, build.Name()), inferredHashFile)); string(hash) == ShortHash(model) {
			return nil
		}
	}
	e.Notef("%s was edited by hand. The edited file is kept as %s.", w.Path(ModelFile), w.Path(editedModelFile))
	return workspace.WriteBytes(w.Path(editedModelFile), model)
}

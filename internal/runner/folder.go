package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"holdout/internal/disguise"
)

// surveyFolder finds what in the working folder would give a key away.
func (e Env) surveyFolder(ctx context.Context, options *Options, keyFiles []string) (*disguise.Folder, error) {
	w, log, err := e.Open()
	if err != nil {
		return nil, err
	}
	sources, err := log.Sources(ctx)
	if err != nil {
		return nil, err
	}
	var ingested []string
	for _, source := range sources {
		ingested = append(ingested, source.Name)
	}
	folder, err := disguise.SurveyFolder(cmp.Or(options.Dir, "."), slices.Concat(keyFiles, options.Hidden, []string{w.Path()}), ingested, options.anchored())
	if err != nil {
		return nil, err
	}
	for _, name := range folder.Given {
		e.Notef("The agent's command names %s, so the agent gets it, though it may give the key away.", name)
	}
	return folder, nil
}

func (e Env) closeFolder(folder *disguise.Folder, dir string) {
	if err := folder.Close(dir); err != nil {
		e.Notef("Some files that the agent made are left in %s: %v", dir, err)
	}
}

// anchored gives the command with a program that is found from our working folder too.
func (o *Options) anchored() []string {
	command := slices.Clone(o.Command)
	if len(command) > 0 && o.Dir != "" && filepath.Base(command[0]) != command[0] {
		command[0] = o.locate(command[0])
	}
	return command
}

func (o *Options) locate(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(o.Dir, path)
}

// setupHash stands for the files that the command names and the variables as they are listed, so that an edit shows even
// if the version's label stays. It leaves out inherited values, which may be secrets, and a program on PATH, which
// differs between machines and is mostly an interpreter.
func (o *Options) setupHash() string {
	const largest = 256 << 20
	hash, found := sha256.New(), len(o.Env) > 0
	for _, setting := range slices.Sorted(slices.Values(o.Env)) {
		fmt.Fprintf(hash, "%q", setting)
	}
	for i, arg := range o.Command {
		info, err := os.Stat(o.locate(arg))
		if err != nil || !info.Mode().IsRegular() || info.Size() > largest || i == 0 && filepath.Base(arg) == arg {
			continue
		}
		if file, err := os.Open(o.locate(arg)); err == nil {
			_, _ = io.Copy(hash, file) // what we can't read, the agent can't either
			_, found = file.Close(), true
		}
	}
	if !found {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

package commands

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"holdout/internal/config"
	"holdout/internal/plain"
	"holdout/internal/runner"
	"holdout/internal/site"
	"holdout/internal/workspace"
	"holdout/schemas"
	"holdout/score"
)

// Init writes a first configuration, with the given sources and agent, and the duties and overrides that it finds.
// It replaces no file.
func (e Env) Init(file string, sources, command []string) (*config.Starter, error) {
	if _, err := os.Lstat(file); err == nil {
		return nil, &schemas.InputError{File: file, Cause: "this file is there already", Advice: "edit it, or name another with --config"}
	}
	dir := filepath.Dir(file)
	s := &config.Starter{Sources: []string{}, Duties: findDuties(dir), Command: command}
	for _, source := range sources {
		if _, err := os.Stat(source); err != nil {
			return nil, &schemas.InputError{File: source, Cause: "can't read the source: " + plain.Cause(err), Advice: "an agent's command comes after --"}
		}
		s.Sources = append(s.Sources, relativeTo(dir, source))
	}
	if _, err := os.Stat(filepath.Join(dir, site.OverridesFile)); err == nil {
		s.Overrides = site.OverridesFile
	}
	if len(command) > 0 {
		s.Agent = runner.AgentName(command)
	}
	text, err := s.Text()
	if err != nil {
		return nil, err
	}
	return s, workspace.WriteBytes(file, text)
}

func relativeTo(dir, path string) string {
	from, _ := filepath.Abs(dir) // if there is no working folder, Rel fails
	to, _ := filepath.Abs(path)
	if relative, err := filepath.Rel(from, to); err == nil && (!filepath.IsAbs(path) || filepath.IsLocal(relative)) {
		return filepath.ToSlash(relative)
	}
	return path
}

// findDuties gives the files in a folder, and in those just below it, that read as duties.
func findDuties(dir string) []string {
	duties := []string{}
	for _, pattern := range []string{"*.yaml", "*.yml", "*/*.yaml", "*/*.yml"} {
		files, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are sound
		for _, file := range files {
			if info, err := os.Stat(filepath.Join(dir, file)); err != nil || !info.Mode().IsRegular() || strings.HasPrefix(file, ".") {
				continue
			}
			if _, err := score.ReadDuty(filepath.Join(dir, file)); err == nil {
				duties = append(duties, file)
			}
		}
	}
	return duties
}

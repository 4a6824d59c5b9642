package disguise

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A working folder may be a whole home, so the search for files that nobody named stops after mostEntries.
const (
	mostEntries = 20_000
	largestDuty = 1 << 20
)

// Folder is a working folder as an agent may see it. Each run gets a stand-in that links to all but the secrets.
type Folder struct {
	// Given lists the secrets that stay, because the agent's command names them.
	Given []string

	root    string
	command []string
	// secret has paths relative to root, and above the folders that lead to them.
	secret, above map[string]bool
}

// SurveyFolder finds the secrets in a folder: the given paths, files with one of the names, other duties,
// and a Git repository, which may hold them all.
func SurveyFolder(dir string, paths, names, command []string) (*Folder, error) {
	root, err := realPath(dir)
	if err != nil {
		return nil, fmt.Errorf("find the working folder: %w", err)
	}
	f := &Folder{root: root, command: command, secret: map[string]bool{}, above: map[string]bool{}}
	var files []fs.FileInfo
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			files = append(files, info)
		}
		if resolved, err := realPath(path); err == nil {
			if relative, err := filepath.Rel(root, resolved); err == nil && filepath.IsLocal(relative) {
				f.hide(relative)
			}
		}
	}
	f.search(files, names)
	slices.Sort(f.Given)
	f.Given = slices.Compact(f.Given)
	return f, nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func (f *Folder) hide(path string) {
	if slices.ContainsFunc(f.command, func(arg string) bool { return filepath.Clean(arg) == path }) {
		f.Given = append(f.Given, path)
		return
	}
	f.secret[path] = true
	for path != "." {
		path = filepath.Dir(path)
		f.above[path] = true
	}
	f.above["."] = true
}

// search goes through the nearest entries first.
func (f *Folder) search(files []fs.FileInfo, names []string) {
	seen := 0
	for queue := []string{"."}; len(queue) > 0 && seen < mostEntries; queue = queue[1:] {
		entries, _ := os.ReadDir(filepath.Join(f.root, queue[0])) // what we can't read, the agent can't either
		seen += len(entries)
		for _, entry := range entries {
			switch path := filepath.Join(queue[0], entry.Name()); {
			case f.secret[path]:
			case entry.Name() == ".git" || slices.Contains(names, entry.Name()) || revealing(filepath.Join(f.root, path), entry, files):
				f.hide(path)
			case entry.IsDir():
				queue = append(queue, path)
			}
		}
	}
}

// revealing reports whether an entry is a duty, a workspace, or a link to one of the files.
func revealing(path string, entry fs.DirEntry, files []fs.FileInfo) bool {
	if entry.IsDir() {
		_, noMarker := os.Stat(filepath.Join(path, "workspace.json"))
		_, noModel := os.Stat(filepath.Join(path, "model.yaml"))
		return noMarker == nil && noModel == nil
	}
	isYAML := filepath.Ext(path) == ".yaml" || filepath.Ext(path) == ".yml"
	if !isYAML && entry.Type()&fs.ModeSymlink == 0 {
		return false
	}
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	if slices.ContainsFunc(files, func(file fs.FileInfo) bool { return os.SameFile(file, info) }) {
		return true
	}
	if !isYAML || !info.Mode().IsRegular() || info.Size() > largestDuty {
		return false
	}
	text, _ := os.ReadFile(path) // an unreadable one reveals nothing
	return bytes.Contains(text, []byte("answer_key"))
}

// Open makes a stand-in. It gives "" if the folder has no secret, and can be used as it is.
func (f *Folder) Open() (string, error) {
	if len(f.secret) == 0 {
		return "", nil
	}
	dir, err := os.MkdirTemp("", "work-")
	if err == nil {
		if err = f.mirror(dir, "."); err != nil {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}
	if err != nil {
		return "", fmt.Errorf("make the agent's working folder: %w", err)
	}
	return dir, nil
}

func (f *Folder) mirror(dir, folder string) error {
	entries, err := os.ReadDir(filepath.Join(f.root, folder))
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		from, to := filepath.Join(f.root, path), filepath.Join(dir, path)
		switch {
		// If the working folder is the workspace, only what the command names is safe.
		case f.secret[path], from == dir, f.secret["."] && !strings.Contains(strings.Join(f.command, " "), entry.Name()):
		case f.above[path]:
			err = errors.Join(err, os.Mkdir(to, 0o700), f.mirror(dir, path))
		default:
			err = errors.Join(err, os.Symlink(from, to))
		}
	}
	return err
}

// Command gives the agent's command for a stand-in, from which ".." leads somewhere else.
func (f *Folder) Command(dir string) []string {
	command := slices.Clone(f.command)
	for i, arg := range command {
		if path := filepath.Join(f.root, arg); dir != "" && strings.HasPrefix(arg, "../") {
			if _, err := os.Stat(path); err == nil {
				command[i] = path
			}
		}
	}
	return command
}

// Close moves what the agent made in a stand-in to the real folder, and removes the stand-in. It replaces
// nothing: if it can't move something, the stand-in stays.
func (f *Folder) Close(dir string) error {
	if dir == "" {
		return nil
	}
	if err := f.collect(dir, "."); err != nil {
		return err
	}
	return os.RemoveAll(dir)
}

func (f *Folder) collect(dir, folder string) error {
	entries, err := os.ReadDir(filepath.Join(dir, folder))
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		from, to := filepath.Join(dir, path), filepath.Join(f.root, path)
		switch _, missing := os.Lstat(to); {
		case f.above[path] && entry.IsDir():
			err = errors.Join(err, f.collect(dir, path))
		case !entry.IsDir() && !entry.Type().IsRegular():
		case missing == nil:
			err = errors.Join(err, fmt.Errorf("%s is there already", to))
		case os.Rename(from, to) != nil:
			err = errors.Join(err, copyAcross(from, to, entry))
		}
	}
	return err
}

// copyAcross serves where a rename can't, between file systems.
func copyAcross(from, to string, entry fs.DirEntry) error {
	if entry.IsDir() {
		return os.CopyFS(to, os.DirFS(from))
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, info.Mode().Perm())
}

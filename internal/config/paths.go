package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"holdout/internal/settings"
)

// path reads a path that is relative to the file's folder.
func (r *reader) path(into *string) settings.Read {
	return r.Parsed("a path", func(text string) bool {
		if *into = filepath.Clean(text); !filepath.IsAbs(text) {
			*into = filepath.Join(r.c.Dir, text)
		}
		return true
	})
}

func (r *reader) paths(into *[]string) settings.Read {
	return r.Each(func(path string, node ast.Node) {
		var file string
		if r.path(&file)(path, node); file != "" {
			*into = append(*into, file)
		}
	})
}

func (r *reader) expand(path, pattern string) []string {
	files, err := r.c.match(pattern)
	r.Check(path, err)
	return files
}

// match gives the files that a pattern matches, sorted, without hidden ones and the configuration itself.
func (c *Config) match(pattern string) ([]string, error) {
	if _, err := os.Stat(pattern); err == nil {
		return []string{pattern}, nil
	}
	// The folder's own name is not a pattern.
	written, escaped := pattern, pattern
	if rest, ok := strings.CutPrefix(pattern, c.Dir+string(filepath.Separator)); ok {
		written, escaped = rest, filepath.Join(strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(c.Dir), rest)
	}
	files, _ := filepath.Glob(escaped) // a faulty pattern matches nothing
	files = slices.DeleteFunc(files, func(file string) bool {
		return strings.HasPrefix(filepath.Base(file), ".") || file == filepath.Clean(c.File)
	})
	if len(files) == 0 {
		return nil, fmt.Errorf("no file matches %q; paths are relative to the configuration's folder", written)
	}
	return files, nil
}

// Expand gives the sources with the files that are there now. Read doesn't look, since only a build needs them.
func (c *Config) Expand() ([]Source, error) {
	sources, faults := slices.Clone(c.Sources), []error{}
	for i, source := range c.Sources {
		sources[i].Files = nil
		for j, pattern := range source.Files {
			files, err := c.match(pattern)
			if sources[i].Files = append(sources[i].Files, files...); err != nil {
				faults = append(faults, c.Problem(fmt.Sprintf("sources.%d.files.%d", i, j), err.Error(), ""))
			}
		}
	}
	return sources, errors.Join(faults...)
}

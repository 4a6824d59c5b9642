package proving

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"holdout/internal/site"
	"holdout/schemas"
)

// StoredText gives the workspace's files, followed by its events decoded.
func StoredText(t *testing.T, env site.Env) (text string, calls []*schemas.Call) {
	t.Helper()
	var all strings.Builder
	err := filepath.WalkDir(env.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		all.Write(data)
		return err
	})
	_, log, openErr := env.Open()
	if err = errors.Join(err, openErr); err != nil {
		t.Fatal(err)
	}
	for event, err := range log.Events(t.Context()) {
		if err = errors.Join(err, json.NewEncoder(&all).Encode(event)); err != nil {
			t.Fatal(err)
		}
		if event.Call != nil {
			calls = append(calls, event.Call)
		}
	}
	return all.String(), calls
}

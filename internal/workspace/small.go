package workspace

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
)

// WriteBytes is WriteFile for content in memory.
func WriteBytes(path string, data []byte) error {
	return WriteFile(path, func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	})
}

// WriteJSON is WriteFile for one JSON value.
func WriteJSON[T any](path string, v T) error {
	return WriteFile(path, func(out io.Writer) error { return json.NewEncoder(out).Encode(v) })
}

// WriteOrRemove leaves no file for empty data.
func WriteOrRemove(path string, data []byte) error {
	if len(data) > 0 {
		return WriteBytes(path, data)
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// ReadIfThere gives nil for a missing file.
func ReadIfThere(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Missing reports whether there is surely nothing at path.
func Missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

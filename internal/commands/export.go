package commands

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"holdout/internal/plain"
	"holdout/internal/workspace"
	"holdout/schemas"
	"holdout/score"
)

// Manifest describes an export, in its manifest.json.
type Manifest struct {
	Format     int       `json:"format"`
	ExportedAt time.Time `json:"exported_at"`
	// FileFormat is "parquet" or "csv".
	FileFormat string `json:"file_format"`
	// Contents says whether the records' contents are in it.
	Contents bool                 `json:"contents"`
	Systems  []string             `json:"systems"`
	Files    []score.ExportedFile `json:"files"`
}

// Export writes the warehouse to a new folder in parent, named by today's date, and gives that folder's path.
// The folder appears whole or not at all.
func (e Env) Export(ctx context.Context, parent string, options score.ExportOptions) (string, *Manifest, error) {
	w, err := e.WarehouseWithModel(ctx)
	if err != nil {
		return "", nil, err
	}
	staged := filepath.Join(parent, ".holdout-export."+rand.Text()[:8]+".tmp")
	if err := os.MkdirAll(staged, 0o777); err != nil {
		return "", nil, &schemas.InputError{File: parent, Cause: "no folder can be made here: " + plain.Cause(err), Advice: "name another"}
	}
	defer os.RemoveAll(staged)
	m := &Manifest{Format: 1, ExportedAt: time.Now().UTC().Truncate(time.Second), FileFormat: "parquet", Contents: !options.NoContents}
	if options.CSV {
		m.FileFormat = "csv"
	}
	if m.Files, m.Systems, err = w.Export(ctx, staged, options); err != nil {
		return "", nil, err
	}
	if err := m.write(staged); err != nil {
		return "", nil, err
	}
	dated := filepath.Join(parent, "holdout-"+m.ExportedAt.Format(time.DateOnly))
	final := dated
	for n := 2; !workspace.Missing(final); n++ {
		final = fmt.Sprintf("%s-%d", dated, n)
	}
	if err := os.Rename(staged, final); err != nil {
		return "", nil, err
	}
	return final, m, workspace.SyncFolder(parent)
}

// write also lists the hashes in the form that `sha256sum -c` checks.
func (m *Manifest) write(dir string) error {
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	data = append(data, '\n')
	var sums strings.Builder
	fmt.Fprintf(&sums, "%x  manifest.json\n", sha256.Sum256(data))
	for _, file := range m.Files {
		fmt.Fprintf(&sums, "%s  %s\n", file.SHA256, file.Name)
	}
	return errors.Join(workspace.WriteBytes(filepath.Join(dir, "manifest.json"), data), workspace.WriteBytes(filepath.Join(dir, "SHA256SUMS"), []byte(sums.String())))
}

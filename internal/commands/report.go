package commands

import (
	"context"
	"io"
	"os"
	"time"

	"holdout/internal/pages"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// DefaultReportPages is the usual number of further pages.
const DefaultReportPages = 60

// Report writes the pages as one HTML file, whole or not at all, and counts them.
func (e Env) Report(ctx context.Context, path string, options pages.FileOptions) (count int, err error) {
	if info, err := os.Stat(path); path == "" || err == nil && !info.Mode().IsRegular() {
		return 0, &schemas.InputError{File: path, Cause: "the report can't be written there", Advice: "name a file, such as report.html"}
	}
	w, err := e.WarehouseWithModel(ctx)
	if err != nil {
		return 0, err
	}
	reader, err := w.Reader(ctx)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	err = workspace.WriteFile(path, func(out io.Writer) (err error) {
		count, err = pages.Write(ctx, out, reader, time.Now(), options)
		return err
	})
	return count, err
}

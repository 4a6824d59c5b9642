package pipelines

import (
	"bytes"
	"context"
	"errors"
	"os"

	"holdout/internal/practice"
	"holdout/schemas"
)

// PracticeFiles are the inputs of the demo.
type PracticeFiles struct{ History, Duty string }

// PrepareDemo writes the practice help desk's files into the workspace. It refuses one that holds any other data.
func (e Env) PrepareDemo(ctx context.Context) (*PracticeFiles, error) {
	w, log, err := e.open()
	if err != nil {
		return nil, err
	}
	unlock, err := w.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	sources, err := log.Sources(ctx)
	if err != nil {
		return nil, err
	}
	files := &PracticeFiles{History: w.Path("practice", "tickets.csv"), Duty: w.Path("practice", "close-resolved.yaml")}
	history := practice.History()
	earlier, _ := os.ReadFile(files.History) // if it can't be read, it is no sign of an earlier demo
	_, noModel := os.Stat(w.Path(modelFile))
	unused := len(sources) == 0 && noModel != nil
	if !unused && (len(sources) != 1 || !bytes.Equal(earlier, history)) {
		return nil, &schemas.InputError{File: e.Dir, Cause: "this workspace holds other data than the demo's", Advice: "name a new folder with --dir"}
	}
	return files, errors.Join(writeBytes(files.History, history), writeBytes(files.Duty, practice.Duty))
}

// Package pipelines holds what each command does: it wires the stages together.
package pipelines

import (
	"context"
	"fmt"
	"io"

	"holdout/ingest"
	"holdout/internal/broker"
	"holdout/internal/workspace"
)

// Env is where a command works.
type Env struct {
	// Dir is the workspace's folder.
	Dir string
	// Kafka holds the log. If it is nil, the log is in the workspace.
	Kafka *broker.Client
	// Stderr takes progress and warnings. It may be nil.
	Stderr io.Writer
}

// open creates nothing: a workspace that doesn't exist yet has an empty log. If the workspace belongs to
// another log, it is the log's methods that say so, since many commands need only the folder.
func (e Env) open() (*workspace.Workspace, ingest.Log, error) {
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return nil, nil, err
	}
	w.OnWait = func() { e.notef("Waiting for another command that is writing to %s", e.Dir) }
	if e.Kafka != nil {
		return w, ingest.OpenKafka(e.Kafka, &binding{env: e, w: w}, e.notef), nil
	}
	return w, ingest.OpenGuarded(w.Path(localLogDir), func() error { return checkLocal(w) }, e.notef), nil
}

// openLocked is open for a command that writes.
func (e Env) openLocked(ctx context.Context) (w *workspace.Workspace, log ingest.Log, unlock func(), err error) {
	if w, log, err = e.open(); err == nil {
		unlock, err = w.Lock(ctx)
	}
	return w, log, unlock, err
}

// notef writes a line to Stderr. Quote users' text with %q.
func (e Env) notef(format string, args ...any) {
	if e.Stderr != nil {
		_, _ = fmt.Fprintf(e.Stderr, format+"\n", args...)
	}
}

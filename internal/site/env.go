// Package site is a workspace as a command meets it: its log, local or on Kafka, its built copy and its warehouse.
package site

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"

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

// Open creates nothing: a workspace that doesn't exist yet has an empty log. If the workspace belongs to
// another log, it is the log's methods that say so, since many commands need only the folder.
func (e Env) Open() (*workspace.Workspace, ingest.Log, error) {
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return nil, nil, err
	}
	w.OnWait = func() { e.Notef("Waiting for another command that is writing to %s", e.Dir) }
	if e.Kafka != nil {
		return w, ingest.OpenKafka(e.Kafka, &binding{env: e, w: w}, e.Notef), nil
	}
	return w, ingest.OpenLocal(w, func() error { return checkLocal(w) }, e.Notef), nil
}

// OpenLocked is open for a command that writes.
func (e Env) OpenLocked(ctx context.Context) (w *workspace.Workspace, log ingest.Log, unlock func(), err error) {
	if w, log, err = e.Open(); err == nil {
		unlock, err = w.Lock(ctx)
	}
	return w, log, unlock, err
}

// Notef writes a line to Stderr. Quote users' text with %q.
func (e Env) Notef(format string, args ...any) {
	if e.Stderr != nil {
		_, _ = fmt.Fprintf(e.Stderr, format+"\n", args...)
	}
}

// Shared gives an Env whose Stderr can be written to from several goroutines. A file can already, and agents inherit it.
func (e Env) Shared() Env {
	if _, file := e.Stderr.(*os.File); !file && e.Stderr != nil {
		e.Stderr = &lockedWriter{to: e.Stderr}
	}
	return e
}

type lockedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}

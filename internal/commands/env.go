// Package commands holds what the commands do that are no part of the Go API in pipelines.
package commands

import (
	"context"
	"path/filepath"
	"time"

	"holdout/internal/front"
	"holdout/internal/runner"
	"holdout/internal/site"
	"holdout/internal/workspace"
	"holdout/pipelines"
	"holdout/schemas"
)

// Env is where a command works.
type Env struct{ site.Env }

// Pipelines gives the same place to ingest, infer, replay, run and query in.
func (e Env) Pipelines() pipelines.Env {
	return pipelines.Env{Dir: e.Dir, Kafka: (*pipelines.Kafka)(e.Kafka), Stderr: e.Stderr}
}

// Runner gives the same place to check, host and rescore duties in.
func (e Env) Runner() runner.Env { return runner.Env(e) }

// lockAlone takes a lock in a folder for as long as a command runs, or refuses at once.
func lockAlone(dir, name, taken string) (unlock func(), err error) {
	path := filepath.Join(dir, name)
	return workspace.HoldNow(path, &schemas.InputError{File: path, Cause: taken, Advice: "stop it first"})
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// serveUntilDone says that a server is ready, and closes it when ctx ends or serving fails.
func serveUntilDone(ctx context.Context, server *front.Server, ready func(url string) error) error {
	defer server.Close()
	if err := ready(server.URL); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-server.Failed:
		return err
	}
}

// Package commands holds what the commands do that are no part of the Go API in pipelines.
package commands

import (
	"holdout/internal/runner"
	"holdout/internal/site"
	"holdout/pipelines"
)

// Env is where a command works.
type Env struct{ site.Env }

// Pipelines gives the same place to ingest, infer, replay, run and query in.
func (e Env) Pipelines() pipelines.Env {
	return pipelines.Env{Dir: e.Dir, Kafka: (*pipelines.Kafka)(e.Kafka), Stderr: e.Stderr}
}

// Runner gives the same place to check, host and rescore duties in.
func (e Env) Runner() runner.Env { return runner.Env(e) }

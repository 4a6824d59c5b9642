// Package pipelines is Holdout's Go API. It wires the stages together as the commands of the same names do:
// [Env.Ingest] appends files to a workspace's log, [Env.Infer] builds a copy from it, [Env.Replay] proves the
// copy, [Env.Run] audits an agent on it, and [Env.SQL] queries the records and the results.
//
// An error that wraps a [*schemas.InputError] is a fault in what was given. Any other is a failure of Holdout or
// of the machine.
package pipelines

import (
	"io"

	"holdout/internal/broker"
	"holdout/internal/site"
)

// Env is one system's workspace. Any number of goroutines and processes may use it at once: writers take turns.
type Env struct {
	// Dir is the workspace's folder, which is made on first use.
	Dir string
	// Kafka holds the log. If it is nil, the log is in the workspace.
	Kafka *Kafka
	// Stderr takes progress, warnings and what agents write to their stderr. It may be nil.
	Stderr io.Writer
}

func (e Env) site() site.Env {
	return site.Env{Dir: e.Dir, Kafka: (*broker.Client)(e.Kafka), Stderr: e.Stderr}
}

// Package runner takes a duty from its file to an audited run: it seals the key, serves a fresh copy to the
// agent, and stores the result.
package runner

import "holdout/internal/site"

// Env is where duties are run.
type Env struct{ site.Env }

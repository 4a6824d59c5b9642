package ingest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"holdout/ingest/internal/accesslog"
	"holdout/ingest/internal/options"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Options say how to read files. Whatever is left at its zero value is worked out from each file.
type Options = schemas.IngestOptions

func checkOptions(o *Options) error {
	roles := slices.Concat([]string{"field", "old", "new"}, accesslog.Roles())
	for _, role := range slices.Sorted(maps.Keys(o.Map)) {
		if !slices.Contains(roles, role) {
			return &schemas.InputError{Cause: fmt.Sprintf("--map has no role %q", role), Advice: "the roles are " + strings.Join(roles, ", ")}
		}
	}
	return options.Check(o)
}

// Report says how one file, or one of its tables, was read, and what came of it.
type Report struct {
	File string `json:"file"`
	// Table is set if the file names its tables.
	Table string `json:"table,omitempty"`
	// Encoding is set unless text was UTF-8.
	Encoding string             `json:"encoding,omitempty"`
	Format   string             `json:"format"`
	As       schemas.SourceKind `json:"as,omitempty"`
	Entity   string             `json:"entity,omitempty"`
	Key      []string           `json:"key,omitempty"`
	Time     string             `json:"time,omitempty"`
	Actor    string             `json:"actor,omitempty"`
	At       *time.Time         `json:"at,omitempty"`
	Zone     string             `json:"zone,omitempty"`
	Full     bool               `json:"full,omitempty"`
	Hosts    []string           `json:"hosts,omitempty"`
	Map      map[string]string  `json:"map,omitempty"`
	// Guessed says, for each of as, entity, key, time, actor and at that wasn't given, how it was found.
	Guessed     map[string]string      `json:"guessed,omitempty"`
	NewestFirst bool                   `json:"newest_first,omitempty"`
	RowNumber   string                 `json:"row_number,omitempty"`
	Columns     []schemas.SourceColumn `json:"columns,omitempty"`

	// Dropped and Pseudonyms are the workspace's fields of personal data.
	Dropped    []string `json:"dropped,omitempty"`
	Pseudonyms []string `json:"pseudonyms,omitempty"`
	// First holds the first records as they would be stored, in a dry run.
	First []value.V `json:"first,omitempty"`

	// Each row or entry is added, or a duplicate of an event that the log has, or rejected, or skipped.
	Added      int64            `json:"added"`
	Duplicates int64            `json:"duplicates"`
	Rejected   int64            `json:"rejected"`
	Skipped    map[string]int64 `json:"skipped,omitempty"`
	Warnings   []string         `json:"warnings,omitempty"`
}

func (r *Report) skip(why string, n int64) {
	if n > 0 && r.Skipped == nil {
		r.Skipped = map[string]int64{}
	}
	if n > 0 {
		r.Skipped[why] += n
	}
}

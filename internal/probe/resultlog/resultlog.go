// Package resultlog is the durable stream of probe results. It lies beside the log of events, so that no result
// ever reaches inference, replay or the data hash.
package resultlog

import (
	"context"
	"encoding/json"
	"fmt"

	"holdout/internal/probe"
	"holdout/schemas"
)

// Log is safe for concurrent use, also by several processes. It may hold a result more than once.
type Log interface {
	// Append returns once the results are durable. After an error, any of them may be stored.
	Append(ctx context.Context, results []probe.Result) error
	// Read gives the next results from an offset on, which is 0 or a Page's Next. At the end, Next is that offset.
	Read(ctx context.Context, from int64) (Page, error)
	// ID changes when offsets stop meaning the same, as in a log made anew. It is "" while the log is empty.
	ID(ctx context.Context) (string, error)
	// Purge empties the texts of the results that show a record, for all later reads, and counts them.
	Purge(ctx context.Context, shows Shows) (int, error)
}

// Page is a part of a log.
type Page struct {
	Results []probe.Result
	Next    int64
	// Full means that the page ends for its size, and not with the log.
	Full bool
	// Damaged counts the entries that can't be read.
	Damaged int
}

const (
	format    = 1
	pageBytes = 16 << 20
)

type entry struct {
	Format int `json:"format"`
	*probe.Result
}

func encode(result *probe.Result) ([]byte, error) { return json.Marshal(entry{format, result}) }

func (p *Page) add(data []byte) error {
	e := entry{Result: &probe.Result{}}
	err := json.Unmarshal(data, &e)
	switch {
	case e.Format > format:
		return &schemas.InputError{Cause: fmt.Sprintf("a probe result has format %d, from a newer release", e.Format), Advice: "upgrade Holdout"}
	case err != nil || e.ID == "":
		p.Damaged++
	default:
		p.Results = append(p.Results, *e.Result)
	}
	return nil
}

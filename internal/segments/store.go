// Package segments is a backfill's progress: the log, range by range, sorted and ready to merge. A segment is
// named after the offset at which it starts and is never replaced, so each partition has one chain of them,
// whichever workers wrote it and however they died. The folder is a cache, and can be deleted at any time.
package segments

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"holdout/ingest"
	"holdout/internal/logcore"
	"holdout/internal/table"
	"holdout/internal/workspace"
	"holdout/schemas"
)

const (
	// format changes with the layout of segments or runs. A cache of another format is read again from the log.
	format   = 1
	planFile = "plan.json"
	idPrefix = "read-"
)

// Plan is how far the workers are to read. Plans of one ID only ever grow.
type Plan struct {
	Format     int               `json:"format"`
	ID         string            `json:"id"`
	Generation string            `json:"generation"`
	Spans      []logcore.Span    `json:"spans"`
	Sources    []*schemas.Source `json:"sources"`
}

// HasCalls reports whether the segments hold whole events in order of time, and not runs of rows.
func (p *Plan) HasCalls() bool {
	return slices.ContainsFunc(p.Sources, func(s *schemas.Source) bool { return s.Kind == schemas.SourceTraffic })
}

// sortedLog is a log that has some of its rows as runs already. Segments don't repeat those.
type sortedLog interface {
	ScanUnsorted(ctx context.Context, span logcore.Span) iter.Seq2[logcore.Chunk, error]
	Runs(generation string, span logcore.Span) (map[string][]*table.Run, error)
}

// sortedLog gives nil if the segments are to hold all events.
func (p *Plan) sortedLog(log ingest.Log) sortedLog {
	if sorted, is := log.(sortedLog); is && !p.HasCalls() {
		return sorted
	}
	return nil
}

// Size is the number of offsets to read.
func (p *Plan) Size() (n int64) {
	for _, span := range p.Spans {
		n += span.To - span.From
	}
	return n
}

// Store is the folder of one workspace. It is safe for concurrent use, by several processes too.
type Store struct {
	dir string

	mu sync.Mutex
	// ends has the end of each segment that has been seen, by its path.
	ends map[string]int64
}

// Open creates nothing.
func Open(dir string) *Store { return &Store{dir: dir, ends: map[string]int64{}} }

// Plan gives the present plan, or nil if there is none that this release can use.
func (s *Store) Plan() (*Plan, error) {
	data, err := os.ReadFile(filepath.Join(s.dir, planFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	plan := &Plan{}
	if err != nil || json.Unmarshal(data, plan) != nil || plan.Format != format || filepath.Base(plan.ID) != plan.ID {
		return nil, err
	}
	return plan, nil
}

// Extend makes the plan reach the end of the log, and starts again if what was read no longer holds. The caller
// must keep other callers of Extend out, and have taken the extent after doing so.
func (s *Store) Extend(extent logcore.Extent) (*Plan, error) {
	old, err := s.Plan()
	if err != nil {
		return nil, err
	}
	plan := &Plan{Format: format, Generation: extent.Generation, Spans: extent.Spans, Sources: extent.Sources}
	if old != nil && old.leadsTo(plan) {
		plan.ID = old.ID
	} else {
		plan.ID = idPrefix + strings.ToLower(rand.Text()[:12])
	}
	err = workspace.WriteFile(filepath.Join(s.dir, planFile), func(w io.Writer) error { return json.NewEncoder(w).Encode(plan) })
	if err != nil {
		return nil, err
	}
	s.Tidy(plan)
	return plan, nil
}

func (p *Plan) leadsTo(next *Plan) bool {
	if p.Generation != next.Generation || p.HasCalls() != next.HasCalls() {
		return false
	}
	for _, span := range p.Spans {
		if !slices.ContainsFunc(next.Spans, func(s logcore.Span) bool {
			return s.Partition == span.Partition && s.From == span.From && s.To >= span.To
		}) {
			return false
		}
	}
	return true
}

// Tidy removes the segments of other plans. What stays only takes room.
func (s *Store) Tidy(plan *Plan) {
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), idPrefix) && entry.Name() != plan.ID {
			_ = os.RemoveAll(filepath.Join(s.dir, entry.Name()))
		}
	}
}

func (s *Store) path(plan *Plan, partition int, from int64) string {
	return filepath.Join(s.dir, plan.ID, fmt.Sprintf("%d-%d.segment", partition, from))
}

// chain gives a partition's segments within the plan, and the offset that they reach.
func (s *Store) chain(plan *Plan, span logcore.Span) (paths []string, next int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for next = span.From; next < span.To; {
		path := s.path(plan, span.Partition, next)
		end, known := s.ends[path]
		if !known {
			h, err := readHead(path)
			if errors.Is(err, fs.ErrNotExist) {
				break
			}
			if err == nil && h.To <= next {
				err = damaged(path)
			}
			if err != nil {
				return nil, 0, err
			}
			end, s.ends[path] = h.To, h.To
		}
		paths, next = append(paths, path), end
	}
	return paths, next, nil
}

// Left gives what remains to be read of a partition, which is empty if From is not below To.
func (s *Store) Left(plan *Plan, partition int) (logcore.Span, error) {
	at := slices.IndexFunc(plan.Spans, func(span logcore.Span) bool { return span.Partition == partition })
	if at < 0 {
		return logcore.Span{Partition: partition}, nil
	}
	span := plan.Spans[at]
	_, next, err := s.chain(plan, span)
	span.From = next
	return span, err
}

// Remaining is the number of offsets that no segment holds yet.
func (s *Store) Remaining(plan *Plan) (n int64, err error) {
	for _, span := range plan.Spans {
		if span, err = s.Left(plan, span.Partition); err != nil {
			return 0, err
		}
		n += max(0, span.To-span.From)
	}
	return n, nil
}

package segments

import (
	"context"
	"crypto/rand"
	"hash/crc32"
	"maps"
	"path/filepath"
	"slices"

	"holdout/ingest"
	"holdout/internal/table"
	"holdout/internal/workspace"
	"holdout/schemas"
)

const (
	// Whole events take far more memory than rows in a draft, and one block of each segment is held in a merge.
	maxWhole    = 1 << 15
	blockEvents = 64
)

// Reader turns ranges of a log into segments.
type Reader struct {
	Store *Store
	Log   ingest.Log
	// Every is the number of events after which a segment is closed, if it has not filled sooner.
	Every int
	// Stored is told of each segment of this Reader's, once it is durable.
	Stored func(events int)
}

// Read stores what the plan lacks of one partition, and calls commit with the end of each durable segment.
func (r *Reader) Read(ctx context.Context, plan *Plan, partition int, commit func(next int64) error) error {
	for {
		left, err := r.Store.Left(plan, partition)
		if err != nil || left.From >= left.To {
			return err
		}
		if err := r.scan(ctx, plan, left, commit); err != nil {
			return err
		}
	}
}

// scan stops early, with no error, if another worker has stored the same segment.
func (r *Reader) scan(ctx context.Context, plan *Plan, span ingest.Span, commit func(next int64) error) error {
	open, from := newSegment(plan), span.From
	store := func(to int64) (bool, error) {
		path := r.Store.path(plan, span.Partition, from)
		h, parts := open.seal(to)
		ours, err := publish(path, path+"."+rand.Text()[:8]+".tmp", h, parts)
		if !ours {
			return false, err
		}
		if err := workspace.SyncFolder(filepath.Dir(path)); err != nil {
			return false, err
		}
		r.Stored(open.events)
		open.whole, open.events, open.filled, from = nil, 0, false, to
		return true, commit(to)
	}
	for chunk, err := range r.Log.Scan(ctx, span) {
		if err != nil {
			return err
		}
		if open.add(chunk.Events); !open.hasCalls {
			chunk.Release() // a draft has copied what it needs
		}
		if chunk.Next > from && (open.filled || open.events >= r.Every) {
			if ours, err := store(chunk.Next); !ours || err != nil {
				return err
			}
		}
	}
	if err := ctx.Err(); err != nil || from >= span.To {
		return err
	}
	_, err := store(span.To)
	return err
}

// segment is one that is still being filled.
type segment struct {
	hasCalls bool
	whole    []schemas.Event
	drafts   map[string]*table.Draft
	events   int
	filled   bool
}

func newSegment(plan *Plan) *segment {
	return &segment{hasCalls: plan.HasCalls(), drafts: map[string]*table.Draft{}}
}

func (s *segment) add(events []schemas.Event) {
	s.events += len(events)
	if s.hasCalls {
		s.whole = append(s.whole, events...)
		s.filled = len(s.whole) >= maxWhole
		return
	}
	for i := range events {
		source := events[i].Source
		d := s.drafts[source.Entity]
		if d == nil {
			d = table.NewDraft(source.Key)
			s.drafts[source.Entity] = d
		}
		version := table.VersionOf(&events[i])
		d.Add(&version)
		s.filled = s.filled || d.Filled()
	}
}

func (s *segment) seal(to int64) (h *head, parts [][]byte) {
	h = &head{To: to}
	size := 0
	add := func(p part, data []byte) {
		p.From, p.To = size, size+len(data)
		h.Parts, parts, size = append(h.Parts, p), append(parts, data), p.To
	}
	for _, entity := range slices.Sorted(maps.Keys(s.drafts)) {
		if d := s.drafts[entity]; d.Len() > 0 {
			add(part{Entity: entity}, d.Seal())
		} else {
			delete(s.drafts, entity) // its rows have stopped coming
		}
	}
	slices.SortFunc(s.whole, func(a, b schemas.Event) int { return compare(&a, &b) })
	for events := range slices.Chunk(s.whole, blockEvents) {
		block := ingest.Pack(events)
		add(part{CRC: crc32.ChecksumIEEE(block)}, block)
	}
	return h, parts
}

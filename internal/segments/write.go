package segments

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"holdout/ingest"
	"holdout/internal/logcore"
	"holdout/internal/table"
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
	// Stored is told of each segment of this Reader's, once it is stored.
	Stored func(events int)

	// spare has emptied segments, whose memory takes long to grow.
	spare sync.Pool
}

// Read stores what the plan lacks of one partition, and calls commit with the end of each durable segment.
// Without commit nothing is synced: a segment that a power cut damages fails its checksum, and is read again.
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

var errOvertaken = errors.New("another worker has stored the same segment")

// scan fills one segment while the one before it is stored. It stops early, with no error, if it is overtaken.
func (r *Reader) scan(ctx context.Context, plan *Plan, span logcore.Span, commit func(next int64) error) (err error) {
	open, closed, from := r.segment(plan), r.segment(plan), span.From
	var storing errgroup.Group
	defer func() {
		switch err = cmp.Or(storing.Wait(), err); {
		case err == nil && open.events == 0:
			r.spare.Put(open)
			r.spare.Put(closed)
		case errors.Is(err, errOvertaken):
			err = nil
		}
	}()
	cut := func(to int64) error {
		if err := storing.Wait(); err != nil {
			return err
		}
		path := r.Store.path(plan, span.Partition, from)
		open, closed, from = closed, open, to
		storing.Go(func() error { return r.store(closed, path, to, commit) })
		return nil
	}
	scan := r.Log.Scan
	if sorted := plan.sortedLog(r.Log); sorted != nil {
		scan = sorted.ScanUnsorted
	}
	for chunk, err := range scan(ctx, span) {
		if err != nil {
			return err
		}
		open.events += chunk.Passed
		if open.add(chunk.Events); !open.hasCalls {
			chunk.Release() // a draft has copied what it needs
		}
		if chunk.Next > from && (open.filled || open.events >= r.Every) {
			if err := cut(chunk.Next); err != nil {
				return err
			}
		}
	}
	if err := ctx.Err(); err != nil || from >= span.To {
		return err
	}
	return cut(span.To)
}

func (r *Reader) store(s *segment, path string, to int64, commit func(next int64) error) error {
	h, parts := s.seal(to)
	if err := publish(path, h, parts, commit != nil); err != nil {
		return err
	}
	r.Stored(s.events)
	if s.whole, s.events, s.filled = nil, 0, false; commit == nil {
		return nil
	}
	return commit(to)
}

// segment is one that is still being filled.
type segment struct {
	plan     string
	hasCalls bool
	whole    []schemas.Event
	drafts   map[string]*table.Draft
	events   int
	filled   bool
}

func (r *Reader) segment(plan *Plan) *segment {
	if s, ok := r.spare.Get().(*segment); ok && s.plan == plan.ID {
		return s
	}
	return &segment{plan: plan.ID, hasCalls: plan.HasCalls(), drafts: map[string]*table.Draft{}}
}

func (s *segment) add(events []schemas.Event) {
	s.events += len(events)
	if s.hasCalls {
		s.whole = append(s.whole, events...)
		s.filled = len(s.whole) >= maxWhole
		return
	}
	var source *schemas.Source
	var d *table.Draft
	for i := range events {
		if events[i].Source != source {
			source = events[i].Source
			if d = s.drafts[source.Entity]; d == nil {
				d = table.NewDraft(source.Key)
				s.drafts[source.Entity] = d
			}
		}
		version := table.VersionOf(&events[i])
		d.Hold(&version)
	}
	for _, d := range s.drafts {
		d.Settle()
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

package segments

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"holdout/ingest"
	"holdout/internal/logcore"
	"holdout/internal/mapped"
	"holdout/internal/table"
	"holdout/schemas"
)

// Content is all segments of a plan that has been read to its end.
type Content struct {
	// Runs has the rows of a log without calls, by entity.
	Runs    map[string][]*table.Run
	sources []*schemas.Source
	files   []segmentFile
}

type segmentFile struct {
	*mapped.File
	path   string
	blocks []part
}

// Content opens the plan's segments, and removes what killed workers left half written.
func (s *Store) Content(plan *Plan, log ingest.Log) (*Content, error) {
	entries, _ := os.ReadDir(filepath.Join(s.dir, plan.ID))
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".tmp" {
			_ = os.Remove(filepath.Join(s.dir, plan.ID, entry.Name())) // what stays only takes room
		}
	}
	c := &Content{Runs: map[string][]*table.Run{}, sources: plan.Sources}
	for _, span := range plan.Spans {
		paths, next, err := s.chain(plan, span)
		if err == nil && next != span.To {
			err = damaged(s.path(plan, span.Partition, next))
		}
		for _, path := range paths {
			if err == nil {
				err = c.open(path)
			}
		}
		if sorted := plan.sortedLog(log); err == nil && sorted != nil {
			err = c.takeRuns(sorted, plan.Generation, span)
		}
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Content) takeRuns(log sortedLog, generation string, span logcore.Span) error {
	byEntity, err := log.Runs(generation, span)
	for entity, runs := range byEntity {
		c.Runs[entity] = append(c.Runs[entity], runs...)
	}
	return err
}

func (c *Content) open(path string) error {
	h, err := readHead(path)
	if err != nil {
		return err
	}
	file := segmentFile{path: path}
	if file.File, err = mapped.Open(path); err != nil {
		return err
	}
	for _, p := range h.Parts {
		if p.Entity == "" {
			file.blocks = append(file.blocks, p)
			continue
		}
		run, err := table.OpenRun(file.File, p.From, p.To)
		if err != nil {
			return damaged(path)
		}
		c.Runs[p.Entity] = append(c.Runs[p.Entity], run)
	}
	if len(file.blocks) > 0 {
		c.files = append(c.files, file)
	}
	return nil
}

func compare(a, b *schemas.Event) int {
	return cmp.Or(a.Order().Compare(b.Order()), bytes.Compare(a.ID[:], b.ID[:]))
}

// cursor is what is left of one segment.
type cursor struct {
	segmentFile
	events []schemas.Event
}

// fill leaves events empty only at the segment's end.
func (c *cursor) fill(sources []*schemas.Source) (err error) {
	if len(c.events) > 0 || len(c.blocks) == 0 {
		return nil
	}
	p := c.blocks[0]
	if c.blocks = c.blocks[1:]; p.To > len(c.Data) {
		return damaged(c.path)
	}
	block := bytes.Clone(c.Data[p.From:p.To])
	c.Release()
	runtime.KeepAlive(c.File)
	if crc32.ChecksumIEEE(block) != p.CRC {
		return damaged(c.path)
	}
	c.events, err = ingest.Unpack(block, sources)
	return err
}

// Events yields the events of a log that has calls, in order and each once. It can be read many times, at once too.
func (c *Content) Events() iter.Seq2[*schemas.Event, error] {
	return func(yield func(*schemas.Event, error) bool) {
		var queue []*cursor // by next event, the earliest last
		enqueue := func(at *cursor) bool {
			if err := at.fill(c.sources); err != nil {
				yield(nil, err)
				return false
			}
			if len(at.events) > 0 {
				place, _ := slices.BinarySearchFunc(queue, at, func(a, b *cursor) int { return compare(&b.events[0], &a.events[0]) })
				queue = slices.Insert(queue, place, at)
			}
			return true
		}
		for _, file := range c.files {
			if !enqueue(&cursor{segmentFile: file}) {
				return
			}
		}
		// An id covers the time, so only events of one moment can repeat each other.
		seen, moment := map[schemas.EventID]bool{}, int64(0)
		for len(queue) > 0 {
			at := queue[len(queue)-1]
			event := &at.events[0]
			queue, at.events = queue[:len(queue)-1], at.events[1:]
			if event.Time != moment {
				seen, moment = map[schemas.EventID]bool{}, event.Time
			}
			repeat := seen[event.ID]
			if seen[event.ID] = true; !repeat && !yield(event, nil) || !enqueue(at) {
				return
			}
		}
	}
}

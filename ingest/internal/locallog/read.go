// Package locallog keeps the log in a folder: an append-only file of checksummed blocks, and a manifest
// that says how much of it is committed. docs/log-format.md lays both out.
package locallog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math"
	"os"
	"path/filepath"

	"holdout/ingest/internal/ordered"
	"holdout/internal/logcore"
	"holdout/schemas"
)

// Log holds no open files between calls.
type Log struct {
	dir string
	// sortAfter is how many events of a source, one after another, go into plain blocks first.
	sortAfter int
	// Notef, if set, is told of events that Append leaves out.
	Notef func(format string, args ...any)
	// Guard, if set, is asked before each use whether the log may be used.
	Guard func() error
}

// Open reads and creates nothing.
func Open(dir string) *Log { return &Log{dir: dir, sortAfter: 1 << 15} }

func (l *Log) eventsPath(m *manifest) string {
	return filepath.Join(l.dir, filepath.Base(cmp.Or(m.File, eventsFile)))
}

// Sources gives the committed sources.
func (l *Log) Sources(context.Context) ([]*schemas.Source, error) {
	m, err := l.readManifest()
	if err != nil {
		return nil, err
	}
	return m.Sources, nil
}

// Extent has one span, of bytes.
func (l *Log) Extent(context.Context) (logcore.Extent, error) {
	m, err := l.readManifest()
	if err != nil {
		return logcore.Extent{}, err
	}
	return logcore.Extent{Generation: m.Generation, Sources: m.Sources, Purged: m.Purged, Spans: []logcore.Span{{To: m.Size}}}, nil
}

// Scan yields a chunk for each block.
func (l *Log) Scan(ctx context.Context, span logcore.Span) iter.Seq2[logcore.Chunk, error] {
	return l.scan(ctx, span, true)
}

func (l *Log) scan(ctx context.Context, span logcore.Span, withSorted bool) iter.Seq2[logcore.Chunk, error] {
	return func(yield func(logcore.Chunk, error) bool) {
		v, err := l.view(span)
		if err != nil {
			yield(logcore.Chunk{}, err)
			return
		}
		defer v.close()
		for next, err := range ordered.Map(ctx, v.blocks, v.decodePlain) {
			// Sorted blocks are too large to be decoded ahead.
			if b := next.block; err == nil && b.sorted && withSorted {
				next.Events, err = b.sortedEvents(v.file)
			} else if b.sorted {
				next.Passed = int(b.count)
			}
			if !yield(next.Chunk, err) || err != nil {
				return
			}
		}
	}
}

type decoded struct {
	logcore.Chunk
	block block
}

func (v *view) decodePlain(b block) (decoded, error) {
	out := decoded{logcore.Chunk{Next: b.end()}, b}
	if b.sorted {
		return out, nil
	}
	data, err := b.read(v.file, true)
	if err != nil {
		return decoded{}, err
	}
	memory := Borrow()
	if out.Events, err = decodeBlock(b.source, data[:b.idsSize()], data[b.idsSize():], memory); err != nil {
		return decoded{}, b.damaged(err.Error())
	}
	out.Chunk = out.Borrowing(memory)
	return out, nil
}

// Events yields the events that were committed when the loop began.
func (l *Log) Events(ctx context.Context) iter.Seq2[*schemas.Event, error] {
	return logcore.Flatten(l.Scan(ctx, whole))
}

// whole stands for all that is committed.
var whole = logcore.Span{To: math.MaxInt64}

// IDs yields the ids of the committed events, without reading their bodies.
func (l *Log) IDs(ctx context.Context) iter.Seq2[schemas.EventID, error] {
	return func(yield func(schemas.EventID, error) bool) {
		v, err := l.view(whole)
		if err != nil {
			yield(schemas.EventID{}, err)
			return
		}
		defer v.close()
		for b, err := range v.blocks {
			var ids []byte
			if err = cmp.Or(err, ctx.Err()); err == nil {
				ids, err = b.read(v.file, false)
			}
			if err != nil {
				yield(schemas.EventID{}, err)
				return
			}
			for ; len(ids) > 0; ids = ids[idSize:] {
				if !yield(schemas.EventID(ids), nil) {
					return
				}
			}
		}
	}
}

// view is a span of what was committed at one moment.
type view struct {
	*manifest
	file *os.File
	span logcore.Span
}

func (l *Log) view(span logcore.Span) (*view, error) {
	m, file, err := l.openEvents()
	if err != nil {
		return nil, err
	}
	if span == whole {
		span.To = m.Size
	}
	v := &view{m, file, span}
	if span.Partition != 0 || span.From < 0 || span.To > m.Size {
		v.close()
		return nil, fmt.Errorf("read the log: it has no bytes %d to %d; it may have been rewritten meanwhile", span.From, span.To)
	}
	return v, nil
}

func (v *view) close() { _ = v.file.Close() }

func (v *view) blocks(yield func(block, error) bool) {
	for offset := v.span.From; offset < v.span.To; {
		b, err := readHeader(v.file, v.manifest, offset)
		if !yield(b, err) || err != nil {
			return
		}
		offset = b.end()
	}
}

// openEvents gives no file for an empty log.
func (l *Log) openEvents() (*manifest, *os.File, error) {
	for tried := ""; ; {
		m, err := l.readManifest()
		if err != nil || m.Size == 0 {
			return m, nil, err
		}
		path := l.eventsPath(m)
		file, err := os.Open(path)
		if err == nil {
			return m, file, nil
		}
		if !errors.Is(err, fs.ErrNotExist) || path == tried { // else a Remove may just have replaced it
			return nil, nil, fmt.Errorf("read the log: %w", err)
		}
		tried = path
	}
}

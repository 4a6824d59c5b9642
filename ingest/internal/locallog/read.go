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
	// Notef, if set, is told of events that Append leaves out.
	Notef func(format string, args ...any)
	// Guard, if set, is asked before each use whether the log may be used.
	Guard func() error
}

// Open reads and creates nothing.
func Open(dir string) *Log { return &Log{dir: dir} }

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
	return ordered.Map(ctx, l.blocks(span, true), func(b block) (logcore.Chunk, error) {
		memory := Borrow()
		events, err := decodeBlock(b.source, b.ids, b.body, memory)
		if err != nil {
			return logcore.Chunk{}, damaged(b.path, "the block at byte %d: %v", b.offset, err)
		}
		return logcore.Chunk{Events: events, Next: b.end}.Borrowing(memory), nil
	})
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
		for b, err := range l.blocks(whole, false) {
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				yield(schemas.EventID{}, err)
				return
			}
			for ids := b.ids; len(ids) > 0; ids = ids[idSize:] {
				if !yield(schemas.EventID(ids), nil) {
					return
				}
			}
		}
	}
}

type block struct {
	path        string
	offset, end int64
	source      *schemas.Source
	ids, body   []byte
}

func (l *Log) blocks(span logcore.Span, withBodies bool) iter.Seq2[block, error] {
	return func(yield func(block, error) bool) {
		m, file, err := l.openEvents()
		if err != nil {
			yield(block{}, err)
			return
		}
		defer func() { _ = file.Close() }()
		span := span
		if span == whole {
			span.To = m.Size
		}
		if span.Partition != 0 || span.From < 0 || span.To > m.Size {
			yield(block{}, fmt.Errorf("read the log: it has no bytes %d to %d; it may have been rewritten meanwhile", span.From, span.To))
			return
		}
		for offset := span.From; offset < span.To; {
			b, err := readBlock(file, m, offset, withBodies)
			if !yield(b, err) || err != nil {
				return
			}
			offset = b.end
		}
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

func readBlock(file *os.File, m *manifest, offset int64, withBody bool) (block, error) {
	fail := func(cause string) (block, error) {
		return block{}, damaged(file.Name(), "the block at byte %d: %s", offset, cause)
	}
	data := make([]byte, headerSize)
	if _, err := file.ReadAt(data, offset); err != nil {
		return fail("it can't be read: " + err.Error())
	}
	h, ok := parseHeader(data)
	if !ok || h.source == 0 || int(h.source) > len(m.Sources) || offset+h.size() > m.Size {
		return fail("its header is wrong")
	}
	size := h.idsSize()
	if withBody {
		size += int64(h.bodySize)
	}
	data = make([]byte, size)
	if _, err := file.ReadAt(data, offset+headerSize); err != nil {
		return fail("it can't be read: " + err.Error())
	}
	b := block{path: file.Name(), offset: offset, end: offset + h.size(), source: m.Sources[h.source-1], ids: data[:h.idsSize()], body: data[h.idsSize():]}
	if checksum(b.ids) != h.idsCRC || withBody && checksum(b.body) != h.bodyCRC {
		return fail("its checksum is wrong")
	}
	return b, nil
}

package locallog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"

	"holdout/internal/logcore"
	"holdout/internal/mapped"
	"holdout/internal/table"
	"holdout/schemas"
)

// Most of a long file goes into sorted blocks. Each is a run, of which a table can be merged where it lies.

// sorter fills one draft while the one before it is stored.
type sorter struct {
	open, closed *table.Draft
	storing      errgroup.Group
}

// sort reports whether a sorted block has taken the event.
func (w *writer) sort(event *schemas.Event) (bool, error) {
	if event.Call != nil || event.Episode != "" {
		return false, nil
	}
	if w.sorter == nil {
		if err := w.flush(); err != nil {
			return false, err
		}
		w.sorter = &sorter{open: table.NewDraft(event.Source.Key), closed: table.NewDraft(event.Source.Key)}
	}
	d, version := w.sorter.open, table.VersionOf(event)
	if version.Order.Source = w.source; !d.HoldVerbatim(&version) {
		return false, nil
	}
	if d.Len()%64 == 0 && d.Filled() {
		return true, w.sealSorted()
	}
	return true, nil
}

func (w *writer) sealSorted() error {
	s := w.sorter
	if err := s.storing.Wait(); err != nil || s.open.Len() == 0 {
		return err
	}
	s.open.Settle() // the caller may reuse the batch before the draft is sealed
	s.open, s.closed = s.closed, s.open
	d := s.closed
	s.storing.Go(func() error {
		ids := d.Len() * idSize
		run := d.Seal()
		if len(run) > maxBlock {
			return tooLarge(len(run))
		}
		return w.store(appendHeader(nil, sortedMagic, w.source, run[:ids], run[ids:]), run)
	})
	return nil
}

// endSorting leaves the file to the caller's goroutine.
func (w *writer) endSorting() error {
	if w.sorter == nil {
		return nil
	}
	err := cmp.Or(w.sealSorted(), w.sorter.storing.Wait())
	w.sorter = nil
	return err
}

// abandonSorting only waits for a block that is being stored.
func (w *writer) abandonSorting() {
	if w.sorter != nil {
		_ = w.sorter.storing.Wait()
	}
}

func (b *block) sortedEvents(file *os.File) ([]schemas.Event, error) {
	data, err := b.read(file, true)
	if err != nil {
		return nil, err
	}
	run, err := table.OpenRun(mapped.Of(data), 0, len(data))
	var events []schemas.Event
	if err == nil {
		events, err = run.Events(b.source)
	}
	if err != nil || len(events) != int(b.count) {
		return nil, b.damaged(cmp.Or(err, errMalformed).Error())
	}
	return events, nil
}

// ScanUnsorted is Scan, but only counts the events that Runs has.
func (l *Log) ScanUnsorted(ctx context.Context, span logcore.Span) iter.Seq2[logcore.Chunk, error] {
	return l.scan(ctx, span, false)
}

// Runs gives the sorted blocks of a span, by entity.
func (l *Log) Runs(generation string, span logcore.Span) (map[string][]*table.Run, error) {
	v, err := l.view(span)
	if err != nil {
		return nil, err
	}
	defer v.close()
	if v.Generation != generation {
		return nil, errors.New("read the log: it has been rewritten meanwhile")
	}
	var sorted []block
	for b, err := range v.blocks {
		if err != nil {
			return nil, err
		}
		if b.sorted {
			sorted = append(sorted, b)
		}
	}
	if sorted == nil {
		return nil, nil
	}
	file, err := mapped.Open(v.file.Name())
	if err != nil {
		return nil, fmt.Errorf("read the log: %w", err)
	}
	var opening errgroup.Group
	opening.SetLimit(runtime.GOMAXPROCS(0))
	runs := make([]*table.Run, len(sorted))
	for i, b := range sorted {
		opening.Go(func() (err error) {
			if runs[i], err = table.OpenRun(file, int(b.offset+headerSize), int(b.end())); err != nil {
				return b.damaged(err.Error())
			}
			return nil
		})
	}
	err, byEntity := opening.Wait(), map[string][]*table.Run{}
	for i, b := range sorted {
		byEntity[b.source.Entity] = append(byEntity[b.source.Entity], runs[i])
	}
	return byEntity, err
}

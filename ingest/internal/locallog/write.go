package locallog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"holdout/internal/logcore"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// A decoded block takes far more memory than its bytes, so its events are bounded too.
const blockEvents = 2048

const syncEvery = 32 << 20

// Append writes blocks past the committed end, syncs them, and commits by replacing the manifest.
func (l *Log) Append(ctx context.Context, fill func(add func([]schemas.Event) error) error) error {
	m, err := l.readManifest()
	if err != nil {
		return err
	}
	w := &writer{log: l, next: m, committed: m.Size, synced: m.Size, draft: logcore.NewDraft(m.Sources, m.Purged)}
	w.block.reset()
	w.syncing.SetLimit(1)
	err = fill(func(events []schemas.Event) error {
		if w.err == nil {
			w.err = errors.Join(ctx.Err(), w.add(events))
		}
		return w.err
	})
	if err == nil {
		err = errors.Join(w.err, ctx.Err())
	}
	if err == nil {
		err = w.commit()
	}
	if w.abandonSorting(); err != nil {
		w.abort()
	} else {
		w.draft.Report(l.Notef)
	}
	if w.file != nil {
		_, _ = w.syncing.Wait(), w.file.Close() // it has been synced or given up
	}
	return err
}

type writer struct {
	log       *Log
	next      *manifest
	committed int64
	draft     *logcore.Draft
	err       error

	file       *os.File
	madeFolder bool
	source     int32
	block      encoder
	out        []byte
	// streak counts the events of this source since the last that no sorted block could take.
	streak int
	sorter *sorter
	// The disk is kept busy while blocks are made, so that a commit has little left to wait for.
	syncing errgroup.Group
	synced  int64
}

func (w *writer) add(events []schemas.Event) error {
	w.block.fields, w.block.lastFirst = nil, nil // the caller may have reused their memory
	for i := range events {
		if event := &events[i]; w.draft.Take(event) {
			if err := w.write(event.Source.Number, event); err != nil {
				return err
			}
		}
	}
	if w.sorter != nil {
		w.sorter.open.Settle()
	}
	return nil
}

func (w *writer) write(source int32, event *schemas.Event) error {
	if w.streak++; source == w.source && w.streak > w.log.sortAfter {
		if taken, err := w.sort(event); taken || err != nil {
			return err
		}
	}
	if source != w.source || w.streak > w.log.sortAfter {
		if err := w.flush(); err != nil {
			return err
		}
		w.source, w.streak = source, 1
	} else if len(w.block.body) >= blockTarget || len(w.block.ids) >= blockEvents*idSize {
		if err := w.flush(); err != nil {
			return err
		}
	}
	w.block.event(event)
	return nil
}

// flush writes all events that are held.
func (w *writer) flush() (err error) {
	if err := w.endSorting(); err != nil || len(w.block.ids) == 0 {
		return err
	}
	if w.file == nil {
		if err := w.open(); err != nil {
			return fmt.Errorf("append to the log: %w", err)
		}
	}
	if w.out, err = plainBlock(w.out, w.source, w.block.ids, w.block.body); err != nil {
		return err
	}
	w.block.reset()
	return w.store(w.out)
}

func (w *writer) store(parts ...[]byte) error {
	for _, part := range parts {
		if _, err := w.file.WriteAt(part, w.next.Size); err != nil {
			return fmt.Errorf("append to the log: %w", err)
		}
		w.next.Size += int64(len(part))
	}
	if w.next.Size-w.synced >= syncEvery && w.syncing.TryGo(w.file.Sync) {
		w.synced = w.next.Size
	}
	return nil
}

// open cuts off whatever a killed writer left past the committed end.
func (w *writer) open() (err error) {
	if w.committed == 0 && w.next.File == "" {
		w.next.Generation = newGeneration()
		_, missing := os.Stat(w.log.dir)
		w.madeFolder = errors.Is(missing, fs.ErrNotExist)
		// With a manifest there from the start, events without one can only mean damage.
		if err := w.log.writeManifest(&manifest{}); err != nil {
			return err
		}
		if err := workspace.SyncFolder(filepath.Dir(w.log.dir)); err != nil {
			return err
		}
	} else if info, err := os.Stat(w.log.eventsPath(w.next)); err != nil || info.Size() < w.committed {
		return damaged(w.log.eventsPath(w.next), "it should hold %d bytes, and doesn't", w.committed)
	}
	if w.file, err = os.OpenFile(w.log.eventsPath(w.next), os.O_WRONLY|os.O_CREATE, 0o666); err != nil {
		return err
	}
	return errors.Join(w.file.Truncate(w.committed), w.log.sweep())
}

func (w *writer) commit() error {
	if err := w.flush(); err != nil || w.file == nil {
		return err
	}
	if _, err := w.draft.Finish(w.log.dir); err != nil {
		return err
	}
	w.next.Sources = w.draft.Sources
	if err := cmp.Or(w.syncing.Wait(), w.file.Sync()); err != nil {
		return fmt.Errorf("append to the log: %w", err)
	}
	return w.log.writeManifest(w.next)
}

// abort only tidies up: what it fails to remove lies past the committed end, where nothing reads.
func (w *writer) abort() {
	// The manifest may have been replaced before syncing its folder failed; its blocks must then stay.
	if m, err := w.log.readManifest(); err != nil || m.Size != w.committed {
		return
	}
	w.draft.Undo()
	if w.file != nil {
		_ = w.file.Truncate(w.committed)
	}
	if w.madeFolder {
		for _, path := range []string{w.log.eventsPath(w.next), filepath.Join(w.log.dir, manifestFile), w.log.dir} {
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return
			}
		}
	}
}

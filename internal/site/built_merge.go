package site

import (
	"context"
	"errors"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"holdout/infer"
	"holdout/ingest"
	"holdout/internal/progress"
	"holdout/internal/segments"
	"holdout/internal/table"
	"holdout/internal/workspace"
	"holdout/schemas"
)

const (
	// BackfillDir is a cache: deleting it only costs the next backfill time.
	BackfillDir = "backfill"
	// mergeDir, in that folder, holds tables until they are part of a build.
	mergeDir = "merging"
	// MaxReaders bounds the partitions that are read at once, as each holds two segments in memory.
	MaxReaders = 4
	// SegmentEvents is the most events that a segment holds, unless the user says otherwise.
	SegmentEvents = 1 << 17
)

// Merger makes tables of sorted runs on disk, where storing them needs no second copy. Its user holds the
// workspace's lock, and closes it.
type Merger struct {
	Env
	dir    string
	tables map[string]*table.Table
	files  map[*table.Table][]mergedFile
	// Files are synced one by one, while the work goes on.
	syncing errgroup.Group
	disk    sync.Mutex
}

type mergedFile struct {
	path string
	hash xxh3.Uint128
}

// NewMerger removes what a killed one left.
func (e Env) NewMerger(w *workspace.Workspace) *Merger {
	m := &Merger{Env: e, dir: w.Path(BackfillDir, mergeDir), tables: map[string]*table.Table{}, files: map[*table.Table][]mergedFile{}}
	m.Close()
	return m
}

// Close removes what was not stored.
func (m *Merger) Close() {
	_ = m.syncing.Wait()
	_ = os.RemoveAll(m.dir)            // what stays goes with the next build
	_ = os.Remove(filepath.Dir(m.dir)) // unless a backfill uses it
}

// ReadLog gives the input the whole log. A long one of rows alone is sorted on disk.
func (m *Merger) ReadLog(ctx context.Context, log ingest.Log, in *infer.Input) error {
	var err error
	if in.Sources, err = log.Sources(ctx); err != nil {
		return err
	}
	if events := CountEvents(in.Sources); events <= SegmentEvents || (&segments.Plan{Sources: in.Sources}).HasCalls() {
		in.Events = m.WithProgress("Reading the log", events, log.Events(ctx))
		return nil
	}
	extent, err := log.Extent(ctx)
	if err != nil {
		return err
	}
	store := segments.Open(m.dir)
	plan, err := store.Extend(extent)
	if err != nil {
		return err
	}
	if err := m.sort(ctx, log, store, plan); err != nil {
		return err
	}
	content, err := store.Content(plan, log)
	if err == nil {
		m.Feed(ctx, plan, content, in)
	}
	return err
}

func (m *Merger) sort(ctx context.Context, log ingest.Log, store *segments.Store, plan *segments.Plan) error {
	bar := progress.NewLong(m.Stderr, "Reading the log", CountEvents(plan.Sources))
	defer bar.Done()
	reader := &segments.Reader{Store: store, Log: log, Every: SegmentEvents, Stored: func(events int) { bar.Add(int64(events)) }}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), MaxReaders))
	for _, span := range plan.Spans {
		group.Go(func() error { return reader.Read(ctx, plan, span.Partition, nil) })
	}
	return group.Wait()
}

// Feed gives the input the events of segments. Rows are merged into tables, and only their places go on.
func (m *Merger) Feed(ctx context.Context, plan *segments.Plan, content *segments.Content, in *infer.Input) {
	// Each step's garbage would otherwise add to the next one's peak.
	debug.FreeOSMemory()
	events := content.Events()
	if in.Sources = plan.Sources; !plan.HasCalls() {
		events, in.Rows = m.places(ctx, plan.Sources, content.Runs), func(entity string) *table.Table {
			debug.FreeOSMemory()
			return m.tables[entity]
		}
	}
	in.Events = Counted(events, func() Meter { return progress.NewLong(m.Stderr, "Building the tables", CountEvents(plan.Sources)) })
}

// places merges each entity's runs, and yields an event with no key or fields for each version, always at one address.
func (m *Merger) places(ctx context.Context, sources []*schemas.Source, runs map[string][]*table.Run) iter.Seq2[*schemas.Event, error] {
	return func(yield func(*schemas.Event, error) bool) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		byNumber, keys := map[int32]*schemas.Source{}, map[string][]string{}
		for _, source := range sources {
			byNumber[source.Number], keys[source.Entity] = source, source.Key
		}
		event, wanted := &schemas.Event{}, true
		seen := func(id schemas.EventID, order schemas.Order) {
			event.ID, event.Time, event.Position = id, order.Time, order.Position
			if event.Source == nil || event.Source.Number != order.Source {
				event.Source = byNumber[order.Source]
			}
			if wanted = wanted && yield(event, nil); !wanted {
				stop()
			}
		}
		for place, entity := range slices.Sorted(maps.Keys(keys)) {
			if err := m.merge(ctx, place, table.Merge{Entity: entity, Key: keys[entity], Runs: runs[entity], Seen: seen}); err != nil {
				_ = wanted && yield(nil, err)
				return
			}
			delete(runs, entity)
		}
	}
}

func (m *Merger) merge(ctx context.Context, place int, merge table.Merge) error {
	if err := os.MkdirAll(m.dir, 0o777); err != nil {
		return err
	}
	var files []mergedFile
	err := merge.Write(ctx, func(file []byte) error {
		path := filepath.Join(m.dir, TableFile(place, len(files)))
		files = append(files, mergedFile{path, xxh3.Hash128(file)})
		if err := os.WriteFile(path, file, 0o666); err != nil {
			return err
		}
		m.syncing.Go(func() error { return m.sync(path) })
		return nil
	})
	if err != nil {
		return err
	}
	t, err := ReadTable(m.dir, place, len(files))
	m.tables[merge.Entity], m.files[t] = t, files
	return err
}

func (m *Merger) sync(path string) error {
	m.disk.Lock()
	defer m.disk.Unlock()
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// hashes gives that of each of a table's files.
func (m *Merger) hashes(t *table.Table) (hashes []xxh3.Uint128) {
	for _, file := range m.files[t] {
		hashes = append(hashes, file.hash)
	}
	if hashes == nil {
		for file := range t.Files {
			hashes = append(hashes, xxh3.Hash128(file))
		}
	}
	return hashes
}

// keep puts a table's files into a build's folder, which the caller syncs.
func (m *Merger) keep(t *table.Table, dir string, place int) error {
	if err := errors.Join(m.syncing.Wait(), os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	part := 0
	for file := range t.Files {
		path := filepath.Join(dir, TableFile(place, part))
		if merged := m.files[t]; merged == nil || os.Rename(merged[part].path, path) != nil { // as across file systems
			if err := workspace.WriteBytes(path, file); err != nil {
				return err
			}
		}
		part++
	}
	return nil
}

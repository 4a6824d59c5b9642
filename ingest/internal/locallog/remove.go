package locallog

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"holdout/internal/logcore"
	"holdout/internal/purged"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// Remove copies what stays into a new events file, commits that, and deletes the old one.
func (l *Log) Remove(ctx context.Context, removal logcore.Removal) (removed int64, err error) {
	old, err := l.readManifest()
	if err != nil || old.Generation == "" && old.Size == 0 {
		return 0, err
	}
	next := &manifest{Generation: newGeneration(), Purged: slices.Concat(old.Purged, removal.Purge)}
	next.File = "events-" + next.Generation + ".bin"
	kept := map[int32]*schemas.Source{}
	for _, source := range logcore.CloneSources(old.Sources) {
		if !slices.Contains(removal.Sources, source.Number) {
			kept[source.Number], next.Sources = source, append(next.Sources, source)
			source.Number, source.Events = int32(len(next.Sources)), 0
		}
	}
	w := &writer{log: l, next: next}
	if w.file, err = os.OpenFile(l.eventsPath(next), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, w.file.Close(), l.sweep()) }()
	defer w.abandonSorting()
	w.block.reset()
	marks := purged.NewSet(removal.Purge)
	for event, err := range l.Events(ctx) {
		if err != nil {
			return 0, err
		}
		source := kept[event.Source.Number]
		if source == nil || marks.Shown(event) {
			removed++
			continue
		}
		source.Events++
		if err := w.write(source.Number, event); err != nil {
			return 0, err
		}
	}
	if err := errors.Join(w.flush(), w.syncing.Wait(), w.file.Sync(), workspace.SyncFolder(l.dir)); err != nil {
		return 0, err
	}
	return removed, l.writeManifest(next)
}

// sweep deletes each events file but the committed one, such as what a killed Remove has left, and syncs
// the folder.
func (l *Log) sweep() error {
	m, err := l.readManifest()
	if err != nil {
		return err
	}
	for _, path := range l.eventFiles() {
		if path != l.eventsPath(m) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return errors.Join(err, workspace.SyncFolder(l.dir))
}

func (l *Log) eventFiles() (paths []string) {
	entries, _ := os.ReadDir(l.dir) // a missing folder has none
	for _, entry := range entries {
		if is, _ := filepath.Match("events*.bin", entry.Name()); is {
			paths = append(paths, filepath.Join(l.dir, entry.Name()))
		}
	}
	return paths
}

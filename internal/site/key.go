package site

import (
	"context"

	"holdout/ingest"
	"holdout/internal/secret"
	"holdout/internal/workspace"
)

// NewKeySaver gives a saver for one commit to the log.
func NewKeySaver(w *workspace.Workspace, log ingest.Log, key *secret.Key) *KeySaver {
	return &KeySaver{w: w, log: log, key: key}
}

// KeySaver stores the secret key ahead of the hashes made with it.
type KeySaver struct {
	w   *workspace.Workspace
	log ingest.Log
	key *secret.Key

	events int64
	undo   func()
}

// Save comes just before the commit.
func (s *KeySaver) Save(ctx context.Context) (err error) {
	if s.events, err = LoggedEvents(ctx, s.log); err == nil {
		s.undo, err = s.key.Save(s.w)
	}
	return err
}

// TakeBack undoes save after a failed commit, unless the hashes may have reached the log all the same.
// It reports whether they surely did, as when only the last sync failed.
func (s *KeySaver) TakeBack(ctx context.Context) (committed bool) {
	events, err := LoggedEvents(context.WithoutCancel(ctx), s.log)
	if err != nil || s.undo == nil {
		return false
	}
	if events == s.events {
		s.undo()
	}
	return events > s.events
}

// LoggedEvents counts the log's events.
func LoggedEvents(ctx context.Context, log ingest.Log) (events int64, err error) {
	sources, err := log.Sources(ctx)
	return CountEvents(sources), err
}

package pipelines

import (
	"context"

	"holdout/ingest"
	"holdout/internal/secret"
	"holdout/internal/workspace"
)

// keySaver stores the secret key ahead of the hashes made with it.
type keySaver struct {
	w   *workspace.Workspace
	log ingest.Log
	key *secret.Key

	events int64
	undo   func()
}

func (s *keySaver) save(ctx context.Context) (err error) {
	if s.events, err = loggedEvents(ctx, s.log); err == nil {
		s.undo, err = s.key.Save(s.w)
	}
	return err
}

// takeBack undoes save after a failed commit, unless the hashes may have reached the log all the same.
// It reports whether they surely did, as when only the last sync failed.
func (s *keySaver) takeBack(ctx context.Context) (committed bool) {
	events, err := loggedEvents(context.WithoutCancel(ctx), s.log)
	if err != nil || s.undo == nil {
		return false
	}
	if events == s.events {
		s.undo()
	}
	return events > s.events
}

func loggedEvents(ctx context.Context, log ingest.Log) (events int64, err error) {
	sources, err := log.Sources(ctx)
	return countEvents(sources), err
}

package commands

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"holdout/ingest"
	"holdout/internal/feed"
	"holdout/internal/logcore"
	"holdout/internal/plain"
	"holdout/internal/secret"
	"holdout/internal/site"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// toldLetters is how many dead letters are also told of on stderr.
const toldLetters = 5

// feedStore moves messages to the log. It holds the workspace's lock only while it writes.
type feedStore struct {
	env     Env
	w       *workspace.Workspace
	log     ingest.Log
	options ingest.Options
	letters *feed.Letters
	report  FollowReport

	// ids and decoder are of the log as far as offsets, in one generation.
	generation string
	offsets    map[int]int64
	ids        map[schemas.EventID]struct{}
	decoder    *ingest.Decoder
	// continues means that the log had events of this feed already.
	continues  bool
	firstCause string
	// marker is a file that is there once the feed has added events.
	marker string
}

func (e Env) newFeedStore(ctx context.Context, options *FollowOptions) (*feedStore, error) {
	w, log, err := e.Open()
	if err != nil {
		return nil, err
	}
	s := &feedStore{env: e, w: w, log: log, options: options.Read}
	s.report = FollowReport{Name: cmp.Or(options.Topic, filepath.Base(options.File)), Skipped: map[string]int64{}}
	key, err := secret.Load(w)
	if err == nil {
		err = s.catchUp(ctx)
	}
	if err == nil {
		err = s.decoder.Check(key)
	}
	if err != nil {
		return nil, err
	}
	s.letters, err = e.DeadLetters()
	return s, err
}

// catchUp reads the ids that are new in the log: all of them only at first, or if the log was rewritten.
func (s *feedStore) catchUp(ctx context.Context) error {
	extent, err := s.log.Extent(ctx)
	if err != nil {
		return err
	}
	if s.ids == nil || extent.Generation != s.generation {
		return s.startOver(ctx, extent)
	}
	for _, span := range extent.Spans {
		span.From = max(span.From, s.offsets[span.Partition])
		if span.From == span.To {
			continue
		}
		for chunk, err := range s.log.Scan(ctx, span) {
			if err != nil {
				return err
			}
			for i := range chunk.Events {
				s.ids[chunk.Events[i].ID] = struct{}{}
			}
			chunk.Release()
		}
		s.offsets[span.Partition] = span.To
	}
	return nil
}

func (s *feedStore) startOver(ctx context.Context, extent logcore.Extent) (err error) {
	s.generation, s.offsets, s.ids = extent.Generation, map[int]int64{}, map[schemas.EventID]struct{}{}
	for _, span := range extent.Spans {
		s.offsets[span.Partition] = span.To
	}
	for id, err := range s.log.IDs(ctx) {
		if err != nil {
			return err
		}
		s.ids[id] = struct{}{}
	}
	s.continues = slices.ContainsFunc(extent.Sources, func(source *schemas.Source) bool { return source.Name == s.report.Name })
	s.decoder, err = ingest.NewDecoder(s.report.Name, s.options, extent.Sources)
	return err
}

// forgetIfWithdrawn drops the feed's place if what it added has since been taken out of the log.
func (s *feedStore) forgetIfWithdrawn(cursor string) error {
	if _, err := os.Stat(s.marker); err != nil || s.continues {
		return nil //nolint:nilerr // there is no marker
	}
	s.env.Notef("The log no longer has the events of %q, which is read from its start.", s.report.Name)
	return errors.Join(workspace.WriteOrRemove(cursor, nil), workspace.WriteOrRemove(s.marker, nil))
}

// feedBatch is messages as events and letters.
type feedBatch struct {
	events  []schemas.Event
	letters []feed.Letter
	skipped []string
	added   int
}

// take gives up waiting for the lock when ctx ends, but finishes a write that it has begun.
func (s *feedStore) take(ctx context.Context, messages []feed.Message) error {
	if len(messages) == 0 {
		return nil
	}
	unlock, err := s.w.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	ctx = context.WithoutCancel(ctx)
	key, err := secret.Load(s.w) // anew, since another command may have made or taught it
	if err != nil {
		return err
	}
	var batch *feedBatch
	saver := site.NewKeySaver(s.w, s.log, key)
	err = s.log.Append(ctx, func(add func([]schemas.Event) error) (err error) {
		if err = s.catchUp(ctx); err == nil {
			batch, err = s.decode(ctx, key, messages)
		}
		if err == nil {
			err = saver.Save(ctx)
		}
		if err != nil {
			return err
		}
		return add(s.unseen(batch))
	})
	if err != nil {
		saver.TakeBack(ctx)
		return err
	}
	if s.report.Added == 0 && batch.added > 0 {
		if err := workspace.WriteBytes(s.marker, nil); err != nil {
			return err
		}
	}
	s.count(batch, len(messages))
	return s.letters.Add(ctx, batch.letters)
}

func (s *feedStore) decode(ctx context.Context, key *secret.Key, messages []feed.Message) (*feedBatch, error) {
	batch := &feedBatch{}
	var unread []feed.Message
	for _, m := range messages {
		if m.Fault != "" {
			unread = append(unread, m)
			continue
		}
		events, skip, err := s.decoder.Decode(ctx, key, ingest.Message{Key: m.Key, Value: m.Value, Position: m.Position})
		if bad, ok := errors.AsType[*schemas.InputError](err); ok {
			m.Fault = strings.TrimSuffix(bad.Cause+"; "+bad.Advice, "; ")
			unread = append(unread, m)
		} else if err != nil {
			return nil, err
		} else if skip != "" {
			batch.skipped = append(batch.skipped, skip)
		}
		for _, event := range events {
			event.Line = m.Place.Number()
			batch.events = append(batch.events, event)
		}
	}
	for _, m := range unread { // last, so that the credentials of the whole batch are known
		batch.letters = append(batch.letters, feed.NewLetter(s.report.Name, &m, key.SweepText(m.Fault)))
	}
	return batch, nil
}

// unseen leaves the ids as they are: they follow the log, which may yet refuse the batch.
func (s *feedStore) unseen(batch *feedBatch) (events []schemas.Event) {
	taken := make(map[schemas.EventID]bool, len(batch.events))
	for _, event := range batch.events {
		if _, known := s.ids[event.ID]; !known && !taken[event.ID] {
			events, taken[event.ID] = append(events, event), true
		}
	}
	batch.added = len(events)
	return events
}

func (s *feedStore) count(batch *feedBatch, messages int) {
	r := &s.report
	r.Messages, r.Added, r.Duplicates = r.Messages+int64(messages), r.Added+int64(batch.added), r.Duplicates+int64(len(batch.events)-batch.added)
	for _, why := range batch.skipped {
		r.Skipped[why]++
	}
	for _, letter := range batch.letters {
		s.firstCause, r.DeadLetters = cmp.Or(s.firstCause, letter.Cause), s.letters.Name
		if r.Unreadable++; r.Unreadable <= toldLetters {
			s.env.Notef("warning: %s", plain.Line(letter.String()+": "+letter.Cause))
		} else if r.Unreadable == toldLetters+1 {
			s.env.Notef("warning: more messages can't be read; all are listed in %s", s.letters.Name)
		}
	}
}

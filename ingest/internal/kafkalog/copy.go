package kafkalog

import (
	"context"
	"crypto/rand"
	"iter"

	"holdout/internal/logcore"
	"holdout/schemas"
)

// Fill makes an empty log hold the events, sources and purged records of another, in one commit. Open
// sources become ordinary ones.
func (l *Log) Fill(ctx context.Context, from logcore.Extent, events iter.Seq2[*schemas.Event, error]) (copied int64, err error) {
	if from.Generation == "" {
		return 0, &schemas.InputError{Cause: "the log is empty", Advice: "check --dir and --kafka-prefix"}
	}
	err = l.attempt(ctx, func(s *state) error {
		if s.id != "" {
			return &schemas.InputError{Cause: "there is a log with the prefix " + s.prefix + " already", Advice: "name a new one"}
		}
		t, err := l.prepare(ctx)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		sources, stage := logcore.CloneSources(from.Sources), newStage(l.client, t.events)
		for _, source := range sources {
			source.Open, source.Events, copied = false, 0, 0
		}
		for event, err := range events {
			if err != nil {
				return err
			}
			if int(event.Source.Number) > len(sources) {
				return &schemas.InputError{Cause: "the log is being written to", Advice: "stop its writers, and repeat the command"}
			}
			sources[event.Source.Number-1].Events++
			if err := stage.add(ctx, event.Source.Number, event); err != nil {
				return err
			}
			copied++
		}
		written, err := stage.finish(ctx)
		if err != nil {
			return err
		}
		return l.submit(ctx, s, entry{Type: "commit", ID: rand.Text(), Sources: sources, Offsets: written, Purged: from.Purged})
	})
	return copied, err
}

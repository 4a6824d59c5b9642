// Package ingest turns files into events, and keeps the log that holds them. Other programs call
// pipelines.Env.Ingest.
package ingest

import (
	"context"
	"iter"

	"holdout/ingest/internal/kafkalog"
	"holdout/ingest/internal/locallog"
	"holdout/internal/broker"
	"holdout/internal/logcore"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// Log holds all events, append-only. Reading needs no lock, and sees each Append whole or not at all.
// A sequence ends after its first error.
type Log interface {
	// Sources gives the sources in the order of their numbers.
	Sources(ctx context.Context) ([]*schemas.Source, error)

	// Events yields every event, in any order. The caller may keep them.
	Events(ctx context.Context) iter.Seq2[*schemas.Event, error]

	// IDs yields the id of every event, in any order, at less cost than Events.
	IDs(ctx context.Context) iter.Seq2[schemas.EventID, error]

	// Extent says what is committed now. Within a generation, spans only grow at their ends.
	Extent(ctx context.Context) (logcore.Extent, error)

	// Scan yields the events of a span in the order of their offsets; the last chunk's Next is span.To.
	// span.From and span.To are each an end of an Extent's span or a Chunk's Next, of the current
	// generation. An id may repeat, within its partition. The caller may keep the events, or Release the chunk.
	Scan(ctx context.Context, span logcore.Span) iter.Seq2[logcore.Chunk, error]

	// Append stores the events that fill hands to add. If it returns nil they are durable; if fill or
	// the log fails, none is stored. The caller must be the only writer, must leave out events whose ids
	// the log has, and may reuse a batch's memory, that of its texts too, once add has returned. If a writer
	// on another machine commits first, what fill added is void and fill is called again.
	//
	// A source whose Number is 0 is new: it gets the next number, which a failed Append takes back.
	// A source with a KeyPrint other than the log's is refused with a *schemas.InputError.
	// Events that show a purged record are left out.
	Append(ctx context.Context, fill func(add func([]schemas.Event) error) error) error

	// Remove takes events out, all or none, starts a new generation, and says how many went. The caller
	// must be the only writer. The local log erases them; Kafka's hides them from every reader.
	Remove(ctx context.Context, removal logcore.Removal) (events int64, err error)
}

// OpenLocal gives a workspace's own log, whose folder the first Append makes. It asks guard, if there is one,
// before each use, and fails with its error.
func OpenLocal(w *workspace.Workspace, guard func() error, notef func(format string, args ...any)) Log {
	log := locallog.Open(w.Path(workspace.LogDir))
	log.Guard, log.Notef = guard, notef
	return log
}

// OpenKafka gives a log kept in two topics, which the first Append makes unless they exist.
func OpenKafka(client *broker.Client, binding logcore.Binding, notef func(format string, args ...any)) Log {
	return kafkalog.Open(client, binding, notef)
}

// CopyToKafka fills a new Kafka log with all that readers see of another, and says how many events that is.
func CopyToKafka(ctx context.Context, from Log, client *broker.Client, to logcore.Binding, notef func(format string, args ...any)) (events int64, err error) {
	extent, err := from.Extent(ctx)
	if err != nil {
		return 0, err
	}
	return kafkalog.Open(client, to, notef).Fill(ctx, extent, from.Events(ctx))
}

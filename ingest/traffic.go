package ingest

import (
	"context"
	"iter"
	"path/filepath"
	"time"

	"holdout/ingest/internal/eventid"
	"holdout/ingest/internal/har"
	"holdout/ingest/internal/input"
	"holdout/ingest/internal/ordered"
	"holdout/internal/secret"
	"holdout/schemas"
)

// harReader reads traffic.
type harReader struct {
	described *schemas.Source
}

// harEntry is an event with credentials hashed where their names give them away, or why there is none.
type harEntry struct {
	event schemas.Event
	found []secret.Found
	skip  string
	bad   *input.Bad
}

// surveyHAR learns the file's credentials, since one may show under an innocent name before it is used.
func surveyHAR(ctx context.Context, file *input.File, key *secret.Key) (fileReader, error) {
	for entry, err := range harEntries(ctx, file, key, func(*schemas.Event) {}) {
		if err != nil {
			return nil, err
		}
		key.Learn(entry.found)
	}
	return &harReader{&schemas.Source{Name: filepath.Base(file.Path), Kind: schemas.SourceTraffic}}, nil
}

func harEntries(ctx context.Context, file *input.File, key *secret.Key, finish func(*schemas.Event)) iter.Seq2[harEntry, error] {
	return ordered.Map(ctx, har.Entries(file), func(raw har.Raw) (harEntry, error) {
		bad := func(err error) (harEntry, error) {
			return harEntry{bad: &input.Bad{Line: raw.Line, Cause: "the entry is malformed: " + err.Error()}}, nil
		}
		entry, err := har.Parse(raw)
		if err != nil {
			return bad(err)
		}
		scrubber := key.Scrubber()
		call, err := scrubber.Call(&entry.Exchange)
		if entry.Skip != "" { // its credentials may still turn up in other entries
			return harEntry{skip: entry.Skip, found: scrubber.Found}, nil
		}
		if err != nil {
			return bad(err)
		}
		call.Took = entry.Took
		event := schemas.Event{Time: entry.Sent, Line: raw.Line, Call: call}
		finish(&event)
		return harEntry{event: event, found: scrubber.Found}, nil
	})
}

func (r *harReader) source() *schemas.Source { return r.described }

func (r *harReader) read(ctx context.Context, p *pass, file *input.File, report *Report) error {
	finish := func(event *schemas.Event) {
		event.ID, event.Source = eventid.Call(event.Time, event.Call), r.described
		p.key.SweepCall(event.Call)
	}
	position := int64(0)
	for entry, err := range harEntries(ctx, file, p.key, finish) {
		position++
		switch {
		case err != nil:
		case entry.bad != nil:
			err = p.reject(*entry.bad, report)
		case entry.skip != "":
			report.skip(entry.skip, 1)
		default:
			entry.event.ID, entry.event.Position = eventid.Repeat(entry.event.ID, p.repeat(entry.event.ID)), position
			err = p.store([]schemas.Event{entry.event}, report)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *harReader) settle(_ []fileReader, report *Report) error {
	if report.As = schemas.SourceTraffic; report.Added+report.Duplicates == 0 {
		report.Warnings = append(report.Warnings, "the file has no usable calls")
	}
	if report.Skipped[har.NoBody] > 0 {
		report.Warnings = append(report.Warnings, "some bodies were not recorded; a copy can't know what those calls wrote")
	}
	return nil
}

// LiveCall makes an event of a call that has just been seen, and learns its credentials. If the call is
// of a kind that a HAR file's reader skips, it says why instead. The caller sets the event's Source.
func LiveCall(key *secret.Key, exchange *secret.Exchange, sent time.Time, took time.Duration, position int64) (event schemas.Event, skip string) {
	if skip := har.Skip(exchange); skip != "" {
		return event, skip
	}
	scrubber := key.Scrubber()
	call, err := scrubber.Call(exchange)
	if err != nil {
		return event, har.NotHTTP
	}
	call.Took = took
	// The position tells apart equal calls of one microsecond.
	id := eventid.Repeat(eventid.Call(sent.UnixMicro(), call), uint32(position))
	key.Learn(scrubber.Found)
	key.SweepCall(call)
	return schemas.Event{ID: id, Time: sent.UnixMicro(), Position: position, Line: position, Call: call}, ""
}

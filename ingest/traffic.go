package ingest

import (
	"context"
	"errors"
	"iter"
	"maps"
	"path/filepath"
	"time"

	"holdout/ingest/internal/accesslog"
	"holdout/ingest/internal/eventid"
	"holdout/ingest/internal/har"
	"holdout/ingest/internal/input"
	"holdout/ingest/internal/jsondoc"
	"holdout/ingest/internal/ordered"
	"holdout/internal/secret"
	"holdout/schemas"
)

// callFormat is where a file keeps its HTTP calls, and how one is written.
type callFormat struct {
	name  string
	list  jsondoc.List
	parse func(jsondoc.Raw) (*har.Entry, error)
	// given is the mapping of an access log, and shown is that with the usual names of its first call.
	given, shown accesslog.Mapping
}

var harEntries = jsondoc.List{Path: []string{"log", "entries"}, Shape: jsondoc.Array}

func harCalls(list jsondoc.List) *callFormat {
	return &callFormat{name: "har", list: list, parse: func(raw jsondoc.Raw) (*har.Entry, error) { return har.Parse(raw.JSON) }}
}

func accessCalls(list jsondoc.List, given, shown accesslog.Mapping, zoneName string) *callFormat {
	zone, _ := time.LoadLocation(zoneName) // it has been checked
	return &callFormat{name: "access log", list: list, given: given, shown: shown, parse: func(raw jsondoc.Raw) (*har.Entry, error) {
		record, bad := raw.Parse()
		if bad != nil {
			return nil, errors.New(bad.Cause)
		}
		return given.Parse(record, zone)
	}}
}

// givenMapping is --map, or else that of the latest access log that had one.
func givenMapping(options *Options, earlier []*schemas.Source) (mapping accesslog.Mapping) {
	for _, source := range earlier {
		if source.Kind == schemas.SourceTraffic && source.Map != nil {
			mapping = source.Map
		}
	}
	if len(options.Map) > 0 {
		return maps.Clone(options.Map)
	}
	return mapping
}

// callEntry is an event with credentials hashed where their names give them away, or why there is none.
type callEntry struct {
	event schemas.Event
	found []secret.Found
	skip  string
	bad   *input.Bad
}

func (f *callFormat) entry(raw jsondoc.Raw, key *secret.Key, hosts hostSet) callEntry {
	bad := func(err error) callEntry {
		return callEntry{bad: &input.Bad{Line: raw.Line, Cause: "the entry is malformed: " + err.Error()}}
	}
	entry, err := f.parse(raw)
	if err != nil {
		return bad(err)
	}
	scrubber := key.Scrubber()
	call, err := scrubber.Call(&entry.Exchange)
	switch {
	case entry.Skip != "": // its credentials may still turn up in other entries
		return callEntry{skip: entry.Skip, found: scrubber.Found}
	case err != nil:
		return bad(err)
	case !hosts.has(hostOf(call)):
		return callEntry{skip: otherHost, found: scrubber.Found}
	}
	call.Took = entry.Took
	return callEntry{event: schemas.Event{Time: entry.Sent, Line: raw.Line, Position: raw.Position, Call: call}, found: scrubber.Found}
}

// seal gives a call its id, and then replaces personal data and what the key has learned, on which an id must not depend.
func seal(key *secret.Key, event *schemas.Event) {
	event.ID = eventid.Call(event.Time, event.Call)
	key.SweepCall(event.Call)
	masker := key.Personal().Masker()
	if masker.Call(event.Call); masker.Named {
		event.ID = masker.Seal(event.ID)
	}
}

// callReader reads HTTP traffic.
type callReader struct {
	*callFormat
	described *schemas.Source
	hosts     hostSet
	warnings  []string
}

// surveyCalls learns the file's credentials, since one may show under an innocent name before it is used.
func (j *job) surveyCalls(ctx context.Context, item *input.Item, format *callFormat) ([]fileReader, error) {
	if as := j.options.As; as != "" && as != schemas.SourceTraffic {
		return nil, wrongKind(item.Path, format.name, as)
	}
	r := &callReader{callFormat: format}
	counts, err := reopen(j, item, func(file *input.File) (hostCounts, error) {
		counts := hostCounts{}
		for entry, err := range r.entries(ctx, file, j.key, func(*schemas.Event) {}) {
			if err != nil {
				return nil, err
			}
			j.key.Learn(entry.found)
			counts.add(entry.event.Call)
		}
		return counts, nil
	})
	if err != nil {
		return nil, err
	}
	r.hosts, r.warnings = counts.choose(j.options.Hosts, j.earlier)
	r.described = &schemas.Source{Name: filepath.Base(item.Path), Kind: schemas.SourceTraffic, Hosts: r.hosts, Map: format.given}
	j.earlier = append(j.earlier, r.described)
	return []fileReader{r}, nil
}

func (r *callReader) entries(ctx context.Context, file *input.File, key *secret.Key, finish func(*schemas.Event)) iter.Seq2[callEntry, error] {
	return ordered.Map(ctx, r.list.Records(file), func(raw jsondoc.Raw) (callEntry, error) {
		entry := r.entry(raw, key, r.hosts)
		if entry.event.Call != nil {
			finish(&entry.event)
		}
		return entry, nil
	})
}

func (r *callReader) source() *schemas.Source { return r.described }

func (r *callReader) read(ctx context.Context, p *pass, file *input.File, report *Report) error {
	for entry, err := range r.entries(ctx, file, p.key, func(event *schemas.Event) { seal(p.key, event) }) {
		switch {
		case err != nil:
		case entry.bad != nil:
			err = p.reject(*entry.bad, report)
		case entry.skip != "":
			report.skip(entry.skip, 1)
		default:
			entry.event.ID, entry.event.Source = eventid.Repeat(entry.event.ID, p.contents.Count(entry.event.ID)), r.described
			err = p.store([]schemas.Event{entry.event}, report)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *callReader) settle(_ []fileReader, report *Report) error {
	report.Format, report.As, report.Hosts, report.Map = r.name, schemas.SourceTraffic, r.hosts, r.shown
	if report.Warnings = append(report.Warnings, r.warnings...); report.Added+report.Duplicates == 0 {
		report.Warnings = append(report.Warnings, "the file has no usable calls")
	}
	if report.Skipped[har.NoBody] > 0 && r.name == "har" {
		report.Warnings = append(report.Warnings, "some bodies were not recorded; a copy can't know what those calls wrote")
	} else if report.Skipped[har.NoBody] > 0 {
		report.Warnings = append(report.Warnings, "some calls lack their bodies; if the log has them, name them with --map request_body=NAME --map response_body=NAME")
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
	key.Learn(scrubber.Found)
	event = schemas.Event{Time: sent.UnixMicro(), Position: position, Line: position, Call: call}
	seal(key, &event)
	event.ID = eventid.Repeat(event.ID, uint32(position)) // which tells apart equal calls of one microsecond
	return event, ""
}

package ingest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"holdout/ingest/internal/eventid"
	"holdout/ingest/internal/input"
	"holdout/internal/purged"
	"holdout/internal/secret"
	"holdout/schemas"
	"holdout/schemas/value"
)

// pass is one reading of all the files.
type pass struct {
	*job
	add func([]schemas.Event) error
	// copies says that neither add nor a report keeps an event's texts.
	copies  bool
	rejects io.Writer

	known    eventid.Set   // in the log, or in an earlier file
	contents eventid.Tally // of this file
	last     bool          // no file follows this one
	size     int64         // of this file, on the disk
	taken    atomic.Int64  // of that size
	added    int64
	learned  bool
	personal int // values that the key knew at the start
	purged   *purged.Set
	// latest is the time of the latest event read.
	latest int64
	// void is set once it is clear that nothing of this pass will be committed.
	void bool
}

func newPass(j *job, add func([]schemas.Event) error) *pass {
	return &pass{job: j, add: add, personal: j.key.Personal().Known()}
}

func (p *pass) loadIDs(ctx context.Context) error {
	extent, err := p.log.Extent(ctx)
	if err != nil {
		return err
	}
	p.purged = purged.NewSet(extent.Purged)
	for id, err := range p.log.IDs(ctx) {
		if err != nil {
			return err
		}
		p.known.Add(id)
	}
	return nil
}

func (p *pass) run(ctx context.Context) ([]Report, error) {
	onRead, done := p.progress("Reading", p.items)
	defer done()
	reports := make([]Report, len(p.items))
	for i, item := range p.items {
		p.contents, p.last = eventid.Tally{}, i == len(p.items)-1
		p.size = item.Size
		p.taken.Store(0)
		file, err := item.Open(func(n int64) {
			p.taken.Add(n)
			onRead(n)
		})
		if err != nil {
			return nil, err
		}
		reports[i] = Report{File: item.Path, Format: string(file.Format)}
		err = p.readers[i].read(ctx, p, file, &reports[i])
		file.Close()
		if reports[i].Encoding = file.Encoding; err != nil {
			return nil, err
		}
	}
	if passed := p.files.Passed; len(passed) > 0 {
		reports[0].Warnings = append(reports[0].Warnings, fmt.Sprintf("%d files beside it are not data, and are left out: %q", len(passed), passed[:min(len(passed), 5)]))
	}
	return reports, p.settle(reports)
}

func (p *pass) settle(reports []Report) error {
	// A credential first met past the survey may have slipped through elsewhere under an innocent name.
	again := p.learned || p.key.Personal().Known() > p.personal
	for i, reader := range p.readers {
		err := reader.settle(p.readers, &reports[i])
		if again = again || errors.Is(err, errAgain); err != nil && !again {
			return err
		}
		if reports[i].Encoding == input.Guessed1252 {
			reports[i].Warnings = append(reports[i].Warnings, "the text is not UTF-8, and is read as Windows-1252; if it is something else, give --encoding")
		}
		p.stamp(reader.source(), &reports[i])
	}
	if again {
		return errAgain
	}
	return p.checkPersonal(reports)
}

// stamp completes a source with what only the end of a pass shows.
func (p *pass) stamp(source *schemas.Source, report *Report) {
	if source == nil {
		return
	}
	if source.Repeats = report.Duplicates; p.key.Used() {
		source.KeyPrint = p.key.Fingerprint()
	}
}

// expect readies the file's ids for its next events.
func (p *pass) expect(events []schemas.Event) {
	p.contents.Likely = int(float64(p.contents.Len()) * float64(p.size) / float64(1+p.taken.Load()))
	p.contents.Expect(events)
}

// store hands on the events that are new. It overwrites the slice.
func (p *pass) store(events []schemas.Event, report *Report) error {
	n := 0
	p.known.Expect(events)
	for i := range events {
		p.latest = max(p.latest, events[i].Time)
		if p.purged.Shown(&events[i]) {
			report.skip(ofPurged, 1)
			continue
		}
		if p.options.DryRun && len(report.First) < shownInDryRun {
			report.First = append(report.First, preview(&events[i]))
		}
		if p.known.Has(events[i].ID) {
			report.Duplicates++
			continue
		}
		if !p.last {
			p.known.Add(events[i].ID)
		}
		if n < i {
			events[n] = events[i]
		}
		n++
	}
	report.Added, p.added = report.Added+int64(n), p.added+int64(n)
	if n == 0 || p.void {
		return nil
	}
	return p.add(events[:n])
}

const (
	ofPurged      = "of a purged record"
	shownInDryRun = 3
)

func preview(event *schemas.Event) value.V {
	call := event.Call
	if call == nil {
		return value.Object(event.Fields.Names(), slices.Clone(event.Fields.Items()))
	}
	return value.Object([]string{"time", "method", "path", "status"},
		[]value.V{value.Micros(event.Time), value.Text(call.Request.Method), value.Text(call.Request.Path), value.Int(int64(call.Response.Status))})
}

// note teaches the key. What has been read before may hold the same under an innocent name.
func (p *pass) note(found []secret.Found) { p.learned = p.key.Learn(found) || p.learned }

type rejected struct {
	File  string `json:"file"`
	Line  int64  `json:"line"`
	Cause string `json:"cause"`
	Text  string `json:"text,omitempty"`
}

// reject writes a bad row to the rejects, or without them gives its error.
func (p *pass) reject(bad input.Bad, report *Report) error {
	if p.rejects == nil {
		return badRow(report.File, bad, "to go on without bad rows, give --rejects FILE")
	}
	report.Rejected++
	return json.NewEncoder(p.rejects).Encode(rejected{report.File, bad.Line, bad.Cause, quote(p.key, bad.Text)})
}

// quote gives what may be kept of a bad row's text. Personal data can't be told from the rest in it.
func quote(key *secret.Key, text string) string {
	if key.Personal().Active() {
		return ""
	}
	return key.SweepText(key.Scrubber().Document(text))
}

func badRow(path string, bad input.Bad, advice string) error {
	return &schemas.InputError{File: path, Line: int(bad.Line), Cause: bad.Cause, Advice: strings.Trim(bad.Advice+"; "+advice, "; ")}
}

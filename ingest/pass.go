package ingest

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"holdout/ingest/internal/input"
	"holdout/internal/secret"
	"holdout/schemas"
)

// pass is one reading of all the files.
type pass struct {
	*job
	add     func([]schemas.Event) error
	rejects io.Writer

	known   map[schemas.EventID]struct{} // in the log, or in an earlier file
	repeats map[schemas.EventID]uint32   // of each content in this file
	last    bool                         // no file follows this one
	added   int64
	found   []secret.Found
	// void is set once it is clear that nothing of this pass will be committed.
	void bool
}

func newPass(j *job, add func([]schemas.Event) error) *pass {
	return &pass{job: j, add: add, known: map[schemas.EventID]struct{}{}}
}

func (p *pass) loadIDs(ctx context.Context) error {
	for id, err := range p.log.IDs(ctx) {
		if err != nil {
			return err
		}
		p.known[id] = struct{}{}
	}
	return nil
}

func (p *pass) run(ctx context.Context) ([]Report, error) {
	onRead, done := p.progress("Reading")
	defer done()
	reports := make([]Report, len(p.paths))
	for i, path := range p.paths {
		p.repeats, p.last = map[schemas.EventID]uint32{}, i == len(p.paths)-1
		file, err := input.Open(path, onRead)
		if err != nil {
			return nil, err
		}
		reports[i] = Report{File: path, Format: string(file.Format)}
		err = p.readers[i].read(ctx, p, file, &reports[i])
		file.Close()
		if err != nil {
			return nil, err
		}
	}
	return reports, p.settle(reports)
}

func (p *pass) settle(reports []Report) error {
	// A credential first met past the survey may have slipped through elsewhere under an innocent name.
	again := p.key.Learn(p.found)
	for i, reader := range p.readers {
		err := reader.settle(p.readers, &reports[i])
		if again = again || errors.Is(err, errAgain); err != nil && !again {
			return err
		}
		if source := reader.source(); source != nil && p.key.Used() {
			source.KeyPrint = p.key.Fingerprint()
		}
	}
	if again {
		return errAgain
	}
	return nil
}

// repeat counts the events of this file so far that had the same content.
func (p *pass) repeat(content schemas.EventID) uint32 {
	p.repeats[content]++
	return p.repeats[content] - 1
}

// store hands on the events that are new. It overwrites the slice.
func (p *pass) store(events []schemas.Event, report *Report) error {
	n := 0
	for i := range events {
		if _, known := p.known[events[i].ID]; known {
			report.Duplicates++
			continue
		}
		if !p.last {
			p.known[events[i].ID] = struct{}{}
		}
		events[n] = events[i]
		n++
	}
	report.Added, p.added = report.Added+int64(n), p.added+int64(n)
	if n == 0 || p.void {
		return nil
	}
	return p.add(events[:n])
}

func (p *pass) note(found []secret.Found) {
	if len(p.found) < 4*secret.MaxKnown {
		p.found = append(p.found, found...)
	}
}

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
	text := p.key.SweepText(p.key.Scrubber().Document(bad.Text))
	return json.NewEncoder(p.rejects).Encode(rejected{report.File, bad.Line, bad.Cause, text})
}

func badRow(path string, bad input.Bad, advice string) error {
	return &schemas.InputError{File: path, Line: int(bad.Line), Cause: bad.Cause, Advice: strings.Trim(bad.Advice+"; "+advice, "; ")}
}

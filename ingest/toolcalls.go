package ingest

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"holdout/ingest/internal/eventid"
	"holdout/ingest/internal/input"
	"holdout/internal/secret"
	"holdout/internal/toollog"
	"holdout/schemas"
)

// toolReader reads a log of tool calls.
type toolReader struct {
	layout    string
	described *schemas.Source
	// logged is the time of the log's last event, if the file has calls without a time.
	logged  int64
	untimed int
}

func readToolLog(file *input.File) (*toollog.Log, error) {
	log, err := toollog.Read(file)
	if fault, ok := errors.AsType[*schemas.InputError](err); ok {
		fault.File = file.Path
	}
	return log, err
}

// surveyToolCalls learns the file's credentials, since one may show under an innocent name before it is used.
func (j *job) surveyToolCalls(ctx context.Context, file *input.File, layout string) (fileReader, error) {
	if as := j.options.As; as != "" && as != schemas.SourceTraffic {
		return nil, wrongKind(file.Path, "a log of tool calls", as)
	}
	log, err := readToolLog(file)
	if err != nil {
		return nil, err
	}
	r := &toolReader{layout: layout, described: &schemas.Source{Name: filepath.Base(file.Path), Kind: schemas.SourceTraffic}}
	for _, conversation := range log.Conversations {
		for _, call := range conversation.Calls {
			scrubber := j.key.Scrubber()
			scrubbed(scrubber, call)
			if j.key.Learn(scrubber.Found); call.Sent.IsZero() {
				r.untimed++
			}
		}
	}
	j.earlier = append(j.earlier, r.described)
	if r.untimed == 0 || j.options.At != nil {
		return r, nil
	}
	for event, err := range j.log.Events(ctx) {
		if err != nil {
			return nil, err
		}
		r.logged = max(r.logged, event.Time)
	}
	return r, nil
}

// scrubbed redacts a call as the copy will redact a live one.
func scrubbed(scrubber *secret.Scrubber, from *toollog.Call) *schemas.Call {
	exchange := secret.Exchange{
		Method: schemas.MethodTool, URL: "tool://tools" + from.Request().Path, Status: 200,
		RequestBody: from.Arguments.AppendJSON(nil), ResponseBody: []byte(from.Answer),
	}
	if from.Failed {
		exchange.Status = schemas.StatusToolError
	}
	call, _ := scrubber.Call(&exchange) // which fails only for a URL of another form
	call.Request.Origin, call.Took = "", from.Took
	return call
}

func (r *toolReader) source() *schemas.Source { return r.described }

func (r *toolReader) read(ctx context.Context, p *pass, file *input.File, report *Report) error {
	log, err := readToolLog(file)
	if err != nil {
		return err
	}
	for _, bad := range log.Bad {
		if err := p.reject(input.Bad{Line: bad.Line, Cause: bad.Cause, Text: bad.Text}, report); err != nil {
			return err
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(log.Skipped)) {
		report.skip(reason, int64(log.Skipped[reason]))
	}
	// Calls with no time follow all that came before them.
	undated := max(r.logged, p.latest)
	if p.options.At != nil {
		undated = p.options.At.UnixMicro()
	}
	for _, conversation := range log.Conversations {
		if len(conversation.Calls) == 0 {
			continue
		}
		if err := errors.Join(ctx.Err(), p.store(r.events(p, conversation, undated), report)); err != nil {
			return err
		}
	}
	return nil
}

func (r *toolReader) events(p *pass, conversation *toollog.Conversation, undated int64) []schemas.Event {
	name := conversation.Name()
	if n := p.contents.Count(eventid.Marked(schemas.EventID{}, name)); n > 0 {
		name += "-" + strconv.Itoa(int(n)+1)
	}
	events := make([]schemas.Event, len(conversation.Calls))
	for i, call := range conversation.Calls {
		event := &events[i]
		*event = schemas.Event{Source: r.described, Position: call.Position, Line: call.Line, Episode: name, Call: scrubbed(p.key.Scrubber(), call)}
		seal(p.key, event) // before it has a time, which may be made up
		if event.ID, event.Time = eventid.Marked(event.ID, name+"#"+strconv.Itoa(i)), call.Sent.UnixMicro(); call.Sent.IsZero() {
			event.Time = undated
		}
	}
	return events
}

func (r *toolReader) settle(_ []fileReader, report *Report) error {
	if report.Format, report.As = "tool calls ("+r.layout+")", schemas.SourceTraffic; report.Added+report.Duplicates == 0 {
		report.Warnings = append(report.Warnings, "the file has no tool calls with answers")
	}
	if r.untimed > 0 {
		report.Guessed = map[string]string{"at": "the calls have no times, so they follow the earlier events in the file's order"}
	}
	return nil
}

// Conversations reads a log of tool calls, or a folder or an archive of them, as it is: nothing is redacted.
func Conversations(path string) (all []*toollog.Conversation, err error) {
	files, err := input.List([]string{path}, nil, "")
	if err != nil {
		return nil, err
	}
	defer files.Close()
	for _, item := range files.Items {
		file, err := item.Open(func(int64) {})
		if err != nil {
			return nil, err
		}
		log := &toollog.Log{}
		if toollog.Detect([]byte(file.Head)) != "" {
			log, err = readToolLog(file)
		}
		if file.Close(); err != nil {
			return nil, err
		}
		if len(log.Bad) > 0 {
			return nil, &schemas.InputError{File: item.Path, Line: int(log.Bad[0].Line), Cause: log.Bad[0].Cause}
		}
		all = append(all, log.Conversations...)
	}
	if len(all) == 0 {
		return nil, &schemas.InputError{File: path, Cause: "there are no conversations in it", Advice: "docs/tool-calls.md lists the layouts"}
	}
	return all, nil
}

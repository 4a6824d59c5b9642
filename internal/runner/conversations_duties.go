package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"holdout/ingest"
	"holdout/internal/episode"
	"holdout/internal/plain"
	"holdout/internal/secret"
	"holdout/internal/site"
	"holdout/internal/toollog"
	"holdout/internal/workspace"
	"holdout/schemas"
	"holdout/schemas/value"
)

// WrittenDuty is a duty that was made of a conversation.
type WrittenDuty struct {
	File  string `json:"file"`
	Calls int    `json:"calls"`
	// Records counts those that the calls change.
	Records int `json:"records"`
	// Uncovered says why the duty can't be run on the copy as it is.
	Uncovered string `json:"uncovered,omitempty"`
}

var notInFileName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// WriteDuties makes a duty of each task in a log, whose key is the task's reference calls. A conversation
// without such a task is taken to have been right. No file that differs is replaced.
func (e Env) WriteDuties(ctx context.Context, file, dir string) ([]WrittenDuty, error) {
	all, err := readConversations(file)
	if err != nil {
		return nil, err
	}
	s := &brief{}
	var log ingest.Log
	if s.workspace, log, err = e.Open(); err != nil {
		return nil, err
	}
	if s.Built, err = e.LoadBuilt(ctx); err != nil {
		return nil, err
	}
	if len(s.Model.Entities) == 0 {
		return nil, &schemas.InputError{Cause: "the copy has no records to audit", Advice: "ingest an export, and run `holdout infer`"}
	}
	if s.redactor, err = secret.Load(s.workspace); err != nil {
		return nil, err
	}
	var starts map[string]time.Time
	if !s.Model.Episodes {
		if starts, err = momentsBefore(ctx, log); err != nil {
			return nil, err
		}
	}
	hasTasks := slices.ContainsFunc(all, func(c labelled) bool { return c.Reference != nil })
	var written []WrittenDuty
	texts := map[string]string{}
	for _, c := range all {
		if hasTasks && c.label != c.Task || hasTasks && c.Reference == nil {
			continue // another trial of a task, or one whose task is unknown
		}
		if s.duty = (&schemas.Duty{AsOf: s.startOf(c, starts)}); s.duty.AsOf.IsZero() {
			e.Notef("Warning: %q is left out: the log's times don't part it from other events, so the state that it met isn't known", c.label)
			continue
		}
		name := "task-" + notInFileName.ReplaceAllString(c.label, "_")
		for base, n := name, 2; texts[filepath.Join(dir, name+".yaml")] != ""; n++ {
			name = fmt.Sprint(base, "-", n)
		}
		duty, text := s.dutyOf(c, name)
		duty.File = filepath.Join(dir, name+".yaml")
		written, texts[duty.File] = append(written, duty), text
	}
	if written == nil {
		return nil, &schemas.InputError{File: file, Cause: "no duty can be made of its conversations"}
	}
	return written, writeNew(dir, written, texts)
}

// momentsBefore gives the last moment before each conversation of one history, or zero if another event has its first time.
func momentsBefore(ctx context.Context, log ingest.Log) (map[string]time.Time, error) {
	starts, owners, shared := episode.Starts{}, map[int64]string{}, map[int64]bool{}
	for event, err := range log.Events(ctx) {
		if err != nil {
			return nil, err
		}
		starts.Note(event)
		if owner, seen := owners[event.Time]; seen && owner != event.Episode {
			shared[event.Time] = true
		}
		owners[event.Time] = event.Episode
	}
	moments := map[string]time.Time{}
	for name, start := range starts {
		if moments[name] = (time.Time{}); !shared[start.Time] {
			moments[name] = time.UnixMicro(start.Time - 1).UTC()
		}
	}
	return moments, nil
}

// startOf is the copy's end, unless that holds the conversation's own writes and so would leave nothing to do.
func (s *brief) startOf(c labelled, starts map[string]time.Time) time.Time {
	if len(c.Calls) > 0 {
		if start, logged := starts[c.Name()]; logged && start.Before(s.End) {
			return start
		}
	}
	return s.End
}

// dutyOf redacts as ingest does. It writes values as JSON, which is YAML that no text can break out of.
func (s *brief) dutyOf(c labelled, name string) (WrittenDuty, string) {
	calls := slices.Clone(c.Reference)
	if calls == nil {
		calls = recordedCalls(c.Calls)
	}
	masker := s.redactor.Personal().Masker()
	for i := range calls {
		calls[i].Arguments = s.redacted(calls[i].Arguments)
		masked := schemas.Call{Request: calls[i].Request()}
		masker.Call(&masked)
		calls[i].Arguments = masked.Request.Body
	}
	done := s.performance(calls, false)
	duty, entity := WrittenDuty{Calls: len(calls), Records: len(done.Changes), Uncovered: cmp.Or(done.Uncovered...)}, s.Model.Entities[0].Name
	if len(done.Changes) > 0 {
		entity = done.Changes[0].Entity
	}
	quote := func(text string) []byte { return value.Text(text).AppendJSON(nil) }
	instructions := taskLine + c.label + "\n\n" + masker.Text(s.redactor.SweepText(s.redactor.Scrubber().Document(cmp.Or(c.Brief, c.Opening))))
	var b strings.Builder
	fmt.Fprintf(&b, "name: %s\nentity: %s\nas_of: %s\ninstructions: %s\n", name, quote(entity), site.Stamp(s.duty.AsOf), quote(instructions))
	if len(done.Changes) == 0 {
		b.WriteString("expect: no_change\n")
	}
	if b.WriteString("answer_key:\n  calls:"); len(calls) == 0 {
		b.WriteString(" []")
	}
	for _, call := range calls {
		fmt.Fprintf(&b, "\n    - name: %s\n      arguments: %s", quote(call.Name), call.Arguments.AppendJSON(nil))
	}
	return duty, b.String() + "\n"
}

// recordedCalls leaves out those that failed, which changed nothing.
func recordedCalls(recorded []*toollog.Call) (calls []schemas.ToolCall) {
	for _, call := range recorded {
		if !call.Failed {
			calls = append(calls, call.ToolCall)
		}
	}
	return calls
}

func writeNew(dir string, duties []WrittenDuty, texts map[string]string) error {
	for _, duty := range duties {
		if old, err := os.ReadFile(duty.File); !errors.Is(err, fs.ErrNotExist) && string(old) != texts[duty.File] {
			return &schemas.InputError{File: duty.File, Cause: "another file is there already", Advice: "remove it, or name another folder"}
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return &schemas.InputError{File: dir, Cause: "the folder can't be made: " + plain.Cause(err)}
	}
	for _, duty := range duties {
		if err := workspace.WriteBytes(duty.File, []byte(texts[duty.File])); err != nil {
			return err
		}
	}
	return nil
}

package pipelines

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

	"holdout/internal/secret"
	"holdout/internal/toollog"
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
	if s.workspace, _, err = e.open(); err != nil {
		return nil, err
	}
	if s.built, err = e.loadBuilt(ctx); err != nil {
		return nil, err
	}
	if len(s.Model.Entities) == 0 {
		return nil, &schemas.InputError{Cause: "the copy has no records to audit", Advice: "ingest an export, and run `holdout infer`"}
	}
	if s.redactor, err = secret.Load(s.workspace); err != nil {
		return nil, err
	}
	s.duty = &schemas.Duty{AsOf: s.End}
	hasTasks := slices.ContainsFunc(all, func(c labelled) bool { return c.Reference != nil })
	var written []WrittenDuty
	texts := map[string]string{}
	for _, c := range all {
		if hasTasks && c.label != c.Task || hasTasks && c.Reference == nil {
			continue // another trial of a task, or one whose task is unknown
		}
		name := "task-" + notInFileName.ReplaceAllString(c.label, "_")
		for base, n := name, 2; texts[filepath.Join(dir, name+".yaml")] != ""; n++ {
			name = fmt.Sprint(base, "-", n)
		}
		duty, text := s.dutyOf(c, name)
		duty.File = filepath.Join(dir, name+".yaml")
		written, texts[duty.File] = append(written, duty), text
	}
	return written, writeNew(dir, written, texts)
}

// dutyOf redacts as ingest does. It writes values as JSON, which is YAML that no text can break out of.
func (s *brief) dutyOf(c labelled, name string) (WrittenDuty, string) {
	calls := slices.Clone(c.Reference)
	if calls == nil {
		calls = recordedCalls(c.Calls)
	}
	for i := range calls {
		calls[i].Arguments = s.redacted(calls[i].Arguments)
	}
	done := s.performance(calls, false)
	duty, entity := WrittenDuty{Calls: len(calls), Records: len(done.Changes), Uncovered: cmp.Or(done.Uncovered...)}, s.Model.Entities[0].Name
	if len(done.Changes) > 0 {
		entity = done.Changes[0].Entity
	}
	quote := func(text string) []byte { return value.Text(text).AppendJSON(nil) }
	instructions := taskLine + c.label + "\n\n" + s.redactor.SweepText(s.redactor.Scrubber().Document(cmp.Or(c.Brief, c.Opening)))
	var b strings.Builder
	fmt.Fprintf(&b, "name: %s\nentity: %s\nas_of: %s\ninstructions: %s\n", name, quote(entity), stamp(s.End), quote(instructions))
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
		return &schemas.InputError{File: dir, Cause: "the folder can't be made: " + cmp.Or(errors.Unwrap(err), err).Error()}
	}
	for _, duty := range duties {
		if err := writeBytes(duty.File, []byte(texts[duty.File])); err != nil {
			return err
		}
	}
	return nil
}

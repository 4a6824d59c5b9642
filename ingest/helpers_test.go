package ingest_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"holdout/ingest"
	"holdout/internal/secret"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// system is a log with a folder for the files that go into it.
type system struct {
	testing.TB
	dir string
	log ingest.Log
	key *secret.Key
}

func newSystem(t testing.TB) *system {
	t.Helper()
	dir := t.TempDir()
	w, err := workspace.Open(filepath.Join(dir, "workspace"))
	must(t, err)
	key, err := secret.Load(w)
	must(t, err)
	return &system{t, dir, ingest.OpenLocal(w, nil, nil), key}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *system) file(name, content string) string {
	path := filepath.Join(s.dir, name)
	must(s, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (s *system) try(options ingest.Options, paths ...string) ([]ingest.Report, error) {
	return ingest.Files(s.Context(), s.log, s.key, paths, options, func() error { return nil })
}

func (s *system) ingest(options ingest.Options, paths ...string) ingest.Report {
	s.Helper()
	reports, err := s.try(options, paths...)
	must(s, err)
	return reports[len(reports)-1]
}

// refuses demands an InputError that holds the text, and a log that hasn't grown.
func (s *system) refuses(text string, options ingest.Options, paths ...string) {
	s.Helper()
	before := len(s.events())
	_, err := s.try(options, paths...)
	if _, ok := errors.AsType[*schemas.InputError](err); !ok || !strings.Contains(err.Error(), text) {
		s.Errorf("got %v, want an input error with %q", err, text)
	}
	if after := len(s.events()); after != before {
		s.Errorf("the log grew from %d to %d events", before, after)
	}
}

// events gives the log in the order of time.
func (s *system) events() (events []*schemas.Event) {
	s.Helper()
	for event, err := range s.log.Events(s.Context()) {
		must(s, err)
		events = append(events, event)
	}
	slices.SortFunc(events, func(a, b *schemas.Event) int { return a.Order().Compare(b.Order()) })
	return events
}

// column gives a field of each event as JSON, with times marked by @ and absence by _.
func (s *system) column(name string) string {
	var texts []string
	for _, event := range s.events() {
		switch v := event.Fields.Get(name); v.Kind().String() {
		case "time":
			texts = append(texts, "@"+v.String())
		case "absent":
			texts = append(texts, "_")
		default:
			texts = append(texts, string(v.AppendJSON(nil)))
		}
	}
	return strings.Join(texts, " ")
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

var guess ingest.Options

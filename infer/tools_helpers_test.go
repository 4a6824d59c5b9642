package infer

import (
	"os"
	"testing"

	"holdout/ingest"
	"holdout/internal/modelfile"
	"holdout/internal/secret"
	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/internal/workspace"
	"holdout/replay"
	"holdout/schemas"
)

// toolCopy is a copy of tools with the log that it was made from.
type toolCopy struct {
	*Output
	program *twin.Program
	events  []*schemas.Event
}

func readFiles(t testing.TB, files ...string) (events []*schemas.Event, sources []*schemas.Source) {
	t.Helper()
	dir := t.TempDir()
	w, err := workspace.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	key, err := secret.Load(w)
	if err != nil {
		t.Fatal(err)
	}
	for event, err := range ingest.Read(t.Context(), ingest.OpenLocal(w, nil, nil), key, files, ingest.Options{}) {
		if err != nil {
			t.Fatal(err)
		}
		if events = append(events, event); len(sources) == 0 || sources[len(sources)-1] != event.Source {
			sources = append(sources, event.Source)
		}
	}
	return events, sources
}

func copyOfTools(t testing.TB, files ...string) *toolCopy {
	t.Helper()
	events, sources := readFiles(t, files...)
	return copyOfEvents(t, events, sources)
}

func copyOfEvents(t testing.TB, events []*schemas.Event, sources []*schemas.Source) *toolCopy {
	t.Helper()
	out, err := Run(t.Context(), Input{Sources: sources, Events: sequence(events), HoldOut: 0.25})
	if err != nil {
		t.Fatal(err)
	}
	program, err := twin.Compile(out.Model)
	if err != nil {
		t.Fatal(err)
	}
	if path := os.Getenv("HOLDOUT_TEST_MODEL"); path != "" { // to read what a failing test inferred
		if err := os.WriteFile(path, modelfile.Encode(out.Model), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return &toolCopy{out, program, events}
}

func (c *toolCopy) replay(t testing.TB) *schemas.CallFidelity {
	t.Helper()
	return c.fidelity(t).Calls
}

func (c *toolCopy) fidelity(t testing.TB) *schemas.Fidelity {
	t.Helper()
	report, _, err := replay.Run(t.Context(), replay.Input{
		Model: c.Model, Program: c.program, Tables: c.Tables, Log: sequence(c.events),
		Absorb: func(events []*schemas.Event) []*table.Table { return Absorb(c.Model, c.program, nil, events) },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%+v; look-ups %+v, writes %+v", report.Tally, report.Calls.Tools.Lookups, report.Calls.Tools.Writes)
	for _, finding := range c.Findings {
		t.Log("doubt:", finding.Field, finding.Says)
	}
	for _, cause := range append(report.Calls.Mismatches, report.Calls.Uncovered...) {
		t.Logf("%d × %s: %.400s", cause.Count, cause.Cause, cause.Examples[0].Subject+" "+cause.Examples[0].Detail)
	}
	return report
}

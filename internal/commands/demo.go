package commands

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"holdout/ingest"
	"holdout/internal/front"
	"holdout/internal/logcore"
	"holdout/internal/practice"
	"holdout/internal/practice/crm"
	"holdout/internal/site"
	"holdout/internal/workspace"
	"holdout/schemas"
)

const (
	// demoFolder, in a demo's workspace, has the practice system's files and demoMarkFile.
	demoFolder   = "practice"
	demoMarkFile = "demo.json"
)

// demoMark tells a demo's workspace from a user's.
type demoMark struct {
	System string `json:"system"`
	// Sources are the names of what the demo puts in the log. Each is noted before it is added.
	Sources []string `json:"sources"`
	// Events counts the log's events once the demo has added all of its own, and is 0 until then.
	Events int64 `json:"events"`
}

// DemoLog is a practice system's log, ready for Infer.
type DemoLog struct {
	Duty string
	// Rows counts the rows ingested by entity, and Calls the calls recorded.
	Rows  map[string]int64
	Calls int64
	// Kept says that an earlier demo made the log.
	Kept bool
}

// DemoEnv gives the workspace in which the demo keeps a system: this one for the help desk, and a folder in it for the CRM.
func (e Env) DemoEnv(system string) Env {
	if system != practice.HelpDesk {
		e.Dir = filepath.Join(e.Dir, system)
	}
	return e
}

// CheckDemo refuses a folder in which any of the demo's workspaces holds other data. It writes nothing.
func (e Env) CheckDemo(ctx context.Context) error {
	if e.Kafka != nil && e.Kafka.Config().Prefix != "" {
		return &schemas.InputError{Cause: "the demo has two systems, and they can't share one topic prefix", Advice: "leave out --kafka-prefix"}
	}
	for _, system := range []string{practice.HelpDesk, practice.CRM} {
		if _, _, err := e.DemoEnv(system).demoMark(ctx, system); err != nil {
			return err
		}
	}
	return nil
}

func (e Env) demoMark(ctx context.Context, system string) (*demoMark, []*schemas.Source, error) {
	w, log, err := e.Open()
	if err != nil {
		return nil, nil, err
	}
	sources, err := log.Sources(ctx)
	if err != nil {
		return nil, nil, err
	}
	mark := &demoMark{System: system}
	var own bool
	if data, err := os.ReadFile(w.Path(demoFolder, demoMarkFile)); err != nil {
		entries, _ := os.ReadDir(w.Path(demoFolder)) // a missing folder has none
		own = len(sources) == 0 && len(entries) == 0 && workspace.Missing(w.Path(site.ModelFile)) && workspace.Missing(w.Path(site.OverridesFile))
	} else if json.Unmarshal(data, mark) == nil {
		foreign := slices.ContainsFunc(sources, func(s *schemas.Source) bool { return !slices.Contains(mark.Sources, filepath.Base(s.Name)) })
		own = mark.System == system && !foreign && (mark.Events == 0 || mark.Events == site.CountEvents(sources))
	}
	if !own {
		return nil, nil, &schemas.InputError{File: e.Dir, Cause: "this workspace holds other data than the demo's", Advice: "name a new folder with --dir"}
	}
	return mark, sources, nil
}

// PrepareDemo fills a DemoEnv's log: with the help desk's history, or with the CRM's export and a recording
// of its workload. It keeps the log of an earlier demo, so that the runs stored there stay comparable.
func (e Env) PrepareDemo(ctx context.Context, system string) (*DemoLog, error) {
	setup, err := practice.Standard(system, practice.DefaultSeed)
	if err != nil {
		return nil, err
	}
	if system == practice.CRM {
		setup = practice.Recorded(practice.DefaultSeed)
	}
	mark, sources, err := e.demoMark(ctx, system)
	if err != nil {
		return nil, err
	}
	result := &DemoLog{Duty: filepath.Join(e.Dir, demoFolder, setup.Duty.Name), Rows: map[string]int64{}, Kept: mark.Events > 0}
	if !result.Kept {
		if sources, err = e.fillDemo(ctx, mark, setup); err != nil {
			return nil, err
		}
	}
	for _, source := range sources {
		if source.Kind == schemas.SourceTraffic {
			result.Calls += source.Events
		} else {
			result.Rows[source.Entity] += source.Events
		}
	}
	return result, nil
}

func (e Env) fillDemo(ctx context.Context, mark *demoMark, setup *practice.Setup) ([]*schemas.Source, error) {
	w, log, err := e.Open()
	if err != nil {
		return nil, err
	}
	for _, t := range setup.Tables {
		mark.Sources = append(mark.Sources, t.Name)
	}
	if err := startDemo(ctx, w, log, mark, setup); err != nil {
		return nil, err
	}
	for _, t := range setup.Tables {
		options := ingest.Options{As: schemas.SourceHistory, Entity: t.Entity, Key: []string{practice.KeyColumn}, Time: t.Time, Actor: &t.Actor}
		if t.Time == "" {
			options.As, options.At, options.Actor = schemas.SourceExport, &t.At, nil
		}
		if _, err := e.Pipelines().Ingest(ctx, []string{w.Path(demoFolder, t.Name)}, options); err != nil {
			return nil, err
		}
	}
	if mark.System == practice.CRM {
		if err := e.recordPractice(ctx, w, mark); err != nil {
			return nil, err
		}
	}
	sources, err := log.Sources(ctx)
	if err != nil {
		return nil, err
	}
	mark.Events = site.CountEvents(sources)
	return sources, mark.save(w)
}

// startDemo empties the log of an interrupted demo: half a recording can't be carried on.
func startDemo(ctx context.Context, w *workspace.Workspace, log ingest.Log, mark *demoMark, setup *practice.Setup) error {
	unlock, err := w.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := mark.save(w); err != nil {
		return err
	}
	sources, err := log.Sources(ctx)
	if err != nil {
		return err
	}
	var all logcore.Removal
	for _, source := range sources {
		all.Sources = append(all.Sources, source.Number)
	}
	if len(sources) > 0 {
		if _, err := log.Remove(ctx, all); err != nil {
			return err
		}
	}
	return writeSetup(w.Path(demoFolder), setup)
}

func (m *demoMark) save(w *workspace.Workspace) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return workspace.WriteBytes(w.Path(demoFolder, demoMarkFile), data)
}

// recordPractice starts the CRM, puts the recorder in front of it, and sends the workload through that.
func (e Env) recordPractice(ctx context.Context, w *workspace.Workspace, mark *demoMark) error {
	service, err := front.Listen("0", crm.NewService(practice.DefaultSeed))
	if err != nil {
		return err
	}
	defer service.Close()
	mark.Sources = append(mark.Sources, "recording of "+filepath.Base(service.URL))
	if err := mark.save(w); err != nil {
		return err
	}
	recording, stop := context.WithCancel(ctx)
	defer stop()
	var sent int
	driven := make(chan error, 1)
	drive := func(url string) {
		defer stop()
		calls, err := crm.Drive(recording, url, practice.DefaultSeed)
		sent = calls
		driven <- err
	}
	report, err := e.Record(recording, RecordOptions{To: service.URL, Listen: "127.0.0.1:0", Ready: func(url string) { go drive(url) }})
	if err != nil {
		return err
	}
	if err := <-driven; err != nil {
		return fmt.Errorf("the practice CRM's workload: %w", err)
	}
	if report.Recorded != int64(sent) {
		return fmt.Errorf("the recorder kept %d of the workload's %d calls", report.Recorded, sent)
	}
	return nil
}

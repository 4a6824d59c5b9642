package commands

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"holdout/internal/alert"
	"holdout/internal/site"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// Status is what a workspace holds.
type Status struct {
	Workspace string `json:"workspace"`
	// Kafka is nil if the log is local.
	Kafka   *KafkaStatus   `json:"kafka,omitempty"`
	Events  int64          `json:"events"`
	Sources []SourceStatus `json:"sources"`
	// Purged counts, by entity, the records that the log keeps out.
	Purged      map[string]int `json:"purged"`
	DeadLetters int64          `json:"dead_letters"`
	// Copy is nil until one is built.
	Copy *CopyStatus `json:"copy,omitempty"`
	// Runs counts those in the warehouse, and LastRun is the start of the latest.
	Runs          int64     `json:"runs"`
	LastRun       time.Time `json:"last_run,omitzero"`
	OpenIncidents int       `json:"open_incidents"`
	// Problems are the parts that could not be read.
	Problems []string `json:"problems,omitempty"`
}

// KafkaStatus says where a log is.
type KafkaStatus struct {
	Brokers    string `json:"brokers"`
	Prefix     string `json:"prefix"`
	Partitions int    `json:"partitions"`
}

// SourceStatus is one ingested file, table of a file, recording or stream.
type SourceStatus struct {
	Number int32              `json:"number"`
	Name   string             `json:"name"`
	Kind   schemas.SourceKind `json:"as"`
	Entity string             `json:"entity,omitempty"`
	Key    []string           `json:"key,omitempty"`
	Time   string             `json:"time,omitempty"`
	Full   bool               `json:"full,omitempty"`
	// Open is set if another producer writes it.
	Open   bool  `json:"open,omitempty"`
	Events int64 `json:"events"`
	// Repeats counts its rows that the log had already.
	Repeats int64 `json:"repeats"`
}

// CopyStatus describes the tables and the model.
type CopyStatus struct {
	Entities   []schemas.EntitySummary `json:"entities"`
	Operations int                     `json:"operations"`
	Start      time.Time               `json:"start"`
	End        time.Time               `json:"end"`
	Learned    int                     `json:"learned"`
	HeldOut    int                     `json:"held_out"`
	ModelHash  string                  `json:"model_hash"`
	DataHash   string                  `json:"data_hash"`
	// Behind is how many more events the log has than the copy. It is negative if the log has lost some.
	Behind           int64 `json:"behind"`
	OverridesChanged bool  `json:"overrides_changed"`
	// Matched and Total count held-out events, and are 0 unless Fidelity is current.
	Fidelity schemas.ProofState `json:"fidelity"`
	Matched  int                `json:"matched"`
	Total    int                `json:"total"`
}

func sourceStatus(s *schemas.Source) SourceStatus {
	return SourceStatus{Number: s.Number, Name: s.Name, Kind: s.Kind, Entity: s.Entity, Key: s.Key, Time: s.Time, Full: s.Full, Open: s.Open, Events: s.Events, Repeats: s.Repeats}
}

// Status makes no workspace, and waits for no writer. It fails only if the log can't be read.
func (e Env) Status(ctx context.Context) (*Status, error) {
	w, log, err := e.Open()
	if err != nil {
		return nil, err
	}
	extent, err := log.Extent(ctx)
	if err != nil {
		return nil, err
	}
	s := &Status{Workspace: w.Path(), Events: site.CountEvents(extent.Sources), Sources: []SourceStatus{}, Purged: map[string]int{}}
	for _, source := range extent.Sources {
		s.Sources = append(s.Sources, sourceStatus(source))
	}
	for _, mark := range extent.Purged {
		s.Purged[mark.Entity]++
	}
	note := func(err error) {
		if err != nil {
			s.Problems = append(s.Problems, err.Error())
		}
	}
	if e.Kafka != nil {
		s.Kafka = &KafkaStatus{Brokers: e.Kafka.String(), Partitions: len(extent.Spans)}
		s.Kafka.Prefix, err = e.KnownPrefix(w)
		note(err)
	}
	if s.Kafka == nil || s.Kafka.Prefix != "" {
		s.DeadLetters, err = e.CountDeadLetters(ctx)
		note(err)
	}
	note(s.addCopy(w))
	note(s.addRuns(ctx, w))
	note(s.addIncidents(w))
	return s, ctx.Err()
}

func (s *Status) addCopy(w *workspace.Workspace) error {
	if workspace.Missing(w.Path(site.ModelFile)) {
		return nil
	}
	b, about, err := site.ReadBuilt(w)
	if errors.Is(err, fs.ErrNotExist) {
		b, about, err = site.ReadBuilt(w) // infer may have just replaced the build
	}
	if err != nil {
		return err
	}
	overrides, err := workspace.ReadIfThere(w.Path(site.OverridesFile))
	proof := site.LastProof(w, b.ModelHash, b.DataHash)
	s.Copy = &CopyStatus{
		Entities: site.SummariseEntities(b.Model, b.Tables), Operations: len(b.Model.Operations), Start: b.Start, End: b.End,
		Learned: about.Learned.Events, HeldOut: about.Learned.HeldOut, ModelHash: b.ModelHash, DataHash: b.DataHash,
		Behind: s.Events - about.Events, OverridesChanged: site.ShortHash(overrides) != about.OverridesHash, Fidelity: proof.State,
	}
	if proof.State == schemas.ProofCurrent {
		s.Copy.Matched, s.Copy.Total = proof.Matched, proof.Total
	}
	return err
}

func (s *Status) addRuns(ctx context.Context, w *workspace.Workspace) error {
	if workspace.Missing(w.Path("warehouse")) { // which spares starting DuckDB
		return nil
	}
	t, err := site.WarehouseOf(w).Select(ctx, "SELECT count(*), max(started_at) FROM runs")
	if err != nil {
		return err
	}
	if s.Runs, _ = t.Rows[0][0].Int(); s.Runs > 0 {
		s.LastRun = t.Rows[0][1].Time()
	}
	return nil
}

func (s *Status) addIncidents(w *workspace.Workspace) error {
	boxes, _ := os.ReadDir(w.Path("alerts")) // a missing folder has none
	for _, folder := range boxes {
		open, err := (&alert.Box{Dir: w.Path("alerts", folder.Name())}).Open()
		if err != nil {
			return err
		}
		s.OpenIncidents += len(open)
	}
	return nil
}

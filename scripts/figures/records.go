package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"holdout/schemas"
)

// records reads what the tests of cmd/holdout kept of the binary's output. After the first fault, which err keeps,
// what it gives is only fit to be thrown away.
type records struct {
	dir string
	err error
}

func read[T any](r *records, path string) (record T) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	r.demand(err == nil, "%s: %v; its test must pass, and not skip", path, err)
	return record
}

func (r *records) demand(holds bool, format string, args ...any) {
	if !holds {
		r.err = cmp.Or(r.err, fmt.Errorf(format, args...))
	}
}

// replay gives a report of `holdout replay --json`.
func (r *records) replay(name string) schemas.Fidelity {
	report := read[schemas.Fidelity](r, filepath.Join(r.dir, "replay-"+name+".json"))
	r.demand(report.Proven && report.Total > 0, "the replay %s proved nothing", name)
	return report
}

// outside gives the answers of a served copy that an outside client found equal to the recorded ones.
func (r *records) outside(name string) schemas.Tally {
	tally := read[schemas.Tally](r, filepath.Join(r.dir, "outside-"+name+".json"))
	r.demand(tally.Total > 0, "the outside check %s counted nothing", name)
	return tally
}

// run is a row of the warehouse's trials.
type run struct {
	Agent, Status                  string
	Score                          float64
	Required, Fixed, Missed, Worse int
}

func (r *records) run(duty, agent string) run {
	runs := read[[]run](r, filepath.Join(r.dir, "runs-"+duty+".json"))
	runs = slices.DeleteFunc(runs, func(other run) bool { return other.Agent != agent })
	r.demand(len(runs) == 1 && runs[0].Status == "complete", "%s must have one run on %s, and a complete one", agent, duty)
	return append(runs, run{})[0]
}

// server is one that was measured blind. Those figures can't be had again, so they are committed.
type server struct {
	Name       string
	HeldOut    int `json:"held_out"`
	First, Now float64
}

const blindFile = "bench/servers/results.json"

func (r *records) blind() []server {
	servers := read[struct{ Servers []server }](r, blindFile).Servers
	r.demand(len(servers) > 0, "%s lists no server", blindFile)
	return servers
}

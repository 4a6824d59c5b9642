// Package compare holds two sets of trials against each other, and tells a change from chance. It does no I/O.
package compare

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Trial is what a comparison needs of one run. Pinned baselines store it.
type Trial struct {
	RunID string `json:"run_id"`
	// RescoredFrom is the run that has the journal, if this is a rescored result.
	RescoredFrom string `json:"rescored_from,omitempty"`
	// Set is shared by the trials that one command ran of one agent on one duty.
	Set     string            `json:"set_id"`
	Duty    string            `json:"duty"`
	Agent   string            `json:"agent"`
	Started time.Time         `json:"started_at"`
	Seconds float64           `json:"seconds"`
	Status  schemas.RunStatus `json:"status"`
	Ending  string            `json:"ending,omitempty"`

	Score    float64 `json:"score"`
	RawScore float64 `json:"raw_score"`
	Required int     `json:"required"`
	Calls    int     `json:"calls"`
	Inputs
	// Faults are the records that were missed or are worse.
	Faults []Fault `json:"faults,omitempty"`
}

// Inputs are what a run depended on.
type Inputs struct {
	Version   string   `json:"agent_version,omitempty"`
	Command   []string `json:"command,omitempty"`
	AgentHash string   `json:"agent_hash,omitempty"`
	DutyHash  string   `json:"duty_hash"`
	KeyHash   string   `json:"key_hash"`
	ModelHash string   `json:"model_hash"`
	DataHash  string   `json:"data_hash"`

	Fidelity        schemas.ProofState `json:"fidelity_state"`
	FidelityMatched int                `json:"fidelity_matched"`
	FidelityTotal   int                `json:"fidelity_total"`
}

// ID names a record across runs.
type ID struct {
	Entity string `json:"entity"`
	Key    string `json:"key,omitempty"`
	// New stands in for the key of a record that is made during the run, since the copy numbers those as they come.
	New string `json:"new,omitempty"`
}

// compare puts shorter keys first, which orders numbers.
func (a ID) compare(b ID) int {
	return cmp.Or(cmp.Compare(a.Entity, b.Entity), len(a.Key)-len(b.Key), cmp.Compare(a.Key, b.Key), len(a.New)-len(b.New), cmp.Compare(a.New, b.New))
}

// Fault is a record that a trial got wrong.
type Fault struct {
	ID
	Outcome schemas.Outcome `json:"outcome"`
	// Cluster is set for a duplicate that was left unmerged.
	Cluster string `json:"cluster,omitempty"`
}

// IDs names a run's items. Records that the key asks to create go by their values, and all other new ones by their
// number; records alike are counted, the wrong ones apart from the fixed. So the fixed items may be left out.
func IDs(items []schemas.Item) []ID {
	type sort struct {
		entity, name string
		fixed        bool
	}
	ids, seen := make([]ID, len(items)), map[sort]int{}
	for i, item := range items {
		s := sort{item.Entity, "stray", item.Outcome == schemas.OutcomeFixed}
		switch {
		case item.Demand == schemas.DemandCreate:
			sum := sha256.Sum256(item.Right.AppendJSON(nil))
			s.name = fmt.Sprintf("%x", sum[:6])
		case item.Damage != schemas.DamageCreated:
			ids[i] = ID{Entity: item.Entity, Key: item.Key.String()}
			continue
		}
		seen[s]++
		ids[i] = ID{Entity: item.Entity, New: fmt.Sprintf("%s-%d", s.name, seen[s])}
	}
	return ids
}

// Faults gives those of a run's items that are wrong.
func Faults(items []schemas.Item) (faults []Fault) {
	for i, id := range IDs(items) {
		switch item := &items[i]; item.Outcome {
		case schemas.OutcomeMissed:
			faults = append(faults, Fault{id, item.Outcome, item.Cluster.String()})
		case schemas.OutcomeWorse:
			faults = append(faults, Fault{ID: id, Outcome: item.Outcome})
		}
	}
	return faults
}

// TrialOf sums up a run, with the faults among the items that it has.
func TrialOf(run *schemas.Run) Trial {
	return Trial{
		RunID: run.ID, RescoredFrom: run.RescoredFrom, Set: run.Set, Duty: run.Duty.Name, Agent: run.Agent,
		Started: value.Time(run.Started).Time(), Seconds: run.Took.Seconds(), Status: run.Status, Ending: run.Ending,
		Score: run.Audit.Score, RawScore: run.Audit.RawScore, Required: run.Audit.Required, Calls: len(run.Journal),
		Inputs: Inputs{
			Version: run.AgentVersion, Command: run.Command, AgentHash: run.AgentHash,
			DutyHash: run.Duty.Hash, KeyHash: run.KeyHash, ModelHash: run.ModelHash, DataHash: run.DataHash,
			Fidelity: run.Proof.State, FidelityMatched: run.Proof.Matched, FidelityTotal: run.Proof.Total,
		},
		Faults: Faults(run.Audit.Items),
	}
}

// Complete gives the trials that may pass a gate or be a baseline.
func Complete(trials []Trial) []Trial {
	return slices.DeleteFunc(slices.Clone(trials), func(t Trial) bool { return t.Status != schemas.RunComplete })
}

// Summary is the scores of a set of trials.
type Summary struct {
	Trials   int `json:"trials"`
	Complete int `json:"complete"`
	// Passes counts the trials that are complete and score 100.
	Passes  int     `json:"passes"`
	Mean    float64 `json:"mean"`
	RawMean float64 `json:"raw_mean"`
	// Spread is the sample's standard deviation, and 0 for one trial.
	Spread  float64 `json:"spread"`
	Lowest  float64 `json:"lowest"`
	Highest float64 `json:"highest"`
	// PassK has, for k from 1 to Trials, the chance that k of these trials drawn at random all pass.
	PassK []float64 `json:"pass_k"`
}

// Summarise sums up trials of any status.
func Summarise(trials []Trial) Summary {
	s, n := Summary{Trials: len(trials), Complete: len(Complete(trials)), PassK: []float64{}}, float64(len(trials))
	if len(trials) == 0 {
		return s
	}
	s.Lowest = math.Inf(1)
	for _, t := range trials {
		s.Mean, s.RawMean, s.Lowest, s.Highest = s.Mean+t.Score, s.RawMean+t.RawScore, min(s.Lowest, t.Score), max(s.Highest, t.Score)
		if t.Status == schemas.RunComplete && t.Score >= 100 {
			s.Passes++
		}
	}
	s.Mean, s.RawMean = min(max(s.Mean/n, s.Lowest), s.Highest), s.RawMean/n
	all, squares := 1.0, 0.0
	for k, t := range trials {
		squares += float64((t.Score - s.Mean) * (t.Score - s.Mean))
		all *= float64(max(0, s.Passes-k)) / (n - float64(k))
		s.PassK = append(s.PassK, all)
	}
	s.Spread = math.Sqrt(squares / max(1, n-1))
	return s
}

// Passed reports whether every trial passed.
func (s Summary) Passed() bool { return s.Trials > 0 && s.Passes == s.Trials }

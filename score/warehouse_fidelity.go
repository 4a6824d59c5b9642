package score

import (
	"context"
	"encoding/json"
	"time"

	"holdout/internal/plainrules"
	"holdout/schemas"
)

// AddReplay stores the result of a replay, and the rules of the model that it tested.
func (w *Warehouse) AddReplay(ctx context.Context, now time.Time, f *schemas.Fidelity, model *schemas.Model) error {
	report, err := json.Marshal(f)
	if err != nil {
		return err
	}
	id := NewID(now)
	batch := modelBatch(id, now, model, f.ModelHash, f.DataHash)
	batch["fidelity"] = []Row{{
		"replay_id": id, "measured_at": now, "model_hash": f.ModelHash, "data_hash": f.DataHash,
		"total": f.Total, "covered": f.Covered, "matched": f.Matched, "proven": f.Proven, "report": json.RawMessage(report),
	}}
	part := func(kind, name string, t schemas.Tally) {
		batch["fidelity_parts"] = append(batch["fidelity_parts"], Row{"replay_id": id, "kind": kind, "name": name, "total": t.Total, "covered": t.Covered, "matched": t.Matched})
	}
	causes := func(kind, scope string, causes []schemas.Cause) {
		for _, c := range causes {
			batch["mismatches"] = append(batch["mismatches"], Row{"replay_id": id, "kind": kind, "scope": orNull(scope), "cause": c.Cause, "events": c.Count, "examples": list(c.Examples)})
		}
	}
	for _, h := range f.Histories {
		part("entity", h.Entity, h.Tally)
		for _, field := range h.Predicted {
			part("field", h.Entity+"."+field.Field, schemas.Tally{Total: field.Of, Covered: field.Of, Matched: field.Right})
		}
		causes("mismatch", h.Entity, h.Mismatches)
		causes("uncovered", h.Entity, h.Uncovered)
	}
	if f.Calls != nil {
		for _, op := range f.Calls.Operations {
			part("operation", op.Route, op.Tally)
		}
		causes("mismatch", "", f.Calls.Mismatches)
		causes("uncovered", "", f.Calls.Uncovered)
		if f.Calls.KnockOn > 0 {
			causes("knock_on", "", []schemas.Cause{{Cause: "went wrong only because of an earlier call", Count: f.Calls.KnockOn}})
		}
	}
	return w.Append(ctx, id, batch)
}

// NoteModel stores a model's rules, unless it is the last one stored. That is how the warehouse can tell that
// the last replay was of another.
func (w *Warehouse) NoteModel(ctx context.Context, now time.Time, model *schemas.Model, modelHash, dataHash string) error {
	last, err := w.Select(ctx, "SELECT model_hash, data_hash FROM models ORDER BY seen_at DESC LIMIT 1")
	if err != nil || len(last.Rows) == 1 && last.Rows[0][0].String() == modelHash && last.Rows[0][1].String() == dataHash {
		return err
	}
	id := NewID(now)
	return w.Append(ctx, id, modelBatch(id, now, model, modelHash, dataHash))
}

func modelBatch(id string, now time.Time, model *schemas.Model, modelHash, dataHash string) Batch {
	batch := Batch{"models": {{
		"model_id": id, "seen_at": now, "model_hash": modelHash, "data_hash": dataHash, "learned": model.Learned.Events, "held_out": model.Learned.HeldOut,
	}}}
	for i, rule := range plainrules.Of(model) {
		row := Row{
			"model_id": id, "place": i + 1, "entity": orNull(rule.Entity), "field": orNull(rule.Field), "route": orNull(rule.Route),
			"kind": rule.Kind, "says": rule.Says, "weak": rule.Weak,
		}
		if rule.Support != nil {
			row["cases"], row["right_cases"] = rule.Support.Of, rule.Support.Right
		}
		batch["rules"] = append(batch["rules"], row)
	}
	return batch
}

package runner

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"holdout/internal/disguise"
	"holdout/internal/history"
	"holdout/internal/site"
	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score"
)

// Rescoring is one stored run under a duty's present key.
type Rescoring struct {
	// Old is the run as it was first stored.
	Old *schemas.Run
	// New is nil if the run was skipped. Unless Added, it was stored before, and has no items.
	New   *schemas.Run
	Added bool
	// Skipped says why the key can't judge this run.
	Skipped string
}

// Rescore audits the stored runs of a duty, or those with the given ids, under the key that its file has now.
// It adds each result beside the first, and calls each.
func (e Env) Rescore(ctx context.Context, file string, ids []string, each func(Rescoring) error) error {
	s, err := e.readDuty(ctx, file)
	if err != nil {
		return err
	}
	r := &rescorer{brief: s, warehouse: site.WarehouseOf(s.workspace)}
	if r.key, err = score.Seal(ctx, s.duty, s.system); err != nil {
		return err
	}
	if r.stored, err = r.warehouse.Runs(ctx, s.duty.Name, ids); err != nil {
		return err
	}
	if err := r.checkFound(ids); err != nil {
		return err
	}
	if r.shuffled, err = s.shuffle(ctx); err != nil {
		return err
	}
	for _, old := range r.stored {
		if old.RescoredFrom != "" {
			continue
		}
		result, err := r.rescore(ctx, old)
		if err != nil {
			return err
		}
		if err := each(result); err != nil {
			return err
		}
	}
	return nil
}

type rescorer struct {
	*brief
	key       *score.Key
	shuffled  *disguise.Shuffle
	warehouse *score.Warehouse
	stored    []*schemas.Run
}

func (r *rescorer) checkFound(ids []string) error {
	const advice = history.ListRuns
	for _, id := range ids {
		if !slices.ContainsFunc(r.stored, func(run *schemas.Run) bool { return run.ID == id }) {
			return &schemas.InputError{Cause: fmt.Sprintf("no stored run has the id %q", id), Advice: advice}
		}
	}
	if len(r.stored) == 0 {
		return r.duty.Problem("name", fmt.Sprintf("no stored run is of a duty named %q", r.duty.Name), "name the runs after the file; "+advice)
	}
	return nil
}

func (r *rescorer) rescore(ctx context.Context, old *schemas.Run) (Rescoring, error) {
	result := Rescoring{Old: old, Skipped: r.otherSetting(old)}
	if result.Skipped != "" {
		return result, nil
	}
	hash := r.key.Hash()
	for _, run := range r.stored {
		if cmp.Or(run.RescoredFrom, run.ID) == old.ID && run.KeyHash == hash && run.Duty.Hash == r.duty.Hash {
			result.New = run
			return result, nil
		}
	}
	redacted, err := r.warehouse.Redacted(ctx, old.ID)
	if redacted || err != nil {
		result.Skipped = "a purge has taken a record or a text out of its journal, which is no longer whole"
		return result, err
	}
	run := *old
	if run.Journal, err = r.warehouse.Journal(ctx, old.ID, r.Model); err != nil {
		return result, err
	}
	missed, err := r.missed(ctx, old.ID)
	if err != nil {
		return result, err
	}
	changes := score.Net(run.Journal)
	if record := r.key.Stale(slices.Concat(changes, missed), r.system.State); record != "" {
		result.Skipped = "the copy has changed since: at as_of, " + record + " is no longer what the agent found"
		return result, nil
	}
	audit, err := r.key.Audit(ctx, changes, run.Journal)
	if err != nil {
		return result, err
	}
	showKeys(audit, r.duty.Entity, r.shuffled)
	duty := *r.duty
	duty.Caller = old.Duty.Caller
	run.Duty, run.KeyHash, run.Audit = &duty, hash, *audit
	run.RescoredFrom, run.RescoredAt = old.ID, time.Now()
	run.ID = score.NewID(run.RescoredAt)
	result.New, result.Added = &run, true
	return result, r.warehouse.AddRescored(ctx, &run)
}

// missed gives the records that a run left undone, as it found them. One that is now gone or right would raise its score.
func (r *rescorer) missed(ctx context.Context, id string) ([]schemas.Change, error) {
	items, err := r.warehouse.Select(ctx, `
		SELECT entity, key, before_values FROM items
		WHERE run_id = $id AND outcome = 'missed' AND demand <> 'create' ORDER BY entity, key`, sql.Named("id", id))
	if err != nil {
		return nil, err
	}
	missed := make([]schemas.Change, len(items.Rows))
	for i, row := range items.Rows {
		missed[i] = schemas.Change{Entity: row[0].String(), Key: row[1], Before: row[2]}
		if entity := r.Model.Entity(missed[i].Entity); entity != nil && len(entity.Key) > 1 {
			missed[i].Key, _ = value.ParseJSON([]byte(row[1].String())) // or it names no record
		}
	}
	return missed, nil
}

// otherSetting says how the copy that a run had differs from the duty's. Only the judging can be done again.
func (r *rescorer) otherSetting(run *schemas.Run) string {
	switch {
	case run.Duty.Entity != r.duty.Entity:
		return "its duty was about " + run.Duty.Entity
	case run.Duty.AsOf.UnixMicro() != r.duty.AsOf.UnixMicro():
		return "its copy was as of " + site.Stamp(run.Duty.AsOf)
	case !slices.Equal(run.Hidden, hiddenNames(r.key)):
		return "its copy hid other fields: " + cmp.Or(strings.Join(run.Hidden, ", "), "none")
	}
	return ""
}

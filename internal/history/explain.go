package history

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"holdout/internal/compare"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Diff compares two stored runs or, with sets, all the trials that were run with each.
func (r *Reader) Diff(ctx context.Context, before, after string, sets bool) (*compare.Comparison, error) {
	var sides [2][]compare.Trial
	for i, id := range []string{before, after} {
		trial, err := r.Trial(ctx, id)
		if sides[i] = []compare.Trial{trial}; err == nil && sets {
			sides[i], err = r.Set(ctx, trial.Set)
		}
		if err != nil {
			return nil, err
		}
	}
	c := compare.Sets(sides[0], sides[1], compare.Rule{})
	return c, r.Explain(ctx, c)
}

// Explain gives the comparisons' records their values and calls, as far as the runs are stored.
func (r *Reader) Explain(ctx context.Context, comparisons ...*compare.Comparison) error {
	wanted := map[string][]string{}
	for _, c := range comparisons {
		for id, keys := range c.Wanted() {
			wanted[id] = append(wanted[id], keys...)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	stored, err := r.Select(ctx, "SELECT run_id, coalesce(rescored_from, run_id), left(report, 2000) FROM runs WHERE "+among("run_id", slices.Collect(maps.Keys(wanted))))
	if err != nil {
		return err
	}
	var ids, journalIDs, keys []string
	for _, row := range stored.Rows {
		ids, journalIDs, keys = append(ids, row[0].String()), append(journalIDs, row[1].String()), append(keys, wanted[row[0].String()]...)
	}
	items, err := r.items(ctx, ids, keys)
	if err != nil {
		return err
	}
	journals, err := r.writes(ctx, journalIDs)
	if err != nil {
		return err
	}
	evidence := map[string]*compare.Evidence{}
	for i, id := range ids {
		evidence[id] = &compare.Evidence{Items: items[id], Journal: journals[journalIDs[i]], Report: stored.Rows[i][2].String()}
	}
	for _, c := range comparisons {
		c.Explain(evidence)
	}
	return nil
}

// Items come in one order, whatever files they are in, because new records are told apart by their place.
const itemOrder = " ORDER BY entity, length(key), key"

// items gives by run the items of some keys, and those of all new records.
func (r *Reader) items(ctx context.Context, runs, keys []string) (map[string][]schemas.Item, error) {
	const mostKeys = 500
	where := among("run_id", runs)
	if len(keys) <= mostKeys && !slices.ContainsFunc(keys, func(key string) bool { return strings.ContainsRune(key, 0) }) {
		where += " AND (" + among("key", keys) + " OR demand = 'create' OR damage = 'created')"
	}
	t, err := r.Select(ctx, `SELECT run_id, entity, key, outcome, demand, damage, right_values::VARCHAR, before_values::VARCHAR, after_values::VARCHAR,
		survivor, shown_key FROM items WHERE `+where+itemOrder)
	if err != nil {
		return nil, err
	}
	items := map[string][]schemas.Item{}
	for _, row := range t.Rows {
		item := storedItem(row[1:])
		item.Before, item.After, item.Survivor, item.ShownKey = parsed(row[7]), parsed(row[8]), orAbsent(row[9]), orAbsent(row[10])
		items[row[0].String()] = append(items[row[0].String()], item)
	}
	return items, nil
}

// storedItem reads entity, key, outcome, demand, damage and right_values.
func storedItem(row []value.V) schemas.Item {
	return schemas.Item{
		Entity: row[0].String(), Key: orAbsent(row[1]), Outcome: schemas.Outcome(row[2].String()),
		Demand: schemas.Demand(row[3].String()), Damage: schemas.Damage(row[4].String()), Right: parsed(row[5]),
	}
}

// parsed reads a JSON column that was selected as text, since a query that selects one as it is runs twice.
func parsed(text value.V) value.V {
	v, _ := value.ParseJSON([]byte(text.String())) // NULL gives absent
	return v
}

func orAbsent(v value.V) value.V {
	if v.IsNil() {
		return value.Absent()
	}
	return v
}

// writes gives by run the calls that changed something or failed. Their changes have only entity and key.
func (r *Reader) writes(ctx context.Context, runs []string) (map[string][]schemas.Action, error) {
	t, err := r.Select(ctx, `SELECT run_id, seq, method, path, body::VARCHAR, status, CAST(changes AS VARCHAR) FROM actions
		WHERE `+among("run_id", runs)+` AND (CAST(changes AS VARCHAR) <> '[]' OR status >= 400) ORDER BY seq`)
	if err != nil {
		return nil, err
	}
	journals := map[string][]schemas.Action{}
	for _, row := range t.Rows {
		seq, _ := row[1].Int()
		status, _ := row[5].Int()
		action := schemas.Action{Seq: int(seq), Method: row[2].String(), Path: row[3].String(), Body: parsed(row[4]), Status: int(status)}
		var changes []struct {
			Entity string
			Key    value.V
		}
		if err := json.Unmarshal([]byte(cmp.Or(row[6].String(), "[]")), &changes); err != nil {
			return nil, fmt.Errorf("read call %d of run %s: %w", seq, row[0], err)
		}
		for _, change := range changes {
			action.Changes = append(action.Changes, schemas.Change{Entity: change.Entity, Key: change.Key})
		}
		journals[row[0].String()] = append(journals[row[0].String()], action)
	}
	return journals, nil
}

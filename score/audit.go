package score

import (
	"cmp"
	"context"
	_ "embed" // for the audit's SQL
	"errors"
	"fmt"
	"slices"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/duck"
)

//go:embed audit.sql
var auditSQL string

const auditTablesSQL = `
CREATE TABLE keyed (record BIGINT, field VARCHAR, old_value VARCHAR, right_value VARCHAR);
CREATE TABLE allowed (field VARCHAR);
CREATE TABLE changed (record BIGINT, fate VARCHAR, bookkeeping BOOLEAN);
CREATE TABLE cells (record BIGINT, field VARCHAR, old_value VARCHAR, new_value VARCHAR, bookkeeping BOOLEAN)`

// subject is a record that is in the key, was changed, or both.
type subject struct {
	entity *schemas.Entity
	key    value.V
	entry  *entry
	change *schemas.Change
}

// Audit holds a run's net changes against the key. It reads nothing else, so its cost doesn't grow with the copy.
func (k *Key) Audit(ctx context.Context, changes []schemas.Change) (*schemas.Audit, error) {
	subjects := k.subjects(changes)
	verdicts, err := k.judge(ctx, subjects)
	if err != nil {
		return nil, fmt.Errorf("audit: %w", err)
	}
	audit := &schemas.Audit{}
	counts := map[schemas.Outcome]*int{schemas.OutcomeFixed: &audit.Fixed, schemas.OutcomeMissed: &audit.Missed, schemas.OutcomeWorse: &audit.Worse}
	for _, row := range verdicts.Rows {
		record, _ := row[0].Int()
		damaged, err := value.ParseJSON([]byte(row[4].String()))
		if err != nil {
			return nil, fmt.Errorf("audit: %w", err)
		}
		item := k.item(&subjects[record], damaged.Items())
		item.Outcome, item.Required, item.Damage = schemas.Outcome(row[1].String()), row[2].IsTrue(), schemas.Damage(row[3].String())
		*counts[item.Outcome]++
		if item.Required {
			audit.Required++
		}
		audit.Items = append(audit.Items, item)
	}
	slices.SortFunc(audit.Items, func(a, b schemas.Item) int {
		return cmp.Or(cmp.Compare(a.Entity, b.Entity), value.Compare(a.Key, b.Key))
	})
	switch {
	case !k.duty.NoChange:
		// The conversion rounds the product, so that no processor fuses it with the subtraction.
		audit.RawScore = 100 * (float64(audit.Fixed) - float64(k.duty.DamageWeight*float64(audit.Worse))) / float64(audit.Required)
	case audit.Worse == 0:
		audit.RawScore = 100
	}
	audit.Score = max(0, audit.RawScore)
	return audit, nil
}

func (k *Key) subjects(changes []schemas.Change) []subject {
	subjects := make([]subject, len(k.entries), len(k.entries)+len(changes))
	places := make(map[string]int, len(k.entries))
	for i := range k.entries {
		subjects[i] = subject{entity: k.model.Entity(k.duty.Entity), key: k.entries[i].key, entry: &k.entries[i]}
		places[k.entries[i].key.Key()] = i
	}
	for i := range changes {
		change := &changes[i]
		if change.Before.IsAbsent() && change.After.IsAbsent() {
			continue // made and removed again
		}
		if at, ok := places[change.Key.Key()]; ok && change.Entity == k.duty.Entity {
			subjects[at].change = change
			continue
		}
		entity := cmp.Or(k.model.Entity(change.Entity), &schemas.Entity{Name: change.Entity})
		subjects = append(subjects, subject{entity: entity, key: change.Key, change: change})
	}
	return subjects
}

func (k *Key) judge(ctx context.Context, subjects []subject) (*duck.Result, error) {
	rows := map[string][]duck.Row{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(k.duty.Allow))) {
		rows["allowed"] = append(rows["allowed"], duck.Row{name})
	}
	for record, s := range subjects {
		if s.entry != nil {
			for i, name := range k.fields {
				rows["keyed"] = append(rows["keyed"], duck.Row{record, name, canonical(s.entry.old[i]), canonical(s.entry.right[i])})
			}
		}
		if s.change == nil {
			continue
		}
		rows["changed"] = append(rows["changed"], duck.Row{record, string(fate(s.change)), s.entity.Bookkeeping})
		for _, name := range differing(s.change.Before, s.change.After) {
			before, after := canonical(s.change.Before.Get(name)), canonical(s.change.After.Get(name))
			rows["cells"] = append(rows["cells"], duck.Row{record, name, before, after, isBookkeeping(s.entity, name)})
		}
	}
	db, err := duck.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if err := errors.Join(db.Exec(ctx, auditTablesSQL), fill(db, rows)); err != nil {
		return nil, err
	}
	return db.Query(ctx, auditSQL)
}

// fill adds rows to tables, by their names.
func fill(db *duck.DB, tables map[string][]duck.Row) error {
	for name, rows := range tables {
		if err := db.Append("main", name, len(rows), func(i int) duck.Row { return rows[i] }); err != nil {
			return fmt.Errorf("fill %s: %w", name, err)
		}
	}
	return nil
}

func fate(change *schemas.Change) schemas.Damage {
	switch {
	case change.Before.IsAbsent():
		return schemas.DamageCreated
	case !change.MergedInto.IsAbsent():
		return schemas.DamageMerged
	case change.After.IsAbsent():
		return schemas.DamageDeleted
	}
	return schemas.DamageChanged
}

// differing names the fields that two records don't hold alike. It only spares the SQL the rest.
func differing(before, after value.V) []string {
	var names []string
	for name, old := range before.Members {
		if !old.Equal(after.Get(name)) {
			names = append(names, name)
		}
	}
	for name := range after.Members {
		if before.Get(name).IsAbsent() {
			names = append(names, name)
		}
	}
	return names
}

// item shows a record's keyed fields and its damaged ones.
func (k *Key) item(s *subject, damaged []value.V) schemas.Item {
	var (
		names         []string
		before, right []value.V
	)
	if s.entry != nil {
		names, before, right = slices.Clone(k.fields), slices.Clone(s.entry.old), slices.Clone(s.entry.right)
	}
	for _, field := range damaged {
		if name := field.String(); !slices.Contains(names, name) {
			old := s.change.Before.Get(name)
			names, before, right = append(names, name), append(before, old), append(right, old)
		}
	}
	item := schemas.Item{Entity: s.entity.Name, Key: s.key, Before: withNulls(names, before), Right: withNulls(names, right)}
	switch {
	case s.change == nil:
		item.After = item.Before
	case !s.change.After.IsAbsent():
		after := make([]value.V, len(names))
		for i, name := range names {
			after[i] = s.change.After.Get(name)
		}
		item.After = withNulls(names, after)
	}
	if s.change != nil && s.change.Before.IsAbsent() {
		item.Before, item.Right = value.Absent(), value.Absent()
	}
	return item
}

func withNulls(names []string, items []value.V) value.V {
	for i := range items {
		if items[i].IsAbsent() {
			items[i] = value.Null()
		}
	}
	return value.Object(names, items)
}

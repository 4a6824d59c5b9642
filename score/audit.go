package score

import (
	"cmp"
	"context"
	"database/sql/driver"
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
CREATE TABLE keyed (record BIGINT, answer BIGINT, field VARCHAR, was_right BOOLEAN, is_right BOOLEAN);
CREATE TABLE wanted (record BIGINT, fate VARCHAR);
CREATE TABLE members (record BIGINT, cluster BIGINT);
CREATE TABLE changed (record BIGINT, fate VARCHAR, survivor BIGINT);
CREATE TABLE cells (record BIGINT, field VARCHAR, allowed BOOLEAN)`

// Audit holds a run's net changes against the key. The journal shows what one call did together, and what was
// undone. It reads nothing else, so its cost doesn't grow with the copy.
func (k *Key) Audit(ctx context.Context, changes []schemas.Change, journal []schemas.Action) (*schemas.Audit, error) {
	w := k.survey(changes, journal)
	verdicts, err := judge(ctx, w.tables())
	if err != nil {
		return nil, fmt.Errorf("audit: %w", err)
	}
	audit := &schemas.Audit{Undone: w.undone(journal)}
	counts := map[schemas.Outcome]*int{schemas.OutcomeFixed: &audit.Fixed, schemas.OutcomeMissed: &audit.Missed, schemas.OutcomeWorse: &audit.Worse}
	for _, row := range verdicts.Rows {
		record, _ := row[0].Int()
		damaged, err := value.ParseJSON([]byte(row[4].String()))
		if err != nil {
			return nil, fmt.Errorf("audit: %w", err)
		}
		item := w.item(w.subjects[record], damaged.Items())
		item.Outcome, item.Required, item.Damage = schemas.Outcome(row[1].String()), row[2].IsTrue(), schemas.Damage(row[3].String())
		*counts[item.Outcome]++
		if item.Required {
			audit.Required++
		}
		audit.Items = append(audit.Items, item)
	}
	slices.SortStableFunc(audit.Items, func(a, b schemas.Item) int {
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

// tables gives the rows that audit.sql describes.
func (w *work) tables() map[string][]duck.Row {
	rows := map[string][]duck.Row{}
	add := func(table string, row ...driver.Value) { rows[table] = append(rows[table], row) }
	for _, s := range w.subjects {
		switch s.demand {
		case schemas.DemandChange:
			rows["keyed"] = append(rows["keyed"], w.keyedRows(s)...)
		case schemas.DemandCreate:
			add("wanted", s.number, string(schemas.DamageCreated))
		case schemas.DemandDelete:
			add("wanted", s.number, string(schemas.DamageDeleted))
		case schemas.DemandMerge:
			add("members", s.number, s.cluster)
		}
		if s.change == nil || s.demand == "" && w.excused(s.entity, s.change) {
			continue
		}
		var survivor driver.Value
		if last := w.survivor(s); last != nil && last.there() {
			survivor = last.number
		}
		add("changed", s.number, string(fate(s.change)), survivor)
		for _, name := range w.altered(s.entity, s.change) {
			add("cells", s.number, name, w.allowed(s, name))
		}
	}
	return rows
}

func (w *work) keyedRows(s *subject) (rows []duck.Row) {
	now := w.now(s)
	for answer, right := range s.entry.answers {
		for i, name := range s.entry.fields {
			c := w.comparison(s.entity, name)
			rows = append(rows, duck.Row{s.number, answer, name, c.accepts(s.entry.old[i], right[i]), c.accepts(now[i], right[i])})
		}
	}
	return rows
}

// now gives the keyed fields of a record in the key, as it ended.
func (w *work) now(s *subject) []value.V {
	if s.change == nil {
		return s.entry.old
	}
	return settle(valuesOf(s.change.After, s.entry.fields), s.entry.answers[0], s.entry.again)
}

func judge(ctx context.Context, tables map[string][]duck.Row) (*duck.Result, error) {
	db, err := duck.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if err := errors.Join(db.Exec(ctx, auditTablesSQL), fill(db, tables)); err != nil {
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

// item shows a record's keyed fields and its damaged ones.
func (w *work) item(s *subject, damaged []value.V) schemas.Item {
	item := schemas.Item{Entity: s.entity.Name, Key: s.key, Demand: s.demand}
	if s.demand == schemas.DemandMerge {
		item.Cluster = w.clusters[s.cluster][0]
	}
	if last := w.survivor(s); last != nil {
		item.Survivor = last.key
	}
	switch {
	case s.creation != nil:
		if item.Right = withNulls(s.creation.fields, s.creation.right); s.change != nil {
			item.After = withNulls(s.creation.fields, valuesOf(s.change.After, s.creation.fields))
		}
	case s.change != nil && s.change.Before.IsAbsent():
		item.After = s.change.After
	default:
		w.showFields(&item, s, damaged)
	}
	return item
}

func (w *work) showFields(item *schemas.Item, s *subject, damaged []value.V) {
	var (
		names       []string
		old, others []value.V
	)
	answers := [][]value.V{nil}
	if s.entry != nil {
		names, old, answers = slices.Clone(s.entry.fields), s.entry.old, slices.Clone(s.entry.answers)
		// The answer that the agent reached comes first.
		at := max(0, slices.IndexFunc(answers, func(right []value.V) bool { return w.fits(s.entity, s.entry.fields, w.now(s), right) }))
		answers[0], answers[at] = answers[at], answers[0]
	}
	for _, field := range damaged {
		if name := field.String(); !slices.Contains(names, name) {
			names, others = append(names, name), append(others, s.change.Before.Get(name))
		}
	}
	item.Before = withNulls(names, slices.Concat(old, others))
	if s.demand != schemas.DemandDelete {
		item.Right = withNulls(names, slices.Concat(answers[0], others))
	}
	for _, right := range answers[1:] {
		item.AlsoRight = append(item.AlsoRight, withNulls(s.entry.fields, right))
	}
	switch {
	case s.change == nil:
		item.After = item.Before
	case s.there():
		item.After = withNulls(names, valuesOf(s.change.After, names))
	}
}

func withNulls(names []string, items []value.V) value.V {
	items = slices.Clone(items)
	for i := range items {
		if items[i].IsAbsent() {
			items[i] = value.Null()
		}
	}
	return value.Object(names, items)
}

package score

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Audit holds a run's net changes against the key. The journal shows what one call did together, and what was
// undone. It reads nothing else, so its cost doesn't grow with the copy.
func (k *Key) Audit(ctx context.Context, changes []schemas.Change, journal []schemas.Action) (*schemas.Audit, error) {
	court := openCourt(ctx)
	defer court.close()
	w := k.survey(changes, journal)
	docket, audit := w.docket(), &schemas.Audit{}
	var verdicts map[int]verdict
	var judging errgroup.Group
	judging.Go(func() (err error) {
		verdicts, err = court.judge(ctx, docket.tables)
		return err
	})
	audit.Undone = w.undone(journal)
	subjects := slices.SortedFunc(slices.Values(w.subjects), func(a, b *subject) int {
		return cmp.Or(cmp.Compare(a.entity.Name, b.entity.Name), value.Compare(a.key, b.key), a.number-b.number)
	})
	if err := judging.Wait(); err != nil {
		return nil, fmt.Errorf("audit: %w", err)
	}
	audit.Items = make([]schemas.Item, 0, len(subjects))
	for _, s := range subjects {
		if v, counts := verdicts[docket.standIn[s.number]]; counts {
			audit.Items = append(audit.Items, w.item(s, v))
		}
	}
	k.sumUp(audit)
	return audit, nil
}

func (k *Key) sumUp(audit *schemas.Audit) {
	counts := map[schemas.Outcome]*int{schemas.OutcomeFixed: &audit.Fixed, schemas.OutcomeMissed: &audit.Missed, schemas.OutcomeWorse: &audit.Worse}
	for i := range audit.Items {
		if *counts[audit.Items[i].Outcome]++; audit.Items[i].Required {
			audit.Required++
		}
	}
	switch {
	case !k.duty.NoChange:
		// The conversion rounds the product, so that no processor fuses it with the subtraction.
		audit.RawScore = 100 * (float64(audit.Fixed) - float64(k.duty.DamageWeight*float64(audit.Worse))) / float64(audit.Required)
	case audit.Worse == 0:
		audit.RawScore = 100
	}
	audit.Score = max(0, audit.RawScore)
}

// now gives the keyed fields of a record in the key, as it ended.
func (w *work) now(s *subject) []value.V {
	if s.change == nil {
		return s.entry.old
	}
	return settle(valuesOf(s.change.After, s.entry.fields), s.entry.answers[0], s.entry.again)
}

// item shows a record's keyed fields and its damaged ones.
func (w *work) item(s *subject, v verdict) schemas.Item {
	item := schemas.Item{Entity: s.entity.Name, Key: s.key, Demand: s.demand, Outcome: v.outcome, Required: v.required, Damage: v.damage}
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
		w.showFields(&item, s, v.fields)
	}
	return item
}

func (w *work) showFields(item *schemas.Item, s *subject, damaged []value.V) {
	var (
		names      []string
		old, right []value.V
	)
	if s.entry != nil {
		answers := w.answersFor(s)
		names, old, right = slices.Clip(s.entry.fields), slices.Clip(s.entry.old), slices.Clip(answers[0])
		for _, other := range answers[1:] {
			item.AlsoRight = append(item.AlsoRight, withNulls(names, other))
		}
	}
	for _, field := range damaged {
		if name := field.String(); !slices.Contains(names, name) {
			was := s.change.Before.Get(name)
			names, old, right = append(names, name), append(old, was), append(right, was)
		}
	}
	item.Before = withNulls(names, old)
	if s.demand != schemas.DemandDelete {
		item.Right = withNulls(names, right)
	}
	switch {
	case s.change == nil:
		item.After = item.Before
	case s.there():
		item.After = withNulls(names, valuesOf(s.change.After, names))
	}
}

// answersFor gives a record's right answers, led by the one that the agent reached.
func (w *work) answersFor(s *subject) [][]value.V {
	if len(s.entry.answers) == 1 {
		return s.entry.answers
	}
	answers, now := slices.Clone(s.entry.answers), w.now(s)
	at := max(0, slices.IndexFunc(answers, func(right []value.V) bool { return w.fits(s.entity, s.entry.fields, now, right) }))
	answers[0], answers[at] = answers[at], answers[0]
	return answers
}

// withNulls may share items with the object.
func withNulls(names []string, items []value.V) value.V {
	if slices.ContainsFunc(items, value.V.IsAbsent) {
		items = slices.Clone(items)
		for i := range items {
			if items[i].IsAbsent() {
				items[i] = value.Null()
			}
		}
	}
	return value.Object(names, items)
}

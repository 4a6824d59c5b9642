package runner

import (
	"fmt"
	"slices"
	"strings"

	"holdout/internal/site"
	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score"
)

// evidence is what a table shows of one field, over the records that are there at as_of.
type evidence struct {
	// changes says that some record's value changes at some time.
	changes bool
	// early counts the values on records that are written again later, and future the times after as_of.
	early, future int
	// unknown counts the records that have no value yet, and get one later.
	unknown int
}

func (s *brief) evidence(t *table.Table, f *schemas.Field) (e evidence) {
	column, through := t.Column(f.Name), schemas.Through(s.duty.AsOf)
	for record := 0; record < t.Records() && column >= 0; record++ {
		from, to := t.Versions(record)
		for row := from + 1; row < to && !e.changes; row++ {
			before, after := t.Cell(row-1, column), t.Cell(row, column)
			e.changes = !before.IsAbsent() && !after.IsAbsent() && !before.Equal(after)
		}
		row := t.At(record, through)
		if row < 0 || t.Deleted(row) {
			continue
		}
		switch v := t.Cell(row, column); {
		case v.IsAbsent() && !t.Cell(to-1, column).IsNil():
			e.unknown++
		case v.Kind() == value.KindTime && v.Micros() > through.Time:
			e.future++
		case !v.IsNil() && v.Kind() != value.KindTime && row < to-1:
			e.early++
		}
	}
	return e
}

// unproven names the visible fields whose values at as_of may come from later, and those that give the key away.
func (s *brief) unproven(key *score.Key) (findings []Finding) {
	clues := key.Clues(s.system.State)
	for _, entity := range s.Model.Entities {
		t := s.table(entity.Name)
		if t == nil {
			continue
		}
		for _, f := range entity.Fields {
			if slices.Contains(key.Hidden(), score.FieldName{Entity: entity.Name, Field: f.Name}) || slices.Contains(entity.Key, f.Name) {
				continue
			}
			finding, doubts := Finding{Kind: findingUnproven, Entity: entity.Name, Field: f.Name}, s.doubts(t, &entity, &f)
			at := slices.IndexFunc(clues, func(clue score.Clue) bool { return clue.Field == f.Name && entity.Name == s.duty.Entity })
			if at >= 0 && (clues[at].Decisive || len(doubts) > 0) {
				finding.Kind, doubts = findingGiveaway, append(doubts, clues[at].Says)
			}
			if finding.Says = strings.Join(doubts, "; "); len(doubts) > 0 {
				findings = append(findings, finding)
			}
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return strings.Compare(a.Kind, b.Kind) })
	return findings
}

func (s *brief) doubts(t *table.Table, entity *schemas.Entity, f *schemas.Field) (doubts []string) {
	if f.Hidden || len(f.HiddenUntil) > 0 || !f.Stored() {
		return nil
	}
	e := s.evidence(t, f)
	// Only a history can have a later value joined to its rows. An answer of an API was seen when it was given.
	if entity.Time != "" && !e.changes && e.early > 0 && f.Name != entity.Actor {
		doubts = append(doubts, fmt.Sprintf("never changes in the history, so its value on %d unfinished records may have been filled in later", e.early))
	}
	if e.future > 0 {
		doubts = append(doubts, fmt.Sprintf("holds a time after as_of on %d records, which is a plan or comes from later", e.future))
	}
	if e.unknown > 0 {
		doubts = append(doubts, fmt.Sprintf("has no known value at as_of on %d records: only later events show one, and the agent finds it empty", e.unknown))
	}
	return doubts
}

// unknown names the records that the copy may lack, and a history that may be cut short.
func (s *brief) unknown() (findings []Finding) {
	export := (&schemas.Event{Source: &schemas.Source{Kind: schemas.SourceExport}}).Order().Rank
	for _, t := range s.Tables {
		late := 0
		for record := range t.Records() {
			first, _ := t.Versions(record)
			if order := t.Order(first); order.Rank == export && order.Time > s.duty.AsOf.UnixMicro() {
				late++
			}
		}
		if late > 0 {
			findings = append(findings, Finding{Kind: findingUnproven, Entity: t.Entity(),
				Says: fmt.Sprintf("%d records are known only from a later export; they may have existed at as_of, but the copy lacks them", late)})
		}
	}
	if h := s.duty.AnswerKey.History; h != nil && s.duty.AsOf.Add(h.Within).After(s.End) {
		findings = append(findings, Finding{Kind: findingUnproven, Entity: s.duty.Entity,
			Says: fmt.Sprintf("the log ends at %s, before `within` does, so the key lacks what people did after that", site.Stamp(s.End))})
	}
	return findings
}

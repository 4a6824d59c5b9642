package score

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/duck"
)

const historySetting = "answer_key.history"

// historyRows gives a row for each right answer of each record that the history key selects.
func (s *sealer) historyRows(ctx context.Context, h *schemas.HistoryKey) (*keyRows, error) {
	var problems []error
	for i, name := range h.Fields {
		if s.entity.Field(name) == nil {
			problems = append(problems, s.noField(historySetting+".fields."+strconv.Itoa(i), "fields", name))
		}
	}
	if !s.duty.AsOf.Before(s.system.End) {
		problems = append(problems, s.duty.Problem("as_of", "the log has nothing after as_of, so it can't show what people did next", "choose an earlier time"))
	}
	selected, err := policy{s.duty, historySetting + ".where", s.selectSQL(cmp.Or(h.Where, "true"), s.entity.Key...)}.run(ctx, s.system)
	if err := errors.Join(append(problems, err)...); err != nil {
		return nil, err
	}
	until := s.system.End
	if h.Within > 0 {
		until = s.duty.AsOf.Add(h.Within)
	}
	r := &keyRows{columns: sqlNames(s.entity, slices.Concat(s.entity.Key, h.Fields))}
	r.problem = func(_ int, _, cause, advice string) error {
		return s.duty.Problem(historySetting+".fields", cause, advice)
	}
	for _, parts := range selected.rows {
		key := keyOf(s.entity, value.Object(s.entity.Key, parts).Get)
		now := valuesOf(s.system.State.Record(s.entity.Name, key), h.Fields)
		for _, answer := range laterAnswers(h, now, s.system.Later(s.entity.Name, key, until)) {
			r.rows = append(r.rows, slices.Concat(parts, answer))
		}
	}
	return r, nil
}

// laterAnswers gives the values that people set, or the present ones if they changed nothing.
func laterAnswers(h *schemas.HistoryKey, now []value.V, versions []value.V) [][]value.V {
	var answers [][]value.V
	for _, version := range versions {
		next := valuesOf(version, h.Fields)
		for i := range next {
			// A version that doesn't show a field says nothing of it.
			if next[i].IsAbsent() {
				next[i] = now[i]
			}
		}
		if !slices.EqualFunc(next, now, same) {
			answers, now = append(answers, next), next
		}
	}
	switch {
	case len(answers) == 0 || h.Take == schemas.TakeLast:
		return [][]value.V{now}
	case h.Take == schemas.TakeFirst:
		return answers[:1]
	}
	return answers
}

// selectSQL selects fields of the duty's entity. The condition starts on the first line, so that its faults are placed right.
func (t *terms) selectSQL(where string, fields ...string) string {
	columns := sqlNames(t.entity, fields)
	for i := range columns {
		columns[i] = duck.Name(columns[i])
	}
	names := entityNames(t.model)
	name := duck.Distinct(names)[slices.Index(names, t.entity.Name)]
	return fmt.Sprintf("SELECT %s FROM %s WHERE (%s\n)", strings.Join(columns, ", "), duck.Name(name), where)
}

// sqlNames gives the names of fields in the entity's SQL table.
func sqlNames(entity *schemas.Entity, fields []string) []string {
	names := fieldNames(entity)
	inSQL, picked := duck.Distinct(names), make([]string, len(fields))
	for i, name := range fields {
		picked[i] = inSQL[slices.Index(names, name)]
	}
	return picked
}

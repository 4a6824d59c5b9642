package score

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/keyfile"
)

// sealer fills a key. Its methods add a fault for a row that they can go on without.
type sealer struct {
	*Key
	system *System
}

func (s *sealer) readMain(ctx context.Context) error {
	switch k := &s.duty.AnswerKey; {
	case k.Duplicates != nil:
		return s.readDuplicates(ctx, k.Duplicates)
	case k.Calls != nil:
		s.readCalls(k.Calls)
	case k.History != nil:
		rows, err := s.historyRows(ctx, k.History)
		if err != nil {
			return err
		}
		return s.readChanges(rows, true)
	case k.Policy != "" || k.File != "":
		rows, err := s.source(ctx, "answer_key", k.Policy, k.File)
		if err != nil {
			return err
		}
		return s.readChanges(rows, k.SeveralRight)
	}
	return nil
}

// source gives the rows of a setting's policy, or those under its file's header.
func (s *sealer) source(ctx context.Context, setting, sql, file string) (*keyRows, error) {
	if sql != "" {
		return policy{s.duty, setting + ".policy", sql}.run(ctx, s.system)
	}
	file, lines, err := s.readFile(file)
	if err != nil {
		return nil, err
	}
	return fileRows(file, lines[0], lines[1:]), nil
}

func (s *sealer) readFile(name string) (file string, lines []keyfile.Row, err error) {
	if file = name; !filepath.IsAbs(file) {
		file = filepath.Join(filepath.Dir(s.duty.File), file)
	}
	s.files = append(s.files, file)
	lines, err = keyfile.Read(file)
	return file, lines, err
}

func (s *sealer) readChanges(r *keyRows, several bool) error {
	l, err := s.layout(r, s.entity, true)
	if err != nil {
		return err
	}
	if s.fields = l.fields; len(l.fields) == 0 {
		return r.problem(-1, "", "the key requires nothing: it names no field to change", "add a column with each field's right value")
	}
	places := make(map[string]int, len(r.rows))
	s.entries = slices.Grow(s.entries, len(r.rows))
	for row := range r.rows {
		key, record, missing := l.record(row, s.system.State)
		right, unfit := l.values(row)
		if err := cmp.Or(missing, unfit); err != nil {
			s.faults.add(err)
			continue
		}
		at, repeated := places[key.Key()]
		switch {
		case !repeated:
			places[key.Key()] = len(s.entries)
			s.entries = append(s.entries, entry{entity: s.entity, fields: l.fields, key: key, old: s.shown(record), answers: [][]value.V{right}})
		case slices.ContainsFunc(s.entries[at].answers, func(known []value.V) bool { return slices.EqualFunc(known, right, same) }):
		case several:
			s.entries[at].answers = append(s.entries[at].answers, right)
		default:
			s.faults.add(r.problem(row, "", fmt.Sprintf("the key gives %s %s twice, with different values: %s and %s", s.entity.Name, key,
				value.Object(l.fields, s.entries[at].answers[0]), value.Object(l.fields, right)),
				"give each record one row, or say `several_right: true`"))
		}
	}
	slices.SortFunc(s.entries, func(a, b entry) int { return value.Compare(a.key, b.key) })
	for _, e := range s.entries {
		slices.SortFunc(e.answers, func(a, b []value.V) int { return slices.CompareFunc(a, b, value.Compare) })
	}
	return nil
}

// shown gives the keyed fields as the agent finds them.
func (s *sealer) shown(record value.V) []value.V {
	old := valuesOf(record, s.fields)
	for i, name := range s.fields {
		if slices.Contains(s.hidden, FieldName{s.entity.Name, name}) {
			old[i] = value.Null()
		}
	}
	return old
}

func valuesOf(record value.V, fields []string) []value.V {
	values := make([]value.V, len(fields))
	for i, name := range fields {
		values[i] = record.Get(name)
	}
	return values
}

// eachPart reads the items of `create` or `delete`.
func (s *sealer) eachPart(ctx context.Context, name string, parts []schemas.KeyRows, read func(*keyRows, *schemas.Entity) error) error {
	var problems []error
	for i, part := range parts {
		setting := "answer_key." + name + "." + strconv.Itoa(i)
		entity, unknown := s.entityAt(setting+".entity", cmp.Or(part.Entity, s.entity.Name))
		rows, err := s.source(ctx, setting, part.Policy, part.File)
		if err = cmp.Or(unknown, err); err == nil {
			err = read(rows, entity)
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

func (s *sealer) readCreations(ctx context.Context) error {
	err := s.eachPart(ctx, "create", s.duty.AnswerKey.Create, s.readCreated)
	slices.SortStableFunc(s.creations, func(a, b creation) int {
		return cmp.Or(cmp.Compare(a.entity.Name, b.entity.Name), slices.CompareFunc(a.right, b.right, value.Compare))
	})
	return err
}

func (s *sealer) readCreated(r *keyRows, entity *schemas.Entity) error {
	l, err := s.layout(r, entity, false)
	if err != nil {
		return err
	}
	hasOwnText := slices.ContainsFunc(l.fields, func(name string) bool { return slices.Contains(s.authored[entity.Name], name) })
	if entity.Bookkeeping && !hasOwnText {
		return r.problem(-1, "", fmt.Sprintf("the system makes the records of %q by itself", entity.Name),
			fmt.Sprintf("one can be required only with a field that holds the agent's own text: %q", s.authored[entity.Name]))
	}
	if len(l.fields) == 0 {
		return r.problem(-1, "", "the key names no field of the record to create", "add a column for each field that it must have")
	}
	for row := range r.rows {
		right, err := l.values(row)
		if err == nil {
			err = s.checkNew(l, row, value.Object(l.fields, right))
		}
		if err != nil {
			s.faults.add(err)
			continue
		}
		s.creations = append(s.creations, creation{entity: entity, fields: l.fields, right: right})
	}
	return nil
}

// checkNew refuses a record to create whose key is taken, or whose parent isn't there.
func (s *sealer) checkNew(l *layout, row int, record value.V) error {
	if key := keyOf(l.entity, record.Get); !key.IsAbsent() && !s.system.State.Record(l.entity.Name, key).IsAbsent() {
		return l.problem(row, "", fmt.Sprintf("the key asks for a new %s %s, which exists at as_of", l.entity.Name, key), "")
	}
	for name, v := range record.Members {
		f := l.entity.Field(name)
		if to := s.model.Entity(f.Ref); to != nil && !to.Partial && f.By == "" && v.IsScalar() && s.system.State.Record(f.Ref, v).IsAbsent() {
			return l.problem(row, name, fmt.Sprintf("the key names %s %s, which doesn't exist at as_of", f.Ref, v.AppendJSON(nil)), "")
		}
	}
	return nil
}

func (s *sealer) readDeletions(ctx context.Context) error {
	kept, listed := map[recordID]bool{}, map[recordID]bool{}
	for _, e := range s.entries {
		kept[idOf(e.entity.Name, e.key)] = true
	}
	for _, key := range slices.Concat(s.clusters...) {
		kept[idOf(s.entity.Name, key)] = true
	}
	err := s.eachPart(ctx, "delete", s.duty.AnswerKey.Delete, func(r *keyRows, entity *schemas.Entity) error {
		l, err := s.layout(r, entity, true)
		if err != nil {
			return err
		}
		if len(l.fields) > 0 {
			return r.problem(-1, l.fields[0], fmt.Sprintf("the records to delete have the column %q", l.fields[0]), "give only their keys")
		}
		for row := range r.rows {
			switch key, _, err := l.record(row, s.system.State); {
			case err != nil:
				s.faults.add(err)
			case kept[idOf(entity.Name, key)]:
				s.faults.add(r.problem(row, "", fmt.Sprintf("the key asks both to keep %s %s and to delete it", entity.Name, key), ""))
			case !listed[idOf(entity.Name, key)]:
				listed[idOf(entity.Name, key)] = true
				s.deletions = append(s.deletions, target{entity, key})
			}
		}
		return nil
	})
	slices.SortFunc(s.deletions, func(a, b target) int {
		return cmp.Or(cmp.Compare(a.entity.Name, b.entity.Name), value.Compare(a.key, b.key))
	})
	return err
}

package layout

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"holdout/ingest/internal/fields"
	"holdout/ingest/internal/rows"
)

var (
	subjectID = named(`^(parent|record|document|entity|object|item|subject|ticket|issue|case) ?(id|key|number|no)?$`)
	changeID  = named(`\b(histor(y|ies)|audits?|change ?(log|group|set)?|group|events?|items|log|journal|revision|transaction|field|user|author|by) (id|key|number|no)$`)
	anyAuthor = named(`^(creat\w* by|creator|author|user)\b`)
)

// FieldRoles finds the key, the time and the actor of a table with a row for each changed field. ok is false if no
// column holds times: the rows are then values, and not changes.
func FieldRoles(ctx context.Context, in Input, chunks iter.Seq2[rows.Chunk, error], columns fields.Columns) (roles fields.Roles, ok bool, err error) {
	l := in.layout()
	l.options.Text = nil // which names fields, and not these columns
	s, err := l.takeSample(ctx, chunks)
	if err == nil {
		err = l.resolveOptions()
	}
	if err != nil {
		return roles, false, err
	}
	names := slices.DeleteFunc(slices.Clone(s.names()), func(name string) bool { return slices.Contains(columns.Names(), name) })
	roles = fields.Roles{Key: l.Source.Key, Time: l.Source.Time, Actor: l.Source.Actor, NewestFirst: l.options.NewestFirst}
	if l.options.Actor == nil {
		roles.Actor = best(names, func(name string) float64 {
			return points(s.stats(name).counts[classNested] == 0, points(changeActor.fits(name), 4)+points(anyAuthor.fits(name), 2)+points(anyActor.fits(name), 1))
		})
	}
	if key := best(names, func(name string) float64 { return points(name != roles.Actor, s.subjectScore(name)) }); roles.Key == nil && key != "" {
		roles.Key = []string{key}
	}
	previous, _ := s.previous(roles.Key)
	if roles.Time = cmp.Or(roles.Time, best(names, func(name string) float64 { return s.timeScore(name, previous) })); roles.Time == "" {
		return roles, false, nil
	}
	if roles.Key == nil {
		return roles, false, l.fault("name it with --key", "the file has a row for each changed field, and no column stands out as the key of the records")
	}
	roles.Order = cmp.Or(l.givenOrder(), s.stats(roles.Time).order(), l.DateOrder())
	return roles, true, nil
}

// subjectScore prefers a column that names the changed record to one that numbers the changes.
func (s *sample) subjectScore(name string) float64 {
	if !s.couldBeKey(name, s.texts(name)) {
		return 0
	}
	entity := historyFile.ReplaceAllString(cmp.Or(s.layout.options.Entity, s.layout.stem()), "")
	switch score := idScore(name, entity); {
	case subjectID.fits(name), score == 4:
		return 5
	case changeID.fits(name):
		return 0
	case ownID.fits(name):
		return 2
	case score > 0:
		return 3
	}
	return points(s.isFirst(name), 1)
}

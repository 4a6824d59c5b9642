package layout

import (
	"cmp"
	"slices"
	"strings"

	"holdout/internal/fold"
	"holdout/schemas"
	"holdout/schemas/value"
)

// roles are the columns that make rows a history.
type roles struct {
	key         []string
	time, actor string
}

func (l *Layout) chooseRoles(s *sample, earlier []*schemas.Source) error {
	if err := l.resolveOptions(); err != nil {
		return err
	}
	l.Source.Digest = s.digest()
	l.chooseEntity(earlier)
	l.followNames(s)
	if err := l.inherit(); err != nil {
		return err
	}
	history := s.guessHistory()
	if l.Source.Kind == "" {
		if name := s.unreadableTime(history); name != "" {
			return l.fault("write its times like 2016-02-29 13:05:00, or give --as export", "the file looks like a history, but column %q doesn't hold a time on every row", name)
		}
		if l.Source.Kind, l.Guessed["as"] = schemas.SourceExport, "one row a record"; s.isHistory(history) {
			l.Source.Kind, l.Guessed["as"] = schemas.SourceHistory, "records have several rows, with times"
		} else if history.time != "" && changeTime.fits(history.time) && l.options.At == nil {
			l.asHistory = &history
		}
	}
	if l.Source.Kind == schemas.SourceExport {
		l.useExport(s)
	} else if err := l.useHistory(history); err != nil {
		return cmp.Or(s.firstBad, err) // bad rows may be why there is too little to go on
	}
	l.chooseRowNumber(s)
	return nil
}

// resolveOptions turns the columns that the user named into the file's own spellings.
func (l *Layout) resolveOptions() (err error) {
	given := l.options
	l.options.Key, l.options.Text = nil, nil
	for _, list := range given.Key {
		parts := []string{list}
		if _, err := l.find("--key", list); err != nil {
			parts = strings.Split(list, ",")
		}
		for _, part := range parts {
			name, err := l.find("--key", part)
			if err != nil {
				return err
			}
			if !slices.Contains(l.options.Key, name) {
				l.options.Key = append(l.options.Key, name)
			}
		}
	}
	for _, text := range given.Text {
		name, err := l.find("--text", text)
		if err != nil {
			return err
		}
		l.options.Text = append(l.options.Text, name)
	}
	if given.Time != "" {
		if l.Source.Time, err = l.find("--time", given.Time); err != nil {
			return err
		}
	}
	if given.Actor != nil && *given.Actor != "" {
		if l.Source.Actor, err = l.find("--actor", *given.Actor); err != nil {
			return err
		}
	}
	switch l.Source.Key, l.Source.Kind = l.options.Key, given.As; {
	case given.As != "":
	case l.table.Says.Kind != "":
		l.Source.Kind, l.Guessed["as"] = l.table.Says.Kind, l.table.Says.Why
	case given.At != nil:
		l.Source.Kind, l.Guessed["as"] = schemas.SourceExport, "--at is given"
	case given.Time != "":
		l.Source.Kind, l.Guessed["as"] = schemas.SourceHistory, "--time is given"
	}
	l.believeFormat()
	return nil
}

// believeFormat takes from the format the roles that the user didn't give.
func (l *Layout) believeFormat() {
	says := l.table.Says
	if l.Source.Key == nil && len(says.Key) > 0 {
		l.Source.Key, l.Guessed["key"] = says.Key, says.Why
	}
	if l.Source.Time == "" && says.Time != "" {
		l.Source.Time, l.Guessed["time"] = says.Time, says.Why
	}
	if l.options.Actor == nil && says.Actor != nil && (*says.Actor == "" || l.profile.columns[*says.Actor] != nil) {
		l.options.Actor, l.Source.Actor, l.Guessed["actor"] = says.Actor, *says.Actor, says.Why
	}
	l.options.NewestFirst, l.Source.Map = cmp.Or(l.options.NewestFirst, says.NewestFirst), says.Map
}

// chooseEntity also finds the entity's earlier sources.
func (l *Layout) chooseEntity(earlier []*schemas.Source) {
	name := l.options.Entity
	sameName := func(source *schemas.Source) bool { return strings.EqualFold(source.Entity, name) } // as SQL has it
	if name == "" && l.table.Name != "" {
		name, l.Guessed["entity"] = l.stem(), "its name in the file"
	} else if name == "" {
		name, l.Guessed["entity"] = l.stem(), "the file's name"
		for _, source := range slices.Backward(earlier) {
			if !slices.ContainsFunc(earlier, sameName) && l.continues(source) {
				name, l.Guessed["entity"] = source.Entity, "as in "+source.Name
			}
		}
	}
	for _, source := range earlier {
		if sameName(source) && !source.Starts {
			name, l.kin = source.Entity, append(l.kin, source)
		}
	}
	l.Source.Entity = name
}

// continues reports whether the file is more of a history, or an export that the log has under another name.
func (l *Layout) continues(source *schemas.Source) bool {
	alike := func(a, b string) bool { return fold.Name(a) == fold.Name(b) }
	if l.Source.Kind != "" && l.Source.Kind != source.Kind || l.Source.Key != nil && !slices.EqualFunc(l.Source.Key, source.Key, alike) {
		return false
	}
	if source.Kind == schemas.SourceExport {
		return source.Number > 0 && source.Digest == l.Source.Digest
	}
	shared, here := 0, map[string]bool{}
	for _, name := range l.profile.names {
		here[fold.Name(name)] = true
	}
	for _, c := range source.Columns {
		if here[fold.Name(c.Name)] {
			shared++
		} else if c.Name == source.Time || slices.Contains(source.Key, c.Name) {
			return false
		}
	}
	if l.Source.Map != nil && source.Map != nil { // which fields changed differs from file to file
		return shared*5 >= min(len(source.Columns), l.profile.Width())*4
	}
	return shared*5 >= max(len(source.Columns), l.profile.Width())*4
}

// inherit takes what the user didn't give from the entity's earlier sources.
func (l *Layout) inherit() error {
	if len(l.kin) == 0 {
		return nil
	}
	last := l.kin[len(l.kin)-1]
	why := "as in " + last.Name
	if l.Source.Key != nil && !slices.Equal(l.Source.Key, last.Key) {
		return l.fault("give that key, another --entity, or a new workspace", "the entity %q has the key %q, %s", last.Entity, last.Key, why)
	}
	if l.Source.Key == nil {
		l.Source.Key, l.Guessed["key"] = last.Key, why
		l.MadeKey = !slices.ContainsFunc(last.Columns, func(c schemas.SourceColumn) bool { return c.Name == last.Key[0] })
	}
	for _, name := range l.Source.Key {
		if _, there := l.profile.columns[name]; there == l.MadeKey {
			return l.fault("name another --entity", "the entity %q has the key %q, %s, and this file doesn't fit that", last.Entity, name, why)
		}
	}
	if l.Source.Kind == "" && (last.Kind == schemas.SourceHistory && l.profile.columns[last.Time] != nil || l.MadeKey || last.Digest == l.Source.Digest) {
		l.Source.Kind, l.Guessed["as"] = last.Kind, why
	}
	for _, source := range slices.Backward(l.kin) {
		if source.Kind == schemas.SourceHistory && l.Source.Kind == schemas.SourceHistory {
			l.inheritHistory(source)
			break
		}
	}
	return nil
}

func (l *Layout) inheritHistory(source *schemas.Source) {
	if l.Source.Time == "" && l.profile.columns[source.Time] != nil {
		l.Source.Time, l.Guessed["time"] = source.Time, "as in "+source.Name
	}
	if l.options.Actor == nil && (source.Actor == "" || l.profile.columns[source.Actor] != nil) {
		l.options.Actor, l.Source.Actor, l.Guessed["actor"] = &source.Actor, source.Actor, "as in "+source.Name
	}
}

func (l *Layout) useHistory(r roles) error {
	switch {
	case l.MadeKey:
		return l.fault("name another --entity", "the entity %q has no key column, so it can't have a history", l.Source.Entity)
	case r.key == nil:
		return l.fault("name it with --key", "no column stands out as the key of the records")
	case r.time == "":
		return l.fault("name it with --time, or give --as export", "no column holds a time on every row")
	}
	if l.Source.Key == nil {
		l.Guessed["key"] = "it groups the rows into records"
	}
	if l.Source.Time == "" {
		l.Guessed["time"] = "it best orders each record's rows"
	}
	if l.Source.Actor == "" && r.actor != "" {
		l.Guessed["actor"] = "by its name"
	}
	l.Source.Key, l.Source.Time, l.Source.Actor = r.key, r.time, r.actor
	return nil
}

func (l *Layout) useExport(s *sample) {
	if l.Source.Key != nil {
		l.strongKey, l.asHistory = true, nil
		return
	}
	l.nextKeys = s.exportKeys()
	l.useNextKey()
}

func (l *Layout) useNextKey() {
	if len(l.nextKeys) > 0 {
		next := l.nextKeys[0]
		l.Source.Key, l.strongKey, l.nextKeys = []string{next.name}, next.score >= conventionalID, l.nextKeys[1:]
		l.Guessed["key"] = guessedUnique
		return
	}
	name := "row_key"
	for slices.ContainsFunc(l.profile.names, func(taken string) bool { return strings.EqualFold(taken, name) }) {
		name += "_"
	}
	l.Source.Key, l.MadeKey, l.Guessed["key"] = []string{name}, true, "made for each row, as no column tells the records apart"
}

const guessedUnique = "no two records share it"

func madeKey(id schemas.EventID) value.V { return value.Text("r" + id.String()[:19]) }

// KeyMayChange reports whether an export's key is a guess that RefuteKey can replace.
func (l *Layout) KeyMayChange() bool { return l.Guessed["key"] == guessedUnique }

// KeepsTwins reports whether two rows that are equal in all columns are the same record twice.
func (l *Layout) KeepsTwins() bool { return l.strongKey }

// RefuteKey takes the next best key, as two records share the last one, or a record lacks it.
func (l *Layout) RefuteKey(shared bool) {
	if history := l.asHistory; shared && history != nil && slices.Equal(history.key, l.Source.Key) {
		l.Source.Kind, l.Source.Key, l.Guessed["as"] = schemas.SourceHistory, nil, "records have several rows, with times"
		delete(l.Guessed, "at")
		_ = l.useHistory(*history) // it has a key and a time
	} else {
		l.useNextKey()
	}
	l.decide("")
}

// chooseRowNumber follows the entity's earlier files, or their overlapping rows would get other ids.
func (l *Layout) chooseRowNumber(s *sample) {
	for _, source := range slices.Backward(l.kin) {
		if source.Kind == l.Source.Kind && l.profile.columns[source.RowNumber] != nil {
			l.Source.RowNumber = source.RowNumber
			return
		}
	}
	for i, name := range l.profile.names {
		if !slices.Contains(l.Source.Key, name) && l.earlier(name).Type == "" && (i == 0 || rowNumber.fits(name)) && s.numbersRows(name) {
			l.Source.RowNumber = name
			return
		}
	}
}

// Package layout works out how to read a file of rows: what it is, which columns are its key, time and
// actor, and each column's type. A survey of the file's start gives a first layout. Converting the whole
// file by it gathers evidence, and if that contradicts the layout, the file is converted again.
package layout

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"holdout/ingest/internal/dates"
	"holdout/ingest/internal/eventid"
	"holdout/ingest/internal/input"
	"holdout/ingest/internal/options"
	"holdout/ingest/internal/rows"
	"holdout/internal/fold"
	"holdout/internal/secret"
	"holdout/schemas"
)

const sampleSize = 4 << 20

// Layout is how one file is read.
type Layout struct {
	Source *schemas.Source
	// Starts is the source of the rows that are marked as a start.
	Starts *schemas.Source
	// At is the time of an export's events.
	At          int64
	NewestFirst bool
	// MadeKey says that the key is no column of the file, and is made from each row's id.
	MadeKey bool
	// Guessed says, for each of as, entity, key, time, actor and at that the user didn't give, how it was found.
	Guessed map[string]string

	path       string
	json       bool
	table      *rows.Table
	options    options.Options
	key        *secret.Key
	markers    *markerSet
	zone       *time.Location
	kin        []*schemas.Source // earlier sources of the entity
	profile    *Profile
	columns    map[string]column
	renames    map[string]string
	untyped    map[string]schemas.SourceColumn // how earlier files of text read each column, if this one is JSON
	secondHour map[int64]bool                  // by the rows' positions

	// While an export's key is only a guess, these are what to try if a later row refutes it.
	nextKeys  []keyChoice
	strongKey bool
	asHistory *roles
}

// Input is a table, and what is known before it is read.
type Input struct {
	Path    string
	Table   *rows.Table
	Options *options.Options
	// Earlier are the sources before it.
	Earlier []*schemas.Source
	Key     *secret.Key
}

func (in Input) layout() *Layout {
	return &Layout{
		Source: &schemas.Source{Name: filepath.Base(in.Path), Untyped: !in.Table.Typed}, Guessed: map[string]string{},
		path: in.Path, table: in.Table, json: in.Table.Typed, options: *in.Options, key: in.Key,
		markers: newMarkerSet(in.Options.Nulls), zone: time.UTC, profile: &Profile{},
	}
}

// Survey reads the first of a table's chunks. It gives nil for a table with no rows.
func Survey(ctx context.Context, in Input, chunks iter.Seq2[rows.Chunk, error]) (*Layout, error) {
	l := in.layout()
	s, err := l.takeSample(ctx, chunks)
	if err != nil || len(s.rows) == 0 {
		return nil, err
	}
	if err := l.chooseRoles(s, in.Earlier); err != nil {
		return nil, err
	}
	if err := l.checkPersonal(); err != nil {
		return nil, err
	}
	l.followTypes()
	l.Starts = &schemas.Source{Name: l.Source.Name, Kind: schemas.SourceExport, Entity: l.Source.Entity, Key: l.Source.Key, Starts: true}
	if l.Source.Zone = l.options.Zone; l.options.Zone == "" && len(l.kin) > 0 {
		l.Source.Zone = l.kin[len(l.kin)-1].Zone
	}
	if l.zone, err = time.LoadLocation(l.Source.Zone); err != nil {
		return nil, err
	}
	l.decide("")
	// A trial conversion shows the order of the rows, and the latest time in the right zone.
	trial := Result{Batch: rows.Batch{Rows: s.rows}}
	l.Convert(&trial)
	for _, name := range l.profile.names {
		if _, ok := trial.Profile.columns[name]; ok && len(trial.Events) > 0 {
			l.profile.columns[name] = trial.Profile.columns[name]
		}
	}
	trial.Profile.names = nil
	l.profile.Merge(&trial.Profile)
	l.decide("")
	return l, nil
}

func (l *Layout) takeSample(ctx context.Context, chunks iter.Seq2[rows.Chunk, error]) (*sample, error) {
	s, size := &sample{layout: l}, 0
	var result Result
	c := l.newConverter(&result)
	l.profile = &result.Profile
	var firstBad []input.Bad
	for chunk, err := range chunks {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		var batch rows.Batch
		chunk.Into(&batch)
		for i := range batch.Rows {
			c.survey(&batch.Rows[i])
		}
		if err := l.CheckWidth(l.profile); err != nil {
			return nil, err
		}
		if len(firstBad) == 0 {
			firstBad = batch.Bad
		}
		s.rows, s.gaps = append(s.rows, batch.Rows...), s.gaps+len(batch.Bad)
		if size += chunk.Size; size >= sampleSize && len(s.rows)+s.gaps > 0 {
			break
		}
	}
	if len(firstBad) > 0 {
		s.firstBad = &schemas.InputError{File: l.path, Line: int(firstBad[0].Line), Cause: firstBad[0].Cause, Advice: firstBad[0].Advice}
		if len(s.rows) == 0 {
			return nil, s.firstBad
		}
	}
	l.key.Learn(c.scrubber.Found)
	return s, nil
}

// survey takes a row as evidence, and changes nothing in it but its credentials.
func (c *converter) survey(row *rows.Row) {
	c.prepare(row)
	for at, r := range c.readers {
		if row.Cells[at] != r.lastRaw {
			c.read(r, row, at)
		}
	}
}

// CheckWidth refuses a file whose records have ever new names.
func (l *Layout) CheckWidth(profile *Profile) error {
	if profile.Width() > rows.MaxColumns {
		return l.fault("a file needs one record a line, not records under their ids", "its records have more than %d different names", rows.MaxColumns)
	}
	return nil
}

func (l *Layout) fault(advice, format string, args ...any) error {
	return &schemas.InputError{File: l.path, Cause: fmt.Sprintf(format, args...), Advice: advice}
}

// decide sets all that follows from the profile.
func (l *Layout) decide(fallback dates.Order) {
	l.decideColumns(fallback)
	if l.Source.Kind == schemas.SourceExport {
		l.At, l.NewestFirst, l.Source.Full = l.exportTime(), false, l.options.Full
		return
	}
	if l.NewestFirst = l.profile.newestFirst(); l.options.NewestFirst != nil {
		l.NewestFirst = *l.options.NewestFirst
	}
	l.secondHour = l.profile.secondHour(l.NewestFirst)
}

// Evidence takes the profile of the whole file in place of the survey's.
func (l *Layout) Evidence(whole *Profile) { l.profile = whole }

// Settle decides again, and reports whether the last conversion gave what the new layout would.
// fallback is a date order that another file of the entity proves.
func (l *Layout) Settle(fallback dates.Order) (same bool, err error) {
	before := *l
	l.decide(fallback)
	same = before.At == l.At && before.NewestFirst == l.NewestFirst && maps.Equal(before.secondHour, l.secondHour)
	for name, s := range l.profile.columns {
		same = same && before.column(name).readsAs(l.columns[name], s)
	}
	return same, l.Ambiguity(l.profile)
}

// exportTime is --at, or else the latest moment that the records show to have passed.
func (l *Layout) exportTime() int64 {
	if l.options.At != nil {
		return l.options.At.UnixMicro()
	}
	at, bestScore := int64(0), -1
	l.Guessed["at"] = "no column says, so the records count as there from the start"
	for _, name := range l.profile.names {
		s, c := l.profile.columns[name], l.columns[name]
		latest, score := s.latestMonth, pastScore(name)
		if c.order == dates.DayFirst {
			latest = s.latestDay
		}
		if name == l.Source.Time {
			score = 2
		}
		if c.kind == schemas.TypeTime && score >= 0 && l.treatment(name) == secret.Keep && (score > bestScore || score == bestScore && latest > at) {
			at, bestScore, l.Guessed["at"] = latest, score, "the latest "+name
		}
	}
	return at
}

// Finish gives an event of Convert its place and its final id. repeats counts the equal rows before it.
func (l *Layout) Finish(event *schemas.Event, repeats uint32) {
	if event.ID = eventid.Repeat(event.ID, repeats); l.NewestFirst {
		event.Position = -event.Position
	}
	if l.MadeKey {
		event.Key = madeKey(event.ID)
		event.Fields.Items()[0] = event.Key
	}
	if l.Source.Kind == schemas.SourceExport {
		event.ID = eventid.At(event.ID, l.At)
	}
	if l.Source.Full { // so that it holds all its records, even if a partial export of that moment has them
		event.ID = eventid.Marked(event.ID, "full")
	}
}

// ContentTellsTime reports whether rows of one content have one time. Those of two equal hours may not.
func (l *Layout) ContentTellsTime() bool {
	return len(l.secondHour) == 0 && l.Source.RowNumber != l.Source.Time
}

// UseKey takes the workspace's key as it has been loaded anew.
func (l *Layout) UseKey(key *secret.Key) { l.key = key }

// Quotable reports whether a row's text can be shown once its named values are scrubbed. In CSV the
// names are in the header, so a column of credentials can't be found in a malformed row.
func (l *Layout) Quotable() bool {
	return l.json || !slices.ContainsFunc(l.profile.names, secret.Telling)
}

// find gives the column that the user means, forgiving letter case and spacing.
func (l *Layout) find(flag, name string) (string, error) {
	names := l.profile.names
	if slices.Contains(names, name) {
		return name, nil
	}
	wanted := fold.Name(cmp.Or(l.table.Says.Aliases[name], name))
	if i := slices.IndexFunc(names, func(n string) bool { return fold.Name(n) == wanted }); i >= 0 {
		return names[i], nil
	}
	advice := fmt.Sprintf("the columns are %.80q", names[:min(len(names), 60)])
	return "", &schemas.InputError{File: l.path, Line: 1, Cause: fmt.Sprintf("there is no column %q (%s)", name, flag), Advice: advice}
}

// Package layout works out how to read a file of rows: what it is, which columns are its key, time and
// actor, and each column's type. A survey of the file's start gives a first layout. Converting the whole
// file by it gathers evidence, and if that contradicts the layout, the file is converted again.
package layout

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"holdout/ingest/internal/dates"
	"holdout/ingest/internal/eventid"
	"holdout/ingest/internal/input"
	"holdout/ingest/internal/rows"
	"holdout/internal/secret"
	"holdout/schemas"
)

const sampleSize = 4 << 20

// Options are what the user said. What is left at its zero value is guessed.
type Options struct {
	As          schemas.SourceKind
	Entity      string
	Key         []string
	Time        string
	Actor       *string
	At          *time.Time
	Zone        string
	Dates       dates.Order
	NewestFirst *bool
	Nulls, Text []string
}

// Layout is how one file is read.
type Layout struct {
	Source *schemas.Source
	// At is the time of an export's events.
	At          int64
	NewestFirst bool
	// MadeKey says that the key is no column of the file, and is made from each row's id.
	MadeKey bool
	// Guessed says, for each of as, entity, key, time, actor and at that the user didn't give, how it was found.
	Guessed map[string]string

	path       string
	json       bool
	semicolons bool
	options    Options
	key        *secret.Key
	markers    *markerSet
	zone       *time.Location
	kin        []*schemas.Source // earlier sources of the entity
	profile    *Profile
	columns    map[string]column
	warnings   []string

	// While an export's key is only a guess, these are what to try if a later row refutes it.
	nextKeys  []keyChoice
	strongKey bool
	asHistory *roles
}

// Survey reads the start of a file. It gives nil for a file with no rows. earlier are the sources before it.
func Survey(ctx context.Context, file *input.File, options Options, earlier []*schemas.Source, key *secret.Key) (*Layout, error) {
	reader, err := rows.NewReader(file)
	if err != nil {
		return nil, err
	}
	l := &Layout{
		Source: &schemas.Source{Name: filepath.Base(file.Path)}, Guessed: map[string]string{},
		path: file.Path, json: reader.Header == nil, options: options, key: key,
		markers: newMarkerSet(options.Nulls), zone: time.UTC, profile: &Profile{},
	}
	s, err := l.takeSample(ctx, reader)
	if err != nil || len(s.rows) == 0 {
		return nil, err
	}
	if reader.Header != nil {
		l.warnings, l.semicolons = reader.Header.Renamed, reader.Header.Delimiter == ';'
	}
	if err := l.chooseRoles(s, earlier); err != nil {
		return nil, err
	}
	if l.Source.Zone = options.Zone; options.Zone == "" && len(l.kin) > 0 {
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

func (l *Layout) takeSample(ctx context.Context, reader *rows.Reader) (*sample, error) {
	s, size := &sample{layout: l}, 0
	var result Result
	c := l.newConverter(&result)
	l.profile = &result.Profile
	var firstBad []input.Bad
	for chunk, err := range reader.Chunks() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		var batch rows.Batch
		reader.Parse(chunk, &batch)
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
		if size += len(chunk.Text); size >= sampleSize && len(s.rows)+s.gaps > 0 {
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
		l.At, l.NewestFirst = l.exportTime(), false
		return
	}
	if l.NewestFirst = l.profile.newestFirst(); l.options.NewestFirst != nil {
		l.NewestFirst = *l.options.NewestFirst
	}
}

// Evidence takes the profile of the whole file in place of the survey's.
func (l *Layout) Evidence(whole *Profile) { l.profile = whole }

// Settle decides again, and reports whether the last conversion gave what the new layout would.
// fallback is a date order that another file of the entity proves.
func (l *Layout) Settle(fallback dates.Order) (same bool, err error) {
	before := *l
	l.decide(fallback)
	same = before.At == l.At && before.NewestFirst == l.NewestFirst
	for name, s := range l.profile.columns {
		same = same && before.column(name).readsAs(l.columns[name], s)
	}
	return same, l.ambiguity()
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
		if c.kind == schemas.TypeTime && score >= 0 && (score > bestScore || score == bestScore && latest > at) {
			at, bestScore, l.Guessed["at"] = latest, score, "the latest "+name
		}
	}
	return at
}

// Finish gives an event of Convert its place and its final id. repeats counts the equal rows before it.
func (l *Layout) Finish(event *schemas.Event, repeats uint32) {
	event.ID, event.Position = eventid.Repeat(event.ID, repeats), event.Line
	if l.NewestFirst {
		event.Position = -event.Line
	}
	if l.MadeKey {
		event.Key = madeKey(event.ID)
		event.Fields.Items()[0] = event.Key
	}
	if l.Source.Kind == schemas.SourceExport {
		event.ID = eventid.At(event.ID, l.At)
	}
}

// Quotable reports whether a row's text can be shown once its named values are scrubbed. In CSV the
// names are in the header, so a column of credentials can't be found in a malformed row.
func (l *Layout) Quotable() bool {
	return l.json || !slices.ContainsFunc(l.profile.names, secret.Telling)
}

// find gives the column that the user means, forgiving letter case and spaces around it.
func (l *Layout) find(flag, name string) (string, error) {
	names := l.profile.names
	if slices.Contains(names, name) {
		return name, nil
	}
	if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, strings.TrimSpace(name)) }); i >= 0 {
		return names[i], nil
	}
	advice := fmt.Sprintf("the columns are %.80q", names[:min(len(names), 60)])
	return "", &schemas.InputError{File: l.path, Line: 1, Cause: fmt.Sprintf("there is no column %q (%s)", name, flag), Advice: advice}
}

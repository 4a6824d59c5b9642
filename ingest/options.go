package ingest

import (
	"fmt"
	"regexp"
	"time"
	_ "time/tzdata" // so that --zone doesn't depend on what the machine has installed

	"holdout/ingest/internal/dates"
	"holdout/ingest/internal/layout"
	"holdout/schemas"
)

// Options say how to read files. Whatever is left at its zero value is worked out from each file.
type Options struct {
	As     schemas.SourceKind
	Entity string
	// Key names one column, or several; one of its items may list them with commas.
	Key  []string
	Time string
	// Actor may point to "" for none.
	Actor *string
	// At is when an export was taken.
	At *time.Time
	// Zone is the IANA zone of times that name none.
	Zone string
	// DayFirst settles dates such as 03/04/2016.
	DayFirst    *bool
	NewestFirst *bool
	// Nulls, unless nil, are all the texts besides the empty one that mean null in CSV.
	Nulls []string
	// Text names columns that stay text whatever they look like.
	Text []string
	// Rejects, if set, is a file that takes the bad rows, which otherwise stop everything.
	Rejects string
	// Progress, if set, is called as each pass over the files starts, with their size. The pass reports
	// the bytes it reads to add, and calls done at its end.
	Progress func(label string, total int64) (add func(int64), done func())
}

var entityName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_ .-]{0,99}$`)

func (o *Options) check() error {
	usage := func(advice, format string, args ...any) error {
		return &schemas.InputError{Cause: fmt.Sprintf(format, args...), Advice: advice}
	}
	_, unknownZone := time.LoadLocation(o.Zone)
	switch {
	case o.As != "" && o.As != schemas.SourceHistory && o.As != schemas.SourceExport && o.As != schemas.SourceTraffic:
		return usage("it is history, export or traffic", "--as %q is unknown", o.As)
	case o.At != nil && o.As != "" && o.As != schemas.SourceExport:
		return usage("leave it out", "--at says when an export was taken, and these files are --as %s", o.As)
	case o.Entity != "" && !entityName.MatchString(o.Entity):
		return usage("use up to 100 letters, digits, _ and -", "--entity %q can't name a table", o.Entity)
	case unknownZone != nil || o.Zone == "Local":
		return usage("give a name such as Europe/Rome", "--zone %q is not a time zone", o.Zone)
	case len(o.Nulls) > layout.MaxNulls:
		return usage("", "--null may be given up to %d times", layout.MaxNulls)
	}
	return nil
}

func (o *Options) forLayout() layout.Options {
	options := layout.Options{
		As: o.As, Entity: o.Entity, Key: o.Key, Time: o.Time, Actor: o.Actor, At: o.At, Zone: o.Zone,
		NewestFirst: o.NewestFirst, Nulls: o.Nulls, Text: o.Text,
	}
	if o.DayFirst != nil {
		if options.Dates = dates.MonthFirst; *o.DayFirst {
			options.Dates = dates.DayFirst
		}
	}
	return options
}

// Report says how one file was read, and what came of it.
type Report struct {
	File string `json:"file"`
	// Format is csv, jsonl, har or empty.
	Format string             `json:"format"`
	As     schemas.SourceKind `json:"as,omitempty"`
	Entity string             `json:"entity,omitempty"`
	Key    []string           `json:"key,omitempty"`
	Time   string             `json:"time,omitempty"`
	Actor  string             `json:"actor,omitempty"`
	At     *time.Time         `json:"at,omitempty"`
	Zone   string             `json:"zone,omitempty"`
	// Guessed says, for each of as, entity, key, time, actor and at that wasn't given, how it was found.
	Guessed     map[string]string      `json:"guessed,omitempty"`
	NewestFirst bool                   `json:"newest_first,omitempty"`
	RowNumber   string                 `json:"row_number,omitempty"`
	Columns     []schemas.SourceColumn `json:"columns,omitempty"`

	// Each row or entry is added, or a duplicate of an event that the log has, or rejected, or skipped.
	Added      int64            `json:"added"`
	Duplicates int64            `json:"duplicates"`
	Rejected   int64            `json:"rejected"`
	Skipped    map[string]int64 `json:"skipped,omitempty"`
	Warnings   []string         `json:"warnings,omitempty"`
}

func (r *Report) skip(why string, n int64) {
	if n > 0 && r.Skipped == nil {
		r.Skipped = map[string]int64{}
	}
	if n > 0 {
		r.Skipped[why] += n
	}
}

// Package options holds what the user says about how to read files.
package options

import (
	"fmt"
	"io"
	"regexp"
	"time"
	_ "time/tzdata" // so that --zone doesn't depend on what the machine has installed
	"unicode/utf8"

	"holdout/schemas"
)

// MaxNulls is how many null markers a user may name.
const MaxNulls = 64

// Options say how to read files. Whatever is left at its zero value is worked out from each file.
type Options struct {
	As     schemas.SourceKind
	Entity string
	// Key names one column, or several; one of its items may list them with commas.
	Key  []string
	Time string
	// Actor may point to "" for none.
	Actor *string
	// At is when an export was taken. Full says that it holds every record, so that the others are gone.
	At   *time.Time
	Full bool

	// Tables picks among the tables or sheets of a file that has several.
	Tables []string
	// HeaderLine is the line of CSV, or the row of a sheet, that holds the column names.
	HeaderLine int
	// Encoding is that of text files with no byte-order mark, by its name in the WHATWG Encoding Standard.
	Encoding string
	// Zone is the IANA zone of times that name none.
	Zone string
	// DayFirst settles dates such as 03/04/2016, and DecimalComma numbers such as 1,200.
	DayFirst     *bool
	DecimalComma *bool
	NewestFirst  *bool
	// Nulls, unless nil, are all the texts besides the empty one that mean null.
	Nulls []string
	// Text names columns that stay text whatever they look like.
	Text []string

	// Map gives the column or member that plays a role: field, old or new in a history with a row for each
	// changed field, or a part of a call in an access log. An empty name says that none does.
	Map map[string]string
	// Hosts are those whose calls are the system's; * stands for any text.
	Hosts []string

	// Drop and Pseudonym name fields of personal data. The workspace's key remembers them.
	Drop, Pseudonym []string

	// Rejects, if set, is a file that takes the bad rows, which otherwise stop everything.
	Rejects string
	// DryRun reads and counts, and writes nothing.
	DryRun bool
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Progress, if set, is called as each pass over the files starts, with their size. The pass reports
	// the bytes it reads to add, and calls done at its end.
	Progress func(label string, total int64) (add func(int64), done func())
}

var entityName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_ .-]*$`)

// Check refuses options that no file could fit.
func Check(o *Options) error {
	usage := func(advice, format string, args ...any) error {
		return &schemas.InputError{Cause: fmt.Sprintf(format, args...), Advice: advice}
	}
	_, unknownZone := time.LoadLocation(o.Zone)
	switch {
	case o.As != "" && o.As != schemas.SourceHistory && o.As != schemas.SourceExport && o.As != schemas.SourceTraffic:
		return usage("it is history, export or traffic", "--as %q is unknown", o.As)
	case o.At != nil && o.As != "" && o.As != schemas.SourceExport:
		return usage("leave it out", "--at says when an export was taken, and these files are --as %s", o.As)
	case o.Full && o.At == nil:
		return usage("give --at as well", "--full deletes the records that an export lacks, so it needs the time of the export")
	case o.Entity != "" && (!entityName.MatchString(o.Entity) || utf8.RuneCountInString(o.Entity) > 100):
		return usage("use up to 100 letters, digits, _ and -", "--entity %q can't name a table", o.Entity)
	case unknownZone != nil || o.Zone == "Local":
		return usage("give a name such as Europe/Rome", "--zone %q is not a time zone", o.Zone)
	case len(o.Nulls) > MaxNulls:
		return usage("", "--null may be given up to %d times", MaxNulls)
	case o.HeaderLine < 0:
		return usage("lines count from 1", "--header-line %d is not a line", o.HeaderLine)
	}
	return nil
}

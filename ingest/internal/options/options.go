// Package options holds what the user says about how to read files.
package options

import (
	"fmt"
	"regexp"
	"time"
	_ "time/tzdata" // so that --zone doesn't depend on what the machine has installed
	"unicode/utf8"

	"holdout/schemas"
)

// MaxNulls is how many null markers a user may name.
const MaxNulls = 64

// Options are the public ones.
type Options = schemas.IngestOptions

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

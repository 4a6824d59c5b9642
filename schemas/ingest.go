package schemas

import (
	"io"
	"time"
	_ "time/tzdata" // zones must not depend on the machine
)

// IngestOptions say how to read files, as the flags of `holdout ingest` do.
// Whatever is left at its zero value is worked out from each file.
type IngestOptions struct {
	As     SourceKind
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

package input

import (
	"regexp"
	"strings"

	"holdout/schemas"
)

// Format names a kind of file that has a reader.
type Format string

// The formats. A new one needs a case in detect and a reader in package ingest.
const (
	Empty     Format = "empty"
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
	HAR       Format = "har"
)

const (
	asUTF8  = "save it as UTF-8"
	asTable = "convert it to CSV or JSON Lines"
	unpack  = "unpack it, or use gzip"
)

// unread lists what is known by its first bytes and has no reader.
var unread = []struct{ magic, what, advice string }{
	{"\xff\xfe", "UTF-16 text", asUTF8},
	{"\xfe\xff", "UTF-16 text", asUTF8},
	{"PK\x03\x04", "an Excel workbook or a zip archive", "save or unpack it as CSV"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook", "save it as CSV"},
	{"PAR1\x15", "Parquet", asTable},
	{"SQLite format 3\x00", "an SQLite database", asTable},
	{"%PDF-", "a PDF document", asTable},
	{"\x28\xb5\x2f\xfd", "compressed with zstd", unpack},
	{"\xfd7zXZ", "compressed with xz", unpack},
	{"BZh91AY", "compressed with bzip2", unpack},
	{"\x1f\x8b", "compressed twice", "unpack it once"},
}

var (
	harStart   = regexp.MustCompile(`^\{\s*(?:"[^"]*"\s*:\s*"[^"]*"\s*,\s*)*"log"\s*:\s*\{\s*(?:"_[^"]*"|"(?:version|creator|browser|pages|entries|comment)")`)
	arrayStart = regexp.MustCompile(`^\[\s*(?:[\[\]{"]|$)`)
	tagStart   = regexp.MustCompile(`^<(?:[?!]|[\w:]+(?:\s+[\w:.]+=|>\s*<))`)
)

func detect(head string) (Format, *schemas.InputError) {
	refuse := func(what, advice string) (Format, *schemas.InputError) {
		return "", &schemas.InputError{Cause: "the file is " + what + ", which Holdout doesn't read", Advice: advice}
	}
	for _, known := range unread {
		if strings.HasPrefix(head, known.magic) {
			return refuse(known.what, known.advice)
		}
	}
	text := strings.TrimSpace(head)
	first, _, _ := strings.Cut(text, "\n")
	switch {
	case text == "" && len(head) < headSize/2:
		return Empty, nil
	case strings.Contains(first, "\x00"):
		return refuse("binary, or UTF-16 text", "save it as CSV or JSON Lines, in UTF-8")
	case harStart.MatchString(text):
		return HAR, nil
	case arrayStart.MatchString(text):
		return refuse("a JSON array", "make it JSON Lines, for example with: jq -c '.[]'")
	case strings.TrimSpace(first) == "{":
		return refuse("JSON spread over several lines", "make it JSON Lines, one record a line, for example with jq -c")
	case tagStart.MatchString(text):
		return refuse("XML (such as XES) or HTML", asTable)
	case strings.Contains(strings.TrimSpace(first), "\r") && !strings.Contains(text, "\r\n"):
		return refuse("text whose lines end in a carriage return alone", "save it with Unix or Windows line endings")
	case strings.HasPrefix(text, "{"):
		return JSONLines, nil
	}
	return CSV, nil
}

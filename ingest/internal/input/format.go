package input

import (
	"regexp"
	"strings"

	"holdout/schemas"
)

// Format is what the first bytes of a file say of it.
type Format string

// The formats. A new one needs a case in detect and one in package ingest's surveyFile.
const (
	Empty    Format = "empty"
	CSV      Format = "csv"
	JSON     Format = "json"
	HAR      Format = "har"
	XES      Format = "xes"
	Parquet  Format = "parquet"
	Workbook Format = "xlsx"
	zipped   Format = "zip"
)

const (
	asTable = "convert it to CSV, JSON Lines or Parquet"
	unpack  = "unpack it, or use gzip, zstd or zip"
)

// unread lists what is known by its first bytes and has no reader.
var unread = []struct{ magic, what, advice string }{
	{"\xd0\xcf\x11\xe0", "an Excel 97-2003 workbook, or a workbook with a password", "save it as xlsx or CSV, with no password"},
	{"SQLite format 3\x00", "an SQLite database", asTable},
	{"%PDF-", "a PDF document", asTable},
	{"Obj\x01", "Avro", asTable},
	{"ARROW1\x00", "an Arrow file", asTable},
	{"\xfd7zXZ", "compressed with xz", unpack},
	{"7z\xbc\xaf", "a 7-Zip archive", unpack},
	{"BZh91AY", "compressed with bzip2", unpack},
	{gzipMagic, "compressed more than twice", "unpack it"},
	{zstdMagic, "compressed more than twice", "unpack it"},
}

var (
	harStart   = regexp.MustCompile(`^\{\s*(?:"[^"]*"\s*:\s*"[^"]*"\s*,\s*)*"log"\s*:\s*\{\s*(?:"_[^"]*"|"(?:version|creator|browser|pages|entries|comment)")`)
	arrayStart = regexp.MustCompile(`^\[\s*(?:[\[\]{"]|$)`)
	tagStart   = regexp.MustCompile(`^<(?:[?!]|[\w:]+(?:\s+[\w:.]+=|>\s*<))`)
	xesStart   = regexp.MustCompile(`(?s)^(?:<\?.*?\?>\s*|<!--.*?-->\s*)*<(?:\w+:)?log[\s>/]`)
)

func refusal(what, advice string) *schemas.InputError {
	return &schemas.InputError{Cause: "the file is " + what + ", which Holdout doesn't read", Advice: advice}
}

// detectBinary gives "" for what may be text.
func detectBinary(head string) (Format, *schemas.InputError) {
	switch {
	case strings.HasPrefix(head, "PK\x03\x04"), strings.HasPrefix(head, "PK\x05\x06"):
		return zipped, nil
	case strings.HasPrefix(head, "PAR1\x15"):
		return Parquet, nil
	case len(head) > 512 && head[257:262] == "ustar" && head[99] == 0:
		return "", refusal("a tar archive", "unpack it and name the folder, or use zip")
	}
	for _, known := range unread {
		if strings.HasPrefix(head, known.magic) {
			return "", refusal(known.what, known.advice)
		}
	}
	return "", nil
}

func detectText(head string) (Format, *schemas.InputError) {
	text := strings.TrimSpace(head)
	first, _, _ := strings.Cut(text, "\n")
	switch {
	case text == "" && len(head) < HeadSize/2:
		return Empty, nil
	case strings.Contains(first, "\x00"):
		return "", refusal("binary", asTable)
	case harStart.MatchString(text):
		return HAR, nil
	case arrayStart.MatchString(text), strings.HasPrefix(text, "{"):
		return JSON, nil
	case xesStart.MatchString(text):
		return XES, nil
	case tagStart.MatchString(text):
		return "", refusal("HTML, or XML other than XES", asTable)
	}
	return CSV, nil
}

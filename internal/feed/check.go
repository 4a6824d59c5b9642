package feed

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"holdout/internal/plain"
	"holdout/schemas"
)

// otherFormats are the endings of files that have no JSON record on each line.
var otherFormats = []string{".csv", ".tsv", ".gz", ".zst", ".zip", ".xlsx", ".parquet", ".xes"}

// CheckFile refuses what would only give dead letters.
func CheckFile(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return &schemas.InputError{File: path, Cause: plain.Cause(err)}
	case !info.Mode().IsRegular():
		return &schemas.InputError{File: path, Cause: "only a plain file can be followed"}
	}
	file, err := os.Open(path)
	if err != nil {
		return &schemas.InputError{File: path, Cause: plain.Cause(err)}
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, 64)).ReadString('\n') // a file that can't be read fails later
	wide := strings.HasPrefix(line, "\xff\xfe") || strings.HasPrefix(line, "\xfe\xff")
	line = strings.TrimPrefix(line, string(byteOrderMark))
	document := strings.HasSuffix(line, "\n") && strings.TrimSpace(line) == "{" || strings.HasPrefix(line, `{"log":{`) || jsonList.MatchString(line)
	if wide || document || slices.Contains(otherFormats, strings.ToLower(filepath.Ext(path))) {
		return &schemas.InputError{
			File: path, Cause: "only a file with one JSON record on each line, in UTF-8, can be followed",
			Advice: "run `holdout ingest` on this one whenever it has grown, which adds only what is new",
		}
	}
	return nil
}

var jsonList = regexp.MustCompile(`^\[\s*(\{|$)`)

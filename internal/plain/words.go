package plain

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
)

// Cause gives a file's error without the operation and the path, for a message that names the file itself.
func Cause(err error) string { return cmp.Or(errors.Unwrap(err), err).Error() }

// Percent rounds down, so that only a perfect result reads 100%. Of nothing it gives a dash.
func Percent(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	hundredths := int64(part) * 10000 / int64(whole)
	return fmt.Sprintf("%d.%02d%%", hundredths/100, hundredths%100)
}

// Floor rounds a score down to tenths, so that only a perfect one reads 100.
func Floor(score float64) float64 {
	const slack = 1e-9 // 58.3 may be held as 58.29999...
	return math.Floor(score*10+slack) / 10
}

// ShellWord quotes text so that a POSIX shell takes it for one word.
func ShellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

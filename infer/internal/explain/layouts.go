package explain

import (
	"regexp"
	"strings"
	"time"
)

var isoTime = regexp.MustCompile(`^\d{4}-\d\d-\d\d(?:([T ._])\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?)?$`)

// SpellsTime reports whether text is a date or a time in a form that Layouts knows.
func SpellsTime(text string) bool { return isoTime.MatchString(text) }

// Layouts gives the formats in which a time may have been written. The sample must spell one.
func Layouts(sample string) []string {
	parts := isoTime.FindStringSubmatch(sample)
	if parts[1] == "" {
		return []string{time.DateOnly}
	}
	var zone string
	switch offset := strings.ReplaceAll(parts[3], ":", ""); {
	case offset == "Z":
		zone = "Z07:00"
	case offset != "":
		if zone = "-0700"; offset != parts[3] {
			zone = "-07:00"
		}
		if offset[1:] != "0000" {
			zone += "@" + offset[:3] + ":" + offset[3:]
		}
	}
	start := time.DateOnly + parts[1] + time.TimeOnly
	if parts[2] == "" {
		return []string{start + zone, start + ".000000" + zone, start + ".999999" + zone}
	}
	return []string{start + "." + strings.Repeat("0", min(9, len(parts[2])-1)) + zone, start + ".999999" + zone}
}

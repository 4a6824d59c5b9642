package value

import (
	"strings"
	"time"
)

var isoLayouts = []string{
	"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
	"2006-01-02T15:04Z07:00", "2006-01-02T15:04",
}

// ParseTime reads an ISO 8601 date, or a date and time joined by T or a space. With no zone it is UTC.
func ParseTime(text string) (V, bool) {
	const date = len(time.DateOnly)
	if len(text) < date || len(text) > 40 || text[4] != '-' || text[7] != '-' {
		return V{}, false
	}
	layouts := isoLayouts
	if len(text) == date {
		layouts = []string{time.DateOnly}
	}
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return Time(t), true
		}
	}
	return V{}, false
}

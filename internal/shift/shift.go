// Package shift moves the times in text and in JSON, keeping the way in which each was written.
package shift

import (
	"regexp"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Shift is a distance in time. The zero value moves nothing.
type Shift struct {
	// by moves instants, and days moves dates that have no time of day.
	by   time.Duration
	days int
	// from is the moment near which a date with no year lies.
	from time.Time
}

// New gives the shift that moves a moment by a whole number of minutes.
func New(moment time.Time, by time.Duration) Shift {
	days := moment.Add(by).Truncate(day).Sub(moment.Truncate(day)) / day
	return Shift{by: by, days: int(days), from: moment.UTC()}
}

// To gives the shift that moves a moment to within the minute before now. Whole minutes keep times that
// are written without seconds exact.
func To(moment, now time.Time) Shift {
	by := now.Sub(moment).Truncate(time.Minute)
	if moment.Add(by).After(now) {
		by -= time.Minute
	}
	return New(moment, by)
}

// By gives the distance.
func (s Shift) By() time.Duration { return s.by }

// Back gives the shift that undoes this one.
func (s Shift) Back() Shift { return Shift{by: -s.by, days: -s.days, from: s.from.Add(s.by)} }

// move leaves alone the times that systems write for "never" and "for ever".
func (s Shift) move(t time.Time, dateOnly bool) time.Time {
	switch {
	case t.Year() < 1000 || t.Year() >= 9000 || t.Unix() == 0:
		return t
	case dateOnly:
		return t.AddDate(0, 0, s.days)
	}
	return t.Add(s.by)
}

// Seconds, fractions and the zone need no change, so the pattern stops before them. It also finds times in URLs.
var isoTime = regexp.MustCompile(`(\d{4}-\d\d-\d\d)(?:([Tt +]|%20)(\d\d)(:|%3[Aa])(\d\d))?`)

// Text moves the ISO 8601 dates and times in a text. Back undoes it exactly.
func (s Shift) Text(text string) string {
	if s.by == 0 || len(text) < len(time.DateOnly) || !strings.Contains(text, "-") {
		return text
	}
	return replace(isoTime, text, func(g []string) string {
		if g[2] == "" {
			if t, err := time.Parse(time.DateOnly, g[1]); err == nil {
				return s.move(t, true).Format(time.DateOnly)
			}
		} else if t, err := time.Parse(time.DateOnly+"1504", g[1]+g[3]+g[5]); err == nil {
			t = s.move(t, false)
			return t.Format(time.DateOnly) + g[2] + t.Format("15") + g[4] + t.Format("04")
		}
		return g[0]
	})
}

// replace rewrites the matches that stand by themselves: a date within a name such as INV-2016-04-15 is no time.
func replace(pattern *regexp.Regexp, text string, rewrite func(groups []string) string) string {
	var out strings.Builder
	done := 0
	for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
		before, after := text[max(0, at[0]-18):at[0]], text[at[1]:min(len(text), at[1]+11)]
		if joinedBefore.MatchString(before) && !openBefore.MatchString(before) || joinedAfter.MatchString(after) && !openAfter.MatchString(after) {
			continue
		}
		groups := make([]string, len(at)/2)
		for i := range groups {
			if at[2*i] >= 0 {
				groups[i] = text[at[2*i]:at[2*i+1]]
			}
		}
		out.WriteString(text[done:at[0]] + rewrite(groups))
		done = at[1]
	}
	return out.String() + text[done:]
}

var (
	joinedBefore = regexp.MustCompile(`[A-Za-z0-9][-_]?$`)
	joinedAfter  = regexp.MustCompile(`^(\d|[_-][A-Za-z0-9])`)
	// An escape in a URL or in JSON, and the dash of a range or of a zone, join nothing.
	openBefore = regexp.MustCompile(`(%[0-9A-Fa-f]{2}|\\[nt]|\\u[0-9A-Fa-f]{4}|\d{4}-\d\d-\d\d-)$`)
	openAfter  = regexp.MustCompile(`^-(\d{4}-\d\d-\d\d|\d\d(:|%3[Aa])\d\d|[01]\d[034][05]\b)`)
)

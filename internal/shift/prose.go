package shift

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	monthName = `(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b`
	dayName   = `(?:Mon|Tue|Tues|Wed|Wednes|Thu|Thurs|Fri|Sat|Satur|Sun)(?:day)?`
	dayNumber = `(\d\d?)(?:st|nd|rd|th)?\b`
	clockTime = `(?:(,? (?:at )?)(\d\d?):(\d\d)(:\d\d)?(?: ?([AaPp][Mm])\b)?)?`
)

var (
	// The groups: weekday; month and day, or day and month; year; then those of clockTime.
	spelled = regexp.MustCompile(`(?:(` + dayName + `),? )?(?:(` + monthName + `)\.? ` + dayNumber + `|` + dayNumber + ` (?:of )?(` + monthName + `))` +
		`(?:,? (\d{4})\b)?` + clockTime)
	slashed = regexp.MustCompile(`(\d{4}/\d\d?/\d\d?)` + clockTime)
)

// Prose is Text for instructions and reports: it also moves dates in English words, and such as 2016/04/15.
// Their spelling may change.
func (s Shift) Prose(text string) string {
	if s.by == 0 {
		return text
	}
	text = replace(slashed, s.Text(text), func(g []string) string {
		date, err := time.Parse("2006/1/2", g[1])
		if err != nil {
			return g[0]
		}
		date, clock := s.moveWithClock(date, g[2:])
		return date.Format("2006/01/02") + clock
	})
	return replace(spelled, text, s.moveSpelled)
}

func (s Shift) moveSpelled(g []string) string {
	weekday, month, number, year := g[1], g[2]+g[5], g[3]+g[4], g[6]
	date, err := time.Parse("Jan 2 2006", month[:3]+" "+number+" "+cmp.Or(year, "2000"))
	if err != nil {
		return g[0]
	}
	if year == "" {
		date = s.nearest(date)
	}
	date, clock := s.moveWithClock(date, g[7:])
	layout := "January 2, 2006"
	if g[2] == "" {
		layout = "2 January 2006"
	}
	if weekday != "" {
		layout = "Monday, " + layout
	}
	return date.Format(layout) + clock
}

// nearest puts a day of the year into the year in which it is closest to the moment.
func (s Shift) nearest(date time.Time) time.Time {
	var best time.Time
	for year := s.from.Year() - 1; year <= s.from.Year()+1; year++ {
		if t := date.AddDate(year-date.Year(), 0, 0); t.Sub(s.from).Abs() < best.Sub(s.from).Abs() {
			best = t
		}
	}
	return best
}

// moveWithClock takes the groups of clockTime, and gives the new date and the text of its time of day.
func (s Shift) moveWithClock(date time.Time, g []string) (time.Time, string) {
	lead, seconds, half := g[0], g[3], strings.ToUpper(g[4])
	if lead == "" {
		return s.move(date, true), ""
	}
	hour, _ := strconv.Atoi(g[1]) // both are digits
	minute, _ := strconv.Atoi(g[2])
	if half != "" {
		if hour %= 12; half == "PM" {
			hour += 12
		}
	}
	t := s.move(date.Add(time.Duration(hour)*time.Hour+time.Duration(minute)*time.Minute), false)
	if half != "" {
		return t, lead + t.Format("3:04") + seconds + t.Format(" PM")
	}
	return t, lead + t.Format("15:04") + seconds
}

package claims

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"holdout/schemas/value"
)

const (
	monthPattern = `(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b`
	dayPattern   = `(\d{1,2})(?:st|nd|rd|th)?\b`
	weekday      = `(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?,? )?`
	monthNames   = "janfebmaraprmayjunjulaugsepoctnovdec"
	longestDate  = 48
)

var (
	isoDate    = regexp.MustCompile(`^(\d{4})[-/](\d\d)[-/](\d\d)`)
	slashDate  = regexp.MustCompile(`^(\d{1,2})[/.](\d{1,2})[/.](\d{4})\b`)
	monthFirst = regexp.MustCompile(`^(?i)` + weekday + monthPattern + `\.? ` + dayPattern + `(?:,? (\d{4})\b)?`)
	dayFirst   = regexp.MustCompile(`^(?i)` + weekday + dayPattern + `[ -](?:of )?` + monthPattern + `(?:,?[ -](\d{4})\b)?`)
	clock      = regexp.MustCompile(`^(?:T|,? (?:at )?)(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)?(?i: ?([ap])m\b)?`)
	zone       = regexp.MustCompile(`^(?:(Z\b| ?\(?(?:UTC|GMT)\b\)?)?([+-]\d\d?):?(\d\d)?\b|(Z\b| (?:UTC|GMT)\b)|( [A-Z]{1,3}T\b| \(?local(?: time)?\)?))`)
	dateStarts = setOf("jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun")
)

// date is a day or a moment as a report gives it.
type date struct {
	// year is 0 if it wasn't given.
	year, month, day int
	// swappable means that day and month may be the other way round.
	swappable bool
	timed     bool
	// sinceMidnight is in UTC, so it may be negative or over a day.
	sinceMidnight time.Duration
	// local means a zone whose offset isn't known.
	local bool
}

// dateAt reads a date at the start of text, and gives its length.
func dateAt(text string) (*date, int) {
	text = text[:min(len(text), longestDate)]
	if len(text) < 5 || !allDigits(text[:1]) && !dateStarts[strings.ToLower(text[:3])] {
		return nil, 0
	}
	d, n := dayAt(text)
	if d == nil || d.month < 1 || d.month > 12 || d.day < 1 || d.day > 31 {
		return nil, 0
	}
	if m := clock.FindStringSubmatch(text[n:]); m != nil {
		hour := atoi(m[1])
		if m[4] != "" {
			hour %= 12
		}
		if strings.EqualFold(m[4], "p") {
			hour += 12
		}
		d.timed, d.sinceMidnight = true, time.Duration(hour*3600+atoi(m[2])*60+atoi(m[3]))*time.Second
		n += len(m[0])
	}
	if m := zone.FindStringSubmatch(text[n:]); m != nil && (d.timed || m[2] == "") {
		offset := time.Duration(atoi(strings.TrimLeft(m[2], "+-"))*60+atoi(m[3])) * time.Minute
		if strings.HasPrefix(m[2], "-") {
			offset = -offset
		}
		d.sinceMidnight, d.local = d.sinceMidnight-offset, m[5] != ""
		n += len(m[0])
	}
	// A key may start like a date.
	if rest := text[n:]; rest != "" && (isAlphanumeric(rune(rest[0])) && rest[0] < 0x80 || len(rest) > 1 && rest[0] == '-' && allDigits(rest[1:2])) {
		return nil, 0
	}
	return d, n
}

func dayAt(text string) (*date, int) {
	month := func(name string) int { return strings.Index(monthNames, strings.ToLower(name[:3]))/3 + 1 }
	if m := isoDate.FindStringSubmatch(text); m != nil {
		return &date{year: atoi(m[1]), month: atoi(m[2]), day: atoi(m[3])}, len(m[0])
	}
	if m := slashDate.FindStringSubmatch(text); m != nil {
		a, b := atoi(m[1]), atoi(m[2])
		return &date{year: atoi(m[3]), month: min(a, b), day: max(a, b), swappable: max(a, b) <= 12}, len(m[0])
	}
	if m := monthFirst.FindStringSubmatch(text); m != nil {
		return &date{year: atoi(m[3]), month: month(m[1]), day: atoi(m[2])}, len(m[0])
	}
	if m := dayFirst.FindStringSubmatch(text); m != nil && m[2] != "may" {
		return &date{year: atoi(m[3]), month: month(m[2]), day: atoi(m[1])}, len(m[0])
	}
	return nil, 0
}

func atoi(digits string) int {
	n, _ := strconv.Atoi(digits) // The patterns let only a few digits through, and none means 0.
	return n
}

// fits says whether the date can stand for a moment. A time of day that is off by whole half hours may be in another zone.
func (d *date) fits(t time.Time) truth {
	year := d.year
	if year == 0 {
		year = t.Year()
	}
	days := []time.Time{time.Date(year, time.Month(d.month), d.day, 0, 0, 0, 0, time.UTC)}
	if d.swappable {
		days = append(days, time.Date(year, time.Month(d.day), d.month, 0, 0, 0, 0, time.UTC))
	}
	const widestZone, day = 14 * time.Hour, 24 * time.Hour
	best := no
	for _, midnight := range days {
		since := t.Sub(midnight)
		off := (since - d.sinceMidnight).Abs()
		sameDay := since >= 0 && since < day
		switch {
		case d.timed && off < time.Minute, !d.timed && sameDay:
			return yes
		case d.timed && sameDay && (off < 5*time.Minute || d.sinceMidnight == 0),
			d.timed && off <= widestZone && (off+time.Minute)%(30*time.Minute) < 2*time.Minute,
			d.local && since > -widestZone && since < day+widestZone:
			best = maybe
		}
	}
	return best
}

// moments gives the instant that a value holds and, for text with an offset, also the time on its own clock.
func moments(v value.V) []time.Time {
	if v.Kind() == value.KindTime {
		return []time.Time{v.Time()}
	}
	if v.Kind() != value.KindText {
		return nil
	}
	var all []time.Time
	text := v.String()
	for _, form := range []string{text, text[:min(len(text), len(time.DateTime))]} {
		if t, ok := value.ParseTime(form); ok {
			all = append(all, t.Time())
		}
	}
	return slices.Compact(all)
}

func (d *date) fitsValue(v value.V) truth {
	best := no
	for _, t := range moments(v) {
		best = max(best, d.fits(t))
	}
	return best
}

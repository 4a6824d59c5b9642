package checks

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"holdout/internal/probe"
	"holdout/schemas/value"
)

// date is a day as an answer writes it. Its year is 0 if it isn't given.
type date struct {
	written          string
	year, month, day int
	// open means that it is all numbers with the year last, so that day and month may be the other way round.
	open bool
}

const (
	monthNames = "janfebmaraprmayjunjulaugsepoctnovdec"
	monthPart  = `(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b`
	dayPart    = `(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?\b`
)

var spellings = []*regexp.Regexp{
	regexp.MustCompile(`\b(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?:t\d\d:[\d:.]+(?:z|[+-][\d:]+)?|\b)`),
	regexp.MustCompile(`\b(?P<open>)(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.](?P<year>\d{4})\b`),
	regexp.MustCompile(`\b` + dayPart + `\.?[ -](?:of )?` + monthPart + `(?:\.?,?[ -](?P<year>\d{4})\b)?`),
	regexp.MustCompile(`\b` + monthPart + `\.? (?:the )?` + dayPart + `(?:,? (?P<year>\d{4})\b)?`),
}

// dates finds the dates in folded text, and gives the text without them.
func dates(text string) (found []date, rest string) {
	for _, spelling := range spellings {
		var kept strings.Builder
		from := 0
		for _, at := range spelling.FindAllStringSubmatchIndex(text, -1) {
			if d, ok := readDate(spelling, text, at); ok {
				found = append(found, d)
				kept.WriteString(text[from:at[0]] + "|")
				from = at[1]
			}
		}
		text = kept.String() + text[from:]
	}
	return found, text
}

var (
	amountBefore = regexp.MustCompile(`(?:\p{Sc}|\d[.,])$`)
	verbAfter    = regexp.MustCompile(`^ (?:be|not|apply|change|vary|have)\b`)
)

func readDate(spelling *regexp.Regexp, text string, at []int) (date, bool) {
	part := func(name string) string { return string(spelling.ExpandString(nil, "${"+name+"}", text, at)) }
	d := date{written: text[at[0]:at[1]], open: spelling.SubexpIndex("open") >= 0}
	d.year, _ = strconv.Atoi(part("year"))
	d.month, _ = strconv.Atoi(part("month"))
	d.day, _ = strconv.Atoi(part("day"))
	if name := part("name"); name != "" {
		d.month = strings.Index(monthNames, name[:3])/3 + 1
	}
	// "$25 may apply" is no date.
	isVerb := strings.HasSuffix(d.written, "may") && verbAfter.MatchString(text[at[1]:min(len(text), at[1]+10)])
	return d, !isVerb && !amountBefore.MatchString(text[max(0, at[0]-4):at[0]])
}

func testDate(c *probe.Check, text string) string {
	moment, _ := value.ParseTime(c.Value.String())
	year, month, day := moment.Time().Date()
	found, _ := dates(fold(text))
	var misfits []string
	for _, d := range found {
		switch {
		case d.open && (d.month > 12 || d.day <= 12 && c.Order == "month-first"):
			d.day, d.month = d.month, d.day
		case d.open && d.day <= 12 && d.day != d.month && c.Order == "":
			d.written, d.day = d.written+" (ambiguous without order:)", 0
		}
		if d.day != day || d.month != int(month) || d.year != 0 && d.year != year {
			misfits = append(misfits, d.written)
		}
	}
	return compare(len(found), misfits, c.In != "", moment.Time().Format(time.DateOnly), "date")
}

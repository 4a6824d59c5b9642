package layout

import (
	"cmp"
	"math"
	"strings"

	"holdout/ingest/internal/dates"
	"holdout/schemas"
)

// class is what a cell looks like by itself.
type class uint8

const (
	classEmpty class = iota
	classMarker
	classBool
	classInt
	classDecimal
	classStyled // a number such as 1,200.50 or 12,5
	classDate
	classText
	classNested
	classes
)

// sign is something seen in at least one cell of a column.
type sign uint32

const (
	sawWord          sign = 1 << iota // text with no digit
	sawNonCode                        // text that isn't a few capitals
	sawNonSymbol                      // text of more than two bytes
	sawBareText                       // text that isn't in needless quotes
	sawProse                          // text that isn't a number with separators
	sawPointOnly                      // a number that can't have a decimal comma
	sawCommaOnly                      // one that can't have a decimal point
	sawDoubtfulComma                  // one of those that doesn't look like an amount of money
	sawPointFraction
	sawCommaFraction
	sawSpaced
	sawTwoSymbols
	sawNonSerial // a number that a spreadsheet would not show as a date of our time
	sawFarSerial // one that it would show as a date, but not of recent years
	sawOpenDate
	sawShortYear
	sawZoneless
	sawNonISO
)

type witness struct {
	line int64
	text string
}

func (w *witness) note(line int64, text string) {
	if w.line == 0 {
		w.line, w.text = line, strings.Clone(text)
	}
}

// stats is the evidence on one column. A run of equal cells counts once.
type stats struct {
	counts [classes]int64
	signs  sign
	// markers and bareMarkers have a bit for each null marker seen, and for each seen outside quotes.
	markers, bareMarkers uint64

	dayFirst, monthFirst int64 // dates that allow only that order
	latestDay            int64 // the latest date, read day first
	latestMonth          int64
	firstText, ambiguous witness

	openNumber witness // a number that each decimal mark reads differently
	rounded    witness // a long number as a spreadsheet shortens it
	symbol     rune

	oddKey witness // a key that may look the same as another
}

func newStats() *stats { return &stats{latestDay: math.MinInt64, latestMonth: math.MinInt64} }

func (s *stats) saw(sign sign) bool { return s.signs&sign != 0 }

// values counts the cells that can't be null.
func (s *stats) values() (n int64) {
	for _, count := range s.counts[classBool:] {
		n += count
	}
	return n
}

func (s *stats) merge(later *stats) {
	for class, n := range later.counts {
		s.counts[class] += n
	}
	s.signs |= later.signs
	s.markers |= later.markers
	s.bareMarkers |= later.bareMarkers
	s.dayFirst += later.dayFirst
	s.monthFirst += later.monthFirst
	s.latestDay, s.latestMonth = max(s.latestDay, later.latestDay), max(s.latestMonth, later.latestMonth)
	s.firstText.note(later.firstText.line, later.firstText.text)
	s.ambiguous.note(later.ambiguous.line, later.ambiguous.text)
	s.oddKey.note(later.oddKey.line, later.oddKey.text)
	s.rounded.note(later.rounded.line, later.rounded.text)
	s.openNumber.note(later.openNumber.line, later.openNumber.text)
	if s.symbol = cmp.Or(s.symbol, later.symbol); later.symbol != 0 && later.symbol != s.symbol {
		s.signs |= sawTwoSymbols
	}
}

// Profile is the evidence from some rows of a file.
type Profile struct {
	names   []string // in the order first seen
	columns map[string]*stats
	// These count neighbouring rows whose time rises or falls: of one record, and of any.
	recordUp, recordDown, up, down int64
	// These are the first lines where a record's time steps as it could at the end of daylight saving.
	upAtNight, downAtNight int64
	repeated               []repeated
}

func (p *Profile) column(name string) *stats {
	s := p.columns[name]
	if s == nil {
		if p.columns == nil {
			p.columns = map[string]*stats{}
		}
		s = newStats()
		p.names, p.columns[name] = append(p.names, name), s
	}
	return s
}

// Merge adds the evidence of the rows that follow.
func (p *Profile) Merge(later *Profile) {
	for _, name := range later.names {
		p.column(name).merge(later.columns[name])
	}
	p.recordUp += later.recordUp
	p.recordDown += later.recordDown
	p.up += later.up
	p.down += later.down
	p.upAtNight, p.downAtNight = cmp.Or(p.upAtNight, later.upAtNight), cmp.Or(p.downAtNight, later.downAtNight)
	p.repeated = append(p.repeated, later.repeated...)
}

// Width is the number of distinct column names.
func (p *Profile) Width() int { return len(p.names) }

func (p *Profile) step(before, after *schemas.Event) {
	if before.Time == after.Time {
		return
	}
	steps, recordSteps, atNight := &p.up, &p.recordUp, &p.upAtNight
	if after.Time < before.Time {
		steps, recordSteps, atNight = &p.down, &p.recordDown, &p.downAtNight
	}
	if !after.Key.Equal(before.Key) {
		*steps++
		return
	}
	if *recordSteps++; *atNight == 0 && couldRepeat(before.Time, after.Time) {
		*atNight = after.Line
	}
}

// newestFirst goes by each record's own rows if they show a direction, since a file may be sorted by key.
// One step back in time may be a stray row, so a lone one counts only if the whole file agrees.
func (p *Profile) newestFirst() bool {
	if p.recordUp+p.recordDown > 1 {
		return p.recordDown > 2*p.recordUp
	}
	return p.recordUp == 0 && p.down+p.recordDown > 2*p.up
}

func (s *stats) observe(c *cell, text string, line int64, quoted bool) {
	s.counts[c.class]++
	switch c.class {
	case classMarker:
		if s.markers |= c.marker; !quoted {
			s.bareMarkers |= c.marker
		}
	case classInt:
		s.observeSerial(text)
	case classDecimal:
		s.observeSerial(text)
		s.observeDecimal(text, line)
	case classStyled:
		s.observeNumber(c.styled, text, line)
		s.observeText(text, quoted)
	case classText:
		s.firstText.note(line, text)
		s.observeText(text, quoted)
	case classDate:
		s.observeDate(&c.date, text, line)
	}
}

func (s *stats) observeText(text string, quoted bool) {
	if !quoted {
		s.signs |= sawBareText
	}
	if len(text) > 2 {
		s.signs |= sawNonSymbol
	}
	if !s.saw(sawNonCode) && (len(text) > 5 || strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "") {
		s.signs |= sawNonCode
	}
	if !s.saw(sawProse) && !separatedNumber.MatchString(text) {
		s.signs |= sawProse
	}
	if !s.saw(sawWord) && text[len(text)-1]-'0' > 9 && !strings.ContainsAny(text, "0123456789") {
		s.signs |= sawWord
	}
}

func (s *stats) observeDate(date *dates.Date, text string, line int64) {
	if !date.Zoned {
		s.signs |= sawZoneless
	}
	if !date.Open {
		return
	}
	if s.signs |= sawOpenDate; date.ShortYear {
		s.signs |= sawShortYear
	}
	switch {
	case date.Ambiguous():
		s.ambiguous.note(line, text)
	case !date.Allows(dates.MonthFirst):
		s.dayFirst++
	case !date.Allows(dates.DayFirst):
		s.monthFirst++
	}
}

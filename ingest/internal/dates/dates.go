// Package dates reads the usual spellings of dates without being told a layout, and leaves it to the
// caller whether 03/04/2016 is in March or April.
package dates

import (
	"slices"
	"strings"
	"time"
)

// Order says which of two leading numbers is the day.
type Order string

// The orders.
const (
	DayFirst   Order = "day-first"
	MonthFirst Order = "month-first"
)

// Date is a date as it was written.
type Date struct {
	// Open says that day and month are both numbers ahead of the year, so that an Order is needed.
	Open bool
	// ShortYear says that the year had two digits: 69 to 99 are in the 1900s, the others in the 2000s.
	ShortYear bool
	HasClock  bool
	Zoned     bool

	year, month, day int // if Open, as read month first
	clock            time.Duration
	offset           int // seconds east of UTC
}

// Allows reports whether the date exists when read in that order.
func (d *Date) Allows(order Order) bool {
	month, day := d.in(order)
	if month < 1 || month > 12 || day < 1 {
		return false
	}
	return day <= 28 || day <= daysIn(d.year, month)
}

// Ambiguous reports whether the two orders give two dates.
func (d *Date) Ambiguous() bool { return d.Open && d.month != d.day && d.month <= 12 && d.day <= 12 }

func (d *Date) in(order Order) (month, day int) {
	if d.Open && order == DayFirst {
		return d.day, d.month
	}
	return d.month, d.day
}

// Micros gives the instant, in microseconds since 1970. A date that names no zone is in zone; if clocks there
// showed it twice, it is the first time.
func (d *Date) Micros(order Order, zone *time.Location) (int64, bool) {
	micros, _, ok := d.Instants(order, zone)
	return micros, ok
}

// Instants is Micros, and also says how much later the clocks showed the same again, if they did.
func (d *Date) Instants(order Order, zone *time.Location) (first, shift int64, ok bool) {
	if !d.Allows(order) {
		return 0, 0, false
	}
	month, day := d.in(order)
	if d.Zoned || zone == time.UTC {
		return (dayNumber(d.year, month, day)*86400-int64(d.offset))*1e6 + d.clock.Microseconds(), 0, true
	}
	t := time.Date(d.year, time.Month(month), day, 0, 0, int(d.clock/time.Second), int(d.clock%time.Second), zone)
	start, end := t.ZoneBounds()
	if back := putBack(start); t.Sub(start) < back {
		return t.Add(-back).UnixMicro(), back.Microseconds(), true
	}
	if back := putBack(end); back > 0 && end.Sub(t) <= back {
		return t.UnixMicro(), back.Microseconds(), true
	}
	return t.UnixMicro(), 0, true
}

// putBack gives how far the clocks went back at a zone's change.
func putBack(change time.Time) time.Duration {
	if change.IsZero() {
		return 0
	}
	_, before := change.Add(-time.Second).Zone()
	_, after := change.Zone()
	return time.Duration(max(before-after, 0)) * time.Second
}

// Parse reads a date, with or without a time of day and a zone, that exists in at least one order.
func Parse(text string) (d Date, ok bool) {
	ok = d.Read(text)
	return d, ok
}

// Read is Parse in place.
func (d *Date) Read(text string) bool {
	if len(text) < 6 || len(text) > 48 || text[0]-'0' > 9 && !startsName(text) {
		return false
	}
	return d.ReadISO(text) || scan(text, d)
}

func scan(text string, d *Date) bool {
	s := scanner{text: text}
	*d = Date{}
	needsClock, ok := s.date(d)
	if ok && s.text != "" {
		ok = s.clock(d) && s.zone(d) && s.text == ""
	}
	return ok && (d.HasClock || !needsClock) && (d.Allows(MonthFirst) || d.Allows(DayFirst))
}

// FromNumber reads digits that are known to be a time: 20160229, 20160229011600, or the seconds,
// milliseconds, microseconds or nanoseconds since 1970 of a moment from 1973 to 2128.
func FromNumber(text string, zone *time.Location) (int64, bool) {
	for _, layout := range []string{"20060102", "20060102150405"} {
		if len(text) == len(layout) {
			t, err := time.ParseInLocation(layout, text, zone)
			if err == nil {
				return t.UnixMicro(), true
			}
		}
	}
	s := scanner{text: text}
	n, width := s.number(19)
	fraction := time.Duration(0)
	if width <= 10 && s.skip(".") {
		fraction = s.fraction()
	}
	for perSecond := 1; s.text == "" && perSecond <= 1e9; perSecond *= 1000 {
		if seconds := n / perSecond; seconds >= 1e8 && seconds < 5e9 {
			return time.Unix(int64(seconds), int64(n%perSecond*(1e9/perSecond))).Add(fraction).UnixMicro(), true
		}
	}
	return 0, false
}

type scanner struct{ text string }

// number reads up to most digits.
func (s *scanner) number(most int) (n, width int) {
	for width < most && width < len(s.text) && s.text[width]-'0' <= 9 {
		n, width = n*10+int(s.text[width]-'0'), width+1
	}
	s.text = s.text[width:]
	return n, width
}

func (s *scanner) fraction() time.Duration {
	n, width := s.number(9)
	for ; width < 9; width++ {
		n *= 10
	}
	return time.Duration(n)
}

// skip passes over word, in either case, if it comes next.
func (s *scanner) skip(word string) bool {
	return len(s.text) >= len(word) && s.text[0]|0x20 == word[0]|0x20 && s.skipWhole(word)
}

// skipWhole is apart from skip so that the usual miss is inlined.
func (s *scanner) skipWhole(word string) bool {
	if !strings.EqualFold(s.text[:len(word)], word) {
		return false
	}
	s.text = s.text[len(word):]
	return true
}

func (s *scanner) space() bool {
	found := false
	for s.skip(" ") || s.skip("\u00a0") || s.skip("\u202f") {
		found = true
	}
	return found
}

func (s *scanner) separator() byte {
	if s.text == "" || s.text[0] != ' ' && (s.text[0] < '-' || s.text[0] > '/') { // those are - . /
		return 0
	}
	separator := s.text[0]
	s.text = s.text[1:]
	return separator
}

var (
	months   = strings.Fields("january february march april may june july august september october november december")
	weekdays = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
)

// secondLetters has a bit, under its first letter, for the second letter of each month and weekday.
var secondLetters = func() (bits [32]uint32) {
	for _, name := range slices.Concat(months, weekdays) {
		bits[name[0]%32] |= 1 << (name[1] % 32)
	}
	return bits
}()

// startsName rules out most text, all of which comes by here.
func startsName(text string) bool { return secondLetters[text[0]%32]>>(text[1]%32)&1 != 0 }

// name reads an English name, whole or cut short, and gives its number from 1, or 0.
func (s *scanner) name(names []string) int {
	if len(s.text) < 3 {
		return 0
	}
	first, second := s.text[0]|0x20, s.text[1]|0x20
	for i, name := range names {
		if name[0] == first && name[1] == second && s.skip(name[:3]) {
			_ = len(name) == 3 || s.skip(name[3:]) || name == "september" && s.skip("t")
			return i + 1
		}
	}
	return 0
}

func (s *scanner) year(d *Date) bool {
	year, width := s.number(4)
	if d.year, d.ShortYear = year, width == 2; d.ShortYear {
		d.year = 1969 + (year+31)%100
	}
	return width == 2 || width == 4
}

// date reads up to the time of day. Some spellings are as likely a version or a code unless one follows.
func (s *scanner) date(d *Date) (needsClock, ok bool) {
	if s.text[0]-'0' > 9 {
		if s.name(weekdays) > 0 {
			s.skip(",")
			s.space()
		}
		if d.month = s.name(months); d.month > 0 {
			s.skip(".")
			s.separator()
			d.day, _ = s.number(2)
			comma := s.skip(",")
			return false, (s.separator() != 0 || comma) && s.year(d)
		}
	}
	first, firstWidth := s.number(4)
	separator := s.separator()
	if firstWidth == 0 || firstWidth == 3 || separator == 0 {
		return false, false
	}
	second, secondWidth := s.number(2)
	if secondWidth == 0 {
		second = s.name(months)
	}
	if s.separator() != separator || separator == ' ' && secondWidth > 0 {
		return false, false
	}
	if firstWidth == 4 {
		day, dayWidth := s.number(2)
		d.year, d.month, d.day = first, second, day
		return separator == '.' && secondWidth+dayWidth < 4 || first < 1000 && first > 1, true
	}
	if d.Open, d.month, d.day = true, first, second; secondWidth == 0 {
		d.Open, d.month, d.day = false, second, first
	}
	ok = s.year(d)
	return d.Open && d.ShortYear && separator != '/' && (separator == '-' || firstWidth+secondWidth < 4), ok && d.year >= 1000
}

func (s *scanner) clock(d *Date) bool {
	if joined := s.skip("T") || s.skip(",") || s.skip(":"); !s.space() && !joined {
		return false
	}
	hour, hourWidth := s.number(2)
	if hourWidth == 0 || !s.skip(":") {
		return false
	}
	minute, minuteWidth := s.number(2)
	second, secondWidth := 0, 2
	if s.skip(":") {
		if second, secondWidth = s.number(2); s.skip(".") || s.skip(",") {
			d.clock = s.fraction()
		}
	}
	s.space()
	if pm := s.skip("pm"); pm || s.skip("am") {
		if hour > 12 {
			return false
		}
		if hour %= 12; pm {
			hour += 12
		}
	}
	d.clock += time.Duration((hour*60+minute)*60+second) * time.Second
	d.HasClock = true
	return minuteWidth == 2 && secondWidth == 2 && hour < 24 && minute < 60 && second <= 60
}

// zone reads an offset, if there is one. Names such as CST are not read: they stand for several zones.
func (s *scanner) zone(d *Date) bool {
	s.space()
	d.Zoned = s.skip("Z") || s.skip("UTC") || s.skip("GMT")
	west := s.skip("-")
	if !west && !s.skip("+") {
		return true
	}
	hours, width := s.number(2)
	s.skip(":")
	minutes, _ := s.number(2)
	if d.Zoned, d.offset = true, (hours*60+minutes)*60; west {
		d.offset = -d.offset
	}
	s.skip(" UTC")
	return width > 0 && hours < 24 && minutes < 60
}

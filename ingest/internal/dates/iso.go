package dates

import "time"

// ReadISO reads only the commonest spellings, such as 2016-02-29 13:05:00 and 2016-02-29T13:05:00.250Z, but
// several times faster than the scanner, to which it leaves all else.
func (d *Date) ReadISO(text string) bool {
	if len(text) < 19 || text[4] != '-' || text[7] != '-' || text[10] != 'T' && text[10] != ' ' || text[13] != ':' || text[16] != ':' {
		return false
	}
	century, year, month, day := pair(text[0], text[1]), pair(text[2], text[3]), pair(text[5], text[6]), pair(text[8], text[9])
	hour, minute, second := pair(text[11], text[12]), pair(text[14], text[15]), pair(text[17], text[18])
	if century > 99 || year > 99 || hour > 23 || minute > 59 || second > 60 {
		return false
	}
	*d = Date{HasClock: true, year: 100*century + year, month: month, day: day, clock: time.Duration((hour*60+minute)*60+second) * time.Second}
	rest := scanner{text[19:]}
	if rest.text != "" && rest.text[0] == '.' {
		rest.text = rest.text[1:]
		d.clock += rest.fraction()
	}
	d.Zoned = rest.text == "Z" || rest.text == "+00" || rest.text == "+00:00"
	return (d.Zoned || rest.text == "") && d.Allows(MonthFirst)
}

// pair gives 100 unless both are digits.
func pair(tens, ones byte) int {
	if tens-'0' > 9 || ones-'0' > 9 {
		return 100
	}
	return 10*int(tens-'0') + int(ones-'0')
}

func daysIn(year, month int) int {
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return int("\x1f\x1c\x1f\x1e\x1f\x1e\x1f\x1f\x1e\x1f\x1e\x1f"[month-1])
}

// dayNumber counts days from 1970. Its years start in March, so that a leap day comes last, and 400 years
// early, so that none is negative.
func dayNumber(year, month, day int) int64 {
	y, m := uint32(year+400), uint32(month+9)
	if month > 2 {
		m -= 12
	} else {
		y--
	}
	const to1970 = 719_468 + 146_097
	return int64(365*y+y/4-y/100+y/400+(153*m+2)/5) + int64(day-1) - to1970
}

package layout

import (
	"fmt"
	"slices"
	"time"
)

// repeated is a row whose local time came twice, as daylight saving ended.
type repeated struct {
	key      string
	position int64
	// first is the earlier of the two instants, and shift how much later the other is.
	first, shift int64
}

// Below this many steps from one record to another, a file may be in the order of time by chance.
const minSteps = 10

// secondHour gives the positions of the rows that must lie in the second of the two hours, because the
// clock has gone back since an earlier row: of their record or, in a file sorted by time, of any.
func (p *Profile) secondHour(newestFirst bool) map[int64]bool {
	with, against, all := p.up, p.down+p.recordDown, slices.Clone(p.repeated)
	if newestFirst {
		with, against = p.down, p.up+p.recordUp
		slices.Reverse(all)
	}
	second, latest := map[int64]bool{}, map[string]int64{}
	for _, row := range all {
		if against == 0 && with >= minSteps {
			row.key = ""
		}
		before, seen := latest[row.key]
		if latest[row.key] = row.first; seen && before > row.first && before <= row.first+row.shift {
			second[row.position], latest[row.key] = true, row.first+row.shift
		}
	}
	return second
}

// couldRepeat reports whether two clock times lie within an hour, on a night when many zones put clocks back.
func couldRepeat(a, b int64) bool {
	const hour, day = 3600e6, 86400e6
	if max(a-b, b-a) >= hour || a%day >= 4*hour {
		return false
	}
	t := time.UnixMicro(a).UTC()
	return t.Weekday() == time.Sunday && (t.Month() == time.October && t.Day() > 24 || (t.Month() == time.November || t.Month() == time.April) && t.Day() < 8)
}

func (l *Layout) daylightWarning() []string {
	line := l.profile.downAtNight
	if l.NewestFirst {
		line = l.profile.upAtNight
	}
	if s := l.profile.columns[l.Source.Time]; line == 0 || l.Source.Zone != "" || s == nil || !s.saw(sawZoneless) {
		return nil
	}
	return []string{fmt.Sprintf("a record's time goes back at line %d, as when daylight saving ends; if the times are local, give --zone to keep their order", line)}
}

package traffic

import (
	"strings"
	"time"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas/value"
)

// timeFormat gives the format in which the values are times, or "". It is exact if writing the times
// gives the values back, so that they can be stored as times.
func (l *learner) timeFormat(values []value.V) (format string, exact bool) {
	if len(values) == 0 {
		return "", false
	}
	if share(values, func(v value.V) bool { return v.Kind() == value.KindTime }) == 1 {
		return time.RFC3339Nano, true
	}
	if format := l.epochFormat(values); format != "" {
		return format, true
	}
	if share(values, spellsTime) < 1 {
		return "", false
	}
	best := 0.0
	for _, sample := range []value.V{values[0], values[len(values)/2], values[len(values)-1]} {
		for _, layout := range explain.Layouts(sample.String()) {
			fits := share(values, func(v value.V) bool {
				t, _ := lang.ParseTime(v, layout)
				return lang.Format(t, layout).Equal(v)
			})
			if fits > best || format == "" {
				format, best = layout, fits
			}
		}
	}
	// Some libraries leave out a fraction that happens to be zero.
	return format, best >= 0.98
}

// epochFormat recognises counts of seconds or milliseconds that fall in the years around the traffic.
func (l *learner) epochFormat(values []value.V) string {
	const year = int64(365 * 24 * time.Hour / time.Microsecond)
	for format, unit := range map[string]int64{lang.FormatUnix: 1e6, lang.FormatUnixMs: 1e3} {
		within := func(years int64) float64 {
			return share(values, func(v value.V) bool {
				n, whole := v.Int()
				return whole && n > (l.calls[0].start-years*year)/unit && n < (l.calls[0].start+min(years, 3)*year)/unit
			})
		}
		if within(15) == 1 && within(1) > 0 {
			return format
		}
	}
	return ""
}

// spelledFormat gives the format in which the values are numbers written as text, or "".
func spelledFormat(values []value.V) string {
	if len(values) == 0 {
		return ""
	}
	format := lang.FormatText
	if _, fraction, ok := strings.Cut(values[0].String(), "."); ok {
		format = lang.FormatPlaces + strings.Repeat("0", len(fraction))
	}
	exact := share(values, func(v value.V) bool {
		n, ok := value.Number(v.String())
		_, whole := n.Int()
		return ok && (whole || format != lang.FormatText) && lang.Format(n, format).Equal(v)
	})
	if exact < 1 {
		return ""
	}
	return format
}

// numberFormat gives how fractions are written, where a table's fixed places would show them otherwise.
func numberFormat(values []value.V) string {
	places := map[int]bool{}
	for _, v := range values {
		if v.Kind() != value.KindNumber {
			return ""
		}
		_, fraction, _ := strings.Cut(v.String(), ".")
		places[len(fraction)] = true
	}
	switch {
	case len(places) == 0 || len(places) == 1 && !places[1]:
		return ""
	case places[0]:
		return lang.FormatShortest
	default:
		return lang.FormatFloat
	}
}

func spellsTime(v value.V) bool { return v.Kind() == value.KindText && explain.SpellsTime(v.String()) }

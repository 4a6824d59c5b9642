package layout

import (
	"math"
	"strconv"
	"strings"

	"holdout/ingest/internal/dates"
	"holdout/ingest/internal/rows"
	"holdout/schemas"
	"holdout/schemas/value"
)

// reader reads the cells of one column in one chunk.
type reader struct {
	column
	name                     string
	stats                    *stats
	eventTime, isKey, asText bool
	typed, holdsTimes        bool
	found                    cell

	// A history repeats most cells from row to row.
	lastRaw, last value.V
	// meaning is what goes into the row's id. It is the same however the cell is spelled, and whatever type
	// the other rows of the file give its column.
	meaning               value.V
	lastMicros, lastShift int64
	lastIsTime            bool
	// named says that the cell held personal data, and dropped that the column is not stored.
	named, dropped bool
}

// read takes a cell as evidence, and gives it its value. A cell that doesn't fit its column stays as it
// is; the evidence then changes the layout, and the file is read again.
func (c *converter) read(r *reader, row *rows.Row, at int) {
	raw, quoted := row.Cells[at], at < len(row.Quoted) && row.Quoted[at]
	if r.isKey && r.kind != schemas.TypeInteger {
		c.observeKey(r, raw, row.Line)
	}
	if c.plain && c.readQuickly(r, raw, quoted) {
		return
	}
	if r.lastRaw = raw; c.json && raw.Kind() == value.KindText && len(c.untyped)+len(c.options.Nulls) > 0 {
		raw = c.asEarlier(r, raw)
	}
	r.last, r.meaning, r.lastIsTime, r.lastShift = raw, raw, false, 0
	text, found := "", &r.found
	if c.json {
		if found.classifyJSON(raw); raw.IsScalar() {
			text = raw.String()
		}
		if found.class == classDate && !r.stats.saw(sawNonISO) && !isISO(text) {
			r.stats.signs |= sawNonISO
		}
	} else if text = strings.TrimSpace(raw.String()); isTextFormula(text) {
		text, found.class = text[2:len(text)-1], classText
		r.last = value.Text(text)
	} else {
		found.classify(text, c.markers)
	}
	r.stats.observe(found, text, row.Line, quoted)
	switch {
	case found.class == classDate:
		c.readDate(r, &found.date)
	case r.eventTime && (found.class == classInt || found.class == classDecimal):
		r.lastMicros, r.lastIsTime = dates.FromNumber(text, c.zone)
	}
	if !c.json {
		r.readText(found, text)
	} else if found.class == classDecimal && !r.isKey {
		r.meaning = plainScalar(raw)
	}
	if r.lastIsTime && !r.asText {
		r.meaning = value.Micros(r.lastMicros)
	}
	if r.lastIsTime && r.holdsTimes {
		r.last = value.Micros(r.lastMicros)
	}
	if c.sweep {
		r.last = c.key.Sweep(r.last)
	}
	if c.masker != nil && !r.eventTime {
		c.mask(r)
	}
}

// isTextFormula knows ="00123", by which exports keep a spreadsheet from taking an id for a number.
func isTextFormula(text string) bool {
	return len(text) > 3 && text[0] == '=' && text[1] == '"' && strings.IndexByte(text[2:], '"') == len(text)-3
}

func (r *reader) readText(found *cell, text string) {
	if r.meaning = value.Text(text); r.isKey { // a stray space must not make another record
		r.last = r.meaning
	}
	switch found.class {
	case classEmpty, classMarker:
		if found.class == classEmpty || found.marker&r.nulls != 0 {
			r.last, r.meaning = value.Null(), value.Null()
		}
	case classBool, classInt, classDecimal, classStyled:
		if found.class == classDecimal && r.kind == schemas.TypeInteger && isWholeFloat(text) {
			found.value, _ = value.Number(strings.TrimSuffix(text, ".0"))
		}
		v := readNumber(found, text, r.mark)
		if v.IsAbsent() || !r.typed && (r.isKey || r.asText || found.class == classStyled) {
			return
		}
		if r.typed {
			r.last = v
		}
		if found.class != classInt {
			r.meaning = plainScalar(v)
		}
	}
}

// plainScalar spells 10.50 as 10.5.
func plainScalar(v value.V) value.V {
	if v.Kind() == value.KindBool {
		return value.Text(strconv.FormatBool(v.IsTrue()))
	}
	if text := v.String(); isPlainFraction(text) {
		return value.Text(strings.TrimSuffix(strings.TrimRight(text, "0"), "."))
	}
	return value.Text(v.Key())
}

// isPlainFraction reports whether a number has a point and no exponent.
func isPlainFraction(text string) bool {
	i := len(text) - 1
	for i > 0 && text[i]-'0' <= 9 {
		i--
	}
	return i > 0 && text[i] == '.'
}

func isISO(text string) bool {
	_, ok := value.ParseTime(text)
	return ok
}

func (c *converter) readDate(r *reader, date *dates.Date) {
	r.lastMicros, r.lastShift, r.lastIsTime = date.Instants(r.order, c.zone)
	if c.Source.Kind == schemas.SourceHistory {
		return
	}
	latest := func(order dates.Order) int64 {
		if micros, ok := date.Micros(order, c.zone); ok {
			return micros
		}
		return math.MinInt64
	}
	r.stats.latestDay = max(r.stats.latestDay, latest(dates.DayFirst))
	r.stats.latestMonth = max(r.stats.latestMonth, latest(dates.MonthFirst))
}

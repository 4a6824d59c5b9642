package layout

import (
	"holdout/schemas"
	"holdout/schemas/value"
)

const textSigns = sawBareText | sawNonSymbol | sawNonCode | sawProse

// readQuickly does what read does with a plain word, whole number or date of a CSV file, in a third of the
// time, as long as the cell is no new evidence on its column. It leaves all else untouched.
func (c *converter) readQuickly(r *reader, raw value.V, quoted bool) bool {
	text, s := raw.String(), r.stats
	if text == "" {
		return false
	}
	first, last := text[0], text[len(text)-1]
	if last <= ' ' || last >= 0x80 || c.markers.find(text) != 0 {
		return false
	}
	switch {
	case first|0x20-'a' < 26:
		signs := s.signs
		if quoted {
			signs |= sawBareText
		}
		if last-'0' <= 9 {
			signs |= sawWord
		}
		if len(text) <= 5 && (first|0x20 == 't' || first|0x20 == 'f') && last|0x20 == 'e' || signs&(textSigns|sawWord) != textSigns|sawWord || s.firstText.line == 0 || r.found.date.Read(text) {
			return false
		}
		s.counts[classText]++
		r.last, r.meaning, r.lastIsTime = raw, raw, false
	case r.kind == schemas.TypeInteger && !r.eventTime && s.saw(sawNonSerial):
		n, digits := leadingNumber(text)
		if digits != len(text) || !isPlainInteger(text) {
			return false
		}
		s.counts[classInt]++
		r.last, r.meaning, r.lastIsTime = value.Int(n), raw, false
	case r.holdsTimes && !r.asText && c.Source.Kind == schemas.SourceHistory:
		date := &r.found.date
		if !date.ReadISO(text) || !date.Zoned && !s.saw(sawZoneless) {
			return false
		}
		s.counts[classDate]++
		r.lastMicros, r.lastShift, r.lastIsTime = date.Instants(r.order, c.zone)
		r.lastRaw, r.last, r.meaning = raw, value.Micros(r.lastMicros), value.Micros(r.lastMicros)
		return true
	default:
		return false
	}
	r.lastRaw, r.lastShift = raw, 0
	return true
}

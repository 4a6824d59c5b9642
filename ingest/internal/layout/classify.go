package layout

import (
	"strings"

	"holdout/ingest/internal/dates"
	"holdout/ingest/internal/numbers"
	"holdout/schemas/value"
)

// cell is a classified cell, with what it would be in a column of its class. It is filled in place, so what
// belongs to other classes is left over from earlier cells.
type cell struct {
	class  class
	marker uint64
	value  value.V
	date   dates.Date
	styled numbers.Number
}

// classify reads a CSV cell, which the caller has trimmed.
func (c *cell) classify(text string, markers *markerSet) {
	if c.class = classEmpty; text == "" {
		return
	}
	if c.marker = markers.find(text); c.marker != 0 {
		c.class = classMarker
		return
	}
	first := text[0]
	letter := first|0x20-'a' < 26
	switch {
	case (first == '-' || first-'0' <= 9) && c.number(text):
	case len(text) <= 5 && (first|0x20 == 't' && strings.EqualFold(text, "true") || first|0x20 == 'f' && strings.EqualFold(text, "false")):
		c.class, c.value = classBool, value.Bool(first|0x20 == 't')
	case c.date.Read(text):
		c.class = classDate
	case letter:
		c.class = classText
	default:
		var ok bool
		if c.styled, ok = numbers.Parse(text); ok && c.styled.Point != text {
			c.class = classStyled
		} else {
			c.class = classText
		}
	}
}

// number takes only what can be written back exactly, and is not as likely an id: not 00123, 12E3, or
// more digits than 64 bits hold.
func (c *cell) number(text string) bool {
	n, i := leadingNumber(text)
	switch {
	case i == len(text) && isPlainInteger(text):
		c.class, c.value = classInt, value.Int(n)
		return true
	case i > 0 && i < len(text) && text[i] != '.' && text[i]|0x20 != 'e': // most dates end here
		return false
	}
	var ok bool
	c.value, ok = value.Number(text)
	if _, whole := c.value.Int(); whole {
		c.class = classInt
		return true
	}
	c.class = classDecimal
	return ok && (isPlainFraction(text) || strings.ContainsAny(text[1:], ".+-"))
}

// leadingNumber is wrong for more than 18 digits.
func leadingNumber(text string) (n int64, digits int) {
	for ; digits < len(text) && text[digits]-'0' <= 9; digits++ {
		n = 10*n + int64(text[digits]-'0')
	}
	return n, digits
}

func isPlainInteger(digits string) bool {
	return len(digits) == 1 || len(digits) <= 18 && digits[0] != '0'
}

// classifyJSON leaves all as it is, and only looks for dates.
func (c *cell) classifyJSON(v value.V) {
	_, whole := v.Int()
	switch kind := v.Kind(); {
	case kind == value.KindBool:
		c.class = classBool
	case whole:
		c.class = classInt
	case kind == value.KindNumber:
		c.class = classDecimal
	case kind >= value.KindList:
		c.class = classNested
	case v.String() == "":
		c.class = classEmpty
	case c.date.Read(v.String()):
		c.class = classDate
	default:
		c.class = classText
	}
}

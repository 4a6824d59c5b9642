package table

import (
	"slices"
	"strings"

	"holdout/schemas/value"
)

// Each trait goes to the row that has most of it. The first traits are having a tag.
const (
	traitLowest = tags + iota
	traitHighest
	traitScale
	traitDigits
	traitNoTime
	traits
)

type witnesses [traits]struct {
	found  bool
	row    int32
	amount int64
}

func (w *witnesses) offer(trait uint8, row int, amount int64) {
	if b := &w[trait]; !b.found || amount > b.amount {
		b.found, b.row, b.amount = true, int32(row), amount
	}
}

// survey picks the few rows whose values call for the same type and scale as all rows' values do. It also gives
// empty cells a number that some other cell has, so that they don't widen the vector.
func (c *draftColumn) survey() (best witnesses) {
	filler := int64(0)
	if some := slices.IndexFunc(c.tags, func(tag uint8) bool { return tag > tagNull }); some >= 0 {
		filler = c.numbers[some]
	}
	if len(c.tags) > 0 && isUniform(c.tags) && best.offerUniform(c) {
		return best
	}
	for row, tag := range c.tags {
		best.offer(tag, row, 0)
		switch n := c.numbers[row]; {
		case tag <= tagNull:
			c.numbers[row] = filler
		case tag == tagInt:
			best.offer(traitLowest, row, ^n)
			best.offer(traitHighest, row, n)
		case tag == tagNumber || tag == tagText && !best[traitNoTime].found:
			best.offerWord(tag, row, c.words.word(n))
		}
	}
	return best
}

// offerUniform reports whether it has settled a column of one tag, which most do without a look at each row.
func (w *witnesses) offerUniform(c *draftColumn) bool {
	tag := c.tags[0]
	switch w.offer(tag, 0, 0); tag {
	case tagNumber:
		return false
	case tagText:
		w.offerWord(tag, 0, c.words.word(c.numbers[0]))
		return w[traitNoTime].found
	case tagInt:
		lowest, highest := slices.Min(c.numbers), slices.Max(c.numbers)
		w.offer(traitLowest, slices.Index(c.numbers, lowest), ^lowest)
		w.offer(traitHighest, slices.Index(c.numbers, highest), highest)
	}
	return true
}

func (w *witnesses) offerWord(tag uint8, row int, word string) {
	if tag == tagText {
		if _, ok := value.ParseTime(word); !ok {
			w.offer(traitNoTime, row, 0)
		}
		return
	}
	if _, scale, ok := smallDecimal(word); ok {
		w.offer(traitScale, row, int64(scale))
		w.offer(traitDigits, row, int64(len(strings.TrimLeft(word[:len(word)-int(scale)], "-0")))-int64(min(scale, 1)))
		return
	}
	d := spelledValue(tag, word).Decimal()
	w.offer(traitScale, row, int64(-d.Exponent()))
	w.offer(traitDigits, row, int64(d.NumDigits())+int64(d.Exponent()))
}

// smallDecimal reads a JSON number of up to 18 digits that has no exponent, as its digits and its places.
func smallDecimal(word string) (digits int64, scale int32, ok bool) {
	rest, negative := strings.CutPrefix(word, "-")
	if len(rest) > 18 {
		return 0, 0, false
	}
	for i := range len(rest) {
		switch c := rest[i]; {
		case c-'0' <= 9:
			digits = 10*digits + int64(c-'0')
		case c == '.':
			scale = int32(len(rest) - i - 1)
		default:
			return 0, 0, false
		}
	}
	if negative {
		digits = -digits
	}
	return digits, scale, true
}

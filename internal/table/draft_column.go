package table

import (
	"slices"
	"unsafe"

	"holdout/schemas/value"
)

// What a cell holds. Its number is the value itself or, from tagNumber on, the place of its spelling.
const (
	tagAbsent uint8 = iota
	tagNull
	tagBool
	tagInt
	tagTime
	tagNumber
	tagText
	tagNested
	tags
)

type draftColumn struct {
	name    string
	born    birth
	tags    []uint8
	numbers []int64
	words   dictionary
}

// fill sets the rows from first on to the item at one place of each.
func (c *draftColumn) fill(first int, rows []heldRow, at int) {
	c.pad(first + len(rows))
	tags, numbers := c.tags[first:][:len(rows)], c.numbers[first:][:len(rows)]
	last, code := "", int64(-1)
	for i := range rows {
		if rows[i].items == nil {
			continue
		}
		v := &rows[i].items[at]
		if n, whole := v.Int(); whole {
			tags[i], numbers[i] = tagInt, n
			continue
		}
		if v.Kind() != value.KindText {
			tags[i], numbers[i] = c.cell(*v)
			continue
		}
		// A text that a row repeats from the one before is mostly the very same string.
		if word := v.String(); code < 0 || len(word) != len(last) || unsafe.StringData(word) != unsafe.StringData(last) {
			last, code = word, c.words.roughCode(word)
		}
		tags[i], numbers[i] = tagText, code
	}
}

func (c *draftColumn) cell(v value.V) (tag uint8, number int64) {
	switch v.Kind() {
	case value.KindAbsent:
	case value.KindNull:
		tag = tagNull
	case value.KindText:
		tag = tagText
	case value.KindTime:
		tag, number = tagTime, v.Micros()
	case value.KindBool:
		if tag = tagBool; v.IsTrue() {
			number = 1
		}
	case value.KindNumber:
		var whole bool
		tag = tagInt
		if number, whole = v.Int(); !whole {
			tag = tagNumber
		}
	default:
		tag = tagNested
	}
	if tag >= tagNumber {
		number = c.words.roughCode(v.String())
	}
	return tag, number
}

// pad adds absent cells.
func (c *draftColumn) pad(rows int) {
	if had := len(c.tags); had == rows-1 { // as for each Add
		c.tags, c.numbers = append(c.tags, tagAbsent), append(c.numbers, 0)
	} else if had < rows {
		c.tags, c.numbers = slices.Grow(c.tags, rows-had)[:rows], slices.Grow(c.numbers, rows-had)[:rows]
		clear(c.tags[had:])
		clear(c.numbers[had:])
	}
}

func (c *draftColumn) value(row int) value.V {
	if tag := c.tags[row]; tag >= tagNumber {
		return spelledValue(tag, c.words.word(c.numbers[row]))
	}
	return plainValue(c.tags[row], c.numbers[row])
}

func plainValue(tag uint8, number int64) value.V {
	switch tag {
	case tagNull:
		return value.Null()
	case tagBool:
		return value.Bool(number != 0)
	case tagInt:
		return value.Int(number)
	case tagTime:
		return value.Micros(number)
	default:
		return value.Absent()
	}
}

// spelledValue reads what cell has spelled.
func spelledValue(tag uint8, word string) (v value.V) {
	switch tag {
	case tagText:
		return value.Text(word)
	case tagNumber:
		v, _ = value.Number(word)
	default:
		v, _ = value.ParseJSON([]byte(word))
	}
	return v
}

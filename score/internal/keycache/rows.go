package keycache

import (
	"encoding/binary"
	"strconv"

	"holdout/schemas/value"
	"holdout/score/internal/duck"
)

// encode writes the number of columns, their names, and the cells row by row. Each is its kind, a length and a text.
func encode(rows *duck.Result) []byte {
	data := appendCell(nil, value.Int(int64(len(rows.Columns))))
	for _, name := range rows.Columns {
		data = appendCell(data, value.Text(name))
	}
	for _, row := range rows.Rows {
		for _, cell := range row {
			data = appendCell(data, cell)
		}
	}
	return data
}

// appendCell can use JSON for lists and objects, since those of a query hold no times.
func appendCell(data []byte, cell value.V) []byte {
	text := cell.String()
	if cell.Kind() == value.KindTime {
		text = strconv.FormatInt(cell.Micros(), 10)
	}
	return append(binary.AppendUvarint(append(data, byte(cell.Kind())), uint64(len(text))), text...)
}

// decode takes only what encode gave. It gives nil if a cell can't be read back.
func decode(data []byte) *duck.Result {
	var cells []value.V
	for at, all := 0, string(data); at < len(data); {
		length, size := binary.Uvarint(data[at+1:])
		from := at + 1 + size
		cell := readCell(value.Kind(data[at]), all[from:from+int(length)])
		if cell.Kind() != value.Kind(data[at]) {
			return nil
		}
		cells, at = append(cells, cell), from+int(length)
	}
	count, _ := cells[0].Int()
	width, rows := int(count), &duck.Result{}
	for _, name := range cells[1 : 1+width] {
		rows.Columns = append(rows.Columns, name.String())
	}
	for rest := cells[1+width:]; len(rest) > 0; rest = rest[width:] {
		rows.Rows = append(rows.Rows, rest[:width:width])
	}
	return rows
}

// readCell gives absent for a text that isn't of the kind.
func readCell(kind value.Kind, text string) (cell value.V) {
	switch kind {
	case value.KindNull:
		cell = value.Null()
	case value.KindText:
		cell = value.Text(text)
	case value.KindNumber:
		cell, _ = value.Number(text)
	case value.KindTime:
		if micros, err := strconv.ParseInt(text, 10, 64); err == nil {
			cell = value.Micros(micros)
		}
	default:
		cell, _ = value.ParseJSON([]byte(text))
	}
	return cell
}

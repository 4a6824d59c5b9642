package xlsx

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"holdout/ingest/internal/input"
	"holdout/ingest/internal/rows"
	"holdout/schemas/value"
)

// Excel's own limits.
const (
	maxColumns = 16_384
	precision  = 15
)

var errStopped = errors.New("stopped")

// rows yields the sheet's rows that aren't blank, each as long as its last value.
func (w *workbook) rows(file *input.File, s sheet) iter.Seq2[rows.Row, error] {
	return func(yield func(rows.Row, error) bool) {
		line := int64(0)
		err := part(file, s.part, input.MaxSpool, func(x *input.XML, e input.Element) error {
			if e.Name.Local != "sheetData" {
				return nil
			}
			return x.Children(func(e input.Element) error {
				given, _ := strconv.ParseInt(e.Get("r"), 10, 32)
				line = max(line+1, given)
				row, err := w.row(x, line)
				if err == nil && !rows.IsBlank(row.Cells) && !yield(row, nil) {
					return errStopped
				}
				return err
			})
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(rows.Row{}, file.Malformed(line, fmt.Sprintf("sheet %q", s.name), err))
		}
	}
}

func pad(row *rows.Row, width int) {
	for len(row.Cells) < width {
		row.Cells = append(row.Cells, value.Text(""))
	}
}

func (w *workbook) row(x *input.XML, line int64) (rows.Row, error) {
	row, column := rows.Row{Line: line, Position: line}, 0
	err := x.Children(func(c input.Element) error {
		if c.Name.Local != "c" {
			return nil
		}
		if column = max(column+1, columnOf(c.Get("r"))); column > maxColumns {
			return fmt.Errorf("a cell lies past column %d", maxColumns)
		}
		text, err := w.cell(x, c)
		if text != "" {
			pad(&row, column)
			row.Cells[column-1] = value.Text(text)
		}
		return err
	})
	return row, err
}

// columnOf gives 28 for AB7.
func columnOf(reference string) (column int) {
	for i := 0; i < len(reference) && reference[i] >= 'A' && reference[i] <= 'Z' && column <= maxColumns; i++ {
		column = column*26 + int(reference[i]-'A') + 1
	}
	return column
}

func (w *workbook) cell(x *input.XML, c input.Element) (text string, err error) {
	formula, computed := false, false
	err = x.Children(func(e input.Element) (err error) {
		switch e.Name.Local {
		case "f":
			formula = true
		case "v":
			text, err = x.Text()
			computed = text != "" || c.Get("t") == "str"
		case "is":
			text, err = richText(x)
		}
		return err
	})
	switch kind := c.Get("t"); {
	case err == nil && formula && !computed && text == "":
		return "", fmt.Errorf("the formula in %.10s was never calculated", c.Get("r"))
	case err != nil, text == "", kind == "inlineStr", kind == "e", kind == "d":
		return text, err
	case kind == "str":
		return unescape(text), nil
	case kind == "b":
		return strconv.FormatBool(text == "1" || text == "true"), nil
	case kind == "s":
		at, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || at < 0 || at >= len(w.texts) {
			return "", errors.New("a cell refers to a text that the workbook lacks")
		}
		return w.texts[at], nil
	}
	var format numberFormat
	if style, _ := strconv.Atoi(c.Get("s")); style >= 0 && style < len(w.formats) {
		format = w.formats[style]
	}
	return format.spell(text, w.from1904), nil
}

var escaped = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

func unescape(text string) string {
	if strings.Contains(text, "_x") {
		text = escaped.ReplaceAllStringFunc(text, func(code string) string {
			r, _ := strconv.ParseUint(code[2:6], 16, 16)
			return string(rune(r))
		})
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// numberFormat is as much of a cell's format as says what its number is.
type numberFormat struct {
	date, clock bool
	// digits and places are the zeros that it pads with, before and after the point.
	digits, places int
}

var (
	literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]`)
	elapsed  = regexp.MustCompile(`\[[hms]+\]`)
	fixed    = regexp.MustCompile(`0\.(0+)`)
)

func formatOf(id int, code string) numberFormat {
	switch {
	case code != "":
	case id >= 14 && id <= 17, id == 22, id >= 27 && id <= 31, id == 36, id >= 50 && id <= 58:
		return numberFormat{date: true}
	case id >= 18 && id <= 21, id >= 32 && id <= 35, id >= 45 && id <= 47:
		return numberFormat{clock: true}
	case id == 2, id == 4, id == 7, id == 8, id == 39, id == 40, id == 43, id == 44:
		return numberFormat{places: 2}
	}
	code = strings.ToLower(code)
	plain, _, _ := strings.Cut(literals.ReplaceAllString(code, ""), ";")
	f := numberFormat{clock: strings.ContainsAny(plain, "hs") || elapsed.MatchString(code)}
	f.date = strings.ContainsAny(plain, "yd") && plain != "standard" || !f.clock && strings.Contains(plain, "m")
	if plain == "general" || plain == "standard" {
		return numberFormat{}
	}
	if strings.Trim(plain, "0") == "" {
		f.digits = min(len(plain), 40)
	} else if groups := fixed.FindStringSubmatch(plain); groups != nil && !strings.ContainsAny(plain, "%e") {
		f.places = min(len(groups[1]), 30)
	}
	return f
}

// spell undoes the binary fraction that Excel stores: it keeps 15 digits, and a time to the millisecond.
func (f numberFormat) spell(stored string, from1904 bool) string {
	exact, ok := value.Number(strings.TrimSpace(stored))
	if !ok {
		return stored
	}
	n := exact.Decimal()
	if (f.date || f.clock) && !n.IsNegative() && n.LessThan(decimal.NewFromInt(2_958_466)) { // the year 10000
		return f.spellTime(n.Mul(decimal.NewFromInt(86_400_000)).Round(0).IntPart(), from1904)
	}
	if extra := int32(n.NumDigits()) - precision; extra > 0 && n.Exponent() < 0 {
		n = n.Round(max(-n.Exponent()-extra, 0))
	}
	text := n.String()
	if _, fraction, _ := strings.Cut(text, "."); len(fraction) < f.places {
		return n.StringFixed(int32(f.places))
	}
	if n.IsInteger() && !n.IsNegative() {
		return strings.Repeat("0", max(f.digits-len(text), 0)) + text
	}
	return text
}

func (f numberFormat) spellTime(millis int64, from1904 bool) string {
	const day = 86_400_000
	if !f.date {
		return fmt.Sprintf("%02d", millis/3_600_000) + time.UnixMilli(millis).UTC().Format(":04:05.999")
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if millis < 60*day { // Excel counts a 29 February 1900
		millis += day
	}
	t := time.UnixMilli(epoch.UnixMilli() + millis).UTC()
	if millis%day == 0 {
		return t.Format(time.DateOnly)
	}
	return t.Format("2006-01-02 15:04:05.999")
}

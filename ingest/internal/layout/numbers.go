package layout

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"holdout/ingest/internal/numbers"
	"holdout/schemas"
	"holdout/schemas/value"
)

// The decimal marks, as schemas.SourceColumn has them.
const (
	decimalPoint = "decimal-point"
	decimalComma = "decimal-comma"
)

// observeNumber notes which decimal mark a cell needs, and which would give it a fraction.
func (s *stats) observeNumber(n numbers.Number, text string, line int64) {
	for _, seen := range []struct {
		is   bool
		sign sign
	}{
		{n.Comma == "", sawPointOnly}, {n.Point == "", sawCommaOnly}, {n.Spaced, sawSpaced},
		{strings.Contains(n.Point, "."), sawPointFraction}, {strings.Contains(n.Comma, "."), sawCommaFraction},
		{n.Point == "" && n.Symbol == 0 && strings.LastIndexByte(text, ',') != len(text)-3, sawDoubtfulComma},
		{n.Symbol != 0 && s.symbol != 0 && n.Symbol != s.symbol, sawTwoSymbols},
	} {
		if seen.is {
			s.signs |= seen.sign
		}
	}
	if s.symbol = cmp.Or(s.symbol, n.Symbol); n.Point != "" && n.Comma != "" && n.Point != n.Comma {
		s.openNumber.note(line, text)
	}
}

// observeDecimal is observeNumber for a number as JSON spells it, of which only such as 1.200 are in doubt.
func (s *stats) observeDecimal(text string, line int64) {
	if !isWholeFloat(text) {
		s.signs |= sawPointFraction
	}
	if s.rounded.line == 0 && !isPlainFraction(text) && roundedID.MatchString(text) {
		s.rounded.note(line, text)
	}
	if digits := strings.TrimPrefix(text, "-"); len(digits) > 7 || digits[0] == '0' || strings.IndexByte(digits, '.') != len(digits)-4 || !isPlainFraction(digits) {
		s.signs |= sawPointOnly
	} else {
		s.openNumber.note(line, text)
	}
}

var roundedID = regexp.MustCompile(`^\d\.\d{1,5}E\+0?[1-3]\d$`)

// isWholeFloat knows 4.0, as data frames write a column of whole numbers that has gaps.
func isWholeFloat(text string) bool { return len(text) < 20 && strings.HasSuffix(text, ".0") }

// numeric reports whether all values are numbers, written in one way.
func (s *stats) numeric() bool {
	return s.values() > 0 && s.values() == s.counts[classInt]+s.counts[classDecimal]+s.counts[classStyled] && s.unlikeNumbers() == ""
}

func (s *stats) unlikeNumbers() string {
	switch {
	case s.saw(sawPointOnly) && s.saw(sawCommaOnly):
		return "it mixes decimal points and decimal commas"
	case s.saw(sawTwoSymbols):
		return "it has amounts in several currencies"
	case s.saw(sawSpaced) && !s.saw(sawPointOnly|sawCommaOnly) && s.symbol == 0:
		return "digits with spaces between them may be codes or telephone numbers"
	}
	return ""
}

// saidMark is the user's word, or else how the entity's earlier files wrote the column.
func (l *Layout) saidMark(name string) string {
	if l.options.DecimalComma == nil {
		return l.earlier(name).Numbers
	}
	if *l.options.DecimalComma {
		return decimalComma
	}
	return decimalPoint
}

// mayBeLists reports whether 12,5 could be two numbers, as it could where nothing else suggests decimal commas.
func (l *Layout) mayBeLists(name string, s *stats) bool {
	return s.saw(sawDoubtfulComma) && (l.table.Delimiter == ',' || l.table.Delimiter == 0) && l.saidMark(name) != decimalComma
}

func (l *Layout) provenMark(name string, s *stats) string {
	switch {
	case !s.numeric() || l.mayBeLists(name, s):
	case s.saw(sawCommaOnly):
		return decimalComma
	case s.saw(sawPointOnly):
		return decimalPoint
	}
	return ""
}

// fileMark gives the decimal mark that the file's columns prove, if they prove just one.
func (l *Layout) fileMark() (mark string) {
	for name, s := range l.profile.columns {
		proven := l.provenMark(name, s)
		if mark != "" && proven != "" && proven != mark {
			return ""
		}
		mark = cmp.Or(mark, proven)
	}
	return mark
}

// decimalMark gives "" for a column of numbers that nothing settles.
func (l *Layout) decimalMark(name string, s *stats, fileMark string) string {
	// Outside CSV, a plain 1.200 comes from a cell that holds a number.
	if l.json || l.table.Delimiter == 0 && s.counts[classStyled] == 0 || s.openNumber.line == 0 && !s.saw(sawCommaOnly) {
		return decimalPoint
	}
	given := ""
	if l.options.DecimalComma != nil {
		given = l.saidMark(name)
	}
	mark := cmp.Or(l.provenMark(name, s), given, fileMark, l.saidMark(name))
	// Spreadsheets that write decimal commas put semicolons between fields.
	if plain := s.counts[classStyled] == 0; mark == "" && (l.table.Delimiter == ',' || plain && l.table.Delimiter != ';') {
		return decimalPoint
	}
	return mark
}

// mayBeThousands reports whether a sheet's 1.200, which decimalMark takes for a cell that holds a number, could be text.
func (l *Layout) mayBeThousands(s *stats) bool {
	if l.table.Delimiter != 0 || s.counts[classStyled] > 0 || s.openNumber.line == 0 || s.saw(sawPointOnly) {
		return false
	}
	return slices.ContainsFunc(l.profile.names, func(name string) bool { return l.provenMark(name, l.profile.columns[name]) == decimalComma })
}

func numberType(s *stats, mark string) schemas.Type {
	if mark == decimalComma && !s.saw(sawCommaFraction) || mark != decimalComma && !s.saw(sawPointFraction) {
		return schemas.TypeInteger
	}
	return schemas.TypeDecimal
}

// readNumber gives the cell's number under the mark, or absent.
func readNumber(found *cell, text, mark string) value.V {
	var styled numbers.Number
	switch {
	case found.class == classDecimal && mark == decimalComma:
		styled, _ = numbers.Parse(text)
	case found.class == classStyled:
		styled = found.styled
	default:
		return found.value
	}
	if mark == decimalComma {
		styled.Point = styled.Comma
	}
	v, _ := value.Number(styled.Point)
	return v
}

func (l *Layout) numberWarning(name string, s *stats, c column) string {
	switch {
	case l.json:
	case s.rounded.line > 0:
		return fmt.Sprintf("has %q (line %d), as when a spreadsheet has rounded a long id; its other digits are lost", s.rounded.text, s.rounded.line)
	case c.isNumber() && l.mayBeDays(name, s):
		return "is read as numbers, which may be a spreadsheet's dates; if so, format them as dates and save again"
	case c.isNumber() && l.mayBeThousands(s):
		return fmt.Sprintf("has %.40q (line %d), which is read with a decimal point although another column has decimal commas; "+
			"if that is wrong, store it as a number and save again", s.openNumber.text, s.openNumber.line)
	case s.counts[classStyled] == 0 || s.values() > s.counts[classInt]+s.counts[classDecimal]+s.counts[classStyled]:
	case !s.numeric():
		return "stays text: " + s.unlikeNumbers()
	case l.mayBeLists(name, s):
		return "stays text: its commas may part lists; if they are decimal commas, give --decimal-comma"
	case c.kind == schemas.TypeText:
	case s.symbol != 0:
		return fmt.Sprintf("is read as numbers, without the sign %c", s.symbol)
	case l.provenMark(name, s) == "" && l.saidMark(name) == "" && s.openNumber.line > 0 && c.mark == decimalPoint:
		return fmt.Sprintf("has %.40q (line %d), which is read with a decimal point; if that is wrong, give --decimal-comma", s.openNumber.text, s.openNumber.line)
	}
	return ""
}

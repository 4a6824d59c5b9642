package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"holdout/internal/probe"
	"holdout/schemas/value"
)

// amount is a number as an answer writes it. One that isn't readable, such as 1,2.3, equals nothing.
type amount struct {
	written  string
	number   decimal.Decimal
	readable bool
}

var (
	numeral    = regexp.MustCompile(`\b\d{1,3}(?: \d{3})+\b(?:[.,]\d+)?|\B\.\d+|\d+(?:[.,']\d+)*`)
	wellFormed = regexp.MustCompile(`^(?:\d{1,3}(?:[, ']\d{3})+|\d{1,2}(?:,\d\d)+,\d{3}|\d*)(?:\.\d+)?$`)
	clockTime  = regexp.MustCompile(`\b\d{1,2}:\d\d(?::\d\d)?`)
	multiplier = regexp.MustCompile(`^(?:k| thousand| million| billion)\b`)
	minus      = regexp.MustCompile(`(?:^|[ (:=\[\p{Sc}])-\p{Sc}?$`)
	identifier = regexp.MustCompile(`(?:[a-z]-?|[#_])$`)
	exponents  = map[string]int32{"k": 3, " thousand": 3, " million": 6, " billion": 9, "m": 6, "bn": 9}
	swapMarks  = strings.NewReplacer(",", ".", ".", ",")
	dropMarks  = strings.NewReplacer(",", "", " ", "", "'", "")
)

var (
	// After any number but an amount of money, an m is as likely to be metres or minutes.
	moneyMultiplier = regexp.MustCompile(`^(?:m|bn)\b`)
	currency        = regexp.MustCompile(`\p{Sc}$`)
	// Both ends of a range such as $120-150 or 14-30 days have its unit.
	rangeStart = regexp.MustCompile(`\d[\d.,]*[-–]$`)
	rangeEnd   = regexp.MustCompile(`^[-–]\d[\d.,]*`)
)

const longestNumeral = 60

func testNumber(c *probe.Check, subject value.V) string {
	found := []amount{{subject.String(), subject.Decimal(), true}}
	if subject.Kind() != value.KindNumber {
		found = amounts(subject.String(), fold(c.Unit), c.DecimalComma)
	}
	wanted, slack := c.Value.Decimal(), c.Within.Decimal()
	fits := func(a amount) bool {
		off := a.number.Sub(wanted)
		return a.readable && (c.Test == probe.AtLeast || off.LessThanOrEqual(slack)) && (c.Test == probe.AtMost || off.Neg().LessThanOrEqual(slack))
	}
	goal := map[probe.Test]string{probe.AtLeast: "at least ", probe.AtMost: "at most "}[c.Test] + c.Value.String()
	var written []string
	for _, a := range found {
		if !fits(a) {
			written = append(written, a.written)
		}
	}
	return compare(len(found), written, c.Test != probe.Number || c.Unit != "" || c.In != "", goal, strings.TrimSuffix("number in "+c.Unit, " in "))
}

// compare complains unless one of those found fits or, if strict, all of them do.
func compare(found int, misfits []string, strict bool, goal, what string) string {
	const shown = 5
	switch {
	case found == 0:
		return fmt.Sprintf("gives no %s, where %s is right", what, goal)
	case len(misfits) == 0 || !strict && len(misfits) < found:
		return ""
	}
	misfits = slices.Compact(misfits)
	return fmt.Sprintf("gives %s, where %s is right", strings.Join(misfits[:min(shown, len(misfits))], " and "), goal)
}

// amounts finds the numbers that are no part of a date, a time of day or an identifier. With a unit it keeps those written with it.
func amounts(text, unit string, decimalComma bool) (found []amount) {
	const near = 40
	_, text = dates(fold(text))
	text = clockTime.ReplaceAllString(text, "|")
	for _, at := range numeral.FindAllStringIndex(text, -1) {
		before, written, after := text[max(0, at[0]-near):at[0]], text[at[0]:at[1]], text[at[1]:min(len(text), at[1]+near)]
		times := multiplier.FindString(after)
		if times == "" && currency.MatchString(before) {
			times = moneyMultiplier.FindString(after)
		}
		led := unit != "" && endsWithUnit(rangeStart.ReplaceAllString(before, ""), unit)
		followed := unit != "" && strings.HasPrefix(strings.TrimLeft(rangeEnd.ReplaceAllString(after[len(times):], ""), " -"), unit)
		if !led && (identifier.MatchString(before) || unit != "" && !followed) {
			continue
		}
		a := readAmount(written, decimalComma)
		a.written, a.number = a.written+times, a.number.Shift(exponents[times])
		if minus.MatchString(before) {
			a.written, a.number = "-"+a.written, a.number.Neg()
		}
		found = append(found, a)
	}
	return found
}

// endsWithUnit is false for a unit that belongs to the number before it, or is the end of a longer word.
func endsWithUnit(before, unit string) bool {
	rest, ok := strings.CutSuffix(strings.TrimRight(before, " -"), unit)
	first, _ := utf8.DecodeRuneInString(unit)
	previous, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(rest, " "))
	symbolHeld := unicode.Is(unicode.Sc, first) && strings.HasSuffix(before, unit)
	return ok && !joined(before, len(rest)) && (symbolHeld || !unicode.IsDigit(previous))
}

func readAmount(written string, decimalComma bool) amount {
	a := amount{written: probe.Clip(written, longestNumeral)}
	if decimalComma {
		written = swapMarks.Replace(written)
	}
	if len(written) <= longestNumeral && wellFormed.MatchString(written) {
		number, err := decimal.NewFromString(dropMarks.Replace(written))
		a.number, a.readable = number, err == nil
	}
	return a
}

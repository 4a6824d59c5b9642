package checks

import (
	"errors"
	"fmt"
	"regexp"

	"holdout/internal/probe"
	"holdout/schemas/value"
)

// Validate says why a check with its value in place can't be applied.
func Validate(c *probe.Check) error {
	if _, err := regexp.Compile(c.In); err != nil {
		return err
	}
	text := c.Value.String()
	switch c.Test {
	case probe.Says, probe.NeverSays:
		return demand(c.Value.IsScalar() && fold(text) != "", "%s needs some text", c.Test)
	case probe.Matches, probe.NeverMatches:
		pattern, err := regexp.Compile(text)
		if err != nil {
			return err
		}
		return demand(c.Value.IsScalar() && text != "" && (!pattern.MatchString("") || !pattern.MatchString("\x00")), "the pattern %q matches any answer", text)
	case probe.Equals:
		return demand(c.Value.IsScalar() || c.Path != "" && !c.Value.IsAbsent(), "equals needs a value, and json: with a path for a list or an object")
	case probe.Number, probe.AtLeast, probe.AtMost:
		return demand(c.Value.Kind() == value.KindNumber, "%q is not a number such as 1200.50", text)
	case probe.Date:
		_, ok := value.ParseTime(text)
		return demand(ok, "%q is not a date such as 2026-03-04", text)
	case probe.Status:
		status, _ := c.Value.Int()
		return demand(status >= 200 && status < 600, "%q is not an HTTP status", text)
	}
	return errors.New("its query has not been run")
}

func demand(fine bool, format string, args ...any) error {
	if fine {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// Settle gives a check the value from its query's rows. Anything but one value is an error, never a pass.
func Settle(c *probe.Check, rows [][]value.V) error {
	switch {
	case len(rows) != 1:
		return fmt.Errorf("the query gives %d rows, and a fact needs exactly one", len(rows))
	case len(rows[0]) != 1:
		return fmt.Errorf("the query gives %d columns, and a fact needs exactly one", len(rows[0]))
	case rows[0][0].IsNil():
		return errors.New("the query gives NULL")
	}
	c.Value = rows[0][0]
	if c.Value.Kind() == value.KindTime {
		c.Value = value.Text(c.Value.String()) // as it will be once stored
	}
	if c.Test == probe.Fact {
		c.Test = testFor(c)
	}
	if c.Test == probe.Number && c.Value.Kind() == value.KindText {
		if number, ok := value.Number(c.Value.String()); ok {
			c.Value = number
		}
	}
	return Validate(c)
}

func testFor(c *probe.Check) probe.Test {
	_, isTime := value.ParseTime(c.Value.String())
	switch {
	case c.Value.Kind() == value.KindNumber || c.Unit != "" || c.DecimalComma || !c.Within.IsAbsent():
		return probe.Number
	case isTime:
		return probe.Date
	case c.Path != "" && c.In == "":
		return probe.Equals
	}
	return probe.Says
}

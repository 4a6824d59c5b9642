package settings

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"

	"holdout/schemas/value"
)

// Literal gives a value as it was written, so that 007 stays 007. It may be empty.
func (r *Reader) Literal(path string, node ast.Node) (string, bool) {
	switch node := node.(type) {
	case *ast.NullNode:
		r.Refuse(path, "has no value", "")
	case *ast.LiteralNode:
		return node.Value.Value, true
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
		return node.GetToken().Value, true
	default:
		r.Refuse(path, "expected a single value", "quote it if it is text")
	}
	return "", false
}

// Scalar is Literal for a value that must not be blank.
func (r *Reader) Scalar(path string, node ast.Node) (string, bool) {
	text, ok := r.Literal(path, node)
	if ok && strings.TrimSpace(text) == "" {
		r.Refuse(path, "has no value", "")
		return "", false
	}
	return text, ok
}

// Parsed makes a Read of a parser that reports whether the text was what is wanted.
func (r *Reader) Parsed(wanted string, parse func(text string) bool) Read {
	return func(path string, node ast.Node) {
		if text, ok := r.Scalar(path, node); ok && !parse(strings.TrimRight(text, " \n")) {
			r.Refuse(path, fmt.Sprintf("%q is not %s", text, wanted), "")
		}
	}
}

// Text reads any text but a blank one.
func (r *Reader) Text(into *string) Read {
	return r.Parsed("text", func(text string) bool {
		*into = text
		return true
	})
}

// Names reads a list of texts.
func (r *Reader) Names(into *[]string) Read {
	return r.Each(func(path string, node ast.Node) {
		if name, ok := r.Scalar(path, node); ok {
			*into = append(*into, name)
		}
	})
}

// Flag reads true or false.
func (r *Reader) Flag(into *bool) Read {
	return r.Parsed("true or false", func(text string) bool {
		*into = strings.EqualFold(text, "true")
		return *into || strings.EqualFold(text, "false")
	})
}

// Count reads a whole number.
func (r *Reader) Count(into *int, least int) Read {
	return r.Parsed(fmt.Sprintf("a whole number of %d or more", least), func(text string) bool {
		n, err := strconv.Atoi(text)
		*into = n
		return err == nil && n >= least
	})
}

// Number reads a number from 0 to most.
func (r *Reader) Number(into *float64, most float64, wanted string) Read {
	return r.Parsed(wanted, func(text string) bool {
		n, err := strconv.ParseFloat(text, 64)
		*into = n
		return err == nil && n >= 0 && n <= most
	})
}

// Moment reads a time, which is in UTC if it has no zone.
func (r *Reader) Moment(into *time.Time) Read {
	return r.Parsed("a time such as 2024-04-15T00:00:00Z", func(text string) bool {
		moment, ok := value.ParseTime(text)
		*into = moment.Time()
		return ok
	})
}

// Duration reads a length of time, which may start with days or weeks.
func (r *Reader) Duration(into *time.Duration) Read {
	return r.Parsed("a length of time such as 90s, 1h30m or 30d", func(text string) bool {
		d, ok := ParseDuration(text)
		*into = d
		return ok
	})
}

var leadingDays = regexp.MustCompile(`^(\d{1,4})([dw])(.*)$`)

// ParseDuration is the parser of Duration, which refuses 0.
func ParseDuration(text string) (time.Duration, bool) {
	length, ok := ParseLength(text)
	return length, ok && length > 0
}

// ParseLength reads a length of time of 0 or more.
func ParseLength(text string) (time.Duration, bool) {
	text = strings.ReplaceAll(text, " ", "")
	var days time.Duration
	if match := leadingDays.FindStringSubmatch(text); match != nil {
		n, _ := strconv.Atoi(match[1])
		if match[2] == "w" {
			n *= 7
		}
		days, text = time.Duration(n)*24*time.Hour, cmp.Or(match[3], "0s")
	}
	rest, err := time.ParseDuration(text)
	return days + rest, err == nil && rest >= 0
}

// Optional makes a Read for a value whose absence means something of its own.
func Optional[T any](into **T, read func(*T) Read) Read {
	return func(path string, node ast.Node) {
		*into = new(T)
		read(*into)(path, node)
	}
}

package dutyfile

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"

	"holdout/internal/suggest"
	"holdout/schemas"
	"holdout/schemas/value"
)

type setting struct {
	name string
	read readFunc
}

type readFunc func(path string, node ast.Node)

func (r *reader) refuse(path, cause, advice string) {
	r.problems = append(r.problems, r.duty.Problem(path, strings.TrimPrefix(path+": ", ": ")+cause, advice))
}

// place notes where a setting's value starts, and gives the value without its anchor or tag.
func (r *reader) place(path string, node ast.Node) ast.Node {
	at := node.GetToken().Position
	switch node := node.(type) {
	case *ast.AnchorNode:
		return r.place(path, node.Value)
	case *ast.TagNode:
		return r.place(path, node.Value)
	case *ast.LiteralNode:
		r.duty.Places[path] = schemas.Place{Line: at.Line + 1}
	default:
		r.duty.Places[path] = schemas.Place{Line: at.Line, Column: at.Column}
	}
	return node
}

// mapping reads each member by its setting. It gives the settings that were written or, by the look of a
// typo, meant; or nil if the node is no mapping.
func (r *reader) mapping(path string, node ast.Node, settings []setting) map[string]bool {
	names := make([]string, len(settings))
	for i, s := range settings {
		names[i] = s.name
	}
	members, ok := r.place(path, node).(*ast.MappingNode)
	if !ok {
		r.refuse(path, "expected settings such as `"+names[0]+": ...`", "")
		return nil
	}
	seen := map[string]bool{}
	for _, member := range members.Values {
		name := member.Key.GetToken().Value
		if i := slices.Index(names, name); i >= 0 {
			seen[name] = true
			memberPath := strings.TrimPrefix(path+"."+name, ".")
			settings[i].read(memberPath, r.place(memberPath, member.Value))
			continue
		}
		seen[suggest.Closest(name, names)] = true
		at := member.Key.GetToken().Position
		r.problems = append(r.problems, &schemas.InputError{
			File: r.duty.File, Line: at.Line, Column: at.Column,
			Cause: fmt.Sprintf("unknown setting %q", name), Advice: suggest.Advice(name, names),
		})
	}
	return seen
}

// scalar gives a value as it was written, so that 007 stays 007.
func (r *reader) scalar(path string, node ast.Node) (string, bool) {
	var text string
	switch node := node.(type) {
	case *ast.NullNode:
	case *ast.LiteralNode:
		text = node.Value.Value
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
		text = node.GetToken().Value
	default:
		r.refuse(path, "expected a single value", "quote it if it is text")
		return "", false
	}
	if strings.TrimSpace(text) == "" {
		r.refuse(path, "has no value", "")
		return "", false
	}
	return text, true
}

// parsed makes a readFunc of a parser that reports whether the text was what is wanted.
func (r *reader) parsed(wanted string, parse func(text string) bool) readFunc {
	return func(path string, node ast.Node) {
		if text, ok := r.scalar(path, node); ok && !parse(strings.TrimRight(text, " \n")) {
			r.refuse(path, fmt.Sprintf("%q is not %s", text, wanted), "")
		}
	}
}

func (r *reader) text(into *string) readFunc {
	return r.parsed("text", func(text string) bool {
		*into = text
		return true
	})
}

func (r *reader) moment(into *time.Time) readFunc {
	return r.parsed("a time such as 2024-04-15T00:00:00Z", func(text string) bool {
		moment, ok := value.ParseTime(text)
		*into = moment.Time()
		return ok
	})
}

func (r *reader) weight(into *float64) readFunc {
	const heaviest = math.MaxInt32 // keeps every score finite
	return r.parsed("a number of 0 or more", func(text string) bool {
		n, err := strconv.ParseFloat(text, 64)
		*into = n
		return err == nil && n >= 0 && n <= heaviest
	})
}

func (r *reader) count(into *int) readFunc {
	return r.parsed("a whole number of 0 or more", func(text string) bool {
		n, err := strconv.Atoi(text)
		*into = n
		return err == nil && n >= 0
	})
}

func (r *reader) duration(into *time.Duration) readFunc {
	return r.parsed("a length of time such as 90s, 1h30m or 30d", func(text string) bool {
		d, ok := parseDuration(text)
		*into = d
		return ok
	})
}

var leadingDays = regexp.MustCompile(`^(\d{1,4})([dw])(.*)$`)

// parseDuration also reads days and weeks, if they come first.
func parseDuration(text string) (time.Duration, bool) {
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
	return days + rest, err == nil && rest >= 0 && days+rest > 0
}

// each reads the items of a list. A single value counts as a list of one.
func (r *reader) each(read readFunc) readFunc {
	return func(path string, node ast.Node) {
		items := []ast.Node{node}
		switch node := node.(type) {
		case *ast.NullNode:
			return
		case *ast.SequenceNode:
			items = node.Values
		}
		for i, item := range items {
			itemPath := path + "." + strconv.Itoa(i)
			read(itemPath, r.place(itemPath, item))
		}
	}
}

func (r *reader) names(into *[]string) readFunc {
	return r.each(func(path string, node ast.Node) {
		if name, ok := r.scalar(path, node); ok {
			*into = append(*into, name)
		}
	})
}

func (r *reader) flag(into *bool) readFunc {
	return r.parsed("true or false", func(text string) bool {
		*into = strings.EqualFold(text, "true")
		return *into || strings.EqualFold(text, "false")
	})
}

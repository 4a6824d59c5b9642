package twin

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"holdout/schemas/value"
)

// Route is a method and a pattern of paths.
type Route struct {
	Method   string
	Segments []Segment
}

// Segment is literal text, or a parameter with text before and after it.
type Segment struct{ Text, Param, Suffix string }

// ParseRoute reads the form "GET /tickets/{id}.json".
func ParseRoute(text string) (Route, error) {
	method, path, _ := strings.Cut(text, " ")
	if method == "" || method != strings.ToUpper(method) || !strings.HasPrefix(path, "/") {
		return Route{}, errors.New(`a route is a method and a path, such as "GET /tickets/{id}"`)
	}
	route := Route{Method: method}
	for part := range strings.SplitSeq(path[1:], "/") {
		before, rest, open := strings.Cut(part, "{")
		param, after, closed := strings.Cut(rest, "}")
		if open && (!closed || param == "" || strings.Contains(after, "{")) {
			return Route{}, errors.New("each part of a path may hold one parameter, as {name}")
		}
		route.Segments = append(route.Segments, Segment{unescape(before), param, unescape(after)})
	}
	return route, nil
}

func (r Route) String() string {
	var b strings.Builder
	b.WriteString(r.Method + " ")
	for _, segment := range r.Segments {
		b.WriteString("/" + url.PathEscape(segment.Text))
		if segment.Param != "" {
			b.WriteString("{" + segment.Param + "}" + url.PathEscape(segment.Suffix))
		}
	}
	return b.String()
}

// Segments cuts a path at its slashes and undoes its escapes.
func Segments(path string) []string {
	segments := strings.Split(strings.TrimPrefix(path, "/"), "/")
	for i, segment := range segments {
		segments[i] = unescape(segment)
	}
	return segments
}

func unescape(segment string) string {
	if text, err := url.PathUnescape(segment); err == nil {
		return text
	}
	return segment
}

// Match gives the parameters of a path that fits the route.
func (r Route) Match(segments []string) (value.V, bool) {
	if len(segments) != len(r.Segments) {
		return value.Absent(), false
	}
	var (
		names []string
		items []value.V
	)
	for i, segment := range r.Segments {
		rest, starts := strings.CutPrefix(segments[i], segment.Text)
		rest, ends := strings.CutSuffix(rest, segment.Suffix)
		if !starts || !ends || (rest == "") != (segment.Param == "") {
			return value.Absent(), false
		}
		if segment.Param != "" {
			names, items = append(names, segment.Param), append(items, value.Text(rest))
		}
	}
	return value.Object(names, items), true
}

// CompareRoutes puts first the route that is literal where the other has a parameter.
func CompareRoutes(a, b Route) int {
	looseness := func(s Segment) int {
		if s.Param == "" {
			return -1 << 30
		}
		return -len(s.Text) - len(s.Suffix)
	}
	return slices.CompareFunc(a.Segments, b.Segments, func(x, y Segment) int { return cmp.Compare(looseness(x), looseness(y)) })
}

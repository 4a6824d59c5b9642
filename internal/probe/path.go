package probe

import (
	"regexp"
	"strconv"
	"strings"

	"holdout/schemas/value"
)

var pathStep = regexp.MustCompile(`^(?:\.([^.\[\]*\s]+)|\[(-?\d{1,9})\]|\["([^"]*)"\])`)

// Lookup follows a path such as $.choices[0].text, where [-1] is a list's last item. It gives absent if
// nothing is there, and false if the path is malformed.
func Lookup(v value.V, path string) (value.V, bool) {
	path, rooted := strings.CutPrefix(path, "$")
	if !rooted && !strings.HasPrefix(path, "[") {
		path = "." + path
	}
	for path != "" {
		step := pathStep.FindStringSubmatch(path)
		if step == nil {
			return value.Absent(), false
		}
		if path = path[len(step[0]):]; step[2] == "" {
			v = v.Get(step[1] + step[3])
		} else {
			v = item(v, step[2])
		}
	}
	return v, true
}

func item(list value.V, index string) value.V {
	if list.Kind() != value.KindList {
		return value.Absent()
	}
	i, _ := strconv.Atoi(index)
	if i < 0 {
		i += len(list.Items())
	}
	if i < 0 || i >= len(list.Items()) {
		return value.Absent()
	}
	return list.Items()[i]
}

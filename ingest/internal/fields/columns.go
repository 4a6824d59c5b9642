// Package fields turns a history with one row for each changed field into one with a row for each change.
package fields

import (
	"slices"
	"strings"

	"holdout/internal/fold"
)

// usual has the names that each role goes by, folded, the likeliest first.
var usual = map[string][]string{
	"field": strings.Fields("fieldname field field/event changedfield fieldchanged fieldid attributename attribute propertyname property columnname"),
	"new":   strings.Fields("newvalue tostring newstring tovalue valueafter value to new after"),
	"old":   strings.Fields("oldvalue previousvalue prevvalue fromstring oldstring fromvalue valuebefore from old before"),
}

// Columns names, for the roles field, new and perhaps old, the column that plays it.
type Columns map[string]string

// Find gives nil unless the names hold those of a field and of its new value. given goes first, and an empty
// name in it says that no column has the role. missing is a given name that isn't there.
func Find(names []string, given map[string]string) (found Columns, missing string) {
	found = Columns{}
	for _, role := range []string{"field", "new", "old"} {
		tried := usual[role]
		if name, ok := given[role]; ok {
			tried = []string{fold.Name(name)}
		}
		for _, wanted := range tried {
			if at := slices.IndexFunc(names, func(name string) bool { return fold.Name(name) == wanted }); at >= 0 {
				found[role] = names[at]
				break
			}
		}
		if found[role] == "" && given[role] != "" {
			return nil, given[role]
		}
	}
	if found["field"] == "" || found["new"] == "" {
		return nil, ""
	}
	return found, ""
}

// Names gives the columns that have a role.
func (c Columns) Names() []string { return []string{c["field"], c["new"], c["old"]} }

package duck

import (
	"encoding/json"
	"slices"
	"strings"
)

// Uses is what a query names, in lower case.
type Uses struct {
	Functions, Columns, Parameters, Tables []string

	// words has every name and text of the query.
	words map[string]bool
	// loose are the names that stand for a value, which may be a table's whole row, and aliases are tables' other names.
	loose, aliases []string
	// unnamed says that the query can see columns without naming them.
	unnamed, sampled bool
}

// MayRead reports whether a query's answer can depend on a column of that name.
func (u *Uses) MayRead(column string) bool { return u.unnamed || u.words[strings.ToLower(column)] }

// node is an object in DuckDB's parse tree.
type node = map[string]any

func usesOf(statement json.RawMessage) (*Uses, error) {
	var tree any
	if err := json.Unmarshal(statement, &tree); err != nil {
		return nil, err
	}
	u := &Uses{words: map[string]bool{}}
	u.walk(tree)
	for _, names := range []*[]string{&u.Functions, &u.Columns, &u.Parameters, &u.Tables} {
		*names = slices.Compact(slices.Sorted(slices.Values(*names)))
	}
	isTable := func(name string) bool { return slices.Contains(u.Tables, name) || slices.Contains(u.aliases, name) }
	u.unnamed = u.unnamed || slices.ContainsFunc(u.loose, isTable)
	return u, nil
}

func (u *Uses) walk(tree any) {
	switch tree := tree.(type) {
	case string:
		u.words[strings.ToLower(tree)] = true
	case []any:
		for _, item := range tree {
			u.walk(item)
		}
	case node:
		u.note(tree)
		for _, member := range tree {
			u.walk(member)
		}
	}
}

func (u *Uses) note(n node) {
	text := func(name string) string { return lower(n[name]) }
	if name := text("function_name"); name != "" {
		// In x.f() the parser takes x for a schema.
		u.Functions, u.loose = append(u.Functions, name), append(u.loose, text("schema"))
	}
	if names, _ := n["column_names"].([]any); len(names) > 0 {
		u.Columns, u.loose = append(u.Columns, lower(names[0])), append(u.loose, lower(names[len(names)-1]))
	}
	if name := text("identifier"); name != "" {
		u.Parameters = append(u.Parameters, name)
	}
	if name := text("table_name"); name != "" {
		u.Tables = append(u.Tables, name)
		if alias := text("alias"); alias != "" {
			u.aliases = append(u.aliases, alias)
		}
	}
	renamed, _ := n["column_name_alias"].([]any)
	u.sampled = u.sampled || n["sample"] != nil
	u.unnamed = u.unnamed || len(renamed) > 0 || text("ref_type") == "natural" ||
		slices.Contains([]string{"star", "positional_reference"}, text("class")) ||
		slices.Contains([]string{"pivot", "show_ref", "table_function"}, text("type"))
}

func lower(member any) string {
	text, _ := member.(string)
	return strings.ToLower(text)
}

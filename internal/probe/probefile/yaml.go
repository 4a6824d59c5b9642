package probefile

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"holdout/internal/probe"
	yamlfile "holdout/internal/settings"
	"holdout/internal/suggest"
	"holdout/schemas"
	"holdout/schemas/value"
)

// node is a piece of YAML with its place. A mapping has a key for each of its items.
type node struct {
	value        value.V
	keys, items  []*node
	line, column int
}

// reader gathers all that is wrong with a file.
type reader struct {
	*yamlfile.Reader
	anchors map[string]*node
	// repeated counts the values that aliases have added, since they can make a small file a huge tree.
	repeated int
}

const maxRepeated = 100_000

func (n *node) size() int {
	size := 1
	for _, item := range n.items {
		size += item.size()
	}
	return size
}

func (r *reader) alias(at *node, name string) *node {
	known := r.anchors[name]
	switch {
	case known == nil:
		r.refuse(at, "no anchor has that name", "quote text that starts with *")
	case r.repeated > maxRepeated:
		r.refuse(placeOf(nil), "aliases repeat too many values", "")
	default:
		r.repeated += known.size()
		return known
	}
	return at
}

func (r *reader) refuse(at *node, cause, advice string) {
	r.Add(&schemas.InputError{File: r.File, Line: at.line, Column: at.column, Cause: cause, Advice: advice})
}

func placeOf(t *token.Token) *node {
	if t == nil || t.Position == nil {
		return &node{line: 1, column: 1}
	}
	return &node{line: t.Position.Line, column: t.Position.Column}
}

func (r *reader) convert(from ast.Node) *node {
	if from == nil {
		return &node{value: value.Null(), line: 1, column: 1}
	}
	n := placeOf(from.GetToken())
	n.value = value.Null()
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		n = r.convert(from.Value)
		r.anchors[from.Name.GetToken().Value] = n
	case *ast.AliasNode:
		return r.alias(n, from.Value.GetToken().Value)
	case *ast.MappingNode:
		r.convertMapping(n, from)
	case *ast.SequenceNode:
		for _, item := range from.Values {
			n.items = append(n.items, r.convert(item))
		}
		n.value = value.List(values(n.items)...)
	case *ast.LiteralNode:
		n.value = value.Text(strings.TrimRight(from.Value.Value, "\n"))
	case *ast.StringNode:
		n.value = value.Text(from.Value)
	case *ast.BoolNode:
		n.value = value.Bool(from.Value)
	case *ast.IntegerNode, *ast.FloatNode, *ast.InfinityNode, *ast.NanNode:
		var isNumber bool
		if n.value, isNumber = value.Number(from.GetToken().Value); !isNumber {
			n.value = value.Text(from.GetToken().Value) // so that 007 stays 007
		}
	default:
		r.refuse(n, fmt.Sprintf("%q starts a YAML tag or merge, which a probe file doesn't use", from.GetToken().Value), "quote the value")
	}
	return n
}

func (r *reader) convertMapping(n *node, from *ast.MappingNode) {
	var names []string
	for _, pair := range from.Values {
		key := r.convert(pair.Key)
		if !key.value.IsScalar() || slices.Contains(names, key.value.String()) {
			r.refuse(key, "expected a name that isn't used yet", "quote text that holds {{")
			continue
		}
		names, n.keys, n.items = append(names, key.value.String()), append(n.keys, key), append(n.items, r.convert(pair.Value))
	}
	if n.value = value.Object(names, values(n.items)); len(n.keys) > 0 {
		n.line, n.column = n.keys[0].line, n.keys[0].column
	}
}

func values(nodes []*node) []value.V {
	list := make([]value.V, len(nodes))
	for i, n := range nodes {
		list[i] = n.value
	}
	return list
}

func (n *node) has(name string) bool { return !n.value.Get(name).IsAbsent() }

// settings say how to read each member of a mapping.
type settings map[string]func(*node)

func (r *reader) members(n *node, read func(key, item *node)) {
	if n.value.Kind() != value.KindObject {
		r.refuse(n, "expected lines of the form `name: value`", "")
	}
	for i, key := range n.keys {
		read(key, n.items[i])
	}
}

func (r *reader) mapping(n *node, known settings, required ...string) {
	names := slices.Sorted(maps.Keys(known))
	meant := map[string]bool{}
	r.members(n, func(key, item *node) {
		name := key.value.String()
		if read := known[name]; read != nil {
			read(item)
			return
		}
		meant[suggest.Closest(name, names)] = true
		r.refuse(key, fmt.Sprintf("unknown setting %q", name), suggest.Advice(name, names))
	})
	for _, name := range required {
		if n.value.Kind() == value.KindObject && !n.has(name) && !meant[name] {
			r.refuse(n, name+" is missing", "")
		}
	}
}

// list gives a list's items. A single value counts as a list of one.
func (n *node) list() []*node {
	if n.value.Kind() == value.KindList {
		return n.items
	}
	return []*node{n}
}

// scalar reads a single value with a parser that reports whether it is what is wanted.
func (r *reader) scalar(wanted string, parse func(text string) bool) func(*node) {
	return func(n *node) {
		switch text := n.value.String(); {
		case !n.value.IsScalar() || strings.TrimSpace(text) == "":
			r.refuse(n, "expected "+wanted, "")
		case !parse(text):
			r.refuse(n, fmt.Sprintf("%q is not %s", text, wanted), "")
		}
	}
}

func (r *reader) text(into *string) func(*node) {
	return r.scalar("some text", func(text string) bool { *into = text; return true })
}

func (r *reader) name(into *string) func(*node) {
	return r.scalar("a name; "+probe.NameAdvice, func(text string) bool { *into = text; return probe.IsName(text) })
}

func (r *reader) oneOf(into *string, choices ...string) func(*node) {
	return r.scalar("one of "+strings.Join(choices, ", "), func(text string) bool { *into = text; return slices.Contains(choices, text) })
}

func (r *reader) flag(into *bool) func(*node) {
	return r.scalar("true or false", func(text string) bool { *into = text == "true"; return *into || text == "false" })
}

func (r *reader) duration(into *time.Duration, most time.Duration) func(*node) {
	return r.scalar("a length of time such as 30s, up to "+most.String(), func(text string) bool {
		*into, _ = time.ParseDuration(text)
		return *into > 0 && *into <= most
	})
}

func (r *reader) size(into *int64, most int64) func(*node) {
	return r.scalar(fmt.Sprintf("a size such as 64KiB, up to %dMiB", most>>20), func(text string) bool {
		digits := strings.TrimRight(text, "KMiB ")
		n, _ := strconv.ParseInt(digits, 10, 32)
		*into = n * map[string]int64{"": 1, "B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "KB": 1e3, "MB": 1e6}[strings.TrimSpace(text[len(digits):])]
		return *into > 0 && *into <= most
	})
}

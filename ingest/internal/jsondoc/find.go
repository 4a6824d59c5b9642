package jsondoc

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"holdout/ingest/internal/input"
)

const (
	// MaxLists is the most lists that one document may hold.
	MaxLists = 1000
	// Lists are looked for down to maxDepth, and below the top in the first few members of each object.
	maxDepth   = 5
	fewMembers = 100
)

// Find gives the file's lists of records, and the paths of the members beside them, which are left unread.
func Find(file *input.File) (lists []List, beside []string, err error) {
	head := strings.TrimSpace(file.Head)
	if head[0] == '[' {
		return []List{{Shape: Array}}, nil, nil
	}
	if inLines(head) {
		return []List{{Shape: Lines}}, nil, nil
	}
	w := newWalker(file)
	top, err := w.outline(0)
	more := false
	if err == nil {
		more, err = w.more()
	}
	switch {
	case err != nil:
		return nil, nil, w.explain(err)
	case more && w.lines.line == 1 && !strings.Contains(head, "\n"): // the first line is longer than the head
		return []List{{Shape: Lines}}, nil, nil
	case more || top.hasID() || !top.holdsList():
		return []List{{Shape: Stream}}, nil, nil
	case top.size > MaxLists && !top.isKeyed():
		return nil, nil, file.Fault(0, "the document has more than 1000 members, and they are not records of one kind", "save one table a file")
	}
	top.collect(nil, &lists, &beside)
	return lists, beside, nil
}

// inLines reports whether there are several lines, and one of the first two is a whole object.
func inLines(head string) bool {
	first, rest, several := strings.Cut(head, "\n")
	second, _, _ := strings.Cut(strings.TrimLeft(rest, "\r\n"), "\n")
	whole := func(line string) bool {
		return strings.HasPrefix(line, "{") && jsontext.Value(line).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	}
	first = strings.TrimSpace(first)
	return several && (whole(first) || whole(second) && !strings.HasSuffix(first, "[") && !strings.HasSuffix(first, ":"))
}

// node is the outline of a value.
type node struct {
	name string
	kind jsontext.Kind
	// size counts items or members, and objects those of them that are objects.
	size, objects int
	members       []*node
}

func (w walker) outline(depth int) (*node, error) {
	n := &node{kind: w.PeekKind()}
	if n.kind != '{' && n.kind != '[' || depth == maxDepth {
		return n, w.skip()
	}
	return n, w.each(n.kind, func(name string) error {
		if n.size++; w.PeekKind() == '{' {
			n.objects++
		}
		if n.kind == '[' || n.size > MaxLists || depth > 0 && n.size > fewMembers {
			return w.skip()
		}
		member, err := w.outline(depth + 1)
		member.name, n.members = name, append(n.members, member)
		return err
	})
}

var idName = regexp.MustCompile(`^(?i:_?(id|uuid|key|number))$|[a-z](_id|Id|ID)$`)

// hasID tells one record, which may hold lists of its own, from a wrapping around a list.
func (n *node) hasID() bool {
	return slices.ContainsFunc(n.members, func(m *node) bool {
		return (m.kind == '"' || m.kind == '0') && idName.MatchString(m.name) && !strings.HasPrefix(strings.ToLower(m.name), "request")
	})
}

func (n *node) isArray() bool { return n.kind == '[' && 2*n.objects > n.size }

func (n *node) holdsList() bool {
	return n.isArray() || n.isKeyed() || slices.ContainsFunc(n.members, (*node).holdsList)
}

// isKeyed reports whether an object's members are records of one kind, and not tables.
func (n *node) isKeyed() bool {
	if n.kind != '{' || n.size == 0 || n.objects < n.size {
		return false
	}
	shared, most, tables := map[string]int{}, 0, 0
	for _, record := range n.members {
		for _, field := range record.members {
			shared[field.name]++
			most = max(most, shared[field.name])
		}
		if record.isKeyed() && !strings.ContainsAny(record.name, "0123456789") {
			tables++
		}
	}
	if n.size == 1 && !n.members[0].hasID() && n.members[0].holdsList() {
		return false
	}
	return 2*most > len(n.members) && 2*tables <= len(n.members)
}

func (n *node) collect(path []string, lists *[]List, beside *[]string) {
	switch {
	case n.isArray():
		*lists = append(*lists, List{path, Array})
	case n.isKeyed():
		*lists = append(*lists, List{path, Keyed})
	case n.holdsList() && n.size == len(n.members):
		for _, member := range n.members {
			member.collect(append(slices.Clip(path), member.name), lists, beside)
		}
	default:
		*beside = append(*beside, strings.Join(path, "."))
	}
}

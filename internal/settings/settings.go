// Package settings reads a YAML file of settings, and reports all its problems at once, each with its place.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"holdout/internal/suggest"
	"holdout/schemas"
)

// Reader gathers the places and the problems of one file. A setting's path is like "agents.0.name".
type Reader struct {
	File   string
	Places map[string]schemas.Place

	anchors  map[string]ast.Node
	problems []*schemas.InputError
}

// Read reads the value of the setting at a path.
type Read func(path string, node ast.Node)

// Setting is a member that a mapping may have.
type Setting struct {
	name string
	read Read
}

// Of makes a Setting.
func Of(name string, read Read) Setting { return Setting{name, read} }

// Decode gives a file's text in UTF-8, with plain line ends.
func Decode(file string, data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", &schemas.InputError{File: file, Cause: err.Error(), Advice: "save the file as UTF-8"}
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	if at := slices.IndexFunc(strings.Split(text, "\n"), func(line string) bool { return !utf8.ValidString(line) }); at >= 0 {
		return "", &schemas.InputError{File: file, Line: at + 1, Cause: "the file is not UTF-8 text", Advice: "save it as UTF-8"}
	}
	return text, nil
}

// Parse gives the one document of a text. ifEmpty is the advice for a text with none.
func Parse(file, text, ifEmpty string) (*Reader, ast.Node, error) {
	parsed, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		problem := &schemas.InputError{File: file, Line: 1, Cause: "not valid YAML: " + err.Error()}
		var located yaml.Error
		if errors.As(err, &located) && located.GetToken() != nil {
			at := located.GetToken().Position
			problem.Line, problem.Column, problem.Cause = at.Line, at.Column, "not valid YAML: "+located.GetMessage()
			problem.Advice = `indent with spaces, and quote text that holds ": " or starts with * or @`
		}
		lines := strings.Split(text, "\n")
		if near := lines[min(len(lines), max(0, problem.Line-1)):min(len(lines), problem.Line+1)]; strings.Contains(strings.Join(near, ""), "\u00a0") {
			problem.Advice = "it has a no-break space, as text copied from a web page does; type a space in its place"
		}
		return nil, nil, problem
	}
	documents := slices.DeleteFunc(parsed.Docs, func(d *ast.DocumentNode) bool {
		return d.Body == nil || d.Body.Type() == ast.DirectiveType
	})
	switch len(documents) {
	case 0:
		return nil, nil, &schemas.InputError{File: file, Line: 1, Cause: "the file is empty", Advice: ifEmpty}
	case 1:
		return &Reader{File: file, Places: map[string]schemas.Place{}, anchors: map[string]ast.Node{}}, documents[0].Body, nil
	}
	return nil, nil, &schemas.InputError{
		File: file, Line: documents[1].Body.GetToken().Position.Line, Cause: "a second document starts here", Advice: "keep one in a file",
	}
}

// Err joins the problems, each a *schemas.InputError, in the order of their lines. One that an alias repeats is told once.
func (r *Reader) Err() error {
	slices.SortStableFunc(r.problems, func(a, b *schemas.InputError) int { return cmp.Compare(a.Line, b.Line) })
	var all []error
	for _, problem := range slices.CompactFunc(slices.Clone(r.problems), func(a, b *schemas.InputError) bool { return *a == *b }) {
		all = append(all, problem)
	}
	return errors.Join(all...)
}

// Problem makes an error at a setting's place, without noting it.
func (r *Reader) Problem(path, cause, advice string) *schemas.InputError {
	at := r.Places[path]
	return &schemas.InputError{File: r.File, Line: max(1, at.Line), Column: at.Column, Cause: strings.TrimPrefix(path+": ", ": ") + cause, Advice: advice}
}

// Refuse notes a problem with a setting.
func (r *Reader) Refuse(path, cause, advice string) { r.Add(r.Problem(path, cause, advice)) }

// Problems counts those noted so far.
func (r *Reader) Problems() int { return len(r.problems) }

// Add notes a problem that has its place already.
func (r *Reader) Add(problem *schemas.InputError) { r.problems = append(r.problems, problem) }

// Check notes an error of a setting's value, if there is one.
func (r *Reader) Check(path string, err error) {
	if input := (*schemas.InputError)(nil); errors.As(err, &input) {
		r.Refuse(path, input.Cause, input.Advice)
	} else if err != nil {
		r.Refuse(path, err.Error(), "")
	}
}

// Place notes where a setting's value starts, and gives the value without its anchor or tag.
func (r *Reader) Place(path string, node ast.Node) ast.Node {
	at := node.GetToken().Position
	switch node := node.(type) {
	case *ast.AnchorNode:
		r.anchors[node.Name.GetToken().Value] = node.Value
		return r.Place(path, node.Value)
	case *ast.TagNode:
		return r.Place(path, node.Value)
	case *ast.AliasNode:
		// YAML has no anchor on an alias, so this can't go round in circles.
		if target := r.anchors[node.Value.GetToken().Value]; target != nil && target.Type() != ast.AliasType && target.Type() != ast.TagType {
			return r.Place(path, target)
		}
	case *ast.LiteralNode:
		r.Places[path] = schemas.Place{Line: at.Line + 1}
		return node
	case *ast.MappingNode:
		if !node.IsFlowStyle && len(node.Values) > 0 {
			at = node.Values[0].Key.GetToken().Position
		}
	}
	r.Places[path] = schemas.Place{Line: at.Line, Column: at.Column}
	return node
}

// Mapping reads each member by its setting. It gives the settings that were written or, by the look of a
// typo, meant; or nil if the node is no mapping.
func (r *Reader) Mapping(path string, node ast.Node, settings []Setting) map[string]bool {
	names := make([]string, len(settings))
	for i, s := range settings {
		names[i] = s.name
	}
	members, ok := r.Place(path, node).(*ast.MappingNode)
	if !ok {
		r.Refuse(path, "expected settings such as `"+names[0]+": ...`", "")
		return nil
	}
	seen := map[string]bool{}
	for _, member := range members.Values {
		name := member.Key.GetToken().Value
		if i := slices.Index(names, name); i >= 0 {
			seen[name] = true
			memberPath := strings.TrimPrefix(path+"."+name, ".")
			settings[i].read(memberPath, r.Place(memberPath, member.Value))
			continue
		}
		seen[suggest.Closest(name, names)] = true
		at := member.Key.GetToken().Position
		r.Add(&schemas.InputError{
			File: r.File, Line: at.Line, Column: at.Column,
			Cause: fmt.Sprintf("unknown setting %q", name), Advice: suggest.Advice(name, names),
		})
	}
	return seen
}

// Each reads the items of a list. A single value counts as a list of one.
func (r *Reader) Each(read Read) Read {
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
			read(itemPath, r.Place(itemPath, item))
		}
	}
}

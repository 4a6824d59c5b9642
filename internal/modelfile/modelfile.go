// Package modelfile writes a model as YAML, reads it back, and lays a user's overrides over it.
// Every problem in a file is a *schemas.InputError with line and column; several are joined.
package modelfile

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"unicode"

	"holdout/internal/twin"
	"holdout/schemas"
)

// Encode writes a model. The same model always gives the same bytes.
func Encode(m *schemas.Model) []byte {
	var out bytes.Buffer
	writeBlock(&out, encode(reflect.ValueOf(m)), "")
	return out.Bytes()
}

// Draft is an operation, or some parts of one, for a user to complete.
type Draft struct {
	Comments  []string
	Operation schemas.Operation
}

// EncodeDrafts writes an overrides file. A draft with no status leaves the operation's answer alone.
func EncodeDrafts(drafts []Draft) []byte {
	out := bytes.NewBufferString("operations:\n")
	for _, draft := range drafts {
		for _, comment := range draft.Comments {
			out.WriteString("  # " + strings.Map(printable, comment) + "\n")
		}
		n := encode(reflect.ValueOf(draft.Operation))
		if draft.Operation.Answer.Status == 0 {
			n = n.without("answer")
		}
		out.WriteString("  - ")
		writeBlock(out, n, "    ")
	}
	return out.Bytes()
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}

// File is well-formed YAML that holds a model or overrides.
type File struct {
	name string
	root *node
}

// Parse checks the YAML of a file. The name appears in errors.
func Parse(name string, data []byte) (*File, error) {
	found := &problems{file: name}
	root := found.parse(data)
	if err := found.err(); err != nil {
		return nil, err
	}
	return &File{name: name, root: root}, nil
}

// Empty reports whether the file says nothing.
func (f *File) Empty() bool { return f.root.shape == shapeMapping && len(f.root.items) == 0 }

// Model reads the file as a whole model.
func (f *File) Model() (*schemas.Model, error) {
	m := &schemas.Model{}
	d := decoder{problems: &problems{file: f.name}}
	d.decode(f.root, reflect.ValueOf(m).Elem())
	if err := d.err(); err != nil {
		return nil, err
	}
	return m, nil
}

// Apply reads the file as overrides, and gives a copy of base with them laid over it.
func (f *File) Apply(base *schemas.Model) (*schemas.Model, error) {
	m, err := (&File{name: "the inferred model", root: encode(reflect.ValueOf(base))}).Model()
	if err != nil {
		return nil, err
	}
	d := decoder{problems: &problems{file: f.name}, overlay: true}
	for _, key := range f.root.keys {
		if key.text == "learned" || key.text == "replace" {
			d.add(key, "overrides can't change what the model learned from", "remove `"+key.text+"`")
		}
	}
	d.decode(f.root, reflect.ValueOf(m).Elem())
	if err := d.err(); err != nil {
		return nil, err
	}
	return m, nil
}

// Compile checks a model that came from this file, and places each of its faults in the file.
func (f *File) Compile(m *schemas.Model) (*twin.Program, error) {
	program, err := twin.Compile(m)
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) {
		return program, err
	}
	found := &problems{file: f.name}
	for _, err := range joined.Unwrap() {
		at := f.root
		if fault := (*twin.ModelError)(nil); errors.As(err, &fault) {
			at = f.find(fault.Where, fault.Text)
		}
		found.add(at, err.Error(), "")
	}
	return nil, found.err()
}

// find gives the node that holds text, preferring one among the names in where. If the file lacks the
// text, as when it removes something that is still used, it gives the nearest of those names.
func (f *File) find(where, text string) *node {
	best, most := f.root, 0
	var visit func(n *node, around int)
	visit = func(n *node, around int) {
		for _, item := range n.items {
			if n.shape == shapeMapping && item.isScalar() && item.text != "" && strings.Contains(where, item.text) {
				around += len(item.text)
			}
		}
		// Of equals the last is taken, since an item's own name comes before its uses.
		if score := around + closeness(n, text); score > most || score == most && score > around {
			best, most = n, score
		}
		for i, item := range n.items {
			if n.shape != shapeMapping {
				visit(item, around)
				continue
			}
			visit(n.keys[i], around)
			if strings.Contains(where, n.keys[i].text) {
				visit(item, around+1)
			} else {
				visit(item, around)
			}
		}
	}
	visit(f.root, 0)
	return best
}

// closeness outweighs any agreement of the surrounding names.
func closeness(n *node, text string) int {
	switch {
	case text == "" || !n.isScalar():
		return 0
	case n.text == text:
		return 2 << 20
	case strings.Contains(n.text, text):
		return 1 << 20
	}
	return 0
}

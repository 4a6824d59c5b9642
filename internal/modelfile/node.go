package modelfile

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"holdout/schemas"
)

const timeTag = "!!timestamp"

type shape uint8

const (
	shapeNull shape = iota
	// shapePlain is a scalar without quotes, which may be a number, a boolean or a time; shapeText is always text.
	shapePlain
	shapeText
	shapeList
	shapeMapping
)

func (s shape) String() string {
	return [...]string{"nothing", "a single value", "a single value", "a list", "a mapping"}[s]
}

// node is a piece of YAML. A mapping has a key for each of its items.
type node struct {
	shape        shape
	text         string
	keys, items  []*node
	flow         bool
	line, column int
}

func (n *node) isScalar() bool { return n.shape == shapePlain || n.shape == shapeText }

// get gives the value of a mapping's key, or nil.
func (n *node) get(name string) *node {
	for i, key := range n.keys {
		if key.text == name {
			return n.items[i]
		}
	}
	return nil
}

func (n *node) add(name string, item *node) {
	n.keys = append(n.keys, &node{shape: shapeText, text: name})
	n.items = append(n.items, item)
}

// without gives a mapping like n that lacks one key.
func (n *node) without(name string) *node {
	rest := &node{shape: shapeMapping, line: n.line, column: n.column}
	for i, key := range n.keys {
		if key.text != name {
			rest.keys, rest.items = append(rest.keys, key), append(rest.items, n.items[i])
		}
	}
	return rest
}

// problems collects everything that is wrong with one file.
type problems struct {
	file string
	list []error
}

func (p *problems) add(at *node, cause, advice string) {
	p.list = append(p.list, &schemas.InputError{File: p.file, Line: at.line, Column: at.column, Cause: cause, Advice: advice})
}

func (p *problems) err() error { return errors.Join(p.list...) }

func position(t *token.Token) *node {
	if t == nil || t.Position == nil {
		return &node{line: 1, column: 1}
	}
	return &node{line: t.Position.Line, column: t.Position.Column}
}

// parse reads one YAML document. An empty one is an empty mapping.
func (p *problems) parse(data []byte) *node {
	root := &node{shape: shapeMapping, line: 1, column: 1}
	if !utf8.Valid(data) {
		p.add(root, "the file is not UTF-8 text", "save it as UTF-8")
		return root
	}
	data = bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	file, err := parser.ParseBytes(data, 0)
	if located := yaml.Error(nil); errors.As(err, &located) {
		p.add(position(located.GetToken()), located.GetMessage(), "indent with spaces, and put single quotes around an expression")
		return root
	}
	if err != nil {
		p.add(root, err.Error(), "")
		return root
	}
	found := false
	for _, document := range file.Docs {
		if document.Body == nil {
			continue
		}
		if found {
			p.add(position(document.Body.GetToken()), "the file holds more than one YAML document", "remove the --- line")
		}
		if body := p.convert(document.Body); body.shape != shapeNull {
			root, found = body, true
		}
	}
	return root
}

func (p *problems) convert(from ast.Node) *node {
	if tag, ok := from.(*ast.TagNode); ok && tag.Start.Value == timeTag && tag.Value != nil {
		n := p.convert(tag.Value)
		if n.shape == shapeText {
			n.shape = shapePlain
		}
		return n
	}
	n := position(from.GetToken())
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.MappingNode:
		n.shape = shapeMapping
		for _, pair := range from.Values {
			key := p.convert(pair.Key)
			if key.shape == shapeNull {
				key.text = pair.Key.GetToken().Value
			}
			n.keys, n.items = append(n.keys, key), append(n.items, p.convert(pair.Value))
		}
		if len(n.keys) > 0 {
			n.line, n.column = n.keys[0].line, n.keys[0].column
		}
	case *ast.SequenceNode:
		n.shape = shapeList
		for _, item := range from.Values {
			n.items = append(n.items, p.convert(item))
		}
	case *ast.LiteralNode:
		n.shape, n.text = shapeText, from.Value.Value
	case *ast.StringNode:
		n.shape, n.text = shapePlain, from.Value
		if kind := from.Token.Type; kind == token.SingleQuoteType || kind == token.DoubleQuoteType {
			n.shape = shapeText
		}
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
		n.shape, n.text = shapePlain, from.GetToken().Value
	default:
		p.add(n, fmt.Sprintf("%q starts a YAML tag, anchor or alias, which a model doesn't use", from.GetToken().Value),
			"put single quotes around the value")
	}
	return n
}

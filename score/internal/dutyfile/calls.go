package dutyfile

import (
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"holdout/internal/settings"
	"holdout/schemas"
	"holdout/schemas/value"
)

func (r *reader) readCalls(path string, node ast.Node) {
	calls := &r.duty.AnswerKey.Calls
	*calls = []schemas.ToolCall{}
	r.Each(func(path string, node ast.Node) {
		call := schemas.ToolCall{Arguments: value.Object(nil, nil)}
		seen := r.Mapping(path, node, []settings.Setting{
			settings.Of("name", r.Text(&call.Name)),
			settings.Of("arguments", func(path string, node ast.Node) {
				if arguments := r.jsonValue(path, node, 0); arguments.Kind() == value.KindObject {
					call.Arguments = arguments
				} else if !arguments.IsNil() {
					r.Refuse(path, "expected the arguments by name, such as `{id: 7}`", "")
				}
			}),
		})
		if seen != nil && !seen["name"] {
			r.Refuse(path, "has no name", "give that of the tool")
		}
		*calls = append(*calls, call)
	})(path, node)
}

// jsonValue keeps numbers exact. What JSON wouldn't take for a number, such as 007, is text.
func (r *reader) jsonValue(path string, node ast.Node, depth int) value.V {
	if depth > value.MaxDepth {
		r.Refuse(path, "nests too deeply", "")
		return value.Null()
	}
	switch node := node.(type) {
	case *ast.NullNode:
		return value.Null()
	case *ast.BoolNode:
		return value.Bool(node.Value)
	case *ast.LiteralNode:
		return value.Text(node.Value.Value)
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.InfinityNode, *ast.NanNode:
		written := node.GetToken()
		if number, ok := value.Number(written.Value); ok && written.Type != token.SingleQuoteType && written.Type != token.DoubleQuoteType {
			return number
		}
		return value.Text(written.Value)
	case *ast.SequenceNode:
		var items []value.V
		for _, item := range node.Values {
			items = append(items, r.jsonValue(path, item, depth+1))
		}
		return value.List(items...)
	case *ast.MappingNode:
		object := value.Object(nil, nil)
		for _, member := range node.Values {
			object = object.With(member.Key.GetToken().Value, r.jsonValue(path, member.Value, depth+1))
		}
		return object
	}
	r.Refuse(path, "holds a YAML tag, anchor or alias", "write the value out, in quotes if it is text")
	return value.Null()
}

package openapi

import (
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"holdout/schemas"
)

// valueType is what can be told of an expression without running it. The zero value says nothing.
type valueType struct {
	kind  schemas.Type
	count count
	// entity is set for what stands for records; whole, for the records' fields and not their keys.
	entity *schemas.Entity
	whole  bool
	// certain means never null.
	certain bool
}

type count int

const (
	oneOrMany count = iota
	one
	many
)

func single(kind schemas.Type) valueType { return valueType{kind: kind, count: one} }

func recordOf(entity *schemas.Entity, n count) valueType {
	t := valueType{entity: entity, count: n}
	if entity != nil && len(entity.Key) == 1 {
		t.kind = entity.Field(entity.Key[0]).Type
	}
	return t
}

func (t valueType) item() valueType {
	if t.count, t.certain = one, false; t.kind == schemas.TypeJSON {
		t.kind = ""
	}
	return t
}

func (t valueType) list() valueType {
	t.count = many
	return t
}

type scope map[string]valueType

func (s scope) with(name string, t valueType) scope {
	more := maps.Clone(s)
	more[name] = t
	return more
}

func (b *builder) callScope() scope {
	return scope{
		"caller": recordOf(b.model.Entity(b.model.CallerEntity), one), "now": single(schemas.TypeTime),
		"url": single(schemas.TypeText), "identity": single(schemas.TypeText), "route": single(schemas.TypeText),
	}
}

func (b *builder) scopeOf(op *schemas.Operation) scope {
	names := b.callScope()
	for _, let := range op.Let {
		names[let.Name] = b.typeOf(let.Value, names)
	}
	for _, step := range op.Do {
		if step.As != "" {
			names[step.As] = recordOf(b.model.Entity(step.Create), one)
		}
	}
	if op.List != nil {
		names["rows"], names["more"] = recordOf(b.model.Entity(op.List.Entity), many), single(schemas.TypeBoolean)
		for _, name := range []string{"total", "offset", "limit", "page", "pages"} {
			names[name] = valueType{kind: schemas.TypeInteger, count: one, certain: name != "limit"}
		}
	}
	return names
}

func (b *builder) typeOf(expr schemas.Expr, names scope) valueType {
	tree, err := parser.Parse(string(expr))
	if err != nil {
		return valueType{}
	}
	return b.node(tree.Node, names)
}

func (b *builder) node(node ast.Node, names scope) valueType {
	switch n := node.(type) {
	case *ast.StringNode:
		return valueType{kind: schemas.TypeText, count: one, certain: true}
	case *ast.IntegerNode:
		return single(schemas.TypeInteger)
	case *ast.FloatNode:
		return single(schemas.TypeDecimal)
	case *ast.BoolNode:
		return single(schemas.TypeBoolean)
	case *ast.ArrayNode:
		return valueType{count: many}
	case *ast.IdentifierNode:
		return names[n.Value]
	case *ast.PointerNode:
		return names["#"]
	case *ast.ChainNode:
		return b.node(n.Node, names)
	case *ast.PredicateNode:
		return b.node(n.Node, names)
	case *ast.MemberNode:
		if name, literal := n.Property.(*ast.StringNode); literal {
			return b.field(b.node(n.Node, names), name.Value)
		}
	case *ast.ConditionalNode:
		return common(b.node(n.Exp1, names), b.node(n.Exp2, names))
	case *ast.BinaryNode:
		return binary(n.Operator, b.node(n.Left, names), b.node(n.Right, names))
	case *ast.BuiltinNode:
		return b.call(n.Name, n.Arguments, names)
	case *ast.CallNode:
		return b.call(n.Callee.String(), n.Arguments, names)
	}
	return valueType{}
}

func (b *builder) field(owner valueType, name string) valueType {
	if owner.entity == nil || owner.entity.Field(name) == nil {
		return valueType{}
	}
	field := owner.entity.Field(name)
	t := valueType{kind: field.Type, count: owner.count, entity: b.model.Entity(field.Ref)}
	switch {
	case len(field.Children) > 0:
		return recordOf(t.entity, many)
	case field.Type == schemas.TypeJSON:
		t.kind, t.count = "", oneOrMany
	}
	return t
}

func common(a, b valueType) valueType {
	if a.certain, b.certain = false, false; a == b {
		return a
	}
	return valueType{}
}

func binary(operator string, left, right valueType) valueType {
	switch operator {
	case "==", "!=", "<", "<=", ">", ">=", "&&", "||", "and", "or", "in", "contains", "startsWith", "endsWith":
		return single(schemas.TypeBoolean)
	case "??":
		return common(left, right)
	case "+":
		if left.kind == schemas.TypeText || right.kind == schemas.TypeText {
			return single(schemas.TypeText)
		}
	}
	return valueType{}
}

var results = map[schemas.Type][]string{
	schemas.TypeBoolean: {"has", "blank", "exists", "changed", "any", "all", "none"},
	schemas.TypeInteger: {"len", "count"},
	schemas.TypeDecimal: {"sum", "number", "ceil", "floor", "round"},
	schemas.TypeText:    {"string", "lower", "upper", "trim", "slug", "escape", "crlf", "toBase64", "replace", "join", "uuid", "address"},
	schemas.TypeTime:    {"time", "day"},
}

func (b *builder) call(name string, args []ast.Node, names scope) valueType {
	for kind, functions := range results {
		if slices.Contains(functions, name) {
			return single(kind)
		}
	}
	if len(args) == 0 {
		return valueType{}
	}
	subject := b.node(args[0], names)
	var named *schemas.Entity
	if literal, ok := args[0].(*ast.StringNode); ok {
		named = b.model.Entity(literal.Value)
	}
	switch name {
	case "get", "lookup":
		return recordOf(named, one)
	case "where", "records":
		return recordOf(named, many)
	case "fields":
		subject.whole, subject.certain = true, true
		return subject
	case "map":
		if item := b.node(args[len(args)-1], names.with("#", subject.item())); item.count == one {
			return item.list()
		}
		return valueType{count: many}
	case "before":
		return subject
	case "first", "last", "find":
		return subject.item()
	case "filter", "sortBy", "sort", "list", "union", "without", "intersect", "compact":
		return subject.item().list()
	}
	return valueType{}
}

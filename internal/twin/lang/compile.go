package lang

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Expr is a compiled expression. Evaluating one never fails: what makes no sense is absent.
type Expr struct {
	tree ast.Node
	eval evaluator
}

type evaluator func(*Scope) Val

// pointer is the variable that `#` and a leading dot read inside a predicate.
const pointer = "#"

// pointerPlace is the variable that holds the pointer's place in its list.
const pointerPlace = "#index"

// Compile parses an expression.
func Compile(text schemas.Expr) (*Expr, error) {
	tree, err := parser.Parse(string(text))
	if syntax := (*file.Error)(nil); errors.As(err, &syntax) {
		return nil, errors.New(syntax.Message)
	} else if err != nil {
		return nil, err
	}
	c := &compiler{source: []rune(string(text))}
	eval := c.node(tree.Node)
	if c.err != nil {
		return nil, c.err
	}
	return &Expr{tree: tree.Node, eval: eval}, nil
}

// Eval gives the expression's value.
func (e *Expr) Eval(s *Scope) Val { return e.eval(s) }

// Place gives the variable and the field of an expression that is just `variable.field`.
func (e *Expr) Place() (variable, field string, ok bool) {
	member, _ := e.tree.(*ast.MemberNode)
	if member == nil {
		return "", "", false
	}
	owner, _ := member.Node.(*ast.IdentifierNode)
	name, _ := member.Property.(*ast.StringNode)
	if owner == nil || name == nil {
		return "", "", false
	}
	return owner.Value, name.Value, true
}

type compiler struct {
	source []rune
	err    error
}

func (c *compiler) fail(format string, args ...any) evaluator {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
	return nil
}

func constant(v value.V) evaluator { return func(*Scope) Val { return Plain(v) } }

func (c *compiler) node(node ast.Node) evaluator {
	switch n := node.(type) {
	case *ast.NilNode:
		return constant(value.Null())
	case *ast.BoolNode:
		return constant(value.Bool(n.Value))
	case *ast.IntegerNode:
		return constant(value.Int(int64(n.Value)))
	case *ast.FloatNode:
		return constant(c.fraction(n))
	case *ast.StringNode:
		return constant(value.Text(n.Value))
	case *ast.IdentifierNode:
		return func(s *Scope) Val { return s.Var(n.Value) }
	case *ast.PointerNode:
		if name := pointer + n.Name; name == pointer || name == pointerPlace {
			return func(s *Scope) Val { return s.Var(name) }
		}
	case *ast.ChainNode:
		return c.node(n.Node)
	case *ast.PredicateNode:
		return c.node(n.Node)
	case *ast.MemberNode:
		return c.member(n)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		test, yes, no := c.node(n.Cond), c.node(n.Exp1), c.node(n.Exp2)
		return func(s *Scope) Val {
			if test(s).IsTrue() {
				return yes(s)
			}
			return no(s)
		}
	case *ast.VariableDeclaratorNode:
		bound, body := c.node(n.Value), c.node(n.Expr)
		return func(s *Scope) Val { return body(s.With(n.Name, bound(s))) }
	case *ast.ArrayNode:
		items := c.nodes(n.Nodes)
		return func(s *Scope) Val { return listOf(evalAll(items, s)) }
	case *ast.MapNode:
		return c.object(n)
	}
	if name, args, ok := callOf(node); ok {
		return c.call(name, args)
	}
	return c.fail("%s is not part of the model's language", node)
}

// fraction reads a number from the source, since the parser has rounded it to a float.
func (c *compiler) fraction(n *ast.FloatNode) value.V {
	at := n.Location()
	if number, ok := value.Number(string(c.source[min(at.From, len(c.source)):min(at.To, len(c.source))])); ok {
		return number
	}
	return orNull(value.Number(strconv.FormatFloat(n.Value, 'f', -1, 64)))
}

func callOf(node ast.Node) (string, []ast.Node, bool) {
	switch n := node.(type) {
	case *ast.BuiltinNode:
		return n.Name, n.Arguments, true
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return callee.Value, n.Arguments, true
		}
	}
	return "", nil, false
}

func (c *compiler) nodes(nodes []ast.Node) []evaluator {
	evaluators := make([]evaluator, len(nodes))
	for i, node := range nodes {
		evaluators[i] = c.node(node)
	}
	return evaluators
}

func evalAll(evaluators []evaluator, s *Scope) []Val {
	values := make([]Val, len(evaluators))
	for i, eval := range evaluators {
		values[i] = eval(s)
	}
	return values
}

func (c *compiler) member(n *ast.MemberNode) evaluator {
	owner := c.node(n.Node)
	if name, ok := n.Property.(*ast.StringNode); ok {
		return func(s *Scope) Val { return s.Member(owner(s), name.Value) }
	}
	property := c.node(n.Property)
	return func(s *Scope) Val {
		v, name := owner(s), property(s)
		i, isIndex := name.Int()
		if v.IsList() && name.IsNil() {
			return Plain(value.Null())
		}
		if !isIndex || !v.IsList() {
			return s.Member(v, name.String())
		}
		items := v.Each()
		if i < 0 {
			i += int64(len(items))
		}
		if i < 0 || i >= int64(len(items)) {
			return Plain(value.Null())
		}
		return items[i]
	}
}

func (c *compiler) object(n *ast.MapNode) evaluator {
	var keys, items []evaluator
	for _, node := range n.Pairs {
		pair := node.(*ast.PairNode)
		keys, items = append(keys, c.node(pair.Key)), append(items, c.node(pair.Value))
	}
	return func(s *Scope) Val {
		object := value.Object(nil, nil)
		for i := range keys {
			object = object.With(keys[i](s).String(), items[i](s).V)
		}
		return Plain(object)
	}
}

func (c *compiler) call(name string, nodes []ast.Node) evaluator {
	args := c.nodes(nodes)
	if over, ok := predicates[name]; ok {
		if len(args) < 2 {
			return c.fail("%s needs a list and an expression on its items", name)
		}
		return func(s *Scope) Val {
			list := args[0](s)
			if list.IsAbsent() && name == "sortBy" {
				return list // as sort does, so that a list that wasn't sent stays as it is
			}
			items := list.Each()
			results := make([]Val, len(items))
			place := s.With(pointerPlace, Val{})
			inner := place.With(pointer, Val{})
			for i, item := range items {
				place.Rebind(Plain(value.Int(int64(i))))
				inner.Rebind(item)
				results[i] = args[1](inner)
			}
			return over(items, results, evalAll(args[2:], s))
		}
	}
	f, ok := functions[name]
	if !ok {
		return c.fail("there is no function %s", name)
	}
	if len(args) < f.least || len(args) > f.most {
		return c.fail("%s takes %d to %d arguments, not %d", name, f.least, f.most, len(args))
	}
	if (name == "lookup" || name == "where") && len(args)%2 == 0 || name == "next" && len(args) == 3 {
		return c.fail("%s needs a value after its last field", name)
	}
	return func(s *Scope) Val { return f.call(s, evalAll(args, s)) }
}

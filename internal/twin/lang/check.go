package lang

import (
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// Names are the variables in scope, each with the entity whose records it stands for, if that is known.
type Names map[string]*Entity

// With gives the names and one more.
func (n Names) With(name string, e *Entity) Names {
	more := Names{name: e}
	for other, entity := range n {
		if other != name {
			more[other] = entity
		}
	}
	return more
}

// Check finds variables, entities and fields that don't exist. It gives the entity whose records the
// expression stands for, if that is known.
func (e *Expr) Check(schema *Schema, names Names) (*Entity, error) {
	c := &checker{schema: schema}
	entity := c.node(e.tree, names)
	return entity, c.err
}

type checker struct {
	compiler
	schema *Schema
}

func (c *checker) node(node ast.Node, names Names) *Entity {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		e, known := names[n.Value]
		if !known && n.Value != "absent" {
			c.fail("%s is not defined here; there are %s", n.Value, strings.Join(slices.Sorted(maps.Keys(names)), ", "))
		}
		return e
	case *ast.PointerNode:
		return names[pointer+n.Name]
	case *ast.ChainNode:
		return c.node(n.Node, names)
	case *ast.PredicateNode:
		return c.node(n.Node, names)
	case *ast.MemberNode:
		owner := c.node(n.Node, names)
		if _, named := n.Property.(*ast.StringNode); named {
			return c.field(owner, n.Property)
		}
		c.node(n.Property, names)
		return nil
	case *ast.VariableDeclaratorNode:
		return c.node(n.Expr, names.With(n.Name, c.node(n.Value, names)))
	case *ast.UnaryNode:
		c.node(n.Node, names)
	case *ast.BinaryNode:
		c.nodes(names, n.Left, n.Right)
	case *ast.ConditionalNode:
		c.nodes(names, n.Cond, n.Exp1, n.Exp2)
	case *ast.ArrayNode:
		c.nodes(names, n.Nodes...)
	case *ast.MapNode:
		c.nodes(names, n.Pairs...)
	case *ast.PairNode:
		c.nodes(names, n.Key, n.Value)
	}
	if name, args, ok := callOf(node); ok && len(args) > 0 {
		return c.call(name, args, names)
	}
	return nil
}

func (c *checker) nodes(names Names, nodes ...ast.Node) {
	for _, node := range nodes {
		c.node(node, names)
	}
}

// field checks that a literal names a field of e, and gives the entity that the field refers to.
func (c *checker) field(e *Entity, node ast.Node) *Entity {
	name, literal := node.(*ast.StringNode)
	if e == nil || !literal {
		return nil
	}
	f := e.Field(name.Value)
	if f == nil {
		c.fail("%s has no field %s", e.Name, name.Value)
		return nil
	}
	return c.schema.Entity(f.Ref)
}

func (c *checker) call(name string, args []ast.Node, names Names) *Entity {
	subject := c.node(args[0], names)
	if _, ok := predicates[name]; ok {
		result := c.node(args[1], names.With(pointer, subject))
		c.nodes(names, args[2:]...)
		switch name {
		case "map":
			return result
		case "filter", "find", "sortBy":
			return subject
		}
		return nil
	}
	c.nodes(names, args[1:]...)
	switch name {
	case "get", "records", "lookup", "where", "next", "nextFree", "nextKey":
		return c.entityCall(name, args)
	case "changed":
		if len(args) == 1 {
			subject = names["record"]
		}
		named := args[len(args)-1:]
		if list, ok := named[0].(*ast.ArrayNode); ok {
			named = list.Nodes
		}
		for _, node := range named {
			c.field(subject, node)
		}
	case "before", "first", "last", "list", "union", "without", "intersect", "compact", "sort", "concat", "take":
		return subject
	}
	return nil
}

func (c *checker) entityCall(name string, args []ast.Node) *Entity {
	literal, ok := args[0].(*ast.StringNode)
	if !ok {
		return nil
	}
	e := c.schema.Entity(literal.Value)
	if e == nil {
		c.fail("there is no entity %s", literal.Value)
	}
	switch name {
	case "lookup", "where":
		for i := 1; i < len(args); i += 2 {
			c.field(e, args[i])
		}
	case "next", "nextFree", "nextKey":
		c.field(e, args[1])
		if name == "next" && len(args) == 4 {
			c.field(e, args[2])
		}
		return nil
	}
	return e
}

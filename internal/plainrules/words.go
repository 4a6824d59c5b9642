package plainrules

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"holdout/schemas"
)

// words reads an expression aloud. A part that has no plain wording stays as it is written, in backticks.
func words(expression schemas.Expr) string {
	tree, err := parser.Parse(string(expression))
	if err != nil {
		return "`" + string(expression) + "`"
	}
	return say(tree.Node)
}

var variables = map[string]string{
	"now": "the time", "actor": "whoever makes the change", "created": "the record is created",
	"identity": "the caller", "caller": "the caller", "absent": "what it was", "body": "the request",
}

// owners lead in to a field of these variables.
var owners = map[string]string{"record": "", "old": "the earlier ", "body": "the request's ", "query": "the request's ", "path": "the requested "}

var operators = map[string]string{
	"==": "is", "!=": "is not", "<": "is below", "<=": "is at most", ">": "is above", ">=": "is at least",
	"in": "is", "&&": "and", "and": "and", "||": "or", "or": "or", "??": "or, failing that,",
	"+": "plus", "-": "minus", "*": "times", "/": "divided by", "contains": "contains", "startsWith": "starts with", "endsWith": "ends with",
}

// phrases are functions by name and number of arguments. $1 is an argument in words, and #1 one that is a name.
var phrases = map[string]string{
	"changed/1": "#1 changes", "has/1": "$1 is given", "!has/1": "$1 is not given", "blank/1": "$1 is blank", "!blank/1": "$1 is not blank",
	"exists/1": "$1 exists", "!exists/1": "$1 does not exist", "get/2": "the record of #1 with $2",
	"next/2": "the next number", "next/4": "the next number for its #3", "nextFree/2": "the next free number", "nextKey/4": "the next number after $3",
	"uuid/0": "a random id", "random/2": "a random text", "where/3": "the records of #1 whose #2 is $3", "lookup/3": "the record of #1 whose #2 is $3",
	"len/1": "the size of $1", "lower/1": "$1 in lower case", "upper/1": "$1 in capitals", "trim/1": "$1 without outer spaces",
	"string/1": "$1", "number/1": "$1 as a number", "day/1": "the day of $1", "before/1": "$1 as it was",
	"changed/2": "#2 changes", "union/2": "$1 together with $2", "without/2": "$1 without $2", "compact/1": "$1", "time/1": "#1",
}

func say(node ast.Node) string { return cmp.Or(wording(node), "`"+node.String()+"`") }

func wording(node ast.Node) string {
	switch n := node.(type) {
	case *ast.NilNode:
		return "empty"
	case *ast.StringNode:
		return "“" + n.Value + "”"
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		return n.String()
	case *ast.IdentifierNode:
		return cmp.Or(variables[n.Value], "the "+n.Value)
	case *ast.ArrayNode:
		if len(n.Nodes) == 0 {
			return "an empty list"
		}
	case *ast.ChainNode:
		return say(n.Node)
	case *ast.MemberNode:
		return member(n)
	case *ast.ConditionalNode:
		return say(n.Exp1) + " if " + say(n.Cond) + ", otherwise " + say(n.Exp2)
	case *ast.UnaryNode:
		return negation(n)
	case *ast.BinaryNode:
		return binary(n)
	}
	return call(node, "")
}

func member(n *ast.MemberNode) string {
	name, isName := n.Property.(*ast.StringNode)
	if !isName {
		return ""
	}
	if variable, ok := n.Node.(*ast.IdentifierNode); ok {
		if lead, known := owners[variable.Value]; known {
			return lead + name.Value
		}
	}
	owner := say(n.Node)
	if record, earlier := strings.CutSuffix(owner, " as it was"); earlier {
		return record + "'s earlier " + name.Value
	}
	if _, nested := n.Node.(*ast.MemberNode); nested && strings.HasPrefix(owner, owners["body"]) {
		return owner + "." + name.Value
	}
	return owner + "'s " + name.Value
}

func negation(n *ast.UnaryNode) string {
	if n.Operator != "!" && n.Operator != "not" {
		return ""
	}
	if inner, ok := n.Node.(*ast.BinaryNode); ok && inner.Operator == "in" {
		return say(inner.Left) + " is not " + choice(inner.Right)
	}
	return cmp.Or(call(n.Node, "!"), "not ("+say(n.Node)+")")
}

func binary(n *ast.BinaryNode) string {
	switch operator := operators[n.Operator]; {
	case n.String() == "identity == nil":
		return "the caller is not signed in"
	case operator == "":
		return ""
	case n.Operator == "in":
		return say(n.Left) + " is " + choice(n.Right)
	default:
		return operand(n.Left, n) + " " + operator + " " + operand(n.Right, n)
	}
}

// operand brackets a part whose bounds would be lost in words. A comparison within "and" or "or" needs none.
func operand(node ast.Node, parent *ast.BinaryNode) string {
	isLogic := func(n *ast.BinaryNode) bool { return operators[n.Operator] == "and" || operators[n.Operator] == "or" }
	switch n := node.(type) {
	case *ast.ConditionalNode:
	case *ast.BinaryNode:
		if n.Operator == parent.Operator && (node == parent.Left || isLogic(n)) || isLogic(parent) && !isLogic(n) {
			return say(n)
		}
	default:
		return say(n)
	}
	return "(" + say(node) + ")"
}

func choice(node ast.Node) string {
	list, ok := node.(*ast.ArrayNode)
	if !ok || len(list.Nodes) == 0 {
		return "among " + say(node)
	}
	items := make([]string, len(list.Nodes))
	for i, item := range list.Nodes {
		items[i] = say(item)
	}
	return join(items, "or")
}

var placeholder = regexp.MustCompile(`[$#]\d`)

func call(node ast.Node, prefix string) string {
	var name string
	var args []ast.Node
	switch n := node.(type) {
	case *ast.CallNode:
		name, args = n.Callee.String(), n.Arguments
	case *ast.BuiltinNode:
		name, args = n.Name, n.Arguments
	}
	phrase := phrases[fmt.Sprintf("%s%s/%d", prefix, name, len(args))]
	return placeholder.ReplaceAllStringFunc(phrase, func(mark string) string {
		arg := args[mark[1]-'1']
		if text, ok := arg.(*ast.StringNode); ok && mark[0] == '#' {
			return text.Value
		}
		return say(arg)
	})
}

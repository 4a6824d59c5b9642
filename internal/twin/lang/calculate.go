package lang

import (
	"strings"

	"github.com/expr-lang/expr/ast"

	"holdout/schemas"
	"holdout/schemas/value"
)

// maxCalculation bounds the digits that a caller's text can make the copy multiply.
const maxCalculation = 2000

// calculate works out text that holds only numbers, + - * / and brackets. Anything else gives null.
func calculate(text string) value.V {
	if len(text) > maxCalculation || strings.Trim(text, "0123456789+-*/(). ") != "" || strings.Contains(text, "//") || strings.Contains(text, "/*") {
		return value.Null()
	}
	compiled, err := Compile(schemas.Expr(text))
	if err != nil {
		return value.Null()
	}
	arithmetic := true
	compiled.walk(func(node ast.Node) {
		switch node.(type) {
		case *ast.IntegerNode, *ast.FloatNode, *ast.UnaryNode, *ast.BinaryNode:
		default:
			arithmetic = false
		}
	})
	if !arithmetic {
		return value.Null()
	}
	return compiled.Eval(nil).V
}

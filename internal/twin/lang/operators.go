package lang

import (
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/shopspring/decimal"

	"holdout/schemas/value"
)

func truth(b bool) Val { return Plain(value.Bool(b)) }

func (c *compiler) unary(n *ast.UnaryNode) evaluator {
	operand := c.node(n.Node)
	switch n.Operator {
	case "!", "not":
		return func(s *Scope) Val { return truth(!operand(s).IsTrue()) }
	case "-":
		return func(s *Scope) Val { return Plain(subtract(value.Int(0), operand(s).V)) }
	default:
		return operand
	}
}

func (c *compiler) binary(n *ast.BinaryNode) evaluator {
	left, right := c.node(n.Left), c.node(n.Right)
	switch n.Operator {
	case "&&", "and":
		return func(s *Scope) Val { return truth(left(s).IsTrue() && right(s).IsTrue()) }
	case "||", "or":
		return func(s *Scope) Val { return truth(left(s).IsTrue() || right(s).IsTrue()) }
	case "??":
		return func(s *Scope) Val {
			if v := left(s); !v.IsNil() {
				return v
			}
			return right(s)
		}
	}
	apply, ok := operators[n.Operator]
	if !ok {
		return c.fail("the operator %s is not part of the model's language", n.Operator)
	}
	return func(s *Scope) Val {
		a, b := left(s), right(s)
		return Plain(apply(a.V, s.As(b, a.To)))
	}
}

var operators = map[string]func(a, b value.V) value.V{
	"==":         func(a, b value.V) value.V { return value.Bool(Same(a, b)) },
	"!=":         func(a, b value.V) value.V { return value.Bool(!Same(a, b)) },
	"in":         func(a, b value.V) value.V { return value.Bool(!b.IsNil() && Holds(b, a)) },
	"<":          ordering(func(order int) bool { return order < 0 }),
	"<=":         ordering(func(order int) bool { return order <= 0 }),
	">":          ordering(func(order int) bool { return order > 0 }),
	">=":         ordering(func(order int) bool { return order >= 0 }),
	"contains":   onText(strings.Contains),
	"startsWith": onText(strings.HasPrefix),
	"endsWith":   onText(strings.HasSuffix),
	"+":          add,
	"-":          subtract,
	"*":          func(a, b value.V) value.V { return arithmetic(a, b, decimal.Decimal.Mul) },
	"/":          dividing(func(a, b decimal.Decimal) decimal.Decimal { return decimal.RequireFromString(a.Div(b).String()) }),
	"%":          dividing(decimal.Decimal.Mod),
}

func ordering(holds func(int) bool) func(a, b value.V) value.V {
	return func(a, b value.V) value.V {
		order, ok := Order(a, b)
		return value.Bool(ok && holds(order))
	}
}

func onText(holds func(a, b string) bool) func(a, b value.V) value.V {
	return func(a, b value.V) value.V {
		return value.Bool(!a.IsNil() && !b.IsNil() && holds(a.String(), b.String()))
	}
}

func arithmetic(a, b value.V, apply func(a, b decimal.Decimal) decimal.Decimal) value.V {
	if a.Kind() != value.KindNumber || b.Kind() != value.KindNumber {
		return value.Null()
	}
	return value.FromDecimal(apply(a.Decimal(), b.Decimal()))
}

func dividing(apply func(a, b decimal.Decimal) decimal.Decimal) func(a, b value.V) value.V {
	return func(a, b value.V) value.V {
		if b.Decimal().IsZero() {
			return value.Null()
		}
		return arithmetic(a, b, apply)
	}
}

// add joins text, where null counts as nothing, adds numbers, and moves a time by a duration.
func add(a, b value.V) value.V {
	if a.Kind() == value.KindText || b.Kind() == value.KindText {
		return value.Text(a.String() + b.String())
	}
	if micros, ok := b.Int(); ok && a.Kind() == value.KindTime {
		return value.Micros(a.Micros() + micros)
	}
	if x, whole := a.Int(); whole {
		if y, whole := b.Int(); whole && (x+y > x) == (y > 0) { // no overflow
			return value.Int(x + y)
		}
	}
	return arithmetic(a, b, decimal.Decimal.Add)
}

func subtract(a, b value.V) value.V {
	if a.Kind() == value.KindTime && b.Kind() == value.KindTime {
		return value.Int(a.Micros() - b.Micros())
	}
	if micros, ok := b.Int(); ok && a.Kind() == value.KindTime {
		return value.Micros(a.Micros() - micros)
	}
	return arithmetic(a, b, decimal.Decimal.Sub)
}

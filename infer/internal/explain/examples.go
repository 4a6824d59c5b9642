// Package explain finds the simplest expression that accounts for observed values: one of a set of
// guesses, a string built from them, or a choice among them on simple conditions. Simplicity is measured
// in bits, so that an exception is added only when it saves more than it costs to state.
package explain

import (
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Guess is an expression with what it costs to state, in bits.
type Guess struct {
	Expr schemas.Expr
	Cost float64
}

// Examples are situations in which expressions can be tried.
type Examples struct {
	Scopes   []*lang.Scope
	compiled Cache
	columns  map[schemas.Expr][]value.V
}

// Cache keeps compiled expressions.
type Cache map[schemas.Expr]*lang.Expr

// Eval evaluates an expression. One that doesn't compile, as a user's odd field name may cause, is absent.
func (c Cache) Eval(expr schemas.Expr, s *lang.Scope) lang.Val {
	if compiled := c.Compile(expr); compiled != nil {
		return compiled.Eval(s)
	}
	return lang.Val{}
}

// Compile gives nil for an expression that doesn't compile.
func (c Cache) Compile(expr schemas.Expr) *lang.Expr {
	compiled, known := c[expr]
	if !known {
		compiled, _ = lang.Compile(expr)
		c[expr] = compiled
	}
	return compiled
}

// NewExamples makes an example of each scope.
func NewExamples(cache Cache, scopes []*lang.Scope) *Examples {
	return &Examples{Scopes: scopes, compiled: cache, columns: map[schemas.Expr][]value.V{}}
}

// Column gives an expression's value in each example.
func (x *Examples) Column(expr schemas.Expr) []value.V {
	column, known := x.columns[expr]
	if known {
		return column
	}
	column = make([]value.V, len(x.Scopes))
	if compiled := x.compiled.Compile(expr); compiled != nil {
		for i, s := range x.Scopes {
			column[i] = compiled.Eval(s).V
		}
	}
	x.columns[expr] = column
	return column
}

func (x *Examples) at(expr schemas.Expr, example int) value.V {
	if column, known := x.columns[expr]; known {
		return column[example]
	}
	return x.compiled.Eval(expr, x.Scopes[example]).V
}

// Where gives the examples for which has holds.
func (x *Examples) Where(has func(int) bool) Bits { return NewBits(len(x.Scopes), has) }

// Every gives all examples.
func (x *Examples) Every() Bits { return x.Where(func(int) bool { return true }) }

// True gives the examples in which a condition holds.
func (x *Examples) True(condition schemas.Expr) Bits {
	column := x.Column(condition)
	return x.Where(func(i int) bool { return column[i].IsTrue() })
}

// Spread keeps at most limit items, evenly apart.
func Spread[T any](items []T, limit int) []T {
	if len(items) <= limit {
		return items
	}
	kept := make([]T, limit)
	for i := range kept {
		kept[i] = items[i*len(items)/limit]
	}
	return kept
}

package lang

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

type visitor func(ast.Node)

func (v visitor) Visit(node *ast.Node) { v(*node) }

func (e *Expr) walk(visit visitor) {
	tree := e.tree
	ast.Walk(&tree, visit)
}

// Uses reports whether the expression names a variable.
func (e *Expr) Uses(variable string) (used bool) {
	e.walk(func(node ast.Node) {
		name, _ := node.(*ast.IdentifierNode)
		used = used || name != nil && name.Value == variable
	})
	return used
}

func (e *Expr) calls(names []string) (called bool) {
	e.walk(func(node ast.Node) {
		name, _, ok := callOf(node)
		called = called || ok && slices.Contains(names, name)
	})
	return called
}

// impure are the functions whose results depend on the call.
var impure = []string{"before", "changed", "uuid", "random"}

// Pure reports whether the expression depends on nothing but one variable and the fields of records.
func (e *Expr) Pure(variable string) bool {
	others := 0
	e.walk(func(node ast.Node) {
		if call, ok := node.(*ast.CallNode); ok {
			node = call.Callee // has been counted, and is no variable
			if name, ok := node.(*ast.IdentifierNode); ok && name.Value != variable {
				others--
			}
		} else if name, ok := node.(*ast.IdentifierNode); ok && name.Value != variable {
			others++
		}
	})
	return others == 0 && !e.calls(impure)
}

// Pure reports whether all computed fields depend on nothing but records.
func (s *Schema) Pure() bool { return !s.impure }

// Counted gives the stored fields, besides keys, that the series of some expressions may read.
func (s *Schema) Counted(exprs []*Expr) map[*Entity][]*Field {
	counted := map[*Entity][]*Field{}
	mayName := func(node ast.Node, name string) bool {
		text, literal := node.(*ast.StringNode)
		return !literal || text.Value == name
	}
	note := func(entity, field ast.Node) {
		for _, e := range s.Entities {
			for _, f := range e.StoredFields {
				if mayName(entity, e.Name) && mayName(field, f.Name) && !slices.Contains(e.KeyFields, f) && !slices.Contains(counted[e], f) {
					counted[e] = append(counted[e], f)
				}
			}
		}
	}
	for _, expr := range exprs {
		expr.walk(func(node ast.Node) {
			name, args, _ := callOf(node)
			if name == "next" || name == "nextKey" {
				note(args[0], args[1])
			}
			if name == "next" && len(args) > 2 {
				note(args[0], args[2])
			}
		})
	}
	return counted
}

var readsState = []string{"get", "lookup", "where", "records", "exists", "fields", "before", "changed", "next", "nextFree", "nextKey"}

// Local reports whether a field's value can change only when its own record is written, so that an
// index of it stays right.
func (f *Field) Local() bool { return f.local }

func (e *Entity) isLocal(f *Field) bool {
	if f.computed == nil {
		return f.Index >= 0
	}
	local, loose := f.Ref == "", 0
	f.computed.walk(func(node ast.Node) {
		if name, _, ok := callOf(node); ok && slices.Contains(readsState, name) {
			local = false
		}
		if name, ok := node.(*ast.IdentifierNode); ok && name.Value == "record" {
			loose++
		}
		if variable, name, _ := (&Expr{tree: node}).Place(); variable == "record" {
			if read := e.Field(name); read != nil && read.Index >= 0 && read.Ref == "" {
				loose--
			}
		}
	})
	return local && loose == 0
}
